//! What a tracker's `state` command has said of a ticket.

use crate::config::Tracker;
use crate::event::gist;
use crate::outcome::{Ending, Outcome};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Closed(String),
    Unclaimed(String),
    /// Its state and its assignee.
    Claimed(String, String),
    /// There is no answer, and this is why.
    Unknown(String),
}

/// Why a command of the operator's did not succeed.
pub(super) fn failure(outcome: &Outcome) -> Option<String> {
    match outcome {
        Outcome::Ended(end) if end.ending == Ending::SUCCESS => None,
        Outcome::Ended(end) => {
            let said = end.output.lines().rfind(|line| !line.trim().is_empty());
            Some(said.map_or(end.ending.to_string(), |said| format!("{}: {}", end.ending, gist(said))))
        }
        Outcome::Forge(_) => None,
        Outcome::Troubled(trouble) => Some(format!("failed: {}", gist(&trouble.to_string()))),
        other => Some(format!("could not be run: {}", other.clone().complaint())),
    }
}

impl Reading {
    pub fn of(tracker: &Tracker, outcome: &Outcome) -> Self {
        match (failure(outcome), outcome) {
            (None, Outcome::Ended(end)) => Self::parse(tracker, end.answer.as_deref().unwrap_or_default()),
            (why, _) => Self::Unknown(format!("the tracker's `state` {}", why.unwrap_or_default())),
        }
    }

    fn parse(tracker: &Tracker, line: &str) -> Self {
        let words: Vec<&str> = line.trim_start_matches('\u{feff}').split_whitespace().collect();
        let is_plain = |word: &str, signs: &str| {
            word.len() <= 100 && word.chars().all(|c| c.is_alphanumeric() || signs.contains(c))
        };
        let is = |word: &str, name: &str| word.eq_ignore_ascii_case(name);
        match words[..] {
            [state, ..] if is(state, "unreachable") => Self::Unknown("the tracker is unreachable".to_owned()),
            [state] | [state, _] if tracker.closed.iter().any(|closed| is(state, closed)) => {
                Self::Closed(state.to_owned())
            }
            [state] | [state, _] if is(state, "unclaimed") => Self::Unclaimed(state.to_owned()),
            [state, "-"] if is_plain(state, "-_") => Self::Unclaimed(state.to_owned()),
            [state, who]
                if state.starts_with(char::is_alphabetic) && is_plain(state, "-_") && is_plain(who, "-_.@+[]") =>
            {
                Self::Claimed(state.to_owned(), who.to_owned())
            }
            _ => Self::Unknown(format!("the tracker printed {:?}, and not \"<state> <assignee or ->\"", gist(line))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_state_and_an_assignee_are_an_answer() {
        let tracker: Tracker = toml::from_str("state = 'state'").unwrap();
        let read = |line| Reading::parse(&tracker, line);
        assert_eq!(
            read("\u{feff}in-progress  a.b@example.invalid\r"),
            Reading::Claimed("in-progress".into(), "a.b@example.invalid".into())
        );
        assert!(["Done -", "closed", "COMPLETED me"].map(read).iter().all(|it| matches!(it, Reading::Closed(_))));
        assert!(["open -", "unclaimed", "Unclaimed me"].map(read).iter().all(|it| matches!(it, Reading::Unclaimed(_))));
        for nonsense in [
            "",
            "unreachable",
            "unreachable -",
            "open",
            "<h1>Bad Gateway</h1>",
            "502 Gateway",
            "error: timeout",
            "a b c",
        ] {
            assert!(matches!(read(nonsense), Reading::Unknown(_)), "{nonsense}");
        }
    }
}
