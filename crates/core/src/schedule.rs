//! Which queued lanes get a worker.

use crate::lane::{Lane, Stage};
use crate::pool::Purpose;
use crate::step::Step;

impl Step<'_> {
    pub(crate) fn start_workers(&mut self) {
        let limits = self.fleet.common.limits;
        let count = |wanted: fn(&Lane) -> bool| self.fleet.lanes.values().filter(|lane| wanted(lane)).count();
        let mut free_workers = (limits.workers.get() as usize).saturating_sub(count(Lane::has_worker));
        if free_workers == 0 {
            return;
        }
        let mut free_lanes = (limits.lanes() as usize).saturating_sub(count(Lane::is_under_way));

        let mut queue: Vec<&Lane> =
            self.fleet.lanes.values().filter(|lane| lane.stage == Stage::Queued && !lane.is_busy()).collect();
        // Work that has begun is finished first.
        queue.sort_by_key(|lane| (!lane.is_under_way(), lane.base_sha.is_none(), lane.rank));
        let queue: Vec<_> =
            queue.into_iter().take(free_workers).map(|lane| (lane.task.clone(), lane.is_under_way())).collect();

        for (task, under_way) in queue {
            if free_workers == 0 || (!under_way && free_lanes == 0) {
                break;
            }
            self.with_lane(&task, |step, lane| {
                if lane.worktree.is_none() {
                    let Some(worktree) = step.lease(Purpose::Work) else { return };
                    lane.take_worktree(worktree);
                }
                step.occupy(lane);
                lane.stage = Stage::Preparing;
                free_workers -= 1;
                free_lanes -= usize::from(!under_way);
            });
        }
    }
}
