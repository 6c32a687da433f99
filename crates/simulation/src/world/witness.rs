//! The promises that are checked against the truth at the moment that they could be broken.

use anyhow::{Context, Result, bail, ensure};
use fleetlane_core::effect::{Effect, Intent, Site, Work};
use fleetlane_core::id::{IntentId, TaskId, WorktreeId};
use fleetlane_core::lane::NamedRole;

use super::git::{CommitId, EditId, Flaw, Patch, sha};
use super::{Program, World};
use crate::plan::RepoId;
use crate::tally::Case;

/// How often a new base may send a lane back to its worker.
const RETURNS: u32 = 2;

impl World {
    /// An effect is about to be carried out in this repository.
    pub(super) fn witness_place(&mut self, repo: RepoId, Intent { effect, .. }: &Intent) -> Result<()> {
        let (site, tasks, commit) = match effect {
            Effect::Prepare(it) => (Some(&it.site), vec![&it.task], None),
            Effect::Work(it) => (Some(&it.site), vec![&it.task], Some(&it.base)),
            Effect::Collect { site, task, .. } => (Some(site), vec![task], None),
            Effect::Inspect(it) => (None, vec![&it.task], Some(&it.base_sha)),
            Effect::Checkout { site, commit } => (Some(site), Vec::new(), Some(commit)),
            Effect::Check { site, .. } | Effect::Ask { site, .. } => (Some(site), Vec::new(), site.head.as_ref()),
            Effect::Review(it) => (Some(&it.site), vec![&it.task], Some(&it.head)),
            Effect::Release(it) => (Some(&it.site), Vec::from_iter(it.save.lane()), None),
            Effect::Couple(it) => (None, it.lanes.iter().map(|lane| &lane.task).collect(), None),
            Effect::Land { from, cars, .. } => (None, cars.iter().map(|(task, _)| task).collect(), Some(from)),
            Effect::Retire { task, head, .. } => (None, vec![task], Some(head)),
            Effect::ReadLanding { commit, .. } | Effect::ReadCheckout { to: commit, .. } => {
                (None, Vec::new(), Some(commit))
            }
            _ => return Ok(()),
        };
        let mut repos: Vec<_> = tasks.into_iter().map(|task| self.git.homes[task]).collect();
        repos.extend(commit.map(|it| self.git.find(it)).transpose()?.and_then(|it| self.git.repo_of(it)));
        repos.extend(site.and_then(|site| self.worktrees.get(&site.worktree)?.files.first()));
        ensure!(repos.iter().all(|own| *own == repo), "an effect on {repos:?} is carried out in repository {repo}");
        Ok(())
    }

    /// An effect is about to change a worktree.
    pub(super) fn witness_use(&self, id: IntentId, worktree: WorktreeId) -> Result<()> {
        match self.jobs.live.iter().find(|(job, live)| **job != id && live.worktree == Some(worktree)) {
            Some((job, _)) => bail!("worktree {worktree} is used while job {job} runs in it"),
            None => Ok(()),
        }
    }

    pub(super) fn witness_launch(&mut self, site: &Site, program: &Program) -> Result<()> {
        let id = site.worktree;
        ensure!(self.jobs.live.values().all(|job| job.worktree != Some(id)), "two jobs run in worktree {id}");
        match program {
            Program::Worker(work) => self.witness_worker(work)?,
            Program::Check(_) | Program::Reviewer(_) | Program::Asked(_) => {
                let head = self.git.find(site.head.as_ref().context("a gate is not told its commit")?)?;
                let expected = self.git.tree(head).clone();
                let worktree = self.worktree(id)?;
                ensure!(!worktree.worked_in, "a gate runs in worktree {id}, which a worker has used");
                ensure!(worktree.files == expected, "a gate runs on other files than those of {}", sha(head));
            }
            Program::Commit(_) | Program::Setup | Program::Teardown | Program::Errand(_) => {}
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
        let allowed = lane.attempts + rounds + if lane.returned { RETURNS } else { 0 } + lane.free_turns;
        ensure!((lane.turns.len() as u32) < allowed, "{task} gets more than the {allowed} turns that its bounds allow");
        let (attempt, of) = (work.attempt, work.attempts_allowed);
        ensure!((1..=of).contains(&attempt), "the worker of {task} is told of attempt {attempt} of {of}");

        for need in &lane.terms.clone().after {
            if self.truth.lanes.get(need).is_some_and(|need| need.marked_done || need.reported) {
                continue;
            }
            let merge = self.truth.lanes.get(need).and_then(|need| need.landed);
            let is_elsewhere = self.git.homes[need] != self.git.homes[task];
            let has_it = |(merge, head): (_, &_)| is_elsewhere || self.git.contains(*head, merge);
            let has_it = merge.zip(self.git.branches.get(task)).is_some_and(has_it);
            if is_elsewhere {
                self.dice.count(Case::NeedElsewhere);
            }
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
    pub(super) fn witness_landing(&mut self, repo: RepoId, tip: CommitId) -> Result<()> {
        let mut commit = tip;
        while commit != self.git.bases[repo] {
            let car = self.truth.cars.get(&commit).cloned();
            let (task, base, head) = car.context("the base moves to a commit that does not follow from it")?;
            let parent = self.git.parents(commit)[0];
            self.witness_proof(&task, self.git.patch(parent, commit), base, head, tip)?;
            self.truth.lane(&task)?.landed = Some(commit);
            self.dice.count(if repo == 0 { Case::Landed } else { Case::LandedElsewhere });
            commit = parent;
        }
        if self.git.parents(tip).first() != Some(&self.git.bases[repo]) {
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
