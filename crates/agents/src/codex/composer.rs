//! Types a letter into Codex's composer, once that has shown that it is what takes the keys.
//!
//! Codex does not signal a menu that a person has opened, in which Enter would choose. So a paste of blanks goes first:
//! a menu ignores it, and only the composer folds it into a label.

use fleetlane_core::pulse::Letter;

use crate::Act;

/// In characters. A longer paste is folded, and submitted as it is.
const LONGEST_UNFOLDED: usize = 1000;
pub(super) const PROBE_LENGTH: usize = LONGEST_UNFOLDED + 13;
/// It takes the whole label.
const BACKSPACE: char = '\x7f';

#[derive(Default)]
pub(super) struct Composer {
    keys: Option<String>,
    state: State,
}

#[derive(Default, PartialEq)]
enum State {
    /// As far as is known.
    #[default]
    Empty,
    Probed,
    /// A person or a dialog has come between.
    Disturbed,
}

impl Composer {
    pub(super) fn hold(&mut self, letter: &Letter) {
        // An escape could end the paste, and make keys of the rest.
        let text = letter.text.replace(|c: char| c.is_control() && !c.is_whitespace(), "");
        let pieces = match letter.command().and_then(|(name, _)| text.split_at_checked(1 + name.len())) {
            // A command within a folded paste would not run.
            Some((command, rest)) => [command, " ", &format!("{} ", rest.trim())].map(paste).concat(),
            None if text.chars().count() > LONGEST_UNFOLDED => paste(&text),
            // Codex trims these. One keeps a `!` from running a shell, the other a last word from being completed.
            None => [" ", &text, " "].map(paste).concat(),
        };
        (self.keys, self.state) = (Some(format!("{BACKSPACE}{pieces}\r")), State::Empty);
    }

    pub(super) fn holds_a_letter(&self) -> bool {
        self.keys.is_some()
    }

    pub(super) fn probe(&mut self) -> Option<Act> {
        (self.holds_a_letter() && self.state == State::Empty).then(|| {
            self.state = State::Probed;
            Act::Write(paste(&" ".repeat(PROBE_LENGTH)))
        })
    }

    pub(super) fn back_off(&mut self) {
        self.state = State::Disturbed;
    }

    pub(super) fn note_empty(&mut self) {
        if self.state == State::Disturbed {
            self.state = State::Empty;
        }
    }

    /// The probe's label has been drawn.
    pub(super) fn submit(&mut self) -> Option<Act> {
        self.keys.take_if(|_| self.state == State::Probed).map(Act::Write)
    }
}

fn paste(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}
