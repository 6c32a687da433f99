//! The merge train: ready lanes, stacked on the base as one commit each.
//!
//! The checks run on the last car. Whatever is green lands with all before it. A red car is narrowed down by
//! checking halfway to it, until it is the first car, and so the culprit.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::effect::{Boarding, Couple, Effect, Owner};
use crate::event::{EventKind, count, gist, some_of};
use crate::faults::Faults;
use crate::gate::evidence::Receipt;
use crate::gate::trial::{Answer, Subject, Test, Trial};
use crate::id::{Sha, TaskId, TrialId};
use crate::lane::{Cause, Lane, Setback, Stage};
use crate::outcome::{Commit, Coupling, Outcome};
use crate::step::Step;

/// One train, and the next on top of it.
const TRAINS_AT_ONCE: usize = 2;
const MAX_REBUILDS: u32 = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Train {
    /// The branch and the commit that the first car stands on.
    base: Option<(String, Commit)>,
    cars: Vec<Car>,
    /// Lanes that conflict with a car, and wait to see whether it lands.
    sidelined: BTreeSet<TaskId>,
    pending: Option<Pending>,
    faults: Faults,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Pending {
    Coupling,
    /// This many cars.
    Landing(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Car {
    task: TaskId,
    head: Sha,
    /// The base with this lane and all before it.
    commit: Commit,
    signal: Signal,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Signal {
    Unknown,
    Checking(TrialId),
    Green(Vec<Receipt>),
    Red(Box<Receipt>),
}

impl Train {
    pub fn carries(&self, task: &TaskId) -> bool {
        self.cars.iter().any(|car| car.task == *task)
    }

    pub(crate) fn is_landing(&self, task: &TaskId) -> bool {
        matches!(self.pending, Some(Pending::Landing(cars)) if self.cars.iter().take(cars).any(|car| car.task == *task))
    }

    fn first_red(&self) -> Option<usize> {
        self.cars.iter().position(|car| matches!(car.signal, Signal::Red(_)))
    }
}

fn may_ride(lane: &Lane, head: Option<&Sha>) -> bool {
    lane.stage == Stage::Ready && lane.interrupt.is_none() && lane.head_sha.as_ref() == head && lane.is_proven()
}

impl Step<'_> {
    fn train(&mut self) -> &mut Train {
        &mut self.fleet.common.train
    }

    fn rides(&self, task: &TaskId, head: &Sha) -> bool {
        self.fleet.lanes.get(task).is_some_and(|lane| may_ride(lane, Some(head)))
    }

    pub(crate) fn advance_train(&mut self) {
        while self.train().pending.is_none() {
            if let Some(gone) = self.fleet.common.train.cars.iter().position(|car| !self.rides(&car.task, &car.head)) {
                self.uncouple_from(gone);
            }
            if let Some(green) = self.train().cars.iter().rposition(|car| matches!(car.signal, Signal::Green(_))) {
                return self.land(green + 1);
            }
            let next = match self.train().first_red() {
                Some(0) => {
                    self.eject_culprit();
                    continue;
                }
                Some(red) => self.narrow_down(red),
                None if self.couple() => return,
                None => self.last_car_to_check(),
            };
            match next {
                Some(car) => self.check_car(car),
                None => return,
            }
        }
    }

    /// The car halfway to the red one, unless one before it is being checked.
    fn narrow_down(&mut self, red: usize) -> Option<usize> {
        if red + 1 < self.train().cars.len() {
            self.uncouple_from(red + 1);
        }
        let waiting = self.train().cars.iter().any(|car| matches!(car.signal, Signal::Checking(_)));
        (!waiting).then_some((red - 1) / 2)
    }

    fn last_car_to_check(&mut self) -> Option<usize> {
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
        (running < TRAINS_AT_ONCE).then_some(last)
    }

    fn check_car(&mut self, index: usize) {
        let train = &self.fleet.common.train;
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
                let stranded: Vec<_> =
                    tasks.into_iter().filter(|task| !self.fleet.common.train.is_landing(task)).collect();
                self.strand(&stranded, &why);
                Signal::Unknown
            }
            Answer::Reviewed(_) => Signal::Unknown,
        };
    }

    fn eject_culprit(&mut self) {
        let (first, base) = (self.train().cars.first().cloned(), self.train().base.clone());
        self.uncouple_from(0);
        if let (Some(Car { task, signal: Signal::Red(receipt), .. }), Some((_, base))) = (first, base) {
            self.with_lane(&task, |step, lane| {
                lane.keep_receipts(std::slice::from_ref(&receipt));
                step.check_failed(lane, base, receipt.command.clone(), Setback::Train(*receipt));
            });
        }
    }

    fn uncouple_from(&mut self, index: usize) {
        let cars = self.train().cars.split_off(index);
        self.leave_train(&cars);
    }

    fn leave_train(&mut self, cars: &[Car]) {
        self.train().sidelined.clear();
        for car in cars {
            if let Signal::Checking(trial) = car.signal {
                self.cancel_trial(trial);
            }
        }
    }

    /// Asks for the waiting lanes to be added, and says whether there were any.
    fn couple(&mut self) -> bool {
        let train = &self.fleet.common.train;
        let waits = |lane: &&Lane| {
            may_ride(lane, lane.head_sha.as_ref())
                && !train.carries(&lane.task)
                && !train.sidelined.contains(&lane.task)
        };
        let mut waiting: Vec<&Lane> = self.fleet.lanes.values().filter(waits).collect();
        waiting.sort_by_key(|lane| lane.rank);
        let so_far = train.base.as_ref().zip(train.cars.last());
        let Some(base) = so_far.map(|((branch, _), _)| branch).or(waiting.first().map(|lane| &lane.gates.base)) else {
            return false;
        };
        let boarding = |lane: &&Lane| {
            Some(Boarding {
                task: lane.task.clone(),
                title: lane.title.clone(),
                base_sha: lane.base_sha.clone()?,
                head: lane.head_sha.clone()?,
                method: lane.gates.merge,
                unconfirmed: lane.unconfirmed.clone(),
            })
        };
        let lanes: Vec<_> = waiting.iter().filter(|lane| lane.gates.base == *base).filter_map(boarding).collect();
        if lanes.is_empty() {
            return false;
        }
        let behind = so_far.map(|((_, base), last)| (base.clone(), last.commit.sha.clone()));
        self.ask_for_train(Pending::Coupling, Effect::Couple(Couple { base: base.clone(), behind, lanes }));
        true
    }

    fn land(&mut self, count: usize) {
        let Some((base, from)) = self.train().base.clone() else { return };
        let cars = self.train().cars[..count].iter().map(|car| (car.task.clone(), car.commit.sha.clone())).collect();
        self.ask_for_train(Pending::Landing(count), Effect::Land { base, from: from.sha, cars });
    }

    fn ask_for_train(&mut self, pending: Pending, effect: Effect) {
        let delay = self.train().faults.delay();
        self.intend(Owner::Train, effect, delay);
        self.train().pending = Some(pending);
    }

    pub(crate) fn train_heard(&mut self, effect: Effect, outcome: Outcome) {
        self.train().pending = None;
        let faults = std::mem::take(&mut self.train().faults);
        let tasks: Vec<TaskId> = match &effect {
            Effect::Land { cars, .. } => cars.iter().map(|(task, _)| task.clone()).collect(),
            Effect::Couple(couple) => couple.lanes.iter().map(|lane| lane.task.clone()).collect(),
            _ => Vec::new(),
        };
        match (effect, outcome) {
            (Effect::Couple(asked), Outcome::Coupled { base, lanes }) => self.coupled(asked, base, lanes),
            (Effect::Land { .. }, Outcome::Landed) => self.landed(tasks.len()),
            (Effect::Land { .. }, Outcome::BaseMoved) => self.base_moved(&tasks),
            (Effect::Land { .. }, Outcome::Obstructed(lanes)) => {
                for (task, why) in lanes {
                    self.with_lane(&task, |step, lane| step.hold(lane, Cause::InTheWay, why, ""));
                }
            }
            (effect, outcome) => self.train_failed(&effect, faults, &tasks, &outcome.complaint()),
        }
        // Commands that waited for the landing can now take effect.
        for task in &tasks {
            if self.fleet.lanes.get(task).is_some_and(|lane| lane.interrupt.is_some()) {
                self.with_lane(task, |_, _| {});
            }
        }
    }

    fn train_failed(&mut self, effect: &Effect, mut faults: Faults, tasks: &[TaskId], why: &str) {
        self.log(None, EventKind::Fault, format!("the train did not move: {}", gist(why)));
        let again = faults.bear(false);
        if again {
            self.train().faults = faults;
        }
        match effect {
            // Until it is known whether they landed, the same cars are tried, whatever else has been asked.
            Effect::Land { cars, .. } if again => return self.land(cars.len()),
            Effect::Land { cars, .. } => {
                for (task, commit) in cars {
                    if let Some(lane) = self.fleet.lanes.get_mut(task) {
                        lane.unconfirmed = Some(commit.clone());
                    }
                }
            }
            _ if again => return,
            _ => {}
        }
        self.strand(tasks, why);
    }

    fn strand(&mut self, tasks: &[TaskId], why: &str) {
        for task in tasks {
            self.with_lane(task, |step, lane| {
                if lane.stage == Stage::Ready {
                    step.hold(lane, Cause::Fault, format!("it could not land: {}", gist(why)), why);
                }
            });
        }
    }

    fn coupled(&mut self, asked: Couple, base: Commit, lanes: Vec<(TaskId, Coupling)>) {
        self.train().base = Some((asked.base, base));
        for (boarding, (task, coupling)) in asked.lanes.into_iter().zip(lanes) {
            match coupling {
                // Later cars are built on this one, so it boards even if it has to leave again at once.
                Coupling::Coupled(commit) => {
                    self.train().cars.push(Car { task, head: boarding.head, commit, signal: Signal::Unknown });
                }
                _ if !self.rides(&task, &boarding.head) => {}
                Coupling::ConflictsWithTrain => drop(self.train().sidelined.insert(task)),
                Coupling::ConflictsWithBase(paths) => {
                    self.with_lane(&task, |step, lane| step.return_with_base(lane, Setback::Conflict { paths }));
                }
                Coupling::BranchMoved => self.with_lane(&task, |_, lane| lane.stage = Stage::Inspecting),
                Coupling::AlreadyLanded(commit) => self.with_lane(&task, |step, lane| step.merged(lane, commit)),
            }
        }
    }

    fn landed(&mut self, count: usize) {
        let cars: Vec<Car> = self.train().cars.drain(..count).collect();
        self.leave_train(&cars);
        let Some(Car { commit: tip, signal: Signal::Green(receipts), .. }) = cars.last() else { return };
        self.fleet.remember(receipts);
        if let Some((_, base)) = &mut self.train().base {
            *base = tip.clone();
        }
        for car in &cars {
            self.with_lane(&car.task, |step, lane| {
                lane.keep_receipts(receipts);
                step.merged(lane, car.commit.sha.clone());
            });
        }
        self.recheck_holds(false);
    }

    fn base_moved(&mut self, tasks: &[TaskId]) {
        self.uncouple_from(0);
        self.log(None, EventKind::Train, format!("the base moved, so the train of {} is rebuilt", some_of(tasks)));
        for task in tasks {
            self.with_lane(task, |step, lane| {
                lane.counts.rebuilds += 1;
                if lane.counts.rebuilds > MAX_REBUILDS {
                    let times = count(lane.counts.rebuilds as usize, "time");
                    step.hold(
                        lane,
                        Cause::BusyBase,
                        format!("{} moved {times} during its checks", lane.gates.base),
                        "",
                    );
                }
            });
        }
    }
}
