//! Adding ready lanes to the train.

use super::{Car, Line, Pending, Signal, may_ride};
use crate::effect::{Boarding, Couple, Effect};
use crate::id::TaskId;
use crate::lane::{Lane, Setback, Stage};
use crate::outcome::{Commit, Coupling};

impl Lane {
    pub(crate) fn boarding(&self) -> Option<Boarding> {
        let (task, title, method) = (self.task.clone(), self.title.clone(), self.gates.merge);
        Some(Boarding { task, title, base_sha: self.base_sha.clone()?, head: self.head_sha.clone()?, method })
    }
}

impl Line<'_, '_> {
    /// Asks for the waiting lanes to be added, and says whether there were any.
    pub(super) fn couple(&mut self) -> bool {
        let train = self.seen();
        let waits = |lane: &&Lane| {
            may_ride(lane, lane.head_sha.as_ref())
                && *lane.repo() == train.repo
                && !train.carries(&lane.task)
                && !train.sidelined.contains(&lane.task)
        };
        let mut waiting: Vec<&Lane> = self.fleet.lanes.values().filter(waits).collect();
        waiting.sort_by_key(|lane| lane.rank);
        let so_far = train.base.as_ref().zip(train.cars.last());
        let base =
            so_far.map(|((base, _), _)| base.clone()).or_else(|| waiting.first().map(|lane| lane.gates.source()));
        let Some(base) = base.filter(|_| so_far.is_none() || !train.is_stale) else { return false };
        // Its checks run in one place, which must be every rider's own.
        let first = train.cars.first().map_or(waiting.first().copied(), |car| self.fleet.lanes.get(&car.task));
        let fits = |lane: &&&Lane| {
            lane.gates.source() == base
                && first.is_some_and(|it| it.gates.upkeep.container == lane.gates.upkeep.container)
        };
        let lanes: Vec<_> = waiting.iter().filter(fits).filter_map(|it| it.boarding()).collect();
        if lanes.is_empty() {
            return false;
        }
        let behind = so_far.map(|((_, base), last)| (base.clone(), last.commit.sha.clone()));
        self.ask_for_train(Pending::Coupling, Effect::Couple(Couple { base, behind, lanes }));
        self.train().is_stale = false;
        true
    }

    pub(super) fn coupled(&mut self, asked: Couple, base: Commit, lanes: Vec<(TaskId, Coupling)>) {
        self.train().base = Some((asked.base, base));
        for (boarding, (task, coupling)) in asked.lanes.into_iter().zip(lanes) {
            match coupling {
                // Later cars are built on this one, so it boards even if it has to leave again at once.
                Coupling::Coupled(commit) => {
                    let holds = self.fleet.lanes.get(&task).map_or(0, |lane| lane.holds.len());
                    self.train().cars.push(Car { task, head: boarding.head, holds, commit, signal: Signal::Unknown });
                }
                _ if self.rider(&task, &boarding.head).is_none() => {}
                Coupling::ConflictsWithTrain => drop(self.train().sidelined.insert(task)),
                Coupling::ConflictsWithBase(paths) => {
                    self.with_lane(&task, |step, lane| step.return_with_base(lane, Setback::Conflict { paths }));
                }
                Coupling::InBase => self.with_lane(&task, |step, lane| step.found_in_base(lane)),
                Coupling::BranchMoved => self.with_lane(&task, |_, lane| lane.stage = Stage::Inspecting),
            }
        }
    }
}
