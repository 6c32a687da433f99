//! What the core asks of a hosted forge, and what comes back. Each call is safe to repeat.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Check, IssueState, Linked, MergeAnswer, Objection, Policy, Pull, PullState, Spent};
use crate::config::MergeMethod;
use crate::effect::Base;
use crate::id::{Sha, TaskId};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Call {
    /// Reads these pull requests, and the policies of these bases.
    Poll {
        numbers: Vec<u64>,
        bases: Vec<String>,
    },
    /// Whether the lane's branch has a pull request that is ready.
    Find(TaskId),
    Propose(Propose),
    Merge(Box<Merging>),
    ReadLogs(Vec<Check>),
    ReadRemarks {
        number: u64,
        objections: Vec<Objection>,
    },
    Dequeue(u64),
    /// Closes a lane's pull request with a comment, unless it has merged.
    Withdraw {
        task: TaskId,
        number: Option<u64>,
        text: String,
    },
    ReadIssue(u64),
    /// The open pull requests that would close an issue. One that cannot be read has none.
    ReadRivals(u64),
    ClaimIssue(u64),
    /// Closes and releases it.
    CloseIssue(u64),
    Comment {
        number: u64,
        text: String,
    },
}

/// Writes a lane's pull request. One is opened only if the lane has none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Propose {
    pub task: TaskId,
    pub base: String,
    pub title: String,
    pub head: Sha,
    pub number: Option<u64>,
    /// One that it has given up.
    pub former: Option<u64>,
    /// The heads that it has pushed before.
    #[serde(default)]
    pub earlier: Vec<Sha>,
    pub as_draft: bool,
    /// After its body is written.
    pub marks_ready: bool,
}

impl Propose {
    /// Whether this pull request from its branch is its own. The reply that had the number may have been lost.
    pub fn owns(&self, number: u64, state: &PullState, head: &Sha) -> bool {
        match state {
            _ if self.number == Some(number) => true,
            PullState::Open => true,
            PullState::Merged { .. } => {
                self.former != Some(number) && (*head == self.head || self.earlier.contains(head))
            }
            PullState::Closed => false,
        }
    }
}

/// A compare-and-swap: it merges only if a fresh read gives the facts that the gate has passed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Merging {
    pub task: TaskId,
    pub number: u64,
    pub pull: Pull,
    pub policy: Policy,
    pub method: MergeMethod,
    pub title: String,
    pub base: Base,
    pub base_sha: Sha,
    /// The newest commit on its branch that a person pushed.
    #[serde(default)]
    pub theirs: Option<Sha>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Done,
    Polled {
        pulls: BTreeMap<u64, Result<Pull, String>>,
        policies: BTreeMap<String, Policy>,
        spent: Spent,
    },
    /// `closes` is the issue that its body closes.
    Proposed {
        number: u64,
        url: String,
        is_draft: bool,
        closes: Option<String>,
    },
    NoDrafts,
    Found {
        is_ready: bool,
    },
    /// The pull request was deleted.
    Gone,
    /// The base no longer has the commit that the lane started from, so no merge was sent.
    Uprooted,
    /// It is too late to close it.
    Merged {
        number: u64,
        pull: Box<Pull>,
    },
    /// Without an answer, the facts had changed and no merge was sent. `pull` is the last read.
    Merge {
        answer: Option<MergeAnswer>,
        pull: Box<Pull>,
        policy: Policy,
    },
    Logs(Vec<(Check, String)>),
    Remarks(Vec<(Objection, String)>),
    Issue(IssueState),
    Rivals(Vec<Linked>),
}

impl Merging {
    /// Whether it merges cleanly is left out: the forge keeps working that out anew, and refuses a conflict itself.
    pub fn is_about(&self, pull: &Pull, policy: &Policy) -> bool {
        let plain = |pull: &Pull| {
            let mut pull = Pull { may_conflict: false, ..pull.clone() };
            pull.checks.sort_by(|one, other| one.id.cmp(&other.id));
            pull
        };
        plain(pull) == plain(&self.pull) && *policy == self.policy
    }
}
