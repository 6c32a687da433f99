//! Hosted forges: where one is, and the facts that it reports. The gates that judge them are in `gate::pull`.

mod address;
mod call;
mod issue;
pub mod linkage;
mod pull;
mod recognize;

pub(crate) use address::is_repo;
pub use address::{Address, Kind};
pub use call::{Call, Merging, Propose, Reply};
pub use issue::{Access, Issue, IssueState, Linked, Selection, Stock};
use jiff::Timestamp;
pub use pull::{Check, CheckState, MergeAnswer, Objection, Policy, Protection, Pull, PullState, Requirement};
pub use recognize::{Recognized, recognize};
use serde::{Deserialize, Serialize};

/// Why a forge gave no answer. The text names the cause, and never holds a token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Trouble {
    /// No token, a bad one, missing rights, or a request that it will never accept: asking again cannot help.
    #[error("{0}")]
    Denied(String),
    /// A rate limit. `until` is there if the forge has named a time.
    #[error("{why}")]
    Limited { why: String, until: Option<Timestamp> },
    /// No network, a server's error, or a reply that is lost or unreadable. The action may have taken effect.
    #[error("{0}")]
    Unknown(String),
}

/// What requests have cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spent {
    pub points: u32,
    /// The points that an hour allows, if the forge has such a limit.
    pub hourly: Option<u32>,
}
