//! The operator's own commands: `[tracker]` and `[notify]`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{list, read_duration, write_duration};

/// Each command gets the ticket's id as its last argument.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tracker {
    /// Its last line of output is `<state> <assignee or ->`, or `unreachable`.
    #[serde(deserialize_with = "list")]
    #[schemars(with = "super::values::List")]
    pub state: Vec<String>,
    /// Claims the ticket. It may be called for one that is claimed already.
    #[serde(default, deserialize_with = "list")]
    #[schemars(with = "super::values::List")]
    pub claim: Vec<String>,
    /// Closes and releases it.
    #[serde(default, deserialize_with = "list")]
    #[schemars(with = "super::values::List")]
    pub close: Vec<String>,
    /// Gets a text before the id: that of `skip ID --why TEXT`.
    #[serde(default, deserialize_with = "list")]
    #[schemars(with = "super::values::List")]
    pub comment: Vec<String>,
    /// Who you are there. Without it, any assignee counts as you.
    pub assignee: Option<String>,
    /// The states that mean closed, in any case.
    #[serde(default = "closed_states", deserialize_with = "list")]
    #[schemars(with = "super::values::List")]
    pub closed: Vec<String>,
    /// For each command.
    #[serde(default = "seconds::<10>", serialize_with = "write_duration", deserialize_with = "read_duration")]
    #[schemars(with = "String")]
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Notify {
    /// It gets a summary as its last argument.
    #[serde(deserialize_with = "list")]
    #[schemars(with = "super::values::List")]
    pub command: Vec<String>,
    /// What comes up within this time is sent together when it ends.
    #[serde(default = "seconds::<300>", serialize_with = "write_duration", deserialize_with = "read_duration")]
    #[schemars(with = "String")]
    pub cooldown: Duration,
}

fn closed_states() -> Vec<String> {
    ["closed", "done", "completed"].map(str::to_owned).into()
}

fn seconds<const SECONDS: u64>() -> Duration {
    Duration::from_secs(SECONDS)
}
