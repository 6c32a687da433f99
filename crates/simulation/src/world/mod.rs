//! All that is outside the core. It answers effects as the real executors do, and remembers what really happened.

mod agents;
mod errands;
mod forge;
pub mod git;
mod jobs;
mod providers;
mod reports;
pub mod truth;
mod witness;
mod worktrees;

use std::collections::{BTreeMap, BTreeSet};

pub use agents::COMMON_PATHS;
use anyhow::{Context, Result};
pub use errands::{Count, Desk, TicketState};
use fleetlane_core::effect::{Effect, Intent};
use fleetlane_core::id::{IntentId, TaskId, WorktreeId};
use fleetlane_core::outcome::Outcome;
use git::Git;
use jiff::Timestamp;
use jobs::Jobs;
pub use jobs::Program;
use providers::Outage;
use truth::Truth;
use worktrees::Worktree;

use crate::dice::Dice;
use crate::plan::{RepoId, repo_id};
use crate::tally::Case;

pub struct World {
    pub dice: Dice,
    pub git: Git,
    pub jobs: Jobs,
    pub worktrees: BTreeMap<WorktreeId, Worktree>,
    /// Paths with uncommitted changes in the operator's checkout of the base.
    pub dirty_paths: BTreeSet<(RepoId, String)>,
    /// The repositories whose checkout has uncommitted instructions for agents.
    pub uninstructed: BTreeSet<RepoId>,
    pub desk: Desk,
    /// By agent.
    pub outages: BTreeMap<String, Outage>,
    pub now: Timestamp,
    /// Lanes whose branch the operator has checked out.
    pub borrowed: BTreeSet<TaskId>,
    pub truth: Truth,
    /// The longest that a lane's own job takes.
    pace_ms: u32,
}

impl World {
    pub fn new(mut dice: Dice, repos: usize) -> Self {
        let (jobs, worktrees, dirty_paths, uninstructed, desk, outages, now, borrowed, truth) = Default::default();
        let pace_ms = 10 << dice.roll(0..=11);
        Self {
            pace_ms,
            dice,
            git: Git::new(repos),
            jobs,
            worktrees,
            dirty_paths,
            uninstructed,
            desk,
            outages,
            now,
            borrowed,
            truth,
        }
    }

    /// Carries an effect out as far as it goes. With no outcome it waits for its job, and is then called again.
    pub fn execute(&mut self, id: IntentId, intent: &Intent) -> Result<Option<Outcome>> {
        let (effect, repo) = (&intent.effect, repo_id(intent.repo.as_ref().map(|repo| &repo.name)));
        self.witness_place(repo, intent)?;
        let (early, late, rate) = match effect {
            Effect::Land { .. } | Effect::ReadLanding { .. } => (Case::LandingFails, Case::LandingFailsLate, 60),
            _ => (Case::EffectFails, Case::EffectFailsLate, 6),
        };
        let failed = || Some(Outcome::Failed("input/output error".into()));
        let outcome = if !self.jobs.has_started(id) && self.dice.strikes(early, rate) {
            failed()
        } else {
            let outcome = self.attempt(id, repo, effect)?;
            if outcome.is_some() && self.dice.strikes(late, rate) { failed() } else { outcome }
        };
        match (effect, &outcome) {
            (Effect::Release(release), Some(outcome)) => self.note_release(release.site.worktree, outcome),
            // Nobody can be expected to count a turn whose end could not be read.
            (Effect::Work(work), Some(Outcome::Failed(_))) => drop(self.truth.lane(&work.task)?.turns.remove(&id)),
            (Effect::ReadLanding { commit, .. }, Some(outcome)) => {
                let (task, ..) = self.truth.cars.get(&self.git.find(commit)?).cloned().context("no such car")?;
                self.truth.lane(&task)?.in_doubt = matches!(outcome, Outcome::Failed(_));
            }
            _ => {}
        }
        Ok(outcome)
    }

    fn instructions(&self, repo: RepoId) -> Vec<String> {
        Vec::from_iter(self.uninstructed.contains(&repo).then(|| "AGENTS.md".to_owned()))
    }

    fn attempt(&mut self, id: IntentId, repo: RepoId, effect: &Effect) -> Result<Option<Outcome>> {
        let ended = |end: Option<_>| end.map(|end| Outcome::Ended(Box::new(end)));
        Ok(match effect {
            Effect::Prepare(prepare) => self.prepare(id, prepare)?,
            Effect::Work(work) => ended(self.run(id, &work.site, || Program::Worker(work.clone()))?),
            Effect::Collect { site, task, .. } => self.collect(id, site, task)?,
            Effect::Inspect(inspect) => Some(self.inspect(inspect)?),
            Effect::Checkout { site, commit } => self.checkout(id, site, commit)?,
            Effect::Check { site, command } => ended(self.run(id, site, || Program::Check(command.clone()))?),
            Effect::Review(review) => ended(self.run(id, &review.site, || Program::Reviewer(review.clone()))?),
            Effect::Ask { site, question } => ended(self.run(id, site, || Program::Asked(question.clone()))?),
            Effect::Errand(errand) => ended(self.launch(id, None, || Program::Errand(errand.argv.clone()))?),
            Effect::ReadInstructions => Some(Outcome::Uninstructed(self.instructions(repo))),
            Effect::CountTasks { .. } => Some(Outcome::Counted { open: self.desk.counts[&id].stored }),
            Effect::Deliver { .. } => Some(Outcome::Done),
            Effect::Stop(job) => Some(self.stop(*job)),
            Effect::Release(release) => self.release(id, release)?,
            Effect::Couple(couple) => Some(self.couple(repo, couple)?),
            Effect::Land { from, cars, .. } => Some(self.land(repo, from, cars)?),
            Effect::Seal(_) | Effect::Push(_) | Effect::Adopt(_) | Effect::Call(..) => {
                anyhow::bail!("no forge is hosted")
            }
            Effect::Retire { task, head, .. } => Some(self.retire(task, head)?),
            Effect::ReadLanding { commit, .. } => {
                let has_landed = self.git.contains(self.git.bases[repo], self.git.find(commit)?);
                Some(if has_landed { Outcome::Landed } else { Outcome::NotLanded })
            }
            Effect::ReadBase { .. } => Some(Outcome::Base(self.git.describe(self.git.bases[repo]))),
            Effect::ReadCheckout { from, to, .. } => {
                Some(Outcome::Checkout { obstacle: self.obstacle(self.git.find(from)?, self.git.find(to)?) })
            }
        })
    }
}
