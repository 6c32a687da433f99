//! Moving the base to a green car.

use super::{Car, Line, Pending, Signal};
use crate::effect::Effect;
use crate::event::{EventKind, count, gist, some_of};
use crate::id::{Sha, TaskId};
use crate::lane::{Cause, Lane};
use crate::step::Step;

const MAX_REBUILDS: u32 = 5;

impl Line<'_, '_> {
    pub(super) fn land(&mut self, count: usize) {
        let Some((base, from)) = self.train().base.clone() else { return };
        let cars = self.train().cars[..count].iter().map(|car| (car.task.clone(), car.commit.sha.clone())).collect();
        self.ask_for_train(Pending::Landing(count), Effect::Land { base: base.branch, from: from.sha, cars });
    }

    pub(super) fn landed(&mut self, count: usize) {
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
                step.landed_as(lane, car.commit.sha.clone());
            });
        }
        self.recheck_holds(false);
    }

    /// The base may have moved all the same, so these lanes can do nothing else until that is known.
    pub(super) fn landing_unanswered(&mut self, cars: &[(TaskId, Sha)], why: &str) {
        for (task, commit) in cars {
            self.with_lane(task, |step, lane| {
                let cause = Cause::Unconfirmed { commit: commit.clone() };
                step.hold(lane, cause, format!("it could not land: {}", gist(why)), why);
            });
        }
    }

    pub(super) fn base_moved(&mut self, tasks: &[TaskId]) {
        self.uncouple_from(0);
        self.log(None, EventKind::Train, format!("the base moved, so the train of {} is rebuilt", some_of(tasks)));
        for task in tasks {
            self.with_lane(task, |step, lane| {
                lane.counts.rebuilds += 1;
                if lane.counts.rebuilds > MAX_REBUILDS {
                    step.hold_for_a_busy_base(lane, lane.counts.rebuilds);
                }
            });
        }
    }
}

impl Step<'_> {
    pub(super) fn hold_for_a_busy_base(&mut self, lane: &mut Lane, moves: u32) {
        let reason = format!("{} moved {} during its checks", lane.gates.base, count(moves as usize, "time"));
        self.hold(lane, Cause::BusyBase, reason, "");
    }
}
