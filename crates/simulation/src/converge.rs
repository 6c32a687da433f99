//! Once the faults have stopped: every task finishes or names what it waits for, and the ways on offer land them all.

use anyhow::{Context, Result, bail, ensure};
use fleetlane_core::collision::{Collision, CollisionState, Kind, SafeAction};
use fleetlane_core::control::Trigger;
use fleetlane_core::event::EventKind;
use fleetlane_core::graph::Node;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, Lane, Stage};
use fleetlane_core::task::Status;

use crate::run::Run;
use crate::tally::Case;

/// Good workers still conflict with each other, and a lane that has used its bounds up is held at each setback.
const ROUNDS: u32 = 80;

impl Run {
    pub fn converge(&mut self) -> Result<()> {
        self.come_to_rest()?;
        self.recheck(false)?;
        self.come_to_rest()?;
        self.every_wait_is_real()?;

        self.a_look_changes_nothing()?;

        self.add_tasks(self.backlog.len())?;
        for round in 0.. {
            self.come_to_rest()?;
            let held = self.records.fleet().lanes.select(|lane| lane.stage == Stage::Held);
            if held.is_empty() {
                break;
            }
            ensure!(round < ROUNDS, "the ways on offer never get {held:?} to land");
            held.iter().try_for_each(|task| self.take_a_way_out(task))?;
        }
        self.world.worktrees.values_mut().for_each(|worktree| worktree.nested = false);
        self.every_wait_is_real()?;
        self.clean()?;
        self.come_to_rest()?;
        self.nothing_is_left()
    }

    /// The slow timer must not start and hold a lane over and over.
    fn a_look_changes_nothing(&mut self) -> Result<()> {
        let before = self.log.len();
        self.recheck(false)?;
        self.come_to_rest()?;
        let churn = self.log[before..].iter().find(|event| event.kind == EventKind::Held);
        ensure!(churn.is_none(), "nothing has changed, and a look brings {churn:?}");
        Ok(())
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
        self.every_decision_was_announced()
    }

    fn hold_is_real(&self, lane: &Lane) -> Result<()> {
        let (task, git) = (&lane.task, &self.world.git);
        let hold = lane.hold().with_context(|| format!("{task} rests at {:?} without a hold", lane.stage))?;
        let way = hold.next_action(lane);
        ensure!(!hold.reason.is_empty() && way.contains("fleetlane "), "the hold of {task} names no way out");
        match (&hold.cause, &lane.base_sha, &lane.head_sha) {
            (Cause::RedBase { .. }, ..) if !self.world.truth.red_trees.contains(git.tree(git.base_of(task))) => {
                bail!("{task} waits for a red base, and nothing has failed on it")
            }
            (Cause::InTheWay, Some(from), Some(to))
                if self.world.obstacle(git.find(from)?, git.find(to)?).is_none() =>
            {
                bail!("{task} waits for a checkout that is not in its way")
            }
            (Cause::Unconfirmed { .. }, ..) => bail!("{task} waits for an answer that git can give"),
            (cause, ..) => self.bar_is_real(lane, cause),
        }
    }

    fn nothing_is_left(&mut self) -> Result<()> {
        let fleet = self.records.fleet();
        ensure!(fleet.lanes.is_empty() && fleet.trials.is_empty(), "a finished lane or a trial stays open");
        ensure!(fleet.worktrees.is_empty() && self.world.worktrees.is_empty(), "`clean` leaves a worktree");
        let is_open = |task: &TaskId| self.records.fleet().lanes.get(task).is_some() || !self.world.truth.is_done(task);
        let controls = &fleet.common.controls;
        let mut named = controls.orders.keys().chain(controls.disputes.iter().flat_map(|dispute| &dispute.tasks));
        ensure!(named.all(is_open), "a hold or a dispute outlasts its task");
        for task in self.tasks.keys() {
            let Some(lane) = self.records.lane(task)? else { continue };
            ensure!(lane.jobs.iter().all(|job| job.ended_at.is_some()), "{task} is finished, and shows a running job");
            lane.holds.iter().for_each(|hold| self.world.dice.count(case_of(&hold.cause)));
            for collision in &lane.collisions {
                ensure!(collision.state == CollisionState::Resolved, "{task} is finished, and shows {collision:?}");
                self.world.dice.count(case_of_collision(collision)?);
            }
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
        Cause::Fault => Case::HeldFault,
        Cause::Forge { .. } | Cause::Pull(_) | Cause::Ordered(Trigger::PullMerged(..)) => {
            unreachable!("no forge is hosted")
        }
        Cause::NeedGone => Case::HeldNeedGone,
        Cause::BranchTaken => Case::HeldBranchTaken,
        Cause::BranchInUse => Case::HeldBranchInUse,
        Cause::BusyBase => Case::HeldBusyBase,
        Cause::RedBase { .. } => Case::HeldRedBase,
        Cause::PoolFull => Case::HeldPoolFull,
        Cause::InTheWay => Case::HeldInTheWay,
        Cause::Unconfirmed { .. } => Case::HeldUnconfirmed,
        Cause::Ticket => Case::HeldTicket,
        Cause::TicketOpen => Case::HeldTicketOpen,
        Cause::Paused { until: None } => Case::HeldPaused,
        Cause::Paused { until: Some(_) } => Case::HeldPausedUntil,
        Cause::Budget => Case::HeldBudget,
        Cause::Refused { .. } => Case::HeldRefused,
        Cause::Instructions | Cause::Upgrade { .. } => Case::HeldInstructions,
        Cause::Disputed => Case::HeldDisputed,
        Cause::Follows(_) => Case::HeldFollows,
        Cause::Ordered(Trigger::Decision) => Case::HeldForDecision,
        Cause::Ordered(Trigger::Time(_)) => Case::HeldForTime,
        Cause::Ordered(Trigger::Merged(_)) => Case::HeldForMerge,
        Cause::Ordered(Trigger::BaseMoves { .. }) => Case::HeldForBase,
        Cause::Ordered(Trigger::Passes(_)) => Case::HeldForCondition,
    }
}

fn case_of_collision(collision: &Collision) -> Result<Case> {
    Ok(match (collision.kind, collision.safe_action) {
        (Kind::WriteSet, SafeAction::Serialize) => Case::Serialized,
        (Kind::WriteSet, SafeAction::Isolate) => Case::Isolated,
        (Kind::Semantic, SafeAction::Hold) => Case::Semantic,
        (Kind::Approach, SafeAction::Hold) => Case::Approach,
        (Kind::BranchOwner, SafeAction::Hold) => Case::BranchOwner,
        _ => bail!("{collision:?} has an action that does not fit it"),
    })
}
