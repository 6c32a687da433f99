//! Facts about a pull request, and about what its base demands.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::config::MergeMethod;
use crate::id::Sha;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pull {
    pub url: String,
    pub state: PullState,
    pub is_draft: bool,
    /// When it last stopped being a draft, by the forge's clock. It must be there if a check is skipped.
    pub ready_at: Option<Timestamp>,
    pub head: Sha,
    pub base: String,
    pub base_tip: Option<Sha>,
    /// The forge does not say that it merges cleanly. It may still be working that out.
    pub may_conflict: bool,
    /// All that have reported for `head`, and of each only its newest run.
    pub checks: Vec<Check>,
    /// The issues that the forge would close with it: `#12`, or `owner/name#12` in another repository.
    pub closes: Vec<String>,
    /// How many people's approvals count.
    pub approvals: u32,
    /// The forge itself says that an approval is missing, such as a code owner's.
    pub lacks_approval: bool,
    /// People's requests for changes that still stand.
    pub objections: Vec<Objection>,
    pub is_enqueued: bool,
    /// Open pull requests that merging this one would merge too.
    pub stacked_on: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PullState {
    Open,
    Closed,
    /// The forge says that it has merged. A test merge's commit is never given here.
    Merged {
        commit: Option<Sha>,
        at: Option<Timestamp>,
    },
}

/// A check run or a commit status.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// It differs for every run, and lets the forge find the log.
    pub id: String,
    pub name: String,
    pub state: CheckState,
    /// The app that reported it, if one did.
    pub app: Option<u64>,
    pub url: Option<String>,
    /// What it says of itself, in a line or two.
    pub summary: String,
    /// When the event came that started it, by the forge's clock.
    pub asked_at: Option<Timestamp>,
    /// The forge itself calls it required.
    pub is_required: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckState {
    Pending,
    /// Success, or neutral.
    Passed,
    Skipped,
    /// Failure, error or timeout.
    Failed,
    /// Any other end, in the forge's own word: cancelled, stale, or one that is not known.
    Other(String),
}

/// A person's request for changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    pub id: u64,
    pub by: String,
}

/// What a base branch demands, from its protection and its rulesets together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    pub protection: Protection,
    /// As far as they could be read.
    pub required: Vec<Requirement>,
    pub approvals: u32,
    /// A branch must contain the base's tip.
    pub up_to_date: bool,
    pub has_queue: bool,
    pub methods: Vec<MergeMethod>,
    /// Closing keywords work only for this one.
    pub default_branch: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Protection {
    /// All of it was read. It may demand nothing.
    Known,
    /// The repository's plan offers none.
    NotOffered,
    /// The token may not read it, or it is not understood; and why.
    Unreadable(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requirement {
    pub name: String,
    /// The name is a glob, in which `*` also crosses `/`.
    pub is_glob: bool,
    /// Only this app's word counts.
    pub app: Option<u64>,
}

/// What a forge says to a merge. None of them is proof of one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MergeAnswer {
    /// It has merged this head, or is at work on that.
    Accepted,
    Enqueued,
    /// None was sent, as git shows the change in the base already, as this commit.
    InBase(Sha),
    /// It will not, at least for now; and why.
    Refused(String),
}

impl Pull {
    pub(crate) fn is_merged(&self) -> bool {
        matches!(self.state, PullState::Merged { .. })
    }

    /// Its head and its base's tip.
    pub(crate) fn pair(&self) -> (Sha, Option<Sha>) {
        (self.head.clone(), self.base_tip.clone())
    }
}

impl CheckState {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Pending => "pending",
            Self::Passed => "passed",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
            Self::Other(word) => word,
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.state.as_str())?;
        [&self.summary].into_iter().chain(&self.url).filter(|it| !it.is_empty()).try_for_each(|it| write!(f, "  {it}"))
    }
}
