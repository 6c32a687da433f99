//! Supervised jobs. They outlive the conductor, and none is started twice.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use fleetlane_core::effect::{Assessment, Site, Work};
use fleetlane_core::id::{IntentId, TaskId, WorktreeId};
use fleetlane_core::inquiry::Question;
use fleetlane_core::outcome::{Ending, JobEnd, Outcome};

use super::World;
use super::git::{Flaw, Tree};
use crate::plan::{CHECKS, own_check};
use crate::tally::Case;

const TIMEOUT_MS: u32 = 300_000;

pub enum Program {
    Worker(Box<Work>),
    Reviewer(Box<Assessment>),
    /// A read-only role, whose answer repeats its prompt.
    Asked(Box<Question>),
    /// A command of the operator's, which runs in no worktree.
    Errand(Vec<String>),
    Check(String),
    /// The commit of a worker's leftovers, which runs the repository's hooks.
    Commit(TaskId),
    Setup,
    Teardown,
}

pub struct Job {
    pub worktree: Option<WorktreeId>,
    pub program: Program,
    /// How it will end, if not by itself.
    fate: Option<Ending>,
}

#[derive(Default)]
pub struct Jobs {
    pub live: BTreeMap<IntentId, Job>,
    ended: BTreeMap<IntentId, JobEnd>,
    stopped: BTreeSet<IntentId>,
    /// Jobs whose end the clock has yet to be told of, with the milliseconds until then.
    pub alarms: Vec<(IntentId, u32)>,
}

impl Jobs {
    pub fn has_started(&self, id: IntentId) -> bool {
        self.live.contains_key(&id) || self.ended.contains_key(&id)
    }

    pub fn kill_all(&mut self) {
        for (id, job) in &mut self.live {
            job.fate = Some(Ending::Lost);
            self.alarms.push((*id, 0));
        }
    }
}

impl World {
    /// Starts the job, unless that was done before. Returns its end once it has one.
    pub(super) fn run(&mut self, id: IntentId, site: &Site, program: impl Fn() -> Program) -> Result<Option<JobEnd>> {
        self.launch(id, Some(site), program)
    }

    pub(super) fn launch(
        &mut self,
        id: IntentId,
        site: Option<&Site>,
        program: impl Fn() -> Program,
    ) -> Result<Option<JobEnd>> {
        if self.jobs.has_started(id) {
            return Ok(self.jobs.ended.get(&id).cloned());
        }
        if self.jobs.stopped.contains(&id) {
            return Ok(Some(JobEnd::bare(Ending::Stopped)));
        }
        if self.dice.strikes(Case::NotLaunched, 8) {
            return Ok(Some(JobEnd::bare(Ending::NotLaunched("no such program".into()))));
        }
        let program = program();
        site.map(|site| self.witness_launch(site, &program)).transpose()?;
        // A train's checks are the slowest, so that lanes gather behind them.
        let longest = site.map_or(2000, |site| if site.task.is_none() { 30_000 } else { self.pace_ms });
        let (fate, duration) = match self.dice.roll(1..=longest) {
            _ if self.dice.strikes(Case::Hang, 6) => (Some(Ending::TimedOut), TIMEOUT_MS),
            _ if site.is_none() && self.dice.strikes(Case::ErrandHangs, 30) => (Some(Ending::TimedOut), 10_000),
            duration => (self.dice.strikes(Case::SupervisorDies, 12).then_some(Ending::Lost), duration),
        };
        self.jobs.live.insert(id, Job { worktree: site.map(|site| site.worktree), program, fate });
        self.jobs.alarms.push((id, duration));
        Ok(None)
    }

    pub(super) fn stop(&mut self, id: IntentId) -> Outcome {
        self.jobs.stopped.insert(id);
        // It may end by itself before the signal arrives.
        if let Some(job) = self.jobs.live.get_mut(&id).filter(|_| !self.dice.one_in(5)) {
            job.fate = Some(Ending::Stopped);
            self.dice.count(Case::JobStopped);
            self.jobs.alarms.push((id, self.dice.roll(1..=3000)));
        }
        Outcome::Done
    }

    /// Ends a job, and leaves in the world what it did.
    pub fn end_job(&mut self, id: IntentId) -> Result<Option<&JobEnd>> {
        let Some(Job { worktree, program, fate }) = self.jobs.live.remove(&id) else { return Ok(None) };
        let files = worktree.map(|id| self.worktrees.get(&id).context("a worktree was removed under a live job"));
        let files = files.transpose()?.map(|worktree| worktree.files.clone()).unwrap_or_default();
        let is_paid = matches!(program, Program::Worker(_) | Program::Reviewer(_) | Program::Asked(_));
        let exit = |success: bool| JobEnd::bare(Ending::Exited(i32::from(!success)));
        let mut end = match (program, fate) {
            (Program::Worker(work), fate) => self.work(id, &work, fate)?,
            (_, Some(fate)) => {
                self.truth.red_trees.extend((fate == Ending::TimedOut).then_some(files));
                JobEnd::bare(fate)
            }
            (Program::Reviewer(review), None) => self.review(&review, &files)?,
            (Program::Asked(question), None) => self.refusal(&question.role.role).unwrap_or_else(|| {
                self.dice.count(Case::Answered);
                JobEnd { answer: Some(question.prompt), ..exit(true) }
            }),
            (Program::Errand(argv), None) => self.errand(&argv)?,
            (Program::Check(command), None) => exit(self.check(command, files)),
            (Program::Commit(_), None) if self.dice.strikes(Case::HookRejects, 40) => exit(false),
            (Program::Commit(task), None) => {
                self.commit_files(worktree.context("a commit needs a worktree")?, &task).map(|()| exit(true))?
            }
            (Program::Setup, None) => {
                let sets_up = !self.git.has_flaw(&files, Flaw::BreaksSetup) && !self.dice.strikes(Case::SetupFails, 20);
                self.truth.red_trees.extend((!sets_up).then_some(files));
                exit(sets_up)
            }
            (Program::Teardown, None) => exit(!self.dice.strikes_or_lasts(Case::TeardownFails, 40)),
        };
        if is_paid {
            end.usage = self.bill();
        }
        Ok(Some(self.jobs.ended.entry(id).or_insert(end)))
    }

    fn check(&mut self, command: String, files: Tree) -> bool {
        let edits = || files.iter().map(|edit| &self.git.edits[*edit]);
        let clash = command == CHECKS[0] && self.git.clashes(&files);
        let sound = match CHECKS.into_iter().find(|check| *check == command) {
            Some(check) => !clash && !self.git.has_flaw(&files, Flaw::Breaks(check)),
            // A parent's children have done its work.
            None if self.truth.lanes.iter().any(|(task, lane)| lane.terms.reports && own_check(task) == command) => {
                true
            }
            None => {
                let own = || edits().filter(|edit| edit.lane.as_ref().is_some_and(|task| own_check(task) == command));
                own().next().is_some() && own().all(|edit| edit.flaw != Some(Flaw::Unmet))
            }
        };
        if !sound {
            self.dice.count(if clash { Case::Clash } else { Case::RedCheck });
        }
        let passes = sound && !self.dice.strikes(Case::Flake, 20);
        if passes {
            self.truth.passes.insert((files, command));
        } else {
            self.truth.red_trees.insert(files);
        }
        passes
    }
}
