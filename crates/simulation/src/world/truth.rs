//! What really happened, and the promises that are checked against it at the moment that they could be broken.
//!
//! Nothing here reads the core's records.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use fleetlane_core::config::Config;
use fleetlane_core::effect::{Site, Work};
use fleetlane_core::id::{IntentId, Sha, TaskId, WorktreeId};
use fleetlane_core::lane::NamedRole;
use fleetlane_core::task::Task;

use super::git::{CommitId, EditId, Flaw, Patch, Tree, sha};
use super::{Program, World};
use crate::tally::Case;

/// How often a new base may send a lane back to its worker.
const RETURNS: u32 = 2;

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
    attempts: u32,
    pub objected: bool,
    /// Whether it has been given a new base, and how often one was merged in because the old one was red.
    pub returned: bool,
    pub red_bases: u32,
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
        self.writes().any(|ours| other.writes().any(|theirs| covers(ours, theirs) || covers(theirs, ours)))
    }

    fn checks(&self) -> impl Iterator<Item = &String> {
        self.config.checks().iter().chain(&self.task.checks)
    }
}

impl Truth {
    pub fn lane(&mut self, task: &TaskId) -> Result<&mut LaneTruth> {
        self.lanes.get_mut(task).with_context(|| format!("{task} was never claimed"))
    }

