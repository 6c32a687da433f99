//! Which queued lanes go on.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use crate::collision::clash;
use crate::gate::scope::Scope;
use crate::id::TaskId;
use crate::lane::{Lane, Stage};
use crate::paths::Pattern;
use crate::pool::Purpose;
use crate::step::Step;

/// A repository, and patterns in it.
type WriteSet<'a> = (&'a Option<String>, Vec<&'a str>);

/// Hands out turns, so that no two write sets that overlap are in use at once.
pub(crate) struct Turns<'a> {
    holders: Vec<(&'a TaskId, &'a Scope)>,
    /// Tasks often share one write set, which is then compared once.
    refused: BTreeMap<WriteSet<'a>, (&'a TaskId, String)>,
}

impl<'a> Turns<'a> {
    pub fn new(holders: impl IntoIterator<Item = (&'a TaskId, &'a Scope)>) -> Self {
        Self { holders: holders.into_iter().collect(), refused: BTreeMap::new() }
    }

    /// Gives the task its turn, or names the lane that it must wait for and a path that both may write.
    pub fn take(&mut self, task: &'a TaskId, scope: &'a Scope) -> Result<(), &(&'a TaskId, String)> {
        let known = match self.refused.entry((&scope.repo, scope.writes.iter().map(Pattern::as_str).collect())) {
            Entry::Occupied(known) => return Err(known.into_mut()),
            Entry::Vacant(unknown) => unknown,
        };
        if let Some(found) = clash(scope, self.holders.iter().copied()) {
            return Err(known.insert(found));
        }
        self.holders.push((task, scope));
        Ok(())
    }

    fn is_holder(&self, task: &TaskId) -> bool {
        self.holders.iter().any(|(holder, _)| *holder == task)
    }
}

impl Step<'_> {
    pub(crate) fn start_workers(&mut self) {
        let limits = self.fleet.common.limits;
        let count = |wanted: fn(&Lane) -> bool| self.fleet.lanes.values().filter(|lane| wanted(lane)).count();
        let mut free_workers = (limits.workers.get() as usize).saturating_sub(count(Lane::has_worker));
        let mut free_lanes = (limits.lanes() as usize).saturating_sub(count(Lane::is_under_way));

        let has_room = |lane: &Lane, workers: usize, lanes: usize| {
            (workers > 0 || lane.assignment.gates_only) && (lanes > 0 || lane.is_under_way())
        };
        let is_waiting = |lane: &&Lane| lane.stage == Stage::Queued && !lane.is_busy();
        let mut queue: Vec<&Lane> =
            self.fleet.lanes.values().filter(is_waiting).filter(|it| has_room(it, free_workers, free_lanes)).collect();
        // Work that has begun is finished first.
        queue.sort_by_key(|lane| (!lane.is_under_way(), lane.base_sha.is_none(), lane.rank));

        let (mut turns, mut starting, mut behind) = (Turns::new(self.fleet.holders()), Vec::new(), Vec::new());
        for lane in queue {
            if !has_room(lane, free_workers, free_lanes) || !(lane.assignment.gates_only || self.fleet.may_start(lane))
            {
                continue;
            }
            if lane.has_write_set() && !lane.is_under_way() {
                let wait = lane.collisions.iter().find(|collision| collision.is_wait_of(&lane.task));
                if wait.is_some_and(|wait| turns.is_holder(&wait.lanes[0])) {
                    continue;
                }
                if let Err((first, path)) = turns.take(&lane.task, &lane.gates.scope) {
                    behind.extend(wait.is_none().then(|| ((*first).clone(), lane.task.clone(), path.clone())));
                    continue;
                }
            }
            free_workers -= usize::from(!lane.assignment.gates_only);
            free_lanes -= usize::from(!lane.is_under_way());
            starting.push(lane.task.clone());
        }
        for task in starting {
            self.with_lane(&task, Self::start);
        }
        for (first, second, path) in behind {
            self.with_lane(&second, |step, lane| step.serialize(&first, lane, path));
        }
    }

    fn start(&mut self, lane: &mut Lane) {
        if std::mem::take(&mut lane.assignment.gates_only) {
            lane.stage = Stage::Inspecting;
        } else {
            if lane.worktree.is_none() {
                let Some(worktree) = self.lease(Purpose::Work, lane.repo()) else { return };
                lane.take_worktree(worktree);
            }
            self.occupy(lane);
            lane.stage = Stage::Preparing;
        }
        let task = lane.task.clone();
        self.resolve_collisions(lane, |collision| collision.is_wait_of(&task));
    }
}
