//! All that is outside the core. It answers effects as the real executors do, and remembers what really happened.

mod agents;
mod forge;
pub mod git;
mod jobs;
mod reports;
pub mod truth;
mod worktrees;

use std::collections::{BTreeMap, BTreeSet};

pub use agents::COMMON_PATHS;
use anyhow::{Context, Result};
use fleetlane_core::effect::Effect;
use fleetlane_core::id::{IntentId, TaskId, WorktreeId};
use fleetlane_core::outcome::Outcome;
use git::Git;
use jobs::Jobs;
pub use jobs::Program;
use truth::Truth;
use worktrees::Worktree;

use crate::dice::Dice;
use crate::tally::Case;

pub struct World {
    pub dice: Dice,
    pub git: Git,
    pub jobs: Jobs,
    pub worktrees: BTreeMap<WorktreeId, Worktree>,
    /// Paths with uncommitted changes in the operator's checkout of the base.
    pub dirty_paths: BTreeSet<String>,
    /// Lanes whose branch the operator has checked out.
    pub borrowed: BTreeSet<TaskId>,
    pub truth: Truth,
    /// The longest that a lane's own job takes.
    pace_ms: u32,
}

impl World {
    pub fn new(mut dice: Dice) -> Self {
        let (jobs, worktrees, dirty_paths, borrowed, truth) = Default::default();
        let pace_ms = 10 << dice.roll(0..=11);
        Self { pace_ms, dice, git: Git::new(), jobs, worktrees, dirty_paths, borrowed, truth }
    }

    /// Carries an effect out as far as it goes. With no outcome it waits for its job, and is then called again.
    pub fn execute(&mut self, id: IntentId, effect: &Effect) -> Result<Option<Outcome>> {
        let (early, late, rate) = match effect {
            Effect::Land { .. } | Effect::ReadLanding { .. } => (Case::LandingFails, Case::LandingFailsLate, 60),
            _ => (Case::EffectFails, Case::EffectFailsLate, 6),
        };
        let failed = || Some(Outcome::Failed("input/output error".into()));
        let outcome = if !self.jobs.has_started(id) && self.dice.strikes(early, rate) {
            failed()
        } else {
            let outcome = self.attempt(id, effect)?;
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

    fn attempt(&mut self, id: IntentId, effect: &Effect) -> Result<Option<Outcome>> {
        let ended = |end: Option<_>| end.map(|end| Outcome::Ended(Box::new(end)));
        Ok(match effect {
            Effect::Prepare(prepare) => self.prepare(id, prepare)?,
            Effect::Work(work) => ended(self.run(id, &work.site, || Program::Worker(work.clone()))?),
            Effect::Collect { site, task, .. } => self.collect(id, site, task)?,
            Effect::Inspect(inspect) => Some(self.inspect(inspect)?),
            Effect::Checkout { site, commit } => self.checkout(id, site, commit)?,
            Effect::Check { site, command } => ended(self.run(id, site, || Program::Check(command.clone()))?),
            Effect::Review(review) => ended(self.run(id, &review.site, || Program::Reviewer(review.clone()))?),
            Effect::Ask { site, question } => ended(self.run(id, site, || Program::Asked(question.prompt.clone()))?),
            Effect::Errand(_) | Effect::ReadInstructions | Effect::CountTasks { .. } => Some(Outcome::Done),
            Effect::Stop(job) => Some(self.stop(*job)),
            Effect::Release(release) => self.release(id, release)?,
            Effect::Couple(couple) => Some(self.couple(couple)?),
            Effect::Land { from, cars, .. } => Some(self.land(from, cars)?),
            Effect::Retire { task, head } => Some(self.retire(task, head)?),
            Effect::ReadLanding { commit, .. } => {
                let has_landed = self.git.contains(self.git.base, self.git.find(commit)?);
                Some(if has_landed { Outcome::Landed } else { Outcome::NotLanded })
            }
            Effect::ReadBase { .. } => Some(Outcome::Base(self.git.describe(self.git.base))),
            Effect::ReadCheckout { from, to, .. } => {
                Some(Outcome::Checkout { obstacle: self.obstacle(self.git.find(from)?, self.git.find(to)?) })
            }
        })
    }
}
