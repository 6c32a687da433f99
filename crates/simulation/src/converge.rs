//! Once the faults have stopped: every task finishes or names what it waits for, and after retries all land that can.

use anyhow::{Context, Result, bail, ensure};
use fleetlane_core::graph::Node;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, Lane, Retry, Stage};
use fleetlane_core::task::Status;

use crate::run::Run;
use crate::tally::Case;
use crate::world::git::Flaw;

/// Good workers still conflict with each other, and a lane that has used its bounds up is held at each setback.
const RETRY_ROUNDS: u32 = 30;

impl Run {
    pub fn converge(&mut self) -> Result<()> {
        self.come_to_rest()?;
        self.recheck(false)?;
        self.come_to_rest()?;
        self.every_wait_is_real()?;

        self.add_tasks(self.backlog.len())?;
        for round in 0.. {
            self.tidy_up();
            self.world.worktrees.values_mut().for_each(|worktree| worktree.nested = false);
            self.clean()?;
            self.recheck(true)?;
            self.come_to_rest()?;
            let held = self.records.fleet().lanes.select(|lane| lane.stage == Stage::Held);
            if held.is_empty() {
                break;
            }
            ensure!(round < RETRY_ROUNDS, "no retry gets {held:?} to land");
            for task in held {
                let how = if self.is_spoilt(&task) { Retry::Fresh { note: None } } else { Retry::Again { note: None } };
                self.retry(&task, how)?;
            }
            self.come_to_rest()?;
        }
        self.every_wait_is_real()?;
        self.clean()?;
        self.come_to_rest()?;
        self.nothing_is_left()
    }

    /// Whether a branch is beyond a worker's help: a secret stays in its history, and no worker starts without `setup`.
    fn is_spoilt(&self, task: &TaskId) -> bool {
        let git = &self.world.git;
        let is_spoilt = |&head| git.leaks(git.base, head) || git.has_flaw(git.tree(head), Flaw::BreaksSetup);
        git.branches.get(task).is_some_and(is_spoilt)
    }

    fn every_wait_is_real(&mut self) -> Result<()> {
        let nodes = self.records.nodes()?;
        let is_done = |task: &TaskId| match self.is_folder(task) {
            true => nodes.iter().any(|node| node.id == *task && node.status == Status::Done),
            false => self.world.truth.is_plainly_done(task),
        };
        for Node { id, status, .. } in &nodes {
            let is_free = self.waits(id).into_iter().all(is_done);
            ensure!((*status == Status::Done) == is_done(id), "{id} is {status}, which git contradicts");
            ensure!(is_free || *status != Status::Done, "{id} is done, and what it waits for is not");
            match self.records.fleet().lanes.get(id) {
                _ if status.is_finished() => {}
                Some(lane) => self.hold_is_real(lane)?,
                None => ensure!(!is_free, "{id} waits for nothing, and is {status}"),
            }
        }
        self.every_question_is_answered()?;
        Ok(())
    }

    fn hold_is_real(&self, lane: &Lane) -> Result<()> {
        let (task, git) = (&lane.task, &self.world.git);
        let hold = lane.hold().with_context(|| format!("{task} rests at {:?} without a hold", lane.stage))?;
        let way = hold.next_action(lane);
        ensure!(!hold.reason.is_empty() && way.contains("fleetlane "), "the hold of {task} names no way out");
        match (&hold.cause, &lane.base_sha, &lane.head_sha) {
            (Cause::RedBase { .. }, ..) if !self.world.truth.red_trees.contains(git.tree(git.base)) => {
                bail!("{task} waits for a red base, and nothing has failed on it")
            }
            (Cause::InTheWay, Some(from), Some(to))
                if self.world.obstacle(git.find(from)?, git.find(to)?).is_none() =>
            {
                bail!("{task} waits for a checkout that is not in its way")
            }
            (Cause::Unconfirmed { .. }, ..) => bail!("{task} waits for an answer that git can give"),
            _ => Ok(()),
        }
    }

    fn nothing_is_left(&mut self) -> Result<()> {
        let fleet = self.records.fleet();
        ensure!(fleet.lanes.is_empty() && fleet.trials.is_empty(), "a finished lane or a trial stays open");
        ensure!(fleet.worktrees.is_empty() && self.world.worktrees.is_empty(), "`clean` leaves a worktree");
        for task in self.tasks.keys() {
            let Some(lane) = self.records.lane(task)? else { continue };
            ensure!(lane.jobs.iter().all(|job| job.ended_at.is_some()), "{task} is finished, and shows a running job");
            lane.holds.iter().for_each(|hold| self.world.dice.count(case_of(&hold.cause)));
        }
        self.world.witness_deletion()
    }
}

fn case_of(cause: &Cause) -> Case {
    match cause {
        Cause::AttemptsSpent => Case::HeldAttempts,
        Cause::RoundsSpent => Case::HeldRounds,
        Cause::ReturnsSpent => Case::HeldReturns,
        Cause::Reported(_) => Case::HeldReported,
        Cause::Unproven => Case::HeldUnproven,
        Cause::NoVerdict => Case::HeldNoVerdict,
        Cause::Secret => Case::HeldSecret,
        Cause::Stopped => Case::HeldStopped,
        Cause::Fault | Cause::NeedGone => Case::HeldFault,
        Cause::BranchTaken => Case::HeldBranchTaken,
        Cause::BranchInUse => Case::HeldBranchInUse,
        Cause::BusyBase => Case::HeldBusyBase,
        Cause::RedBase { .. } => Case::HeldRedBase,
        Cause::PoolFull => Case::HeldPoolFull,
        Cause::InTheWay => Case::HeldInTheWay,
        Cause::Unconfirmed { .. } => Case::HeldUnconfirmed,
        _ => Case::HeldProvider,
    }
}
