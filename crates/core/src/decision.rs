//! Decisions: what only the operator can settle, on record.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::event::gist;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub choice: Choice,
    pub by: String,
    pub at: Timestamp,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Choice {
    /// A failed review or premise counts as passed, for as long as what was judged stays the same.
    Overrule,
    /// The task is done, though nothing of it has merged.
    Done,
    /// The task no longer waits for its cancelled needs and children.
    GoOn,
    /// The task is no repeat of its twin.
    Distinct,
    /// The lane ends, and the task waits for new children, to be signed off after them.
    Rework,
    /// In a collision, the task's way holds. It lands first, and the others follow.
    Choose,
    /// Work goes on despite its ticket, or despite what holds its pull request.
    Waive,
    /// Its pull request is marked ready before its required checks have reported.
    Ready,
    Hold,
    /// The operator's own hold ends.
    Release,
    Collide,
    Retry,
    Skip,
    Pause,
    Resume,
    /// A campaign begins, or takes in more tasks.
    Scope,
}

impl Choice {
    pub fn sets_a_gate_aside(self) -> bool {
        matches!(self, Self::Overrule | Self::Waive)
    }
}

impl Decision {
    /// A line for the log.
    pub fn describe(&self, what: &str) -> String {
        format!("{} {what}{}", self.by, self.because())
    }

    /// Its reason after a colon, if one was given.
    pub fn because(&self) -> String {
        if self.why.trim().is_empty() { String::new() } else { format!(": {}", gist(&self.why)) }
    }
}
