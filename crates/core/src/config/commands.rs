//! The operator's own commands: `[tracker]` and `[notify]`.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{list, read_duration, write_duration};

/// Each command gets the ticket's id as its last argument.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tracker {
    #[serde(deserialize_with = "list")]
    pub state: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    pub claim: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    pub close: Vec<String>,
    /// It gets the comment's text before the id.
    #[serde(default, deserialize_with = "list")]
    pub comment: Vec<String>,
    /// Who we are in the tracker. Without it, every assignee counts as us.
    pub assignee: Option<String>,
    #[serde(default = "closed_states", deserialize_with = "list")]
    pub closed: Vec<String>,
    #[serde(default = "seconds::<10>", serialize_with = "write_duration", deserialize_with = "read_duration")]
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Notify {
    /// It gets a summary as its last argument.
    #[serde(deserialize_with = "list")]
    pub command: Vec<String>,
    #[serde(default = "seconds::<300>", serialize_with = "write_duration", deserialize_with = "read_duration")]
    pub cooldown: Duration,
}

fn closed_states() -> Vec<String> {
    ["closed", "done", "completed"].map(str::to_owned).into()
}

fn seconds<const SECONDS: u64>() -> Duration {
    Duration::from_secs(SECONDS)
}
