//! The merge train: ready lanes, stacked on the base as one commit each.
//!
//! The checks run on the last car. Whatever is green lands with all before it. A red car is narrowed down by
//! checking cars before it, until it is the first car, and so the culprit.

mod checks;
mod coupling;
mod hosted;
mod landing;

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use crate::config::Repository;
use crate::effect::{Base, Effect, Owner};
use crate::event::{EventKind, gist};
use crate::faults::Faults;
use crate::fleet::Fleet;
use crate::gate::evidence::Receipt;
use crate::id::{Sha, TaskId, TrialId};
use crate::lane::{Cause, Lane, Route, Stage};
use crate::outcome::{Commit, Outcome};
use crate::step::Step;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Train {
    #[serde(default)]
    repo: Option<Repository>,
    /// The branch and the commit that the first car stands on.
    base: Option<(Base, Commit)>,
    cars: Vec<Car>,
    /// Lanes that conflict with a car, and wait to see whether it lands.
    sidelined: BTreeSet<TaskId>,
    /// On a hosted forge: how many cars have passed, and are being merged one by one.
    #[serde(default)]
    cleared: usize,
    /// Some have merged, so the forge's base is no longer the commit that it stands on. Nobody else boards.
    #[serde(default)]
    is_stale: bool,
    /// We have merged a lane that was not on it, so its cars were not checked with that one.
    #[serde(default)]
    is_overtaken: bool,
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
    /// How many holds the lane had when it boarded. After another, a `retry` may have given it other checks.
    holds: usize,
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
    fn carries(&self, task: &TaskId) -> bool {
        self.cars.iter().any(|car| car.task == *task)
    }

    fn is_landing(&self, task: &TaskId) -> bool {
        matches!(self.pending, Some(Pending::Landing(cars)) if self.cars.iter().take(cars).any(|car| car.task == *task))
    }

    fn first_red(&self) -> Option<usize> {
        self.cars.iter().position(|car| matches!(car.signal, Signal::Red(_)))
    }
}

fn may_ride(lane: &Lane, head: Option<&Sha>) -> bool {
    lane.is_cleared() && lane.head_sha.as_ref() == head && lane.publication.route == Route::Train
}

impl Fleet {
    pub fn is_on_a_train(&self, task: &TaskId) -> bool {
        self.common.trains.iter().any(|train| train.carries(task))
    }

    /// Whether it is too late to hold it.
    pub(crate) fn is_landing(&self, task: &TaskId) -> bool {
        self.is_on_a_landing_train(task) || self.lanes.get(task).is_some_and(Lane::is_being_merged)
    }

    pub(crate) fn is_on_a_landing_train(&self, task: &TaskId) -> bool {
        self.common.trains.iter().any(|train| train.is_landing(task))
    }
}

/// A step, at work on one repository's train.
pub(crate) struct Line<'s, 'a> {
    step: &'s mut Step<'a>,
    at: usize,
}

impl<'a> Deref for Line<'_, 'a> {
    type Target = Step<'a>;

    fn deref(&self) -> &Step<'a> {
        self.step
    }
}

impl DerefMut for Line<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.step
    }
}

impl<'a> Step<'a> {
    pub(crate) fn line(&mut self, repo: &Option<Repository>) -> Line<'_, 'a> {
        let trains = &mut self.fleet.common.trains;
        let at = trains.iter().position(|train| train.repo == *repo).unwrap_or(trains.len());
        trains.extend((at == trains.len()).then(|| Train { repo: repo.clone(), ..Train::default() }));
        Line { step: self, at }
    }

    pub(crate) fn advance_trains(&mut self) {
        let ready = self.fleet.lanes.values().filter(|lane| lane.stage == Stage::Ready).map(Lane::repo);
        let repos: BTreeSet<_> =
            ready.chain(self.fleet.common.trains.iter().map(|train| &train.repo)).cloned().collect();
        repos.iter().for_each(|repo| self.line(repo).advance());
    }
}

impl Line<'_, '_> {
    fn train(&mut self) -> &mut Train {
        &mut self.step.fleet.common.trains[self.at]
    }

    fn seen(&self) -> &Train {
        &self.fleet.common.trains[self.at]
    }

    /// The lane, if it may be on the present train with this head.
    fn rider(&self, task: &TaskId, head: &Sha) -> Option<&Lane> {
        let (base, _) = self.seen().base.as_ref()?;
        self.fleet.lanes.get(task).filter(|lane| {
            may_ride(lane, Some(head)) && lane.gates.source() == *base && *lane.repo() == self.seen().repo
        })
    }

    fn rides(&self, car: &Car) -> bool {
        self.rider(&car.task, &car.head).is_some_and(|lane| lane.holds.len() == car.holds)
    }

    fn advance(&mut self) {
        self.bypass_train();
        while self.train().pending.is_none() && !self.merge_cars() {
            if std::mem::take(&mut self.train().is_overtaken) {
                self.uncouple_from(0);
            }
            self.bypass_train();
            if self.gives_way() {
                return;
            }
            if let Some(gone) = self.seen().cars.iter().position(|car| !self.rides(car)) {
                self.uncouple_from(gone);
            }
            if let Some(green) = self.train().cars.iter().rposition(|car| matches!(car.signal, Signal::Green(_))) {
                if self.seen().base.as_ref().is_some_and(|(base, _)| base.remote.is_some()) {
                    self.clear_cars(green + 1);
                    continue;
                }
                return self.land(green + 1);
            }
            let next = match self.train().first_red() {
                Some(0) => {
                    self.eject_culprit();
                    continue;
                }
                Some(red) => self.narrow_down(red),
                None if self.couple() => return,
                None => Vec::from_iter(self.last_car_to_check()),
            };
            if next.is_empty() {
                return;
            }
            next.into_iter().for_each(|car| self.check_car(car));
        }
    }

    fn uncouple_from(&mut self, index: usize) {
        let cars = self.train().cars.split_off(index);
        self.train().cleared = index.min(self.seen().cleared);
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

    fn ask_for_train(&mut self, pending: Pending, effect: Effect) {
        let (delay, repo) = (self.seen().faults.delay(), self.seen().repo.clone());
        self.intend_after(delay, Owner::Train, &repo, effect);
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
            (Effect::Couple(_), Outcome::Troubled(trouble)) => self.turn_back(&tasks, &trouble),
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
            Effect::Land { cars, .. } if again => self.land(cars.len()),
            Effect::Land { cars, .. } => self.landing_unanswered(cars, why),
            _ if again => {}
            _ => self.strand(tasks, why),
        }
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
}
