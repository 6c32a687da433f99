//! A lane's record. The modules below move it: `worker` to the end of a turn, `judge` through the gates.

mod advance;
mod assignment;
mod cause;
mod claim;
mod decision;
mod gates;
mod hold;
mod job;
mod judge;
mod message;
mod pull;
mod report;
mod retry;
mod setback;
mod stage;
mod steer;
mod watch;
mod watchdog;
mod ways;
mod worker;

use std::collections::{BTreeMap, BTreeSet};

pub use assignment::Assignment;
pub use cause::Cause;
pub use claim::Claim;
pub use gates::{Gates, NamedRole, UnknownRole, Upkeep};
pub use hold::{Hold, HoldState, Resume};
use jiff::Timestamp;
pub use job::{Job, JobKind};
pub use message::Message;
pub(crate) use pull::Route;
pub use pull::{Outage, Publication};
pub use retry::Retry;
use serde::{Deserialize, Serialize};
pub use setback::Setback;
pub use stage::{Stage, State};
pub use ways::{WHY, Way};

use crate::collision::Collision;
use crate::config::Repository;
use crate::decision::{Choice, Decision};
use crate::effect::Site;
use crate::faults::Faults;
use crate::gate::evidence::{Receipt, Review};
use crate::graph::Rank;
use crate::id::{IntentId, Sha, TaskId, WorktreeId};
use crate::outcome::{Commit, Report, ReportKind};
use crate::task::Status;
use crate::usage::Conversation;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lane {
    pub task: TaskId,
    pub title: String,
    pub rank: Rank,
    pub gates: Gates,
    pub claimed_at: Timestamp,
    pub stage: Stage,
    /// Taken when the first worker starts.
    pub base_sha: Option<Sha>,
    pub head_sha: Option<Sha>,
    pub worktree: Option<Seat>,
    pub counts: Counts,
    /// What the next worker is told and given.
    pub assignment: Assignment,
    /// The change that last passed the scope gate.
    pub in_scope: Option<InScope>,
    pub receipts: Vec<Receipt>,
    pub reviews: Vec<Review>,
    pub holds: Vec<Hold>,
    #[serde(default)]
    pub decisions: Vec<Decision>,
    /// Its last decision is not one that it took over from an earlier lane.
    #[serde(default)]
    pub(crate) ended_by_decision: bool,
    #[serde(default)]
    pub collisions: Vec<Collision>,
    pub jobs: Vec<Job>,
    #[serde(default)]
    pub messages: Vec<Message>,
    /// The workers' evidence, by the number of the criterion.
    #[serde(default)]
    pub ticks: BTreeMap<usize, String>,
    /// Why uncommitted instructions do not matter to it.
    #[serde(default)]
    pub excuse: Option<String>,
    /// Its ticket is claimed, or is known not to stand in its way.
    #[serde(default)]
    pub has_its_ticket: bool,
    #[serde(default)]
    pub(crate) waives_its_ticket: bool,
    /// The last worker's own word.
    pub report: Option<Report>,
    pub merge: Option<Merge>,
    #[serde(default)]
    pub publication: Publication,
    #[serde(default)]
    pub outage: Option<Outage>,
    pub(crate) conversation: Option<Conversation>,
    /// Every file that has had a conflict.
    #[serde(default)]
    pub(crate) conflicted: BTreeSet<String>,
    /// The last secret that was found, by its variable, and the head that had it.
    #[serde(default)]
    pub(crate) leak: Option<(String, Sha)>,
    pub(crate) pending: Option<IntentId>,
    /// An operator's command that takes effect once `pending` has reported back.
    pub interrupt: Option<Interrupt>,
    pub(crate) faults: Faults,
}

