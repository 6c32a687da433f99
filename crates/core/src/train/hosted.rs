//! Landing on a hosted forge, where each lane is merged by itself: after the train's checks, alone, or from a queue.

use super::{Line, Signal};
use crate::event::EventKind;
use crate::forge::Trouble;
use crate::id::TaskId;
use crate::lane::{Assignment, Lane, Route, Stage};

/// Each is a push, and a run of the forge's checks.
const MAX_UPDATES: u32 = 5;

fn start_merging(lane: &mut Lane) {
    (lane.stage, lane.outage) = (Stage::Merging, None);
}

/// Nothing waits for a merge that keeps failing.
fn is_about_to_merge(lane: &Lane) -> bool {
    lane.is_being_merged() && !(lane.stage == Stage::Merging && lane.is_stuck())
}

impl Line<'_, '_> {
    /// Lets the first cars merge, one after another.
    pub(super) fn clear_cars(&mut self, count: usize) {
        let cars = self.seen().cars[..count].to_vec();
        let Some(Signal::Green(receipts)) = cars.last().map(|car| &car.signal) else { return };
        self.fleet.remember(receipts);
        cars.iter().for_each(|car| self.with_lane(&car.task, |_, lane| lane.keep_receipts(receipts)));
        (self.train().cleared, self.train().is_stale) = (count, true);
    }

    /// Says whether a merge is under way. If one does not come about, the cars behind it were checked for nothing.
    pub(super) fn merge_cars(&mut self) -> bool {
        while let Some(car) = self.seen().cars.first().filter(|_| self.seen().cleared > 0).cloned() {
            match self.fleet.lanes.get(&car.task) {
                Some(lane) if lane.merge.is_some() && lane.head_sha.as_ref() == Some(&car.head) => {
                    self.train().cars.remove(0);
                    self.train().cleared -= 1;
                    self.train().base.iter_mut().for_each(|(_, base)| *base = car.commit.clone());
                    self.leave_train(&[car]);
                }
                Some(lane) if is_about_to_merge(lane) => return true,
                _ if self.rides(&car) && !self.seen().is_overtaken => {
                    self.with_lane(&car.task, |_, lane| start_merging(lane));
                }
                _ => self.uncouple_from(0),
            }
        }
        false
    }

    /// For a merge that we have asked for.
    pub(crate) fn note_merge(&mut self, task: &TaskId) {
        let train = self.train();
        train.is_overtaken |= train.cleared == 0 || train.cars.first().is_none_or(|car| car.task != *task);
        // Cars merge one at a time, so no train has checked this merge with another that is being tried.
        let is_tried = |lane: &Lane| {
            *lane.repo() == self.seen().repo && lane.stage == Stage::Merging && lane.publication.route == Route::Train
        };
        for other in self.fleet.lanes.select(is_tried).iter().filter(|other| *other != task) {
            self.fleet.lanes.get_mut(other).into_iter().for_each(|lane| lane.publication.route = Route::Alone);
        }
    }

    /// Whether the train waits for a lane that goes alone: one that is being merged, or that has lost a race already.
    pub(super) fn gives_way(&self) -> bool {
        self.fleet.lanes.values().any(|lane| {
            let has_turn = *lane.repo() == self.seen().repo && lane.publication.has_turn && lane.is_moving();
            // One that is queued may wait an hour for a worker's slot.
            let is_catching_up = lane.counts.rebuilds > 1 && lane.stage != Stage::Queued && !lane.is_stuck();
            has_turn && (is_about_to_merge(lane) || is_catching_up)
        })
    }

    /// The base could not be fetched, so these lanes wait for the forge again.
    pub(super) fn turn_back(&mut self, tasks: &[TaskId], trouble: &Trouble) {
        for task in tasks {
            self.with_lane(task, |step, lane| {
                if lane.stage == Stage::Ready {
                    step.await_forge(lane);
                    step.troubled(lane, trouble);
                }
            });
        }
    }

    /// Moves the ready lanes that take no train.
    pub(super) fn bypass_train(&mut self) {
        let repo = self.seen().repo.clone();
        let goes = |lane: &Lane, route| *lane.repo() == repo && lane.publication.route == route && lane.is_cleared();
        for task in self.fleet.lanes.select(|lane| goes(lane, Route::Queue)) {
            self.with_lane(&task, |_, lane| start_merging(lane));
        }
        loop {
            let lanes = || self.fleet.lanes.values();
            let first = lanes().find(|lane| *lane.repo() == repo && lane.publication.has_turn && lane.is_moving());
            let first = first.or_else(|| lanes().filter(|lane| goes(lane, Route::Alone)).min_by_key(|lane| lane.rank));
            // Cars that are being merged would put it behind at once.
            let first = first.filter(|_| self.seen().cleared == 0);
            let Some(task) = first.filter(|lane| goes(lane, Route::Alone)).map(|lane| lane.task.clone()) else {
                return;
            };
            self.with_lane(&task, |step, lane| {
                lane.publication.has_turn = true;
                if !lane.is_behind() {
                    start_merging(lane);
                } else if lane.counts.rebuilds >= MAX_UPDATES {
                    step.hold_for_a_busy_base(lane, lane.counts.rebuilds + 1);
                } else {
                    step.log(
                        Some(&task),
                        EventKind::Train,
                        format!("it is brought up to date with {}", lane.gates.base),
                    );
                    lane.counts.rebuilds += 1;
                    lane.assignment = Assignment::update();
                    lane.stage = Stage::Queued;
                }
            });
        }
    }
}
