//! What executors report: facts, without judgement.

mod job;

pub use job::{Ending, JobEnd, Report, ReportKind};

use serde::{Deserialize, Serialize};

use crate::forge::{Reply, Trouble};
use crate::id::{Sha, TaskId};

#[derive(Clone, Debug)]
pub enum Outcome {
    Done,
    /// The effect could not be carried out, or its result is unknown.
    Failed(String),
    /// The effect's job ended. For an effect that does more than run a job: its hook did not succeed.
    Ended(Box<JobEnd>),
    /// `started_at` is the base of a branch that was created or restarted.
    Prepared {
        started_at: Option<Sha>,
        head: Sha,
        merged: Option<Merged>,
        /// Why git could not tell whether the agents' instructions are committed.
        unverified: Option<String>,
    },
    /// The uncommitted ones among the agents' instructions.
    Uninstructed(Vec<String>),
    Counted {
        open: u32,
    },
    /// The lane's branch exists, and Fleetlane did not create it.
    BranchTaken,
    /// The base no longer has the merge of this need.
    NeedGone(TaskId),
    /// The lane's branch is checked out in this other worktree.
    BranchInUse(String),
    Collected {
        head: Sha,
        problem: Option<Uncommitted>,
    },
    Inspected(Change),
    Released {
        saved: Option<Saved>,
        kept: Option<String>,
    },
    /// A release got as far as `teardown`, whose job lost its supervisor.
    TeardownLost {
        saved: Option<Saved>,
    },
    Coupled {
        base: Commit,
        lanes: Vec<(TaskId, Coupling)>,
    },
    Landed,
    NotLanded,
    BaseMoved,
    /// For each lane that a checkout of the base is in the way of: how.
    Obstructed(Vec<(TaskId, String)>),
    Base(Commit),
    Checkout {
        obstacle: Option<String>,
    },
    /// The tip of the lane's branch.
    Sealed(Sha),
    /// The remote's branch has a commit that the head lacks, so nothing was pushed.
    Overtaken,
    /// `theirs` is the remote's tip, unless that turned out to be the lane's own.
    Adopted {
        head: Sha,
        theirs: Option<Sha>,
    },
    /// The remote's branch and the local one conflict in these paths.
    Diverged(Vec<String>),
    Forge(Reply),
    /// A hosted forge gave no answer, to a call or to git.
    Troubled(Trouble),
}

impl Outcome {
    /// Why an outcome is not the one that was hoped for.
    pub(crate) fn complaint(self) -> String {
        match self {
            Self::Failed(why) => why,
            Self::Troubled(trouble) => trouble.to_string(),
            Self::Ended(end) if end.ending.is_lost() => format!("a job {}", end.ending),
            Self::Ended(end) => format!("`setup` {}\n{}", end.ending, end.output),
            other => format!("unexpected answer: {other:?}"),
        }
    }

    pub(crate) fn is_lost_job(&self) -> bool {
        matches!(self, Self::Ended(end) if end.ending.is_lost())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub sha: Sha,
    pub tree: Sha,
}

/// The base was merged into a lane's worktree. With conflicts, the merge is left for the worker to finish.
#[derive(Clone, Debug)]
pub struct Merged {
    pub base: Sha,
    pub conflicts: Vec<String>,
}

/// Why a worker's leftovers could not be committed. They stay in its worktree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Uncommitted {
    Rejected {
        output: String,
    },
    Unresolved {
        paths: Vec<String>,
    },
    /// The worktree is not on the lane's branch, or is in the middle of a rebase.
    Astray,
}

/// A lane's real diff.
#[derive(Clone, Debug)]
pub struct Change {
    /// Its branch has commits that were taken off the base since, and that a hosted forge would merge.
    pub is_uprooted: bool,
    pub head: Commit,
    /// The newest commit of the base that the head contains.
    pub base: Commit,
    /// Both sides of a rename are here.
    pub paths: Vec<String>,
    /// Commits that another unlanded lane made.
    pub foreign_commits: Vec<Sha>,
    /// Files that gain conflict markers.
    pub marked: Vec<String>,
    /// Submodules set to a commit that their remote is not known to have.
    pub unpublished: Vec<String>,
    /// A variable whose secret value is in one of the commits.
    pub secret: Option<String>,
    /// Whether this is the very patch that was reviewed, on the same base or a new one.
    pub same_patch: bool,
}

#[derive(Clone, Debug)]
pub enum Saved {
    OnBranch(Sha),
    Aside { reference: String },
}

#[derive(Clone, Debug)]
pub enum Coupling {
    Coupled(Commit),
    ConflictsWithBase(Vec<String>),
    ConflictsWithTrain,
    /// The branch is no longer at the head that passed the gates.
    BranchMoved,
    /// Someone has merged it into a hosted base with git.
    InBase,
}
