//! What really happened. Nothing here reads the core's records.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use fleetlane_core::config::Config;
use fleetlane_core::id::{IntentId, Sha, TaskId};
use fleetlane_core::lane::NamedRole;
use fleetlane_core::task::Task;

use super::git::{CommitId, EditId, Patch, Tree};

#[derive(Default)]
pub struct Truth {
    pub lanes: BTreeMap<TaskId, LaneTruth>,
    /// Each check that passed, and the files that it ran on.
    pub passes: BTreeSet<(Tree, String)>,
    /// Files on which a check or `setup` has failed.
    pub red_trees: BTreeSet<Tree>,
    /// The edits that were made for lanes, and that no worker has taken out again.
    pub work: BTreeSet<EditId>,
    /// For each commit that was built for a train: its lane, and the base and head that it was built from.
    pub cars: BTreeMap<CommitId, (TaskId, CommitId, CommitId)>,
}

/// What the operator asked of a lane, at its claim or its last retry.
pub struct Terms {
    pub task: Task,
    pub config: Rc<Config>,
    /// It is to change no code.
    pub reports: bool,
    /// The lanes that must be done before it starts.
    pub after: Vec<TaskId>,
    /// Its own, or its nearest ancestor's.
    pub ticket: Option<String>,
}

pub struct LaneTruth {
    pub terms: Rc<Terms>,
    pub landed: Option<CommitId>,
    /// Each review that passed, with the patch and the base that the reviewer saw.
    pub approvals: Vec<(NamedRole, Patch, CommitId)>,
    /// The same for each review that failed. The operator's overruling makes approvals of them.
    pub objections: Vec<(NamedRole, Patch, CommitId)>,
    pub marked_done: bool,
    /// Each criterion that a worker saw hold on an unchanged base, and that base.
    pub evidence: BTreeSet<(usize, Sha)>,
    pub said_done: bool,
    pub reported: bool,
    /// The operator has ended it, and wants the task to have another.
    pub may_begin_again: bool,
    /// The workers that had a whole turn since the claim or the last retry.
    pub turns: BTreeSet<IntentId>,
    /// The turns that the limit on attempts leaves it.
    pub attempts: u32,
    pub objected: bool,
    /// Whether it has been given a new base.
    pub returned: bool,
    /// One for each red base that turned green, and for each choice that it has to follow.
    pub free_turns: u32,
    /// The operator has stopped or skipped it.
    pub halted: bool,
    /// Git gave no answer when it was last asked whether the lane has landed.
    pub in_doubt: bool,
}

fn covers(folder: &str, path: &str) -> bool {
    std::path::Path::new(path).starts_with(folder)
}

impl Terms {
    /// The scope gate again, for the few paths that exist here.
    pub fn allows(&self, path: &str) -> bool {
        match path {
            "fleetlane.toml" => false,
            "common/frozen" if !self.task.must_not_touch.is_empty() => false,
            "lock" => true,
            _ => self.task.writes.is_empty() || self.writes().any(|own| covers(own, path)),
        }
    }

    pub fn writes(&self) -> impl Iterator<Item = &str> {
        self.task.writes.iter().filter(|_| !self.reports).map(|pattern| pattern.as_str())
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let meets = |ours| other.writes().any(|theirs| covers(ours, theirs) || covers(theirs, ours));
        self.task.repo == other.task.repo && self.writes().any(meets)
    }

    pub fn checks(&self) -> impl Iterator<Item = &String> {
        self.config.checks().iter().chain(&self.task.checks)
    }
}

impl Truth {
    pub fn lane(&mut self, task: &TaskId) -> Result<&mut LaneTruth> {
        self.lanes.get_mut(task).with_context(|| format!("{task} was never claimed"))
    }

    pub fn claimed(&mut self, terms: Terms) -> Result<()> {
        let task = terms.task.id.clone();
        let (landed, approvals, turns, objected, returned, free_turns, halted, in_doubt) = Default::default();
        let (attempts, terms) = (terms.config.limits.attempts.get(), Rc::new(terms));
        let lane = LaneTruth {
            terms,
            landed,
            approvals,
            turns,
            attempts,
            objected,
            returned,
            free_turns,
            halted,
            in_doubt,
            objections: Vec::new(),
            marked_done: false,
            evidence: BTreeSet::new(),
            said_done: false,
            reported: false,
            may_begin_again: false,
        };
        ensure!(
            self.lanes.insert(task.clone(), lane).is_none_or(|earlier| earlier.may_begin_again),
            "{task} was claimed twice"
        );
        Ok(())
    }

    /// Whether the core has had the chance to know that the task has landed, or was marked done.
    pub fn is_plainly_done(&self, task: &TaskId) -> bool {
        self.is_done(task) && self.lanes.get(task).is_some_and(|lane| lane.landed.is_none() || !lane.in_doubt)
    }

    pub fn is_done(&self, task: &TaskId) -> bool {
        self.lanes.get(task).is_some_and(|lane| lane.marked_done || lane.reported || lane.landed.is_some())
    }

    pub fn retried(&mut self, terms: Terms) -> Result<()> {
        let lane = self.lane(&terms.task.id)?;
        lane.attempts = lane.attempts.max(terms.config.limits.attempts.get()) + 1;
        lane.terms = Rc::new(terms);
        lane.turns.clear();
        lane.halted = false;
        Ok(())
    }
}
