//! Which car is checked next, and what its result means.

use super::{Car, Line, Signal};
use crate::event::{EventKind, some_of};
use crate::gate::evidence::Receipt;
use crate::gate::trial::{Answer, Subject, Test, Trial};
use crate::id::{TaskId, TrialId};
use crate::lane::{Lane, Setback, Stage};

/// One train, and the next on top of it.
const TRAINS_AT_ONCE: usize = 2;
/// Three checks at once find one culprit among 32 in three rounds and seven runs. More would cost runs and save little.
const MOST_PROBES: usize = 3;

impl Line<'_, '_> {
    /// Cars spread evenly before the red one, unless some are being checked.
    pub(super) fn narrow_down(&mut self, red: usize) -> Vec<usize> {
        self.uncouple_from(red + 1);
        if self.train().cars.iter().any(|car| matches!(car.signal, Signal::Checking(_))) {
            return Vec::new();
        }
        let probes = MOST_PROBES.min(self.fleet.common.limits.checks.get() as usize).min(red);
        (1..=probes).map(|probe| probe * (red + 1) / (probes + 1) - 1).collect()
    }

    pub(super) fn last_car_to_check(&mut self) -> Option<usize> {
        let last = self.train().cars.len().checked_sub(1)?;
        if !matches!(self.train().cars[last].signal, Signal::Unknown) {
            return None;
        }
        let mut running = 0;
        for car in 0..last {
            let Signal::Checking(trial) = self.train().cars[car].signal else { continue };
            if self.fleet.trials.get(&trial).is_some_and(|trial| trial.worktree.is_some()) {
                running += 1;
            } else {
                // It is still waiting for a slot, so the longer train can have its place.
                self.cancel_trial(trial);
                self.train().cars[car].signal = Signal::Unknown;
            }
        }
        // Waiting gathers more riders, so it gains nothing once no other lane is on its way.
        let is_to_come = |lane: &Lane| {
            *lane.repo() == self.seen().repo && lane.is_moving() && lane.stage != Stage::Ready && !lane.is_finished()
        };
        (running < TRAINS_AT_ONCE || !self.fleet.lanes.values().any(is_to_come)).then_some(last)
    }

    pub(super) fn check_car(&mut self, index: usize) {
        let train = self.seen();
        let lanes: Vec<&Lane> = train.cars[..=index].iter().filter_map(|car| self.fleet.lanes.get(&car.task)).collect();
        let (Some(last), Some((_, base))) = (lanes.last(), &train.base) else { return };
        let mut commands: Vec<String> = Vec::new();
        for command in lanes.iter().flat_map(|lane| lane.gates.checks()) {
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
        let commit = train.cars[index].commit.clone();
        let signal = match self.fleet.passes(&last.receipts, &commit.tree, &commands) {
            Some(receipts) => Signal::Green(receipts),
            None => {
                let tasks = lanes.iter().map(|lane| lane.task.clone()).collect();
                let test = Test::Checks { commands, retries: last.gates.check_retries, receipts: Vec::new() };
                let trial =
                    Trial::new(Subject::Train(tasks), test, commit, base.sha.clone(), last.gates.upkeep.clone());
                Signal::Checking(self.queue_trial(trial))
            }
        };
        self.train().cars[index].signal = signal;
    }

    pub(crate) fn train_tried(&mut self, trial: TrialId, answer: Answer) {
        let cars = &self.train().cars;
        let Some(index) = cars.iter().position(|car| matches!(car.signal, Signal::Checking(id) if id == trial)) else {
            return;
        };
        let tasks: Vec<TaskId> = cars[..=index].iter().map(|car| car.task.clone()).collect();
        self.train().cars[index].signal = match answer {
            Answer::Checked(mut receipts) => {
                self.fleet.remember(&receipts);
                let result = receipts.last().map(Receipt::summary).unwrap_or_default();
                self.log(None, EventKind::Train, format!("{result} with {}", some_of(&tasks)));
                match receipts.pop_if(|receipt| !receipt.passed()) {
                    Some(failure) => Signal::Red(Box::new(failure)),
                    None => Signal::Green(receipts),
                }
            }
            Answer::Unknown(why) => {
                let stranded: Vec<_> = tasks.into_iter().filter(|task| !self.seen().is_landing(task)).collect();
                self.strand(&stranded, &why);
                Signal::Unknown
            }
            Answer::Reviewed(_) | Answer::Replied(_) => Signal::Unknown,
        };
    }

    pub(super) fn eject_culprit(&mut self) {
        let (first, base) = (self.train().cars.first().cloned(), self.train().base.clone());
        self.uncouple_from(0);
        if let (Some(Car { task, signal: Signal::Red(receipt), .. }), Some((_, base))) = (first, base) {
            self.with_lane(&task, |step, lane| {
                lane.keep_receipts(std::slice::from_ref(&receipt));
                step.check_failed(lane, base, receipt.command.clone(), Setback::Train(*receipt));
            });
        }
    }
}
