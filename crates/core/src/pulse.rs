//! What a supervisor tells of its job while that runs. Each pulse is whole, so a lost one costs nothing.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The number of the letter that is a job's prompt.
pub const BRIEF: u32 = 0;

/// A text for an agent: its prompt, or an operator's message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Letter {
    pub id: u32,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pulse {
    /// A later one has a higher number.
    pub serial: u64,
    pub activity: Activity,
    /// What the watchdog has found.
    pub alert: Option<String>,
    /// When one of those two last changed.
    pub since: Timestamp,
    /// The runner's id for its pane.
    pub pane: Option<String>,
    pub letters: BTreeMap<u32, (Progress, Timestamp)>,
    /// The last few, oldest first.
    pub turns: Vec<Turn>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activity {
    #[default]
    Working,
    /// For a person's answer to this dialog.
    Waiting(String),
    /// Its turn has ended, and this keeps the job open.
    Parked(String),
    /// Its last turn has ended, and the job is being ended.
    Over,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    pub number: u32,
    pub reason: String,
    pub last_words: Option<String>,
}

/// How far a letter has come. It never goes back within one job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Progress {
    Stored,
    Sent,
    /// By the agent's own receipt.
    Received,
    Working,
    Ended,
    /// Its first line is a slash command that the agent does not have.
    UnknownCommand,
    /// No worker has given a receipt, and none is asked again.
    Undelivered,
}

impl Letter {
    /// The slash command on its first line, and all that follows that. A path is none.
    pub fn command(&self) -> Option<(&str, &str)> {
        let text = self.text.strip_prefix('/')?;
        let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
        is_name.then_some((name, rest))
    }
}
