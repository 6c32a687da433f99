//! Whether a person is at work in a pane, from the keys that they press.

use std::time::{Duration, Instant};

/// Without a word from the multiplexer, a person has left after this long.
const GONE_AFTER: Duration = Duration::from_secs(120);

#[derive(Default)]
pub(super) struct Person {
    last_key: Option<Instant>,
    /// How much they have typed and not sent.
    draft: usize,
    has_interrupted: bool,
}

impl Person {
    /// Says whether there was a key among these bytes. A terminal also answers the program's queries this way.
    pub fn typed(&mut self, bytes: &[u8], now: Instant) -> bool {
        const ARROWS_UP: [&[u8]; 2] = [b"\x1b[A", b"\x1bOA"];
        // The program may have asked for these keys in a longer form.
        const CLEARING: [&[u8]; 6] = [b"\x03", b"\x15", b"\x1b[13u", b"\x1b[99;5u", b"\x1b[117;5u", b"\x1b[27;5;99~"];
        let text = anstream::adapter::strip_bytes(bytes).into_vec();
        // A line break in pasted text sends nothing.
        let is_sent = bytes.ends_with(b"\r") && !bytes.ends_with(b"\x1b\r");
        let (erased, recalls) = (bytes.iter().filter(|byte| **byte == 0x7f).count(), ARROWS_UP.contains(&bytes));
        let added = text.iter().filter(|byte| **byte != 0x7f).count() + if recalls { 1000 } else { 0 };
        let is_cleared = is_sent || CLEARING.contains(&bytes);
        self.draft = if is_cleared { 0 } else { (self.draft + added).saturating_sub(erased) };
        let is_key = is_cleared || added + erased > 0 || [b"\x1b".as_slice(), b"\x1b[27u"].contains(&bytes);
        self.has_interrupted |= bytes.contains(&0x03);
        self.last_key = is_key.then_some(now).or(self.last_key);
        is_key
    }

    /// What was typed into a dialog is no draft.
    pub fn forget_draft(&mut self) {
        self.draft = 0;
    }

    pub fn has_draft(&self) -> bool {
        self.draft > 0
    }

    /// Whether this is the status of a program that their Ctrl-C has ended.
    pub fn has_ended(&self, status: Option<i32>) -> bool {
        self.has_interrupted && status == Some(128 + signal_hook::consts::SIGINT)
    }

    pub fn leave(&mut self) {
        self.last_key = None;
    }

    pub fn may_be_there(&self, now: Instant) -> bool {
        self.last_key.is_some_and(|at| now - at < if self.has_draft() { 5 * GONE_AFTER } else { GONE_AFTER })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminals_own_answers_are_no_person_and_a_sent_line_is_no_draft() {
        let (mut person, now) = (Person::default(), Instant::now());
        for answer in ["\x1b[?1;2c", "\x1b[I", "\x1b[12;1R", "\x1bP>|tmux 3.3a\x1b\\", "\x1b]11;rgb:0/0/0\x07"] {
            assert!(!person.typed(answer.as_bytes(), now) && !person.may_be_there(now), "{answer:?}");
        }
        assert!(!person.has_ended(Some(130)));
        person.typed(b"\x03", now);
        assert!(person.has_ended(Some(130)) && !person.has_ended(Some(1)));
        let drafts = ["ab", "\x7f", "\x7f", "\x1b[200~a\rb\x1b[201~", "\r", "\x1b[A", "\x15"]
            .map(|keys| person.typed(keys.as_bytes(), now) && person.has_draft());
        assert_eq!(drafts, [true, true, false, true, false, true, false]);
        assert!(person.may_be_there(now) && !person.may_be_there(now + GONE_AFTER));
    }
}