/// A lane's place in the pool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seat {
    pub id: WorktreeId,
    /// It is on the lane's branch and set up.
    prepared: bool,
    pub(crate) releasing: bool,
    /// Its release did not succeed.
    pub(crate) kept: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub attempts: u32,
    /// Attempts that `retry` has added to the limit.
    pub granted: u32,
    /// Worker jobs, whatever their reason.
    pub workers: u32,
    pub failed_rounds: u32,
    /// People's requests for changes.
    #[serde(default)]
    pub requests: u32,
    /// Returns to the worker because of a new base.
    pub returns: u32,
    /// Trains that were rebuilt under the lane, or updates of its branch, because the base moved.
    pub rebuilds: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InScope {
    pub base: Commit,
    pub head: Commit,
    pub files: usize,
    folders: Vec<String>,
    /// The first of its files, in order.
    #[serde(default)]
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merge {
    pub commit: Sha,
    pub merged_at: Timestamp,
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Interrupt {
    Stop,
    Skip,
}

impl Lane {
    pub fn state(&self) -> State {
        match self.stage {
            Stage::Queued => State::Queued,
            Stage::Preparing | Stage::Working => State::Running,
            Stage::Open | Stage::Ready | Stage::Merging | Stage::Enqueued | Stage::Confirming { .. } => State::Ready,
            Stage::Held => State::Held,
            Stage::Merged { .. } => State::Merged,
            Stage::Reported { .. } => State::Reported,
            Stage::Skipped => State::Skipped,
            _ => State::PrDraft,
        }
    }

    /// The status that the lane gives its task.
    pub fn status(&self) -> Status {
        match (self.state(), self.hold().map(|hold| &hold.cause)) {
            (State::Merged | State::Reported, _) => Status::Done,
            (State::Skipped, _) => match self.ended_by().map(|decision| decision.choice) {
                Some(Choice::Done) => Status::Done,
                Some(Choice::Rework) => Status::Queued,
                _ => Status::Cancelled,
            },
            (_, Some(Cause::AttemptsSpent | Cause::Unproven | Cause::Reported(ReportKind::Failed))) => Status::Failed,
            (_, Some(Cause::Reported(ReportKind::Partial))) => Status::Partial,
            _ => Status::Active,
        }
    }

    /// The hold that is in force.
    pub fn hold(&self) -> Option<&Hold> {
        self.holds.last().filter(|hold| hold.state == HoldState::Held)
    }

    pub fn attempts_allowed(&self) -> u32 {
        self.gates.attempts.saturating_add(self.counts.granted)
    }

    pub fn standing_reviews(&self) -> impl Iterator<Item = &Review> {
        self.reviews.iter().filter(|review| !review.void)
    }

    /// A reviewer has at most one that stands.
    pub fn review_by(&self, role: &str) -> Option<&Review> {
        self.standing_reviews().find(|review| review.role == role)
    }

    fn void_reviews(&mut self) {
        self.reviews.iter_mut().for_each(|review| review.void = true);
    }

    /// The reviews that stand in its way.
    pub fn objections(&self) -> impl Iterator<Item = &Review> {
        self.standing_reviews().filter(|review| !review.passes())
    }

    /// Whether the evidence shows that the present head passed every gate. Nothing else may board a train.
    pub fn is_proven(&self) -> bool {
        let Some(change) = self.in_scope.as_ref().filter(|change| Some(&change.head.sha) == self.head_sha.as_ref())
        else {
            return false;
        };
        let checked = |command: &String| self.receipts.iter().any(|receipt| receipt.proves(&change.head.tree, command));
        let passed = |reviewer: &NamedRole| self.review_by(&reviewer.name).is_some_and(Review::passes);
        self.gates.checks().iter().all(checked) && self.gates.reviewers.iter().all(passed)
    }

    /// Whether nothing but its way to the base is left.
    pub(crate) fn is_cleared(&self) -> bool {
        self.stage == Stage::Ready && self.interrupt.is_none() && self.is_proven()
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.stage, Stage::Merged { .. } | Stage::Reported { .. } | Stage::Skipped)
    }

    pub fn is_moving(&self) -> bool {
        !self.is_finished() && !matches!(self.stage, Stage::Held | Stage::Open)
    }

    /// Whether it waits for an effect of its own, or for its work to be saved.
    pub fn is_busy(&self) -> bool {
        self.pending.is_some() || self.worktree.as_ref().is_some_and(|seat| seat.releasing)
    }

    /// Whether it counts towards `limits.workers`.
    pub fn has_worker(&self) -> bool {
        self.state() == State::Running
    }

    /// Whether it counts towards `limits.lanes`.
    pub fn is_under_way(&self) -> bool {
        self.is_moving() && (self.stage != Stage::Queued || self.is_seated() || self.assignment.keeps_turn)
    }

    pub fn repo(&self) -> &Option<Repository> {
        &self.gates.upkeep.repo
    }

    /// Whether its next worker starts from nothing.
    pub fn is_new(&self) -> bool {
        self.counts.workers == 0 || self.assignment.restart || self.assignment.is_unbriefed
    }

    /// Whether it has a worktree to give back.
    fn is_seated(&self) -> bool {
        self.worktree.as_ref().is_some_and(|seat| !seat.kept && !seat.releasing)
    }

    pub(crate) fn sits_in(&self, id: WorktreeId) -> bool {
        self.worktree.as_ref().is_some_and(|seat| seat.id == id)
    }

    pub(crate) fn take_worktree(&mut self, id: WorktreeId) {
        self.worktree = Some(Seat { id, prepared: false, releasing: false, kept: false });
    }

    pub(crate) fn site(&self) -> Option<Site> {
        Some(Site {
            worktree: self.worktree.as_ref()?.id,
            upkeep: self.gates.upkeep.clone(),
            task: Some(self.task.clone()),
            attempt: Some(self.counts.workers + u32::from(self.has_worker())),
            base: self.base_sha.clone(),
            head: None,
        })
    }

    pub(crate) fn keep_receipts(&mut self, receipts: &[Receipt]) {
        for receipt in receipts {
            if !self.receipts.iter().any(|known| known.job == receipt.job) {
                self.receipts.push(receipt.clone());
            }
        }
    }
}