    pub fn claimed(&mut self, terms: Terms) -> Result<()> {
        let task = terms.task.id.clone();
        let (landed, approvals, turns, objected, returned, red_bases, halted, in_doubt) = Default::default();
        let (attempts, terms) = (terms.config.limits.attempts.get(), Rc::new(terms));
        let lane = LaneTruth {
            terms,
            landed,
            approvals,
            turns,
            attempts,
            objected,
            returned,
            red_bases,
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

impl World {
    /// An effect is about to change a worktree.
    pub(super) fn witness_use(&self, id: IntentId, worktree: WorktreeId) -> Result<()> {
        match self.jobs.live.iter().find(|(job, live)| **job != id && live.worktree == worktree) {
            Some((job, _)) => bail!("worktree {worktree} is used while job {job} runs in it"),
            None => Ok(()),
        }
    }

    pub(super) fn witness_launch(&mut self, site: &Site, program: &Program) -> Result<()> {
        let id = site.worktree;
        ensure!(self.jobs.live.values().all(|job| job.worktree != id), "two jobs run in worktree {id}");
        match program {
            Program::Worker(work) => self.witness_worker(work)?,
            Program::Check(_) | Program::Reviewer(_) | Program::Asked(_) => {
                let head = self.git.find(site.head.as_ref().context("a gate is not told its commit")?)?;
                let expected = self.git.tree(head).clone();
                let worktree = self.worktree(id)?;
                ensure!(!worktree.worked_in, "a gate runs in worktree {id}, which a worker has used");
                ensure!(worktree.files == expected, "a gate runs on other files than those of {}", sha(head));
            }
            Program::Commit(_) | Program::Setup | Program::Teardown => {}
        }
        Ok(())
    }

    fn witness_worker(&mut self, work: &Work) -> Result<()> {
        let task = &work.task;
        let is_twin = |program: &Program| matches!(program, Program::Worker(other) if other.task == *task);
        ensure!(!self.jobs.live.values().any(|job| is_twin(&job.program)), "{task} has two live workers");
        ensure!(self.git.origins.contains_key(task), "{task} works on a branch that Fleetlane did not create");
        let worktree = self.worktree(work.site.worktree)?;
        worktree.worked_in = true;
        ensure!(worktree.lane.as_ref() == Some(task), "the worker of {task} starts off its branch");
        let untold = worktree.conflicts.iter().find(|path| !work.conflicts.contains(path));
        ensure!(untold.is_none(), "the worker of {task} is not told of the conflict in {untold:?}");

        let lane = self.truth.lane(task)?;
        ensure!(lane.landed.is_none(), "a worker starts on {task}, which has landed");
        let rounds = if lane.objected { lane.terms.config.limits.review_rounds.get() - 1 } else { 0 };
        let allowed = lane.attempts + rounds + if lane.returned { RETURNS } else { 0 } + lane.red_bases;
        ensure!((lane.turns.len() as u32) < allowed, "{task} gets more than the {allowed} turns that its bounds allow");
        let (attempt, of) = (work.attempt, work.attempts_allowed);
        ensure!((1..=of).contains(&attempt), "the worker of {task} is told of attempt {attempt} of {of}");

        for need in &lane.terms.clone().after {
            if self.truth.lanes.get(need).is_some_and(|need| need.marked_done || need.reported) {
                continue;
            }
            let merge = self.truth.lanes.get(need).and_then(|need| need.landed);
            let has_it = merge.zip(self.git.branches.get(task)).is_some_and(|(it, head)| self.git.contains(*head, it));
            ensure!(has_it, "{task} starts without the merge of {need}, which it waits for");
        }
        Ok(())
    }

    /// A worktree has been wiped or removed.
    pub fn witness_deletion(&self) -> Result<()> {
        let kept = self.git.kept_edits();
        let is_lost = |edit: &&EditId| !kept[**edit] && !self.worktrees.values().any(|it| it.files.contains(edit));
        match self.truth.work.iter().find(is_lost).and_then(|edit| self.git.edits[*edit].lane.as_ref()) {
            Some(task) => bail!("unlanded work of {task} was deleted"),
            None => Ok(()),
        }
    }

    pub(super) fn witness_retirement(&mut self, task: &TaskId) -> Result<()> {
        let lane = self.truth.lane(task)?;
        ensure!(lane.landed.is_some() || lane.reported, "the branch of {task} is deleted, and it has not landed");
        Ok(())
    }

    /// The base is about to move to `tip`.
    pub(super) fn witness_landing(&mut self, tip: CommitId) -> Result<()> {
        let mut commit = tip;
        while commit != self.git.base {
            let car = self.truth.cars.get(&commit).cloned();
            let (task, base, head) = car.context("the base moves to a commit that does not follow from it")?;
            let parent = self.git.parents(commit)[0];
            self.witness_proof(&task, self.git.patch(parent, commit), base, head, tip)?;
            self.truth.lane(&task)?.landed = Some(commit);
            self.dice.count(Case::Landed);
            commit = parent;
        }
        if self.git.parents(tip).first() != Some(&self.git.base) {
            self.dice.count(Case::LongTrain);
        }
        Ok(())
    }

    fn witness_proof(
        &mut self,
        task: &TaskId,
        patch: Patch,
        base: CommitId,
        head: CommitId,
        tip: CommitId,
    ) -> Result<()> {
        let (git, lane) = (&self.git, self.truth.lanes.get(task).context("a task lands that was never claimed")?);
        ensure!(lane.landed.is_none(), "{task} is merged twice");
        ensure!(!lane.terms.reports, "{task} lands a change, and was only to report");
        ensure!(patch.edits().next().is_some(), "{task} lands an empty change");
        if let Some(path) = git.paths(&patch).iter().find(|path| !lane.terms.allows(path)) {
            bail!("{task} lands a change to {path}, which is out of its scope");
        }
        ensure!(!git.has_flaw(&patch.added, Flaw::Markers), "{task} lands conflict markers");
        ensure!(!git.leaks(base, head), "{task} lands a secret");
        for check in lane.terms.checks() {
            let passed = |commit| self.truth.passes.contains(&(git.tree(commit).clone(), check.clone()));
            ensure!(passed(head), "{task} lands, and `{check}` never passed on its head {}", sha(head));
            ensure!(passed(tip), "the base moves to {}, on which `{check}` never passed", sha(tip));
        }
        let config = &lane.terms.config;
        for name in config.reviewers() {
            let is_it = |reviewer: &NamedRole| reviewer.name == *name && config.roles.get(name) == Some(&reviewer.role);
            let approval = lane.approvals.iter().rfind(|(reviewer, seen, _)| is_it(reviewer) && *seen == patch);
            let (.., seen_on) = approval.with_context(|| format!("{task} lands a change that {name} never passed"))?;
            if *seen_on != base {
                self.dice.count(Case::ReviewOutlivedBase);
            }
        }
        Ok(())
    }
}
