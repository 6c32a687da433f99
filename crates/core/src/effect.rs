//! What the core asks executors to do. Every effect is stored first, and is safe to repeat after a crash.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::{MergeMethod, Repository, Role};
use crate::forge::{Address, Call};
use crate::gate::evidence::Review;
use crate::id::{IntentId, Sha, TaskId, TrialId, WorktreeId};
use crate::inquiry::Question;
use crate::lane::{Gates, NamedRole, Setback, Upkeep};
use crate::outcome::Commit;
use crate::paths::Pattern;
use crate::pulse::Letter;
use crate::usage::Conversation;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Intent {
    pub owner: Owner,
    #[serde(default)]
    pub repo: Option<Repository>,
    pub effect: Effect,
    /// A pause before the effect, which lets a passing fault clear.
    pub delay: Duration,
}

/// Who hears the outcome.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Owner {
    Lane(TaskId),
    Trial(TrialId),
    Pool,
    Train,
    Poller,
    Ticket(String),
    Order(TaskId),
    Instructions,
    /// Only its failure is of interest, under this name.
    Errand(String),
    Outbox,
    Nobody,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Effect {
    /// Readies a worktree on the lane's branch.
    Prepare(Prepare),
    /// Runs a worker.
    Work(Box<Work>),
    /// Commits what a worker left uncommitted.
    Collect {
        site: Site,
        task: TaskId,
        title: String,
    },
    /// Reads a lane's change from git.
    Inspect(Inspect),
    /// Makes a worktree a clean checkout of one commit.
    Checkout {
        site: Site,
        commit: Sha,
    },
    Check {
        site: Site,
        command: String,
    },
    Review(Box<Assessment>),
    /// Runs a read-only role that belongs to no lane.
    Ask {
        site: Site,
        question: Box<Question>,
    },
    Errand(Errand),
    /// Leaves a message with a worker's supervisor.
    Deliver {
        job: IntentId,
        letter: Letter,
    },
    /// Ends another effect's job.
    Stop(IntentId),
    Release(Release),
    /// Builds the commits that would land.
    Couple(Couple),
    /// Moves the base from `from` to the last of these commits, and reads it back.
    Land {
        base: String,
        from: Sha,
        cars: Vec<(TaskId, Sha)>,
    },
    /// Keeps a merged lane's head, and deletes its branch if it is still there.
    Retire {
        task: TaskId,
        head: Sha,
        /// The base of a lane that has a branch on the remote too.
        #[serde(default)]
        published: Option<Base>,
    },
    /// Rewrites those of a lane's commits that are not fit to be published.
    Seal(Seal),
    Push(Push),
    /// Brings what someone else has pushed into the lane's branch.
    Adopt(Push),
    Call(Address, Call),
    /// Asks whether the base contains a commit whose landing got no answer.
    ReadLanding {
        base: String,
        commit: Sha,
    },
    ReadBase {
        base: Base,
    },
    /// Asks whether a checkout of the base is still in the way of this change.
    ReadCheckout {
        base: String,
        from: Sha,
        to: Sha,
    },
    /// Asks which of the agents' instructions are uncommitted in the operator's checkout.
    ReadInstructions,
    /// Asks how many unfinished tasks have this ticket.
    CountTasks {
        ticket: String,
        #[serde(default)]
        apart_from: Option<TaskId>,
    },
}

/// A command of the operator's own. It runs in their checkout, with their environment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Errand {
    pub argv: Vec<String>,
    pub task: Option<TaskId>,
    pub timeout: Duration,
}

impl Effect {
    /// The role whose agent it runs.
    pub fn role(&self) -> Option<&Role> {
        match self {
            Self::Work(work) => Some(&work.gates.builder.role),
            Self::Review(review) => Some(&review.reviewer.role),
            Self::Ask { question, .. } => Some(&question.role.role),
            _ => None,
        }
    }

    /// Where its job runs.
    pub(crate) fn site(&self) -> Option<&Site> {
        match self {
            Self::Work(work) => Some(&work.site),
            Self::Review(review) => Some(&review.site),
            Self::Check { site, .. } | Self::Ask { site, .. } | Self::Collect { site, .. } => Some(site),
            _ => None,
        }
    }

    /// Whether a conductor may leave while it is being carried out.
    pub fn may_be_left(&self) -> bool {
        self.has_job() || matches!(self, Self::Call(_, Call::Poll { .. }))
    }

    /// The hosted forge that it may ask.
    pub(crate) fn address(&self) -> Option<&Address> {
        match self {
            Self::Call(address, _) => Some(address),
            Self::Prepare(prepare) => prepare.greets.as_ref(),
            _ => None,
        }
    }

    /// Whether the effect may wait on a job, which can be stopped and which outlives the conductor.
    pub fn has_job(&self) -> bool {
        match self {
            Self::Errand(_) => true,
            Self::Work(_) | Self::Check { .. } | Self::Review(_) | Self::Ask { .. } | Self::Collect { .. } => true,
            Self::Prepare(Prepare { site, .. }) | Self::Checkout { site, .. } => site.upkeep.setup_job().is_some(),
            Self::Release(release) => release.site.upkeep.teardown_job().is_some(),
            _ => false,
        }
    }
}

