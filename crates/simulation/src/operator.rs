//! The operator, who gives orders and uses git at bad moments.

use anyhow::{Context, Result};
use fleetlane_core::decision::{Choice, Decision};
use fleetlane_core::effect::Effect;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Gates, Lane, Retry, Stage};
use fleetlane_core::step::Observation;
use fleetlane_core::workflow::Workflow;

use crate::plan::{self, CHECKS, RepoId};
use crate::records::Writer;
use crate::run::{Happening, Run};
use crate::tally::Case;
use crate::world::COMMON_PATHS;
use crate::world::git::Flaw;
use crate::world::truth::Terms;

pub fn decision(choice: Choice) -> Decision {
    Decision { choice, by: "the operator".into(), at: Default::default(), why: "on a whim".into() }
}

impl Run {
    pub fn meddle(&mut self) -> Result<()> {
        if self.world.dice.calm {
            return Ok(());
        }
        let is_held = |lane: &Lane| lane.stage == Stage::Held;
        let is_ready = |lane: &Lane| lane.stage == Stage::Ready;
        match self.world.dice.roll(0..=66) {
            0..=3 => self.with_some_lane(Lane::is_moving, |run, task| run.halt(task, Case::Stop)),
            4..=7 => self.with_some_lane(is_ready, |run, task| run.halt(task, Case::Stop)),
            8 => self.with_some_lane(is_held, |run, task| run.halt(task, Case::Stop)),
            9 => self.with_some_lane(|lane| lane.stage != Stage::Queued, |run, task| run.halt(task, Case::Skip)),
            10..=11 => {
                self.with_some_lane(|lane| lane.hold().is_some() && lane.objections().count() > 0, Self::decide_somehow)
            }
            12..=21 => self.with_some_lane(is_held, Self::retry_somehow),
            22..=24 => self.with_some_lane(|lane| lane.head_sha.is_some(), Self::commit_by_hand),
            25 => self.with_some_lane(is_held, Self::borrow_branch),
            26..=27 => self.clean(),
            28..=30 => self.reconfigure(),
            31 => self.change_the_plan(),
            32 => self.recheck(true),
            33..=34 => self.with_some_lane(is_held, Self::rework),
            35..=38 => self.settle_a_cancellation(),
            39..=41 => self.ask_or_dismiss(),
            42..=59 => self.use_the_controls(),
            _ => {
                self.use_the_repository();
                Ok(())
            }
        }
    }

    /// Picks a lane that is `wanted`, or failing that any, so that commands also meet lanes that they do not fit.
    pub fn with_some_lane(
        &mut self,
        wanted: fn(&Lane) -> bool,
        act: fn(&mut Self, &TaskId) -> Result<()>,
    ) -> Result<()> {
        let lanes = &self.records.fleet().lanes;
        let dice = &mut self.world.dice;
        let task = dice.pick(&lanes.select(wanted)).or_else(|| dice.pick(&lanes.select(|_| true)));
        task.map_or(Ok(()), |task| act(self, &task))
    }

    /// Says whether it was accepted.
    pub fn command(&mut self, name: &str, seen: Vec<Observation>) -> Result<bool> {
        self.trace(format_args!("$ fleetlane {name}"));
        let result = self.step(Writer::Command, seen)?;
        if let Err(refusal) = &result {
            self.trace(format_args!("  refused: {refusal}"));
            self.world.dice.count(Case::Refused);
            self.hint.clone_from(&refusal.hint);
        }
        self.ring();
        Ok(result.is_ok())
    }

    pub fn halt(&mut self, task: &TaskId, how: Case) -> Result<()> {
        let is_landing = self.records.fleet().intents.values().any(
            |intent| matches!(&intent.effect, Effect::Land { cars, .. } if cars.iter().any(|(car, _)| car == task)),
        );
        let order =
            if how == Case::Skip { |task| Observation::Skip(task, decision(Choice::Skip)) } else { Observation::Stop };
        if !self.command(&format!("{how:?} {task}").to_lowercase(), vec![order(task.clone())])? {
            return Ok(());
        }
        self.world.truth.lane(task)?.halted = true;
        self.world.dice.count(how);
        if is_landing {
            self.world.dice.count(Case::OrderDuringLanding);
        }
        self.audit_step()?;
        if self.conductor.is_none() {
            self.world.dice.count(Case::OrderWhileHalted);
            self.start_conductor(Some(task.clone()))?;
        }
        // A change of mind, while the lane is still winding down.
        if how == Case::Stop && self.world.dice.one_in(3) {
            self.reconfigure()?;
            self.retry_somehow(task)?;
        } else {
            self.plan_within(3000, Happening::Operator);
        }
        Ok(())
    }

    fn decide_somehow(&mut self, task: &TaskId) -> Result<()> {
        let choice = if self.world.dice.one_in(3) { Choice::Done } else { Choice::Overrule };
        self.decide(task, choice)
    }

    pub fn decide(&mut self, task: &TaskId, choice: Choice) -> Result<()> {
        if self
            .command(&format!("decide {task} {choice:?}"), vec![Observation::Decide(task.clone(), decision(choice))])?
        {
            let lane = self.world.truth.lane(task)?;
            match choice {
                Choice::Overrule => lane.approvals.append(&mut lane.objections),
                _ => lane.marked_done = true,
            }
            lane.halted = choice == Choice::Done;
            // Like a retry, it takes the lane past the bound that it had reached.
            lane.turns.clear();
            if choice == Choice::Done {
                self.ledger.dropped(task);
            } else {
                self.ledger.overruled(task);
            }
            self.world.dice.count(if choice == Choice::Done { Case::MarkDone } else { Case::Overrule });
        }
        self.audit_step()
    }