/// The branch that lanes start from: the repository's own, or a remote's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Base {
    pub branch: String,
    pub remote: Option<String>,
}

/// No branch has a colon in its name.
impl From<String> for Base {
    fn from(text: String) -> Self {
        match text.split_once(':') {
            Some((remote, branch)) => Self { branch: branch.to_owned(), remote: Some(remote.to_owned()) },
            None => Self { branch: text, remote: None },
        }
    }
}

impl From<Base> for String {
    fn from(Base { branch, remote }: Base) -> Self {
        remote.map_or(branch.clone(), |remote| format!("{remote}:{branch}"))
    }
}

impl fmt::Display for Base {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.branch)
    }
}

/// Where a job runs, and what it is told.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    pub worktree: WorktreeId,
    pub upkeep: Upkeep,
    pub task: Option<TaskId>,
    pub attempt: Option<u32>,
    pub base: Option<Sha>,
    pub head: Option<Sha>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prepare {
    pub site: Site,
    pub task: TaskId,
    pub base: Base,
    pub branch: BranchPlan,
    /// False when the lane's last worker used this worktree, which then stays as it was left.
    pub recycle: bool,
    pub merge_base: bool,
    /// The merges that a new branch must start from.
    #[serde(default)]
    pub needs: Vec<(TaskId, Sha)>,
    /// Nothing is prepared while the agents' instructions are uncommitted.
    #[serde(default)]
    pub minds_instructions: bool,
    /// Nor is anything while this forge turns the token away.
    #[serde(default)]
    pub greets: Option<Address>,
    /// A branch of the lane's name on the remote would be someone else's.
    #[serde(default)]
    pub is_unpublished: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BranchPlan {
    /// Create it at the tip of the base.
    Create,
    /// Keep the old work under another ref, and begin again at the tip of the base.
    Restart,
    /// Use it as it is. If it has gone, bring it back at `head`.
    Continue { head: Sha },
}

/// A worker's job, with all that its brief says beside the task's own text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Work {
    pub site: Site,
    pub task: TaskId,
    pub base: Sha,
    pub gates: Gates,
    pub attempt: u32,
    pub attempts_allowed: u32,
    pub resume: Option<Conversation>,
    pub setback: Option<Setback>,
    pub failed_reviews: Vec<Review>,
    pub conflicts: Vec<String>,
    pub note: Option<String>,
    /// The operator's, which no worker has had.
    #[serde(default)]
    pub messages: Vec<Letter>,
    #[serde(default)]
    pub earlier_messages: Vec<Letter>,
    /// Why uncommitted instructions do not matter to it.
    #[serde(default)]
    pub excuse: Option<String>,
    /// Its provider cut the last turn off, maybe before the conversation had the task.
    #[serde(default)]
    pub was_cut_off: bool,
    /// The criteria that its `done` still needs evidence for.
    #[serde(default)]
    pub owed: Vec<usize>,
    /// The write sets of the other live lanes.
    pub others: Vec<(TaskId, Vec<Pattern>)>,
}

/// A reviewer's job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assessment {
    pub site: Site,
    pub task: TaskId,
    pub reviewer: NamedRole,
    pub base: Sha,
    pub head: Sha,
    pub checks: Vec<String>,
    /// Folders that the change touches, which may have instructions of their own.
    pub folders: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inspect {
    pub task: TaskId,
    pub base: Base,
    pub base_sha: Sha,
    pub worktree: Option<WorktreeId>,
    /// The base and head that the standing reviews saw.
    pub reviewed: Option<(Sha, Sha)>,
    #[serde(default)]
    pub conflicted: BTreeSet<String>,
    /// A variable whose value was found earlier, and the head that had it.
    #[serde(default)]
    pub leak: Option<(String, Sha)>,
}

/// Saves a worktree's work, runs `teardown`, and leaves the worktree idle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Release {
    pub site: Site,
    pub save: Save,
    pub remove: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Save {
    /// No worker has used it.
    Nothing,
    ToBranch(TaskId),
    /// The lane has merged, or the files do not follow from its branch, so they go under a ref of their own.
    Aside(TaskId),
}

impl Save {
    pub fn lane(&self) -> Option<&TaskId> {
        match self {
            Self::Nothing => None,
            Self::ToBranch(task) | Self::Aside(task) => Some(task),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Couple {
    pub base: Base,
    /// The base and the last commit of the train so far. Without one, a train begins at the tip of the base.
    pub behind: Option<(Commit, Sha)>,
    pub lanes: Vec<Boarding>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Boarding {
    pub task: TaskId,
    pub title: String,
    pub base_sha: Sha,
    pub head: Sha,
    pub method: MergeMethod,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seal {
    pub task: TaskId,
    pub title: String,
    pub base_sha: Sha,
    pub head: Sha,
    /// A person's commit, which stays as it is with all before it.
    pub theirs: Option<Sha>,
    pub method: MergeMethod,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Push {
    pub task: TaskId,
    pub base: Base,
    pub head: Sha,
    /// The lane's own earlier heads.
    pub replaces: Vec<Sha>,
    /// The last head that got there. Without one, any other commit makes the remote's branch someone else's.
    pub delivered: Option<Sha>,
    /// A person's commit, which the remote's branch must keep.
    pub theirs: Option<Sha>,
}