    fn retry_somehow(&mut self, task: &TaskId) -> Result<()> {
        let how = match self.world.dice.roll(0..=5) {
            0 => Retry::Fresh { note: None },
            1 => Retry::GatesOnly,
            2 => Retry::Again { note: Some("try harder".into()) },
            _ => Retry::Again { note: None },
        };
        self.retry(task, how)
    }

    pub fn retry(&mut self, task: &TaskId, how: Retry) -> Result<()> {
        let (case, flag) = match how {
            Retry::Again { note: None } => (Case::Retry, ""),
            Retry::Again { .. } => (Case::RetryWithNote, " --note"),
            Retry::Fresh { .. } => (Case::RetryFresh, " --fresh"),
            Retry::GatesOnly => (Case::RetryGates, " --gates-only"),
        };
        let (terms, gates) = self.terms(task)?;
        let hold = self.records.fleet().lanes.get(task).and_then(Lane::hold).cloned();
        let retry = Observation::Retry(task.clone(), gates, how.clone(), decision(Choice::Retry));
        let seen = [self.settings(), vec![retry, Observation::Recheck { asked: false }]].concat();
        if self.command(&format!("retry {task}{flag}"), seen)? {
            self.world.dice.count(case);
            self.ledger.retried(&terms, &how, &hold.context("a lane is retried, and was not held")?.cause);
            self.world.truth.retried(terms)?;
        }
        self.audit_step()
    }

    /// What a claim or a retry asks of a lane now: for the world to remember, and for the core.
    pub fn terms(&self, task: &TaskId) -> Result<(Terms, Box<Gates>)> {
        let task = self.tasks.get(task).context("no such task")?;
        let is_parent = self.children(&task.id).next().is_some();
        let workflow = Workflow::of(task, is_parent, |name| Workflow::built_in(name).context("no such workflow"))?;
        let (reports, after) = (is_parent || task.workflow.is_some(), self.lanes_before(&task.id));
        let (config, ticket) = (&self.configs[self.world.git.homes[&task.id]], self.ticket_of(&task.id).cloned());
        let terms = Terms { task: task.clone(), config: config.clone(), reports, after, ticket };
        Ok((terms, Box::new(Gates::new(config, task, workflow)?)))
    }

    pub fn clean(&mut self) -> Result<()> {
        self.world.dice.count(Case::Clean);
        let teardowns = self.configs.iter().map(|it| (it.repository.clone(), it.teardown.clone())).collect();
        self.command("clean", vec![Observation::Clean { teardowns }])?;
        self.audit_step()
    }

    pub fn recheck(&mut self, asked: bool) -> Result<()> {
        let seen = [self.settings(), vec![Observation::Recheck { asked }]].concat();
        if asked {
            self.ledger.asked_again();
        }
        self.command(if asked { "run" } else { "run, left running" }, seen)?;
        self.audit_step()
    }

    fn reconfigure(&mut self) -> Result<()> {
        self.world.dice.count(Case::Reconfigure);
        self.configs = plan::configs(&mut self.world.dice, &self.setting)?;
        self.trace(format_args!("{:?}", self.configs));
        if self.world.dice.one_in(2) { self.recheck(true) } else { Ok(()) }
    }

    /// In the lane's worktree, if it has one.
    fn commit_by_hand(&mut self, task: &TaskId) -> Result<()> {
        let world = &mut self.world;
        let Some(&head) = world.git.branches.get(task).filter(|_| world.git.origins.contains_key(task)) else {
            return Ok(());
        };
        let (edit, mut tree) = (world.random_work(task), world.git.tree(head).clone());
        tree.insert(edit);
        let commit = world.git.commit(vec![head], tree);
        world.git.branches.insert(task.clone(), commit);
        for worktree in world.worktrees.values_mut().filter(|worktree| worktree.lane.as_ref() == Some(task)) {
            worktree.files.insert(edit);
        }
        world.dice.count(Case::HandCommit);
        self.trace(format_args!("$ git commit: c{commit} on the branch of {task}"));
        Ok(())
    }

    fn borrow_branch(&mut self, task: &TaskId) -> Result<()> {
        if self.world.git.branches.contains_key(task) && !self.world.is_checked_out(task) {
            self.trace(format_args!("$ git switch {}", task.branch()));
            self.world.borrowed.insert(task.clone());
        }
        Ok(())
    }

    pub fn some_repo(&mut self) -> RepoId {
        self.world.dice.roll(0..=self.setting.repos as u32 - 1) as RepoId
    }

    fn use_the_repository(&mut self) {
        let (repo, world) = (self.some_repo(), &mut self.world);
        let path = world.dice.pick(&COMMON_PATHS).unwrap_or_default();
        match world.dice.roll(0..=6) {
            0 | 1 => {
                world.dice.count(Case::BaseCommit);
                world.commit_on_base(repo, path, None);
            }
            2 => {
                world.dice.count(Case::BreaksBase);
                let flaw = world.dice.pick(&[Flaw::Breaks(CHECKS[0]), Flaw::Breaks(CHECKS[1]), Flaw::BreaksSetup]);
                world.commit_on_base(repo, "notes", flaw);
            }
            3 | 4 => drop(world.dirty_paths.insert((repo, path.to_owned()))),
            _ => self.tidy_up(),
        }
        let world = &self.world;
        self.trace(format_args!("$ git: the bases are at {:?}, with {:?} dirty", world.git.bases, world.dirty_paths));
    }

    /// Takes away all that the operator has put in the lanes' way.
    pub fn tidy_up(&mut self) {
        let world = &mut self.world;
        (0..world.git.bases.len()).for_each(|repo| world.repair_base(repo));
        world.dirty_paths.clear();
        world.borrowed.clear();
        world.git.branches.retain(|task, _| world.git.origins.contains_key(task));
    }
}
