//! What interfaces show. These types are also the JSON that scripts rely on.

mod lane;
mod standing;

use std::path::PathBuf;

use fleetlane_core::event::gist;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::graph::{Node, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::pool::WorktreeState;
use fleetlane_core::task::Status;
use fleetlane_store::Txn;
pub use lane::{Evidence, HoldView, LaneView};
use serde::Serialize;
pub use standing::{Group, Standing};

use crate::Result;
use crate::home::Data;
use crate::place::Place;

#[derive(Clone, Debug, Serialize)]
pub struct TaskView {
    pub id: TaskId,
    pub title: String,
    pub status: Status,
    pub priority: u8,
    pub needs: Vec<TaskId>,
    pub standing: Standing,
    pub lane: Option<LaneView>,
}

/// A worktree whose release did not succeed.
#[derive(Clone, Debug, Serialize)]
pub struct KeptWorktree {
    pub path: PathBuf,
    pub task: Option<TaskId>,
    pub reason: String,
    pub evidence: String,
    pub next_action: &'static str,
}

/// Builds views from one snapshot.
pub(crate) struct Viewer<'a> {
    txn: &'a Txn<'a>,
    fleet: &'a Fleet,
    data: &'a Data,
    place: Option<Place>,
}

impl<'a> Viewer<'a> {
    pub fn new((txn, fleet): (&'a Txn<'a>, &'a Fleet), data: &'a Data) -> Result<Self> {
        Ok(Self { txn, fleet, data, place: Place::stored(txn)? })
    }

    pub fn task(&self, node: Node, with_evidence: bool) -> Result<TaskView> {
        let open = self.fleet.lanes.get(&node.id);
        let closed = if open.is_none() && node.status.is_finished() { self.txn.lane(&node.id)? } else { None };
        let lane = open.or(closed.as_ref());
        let standing = match lane {
            Some(lane) => self.standing_of_lane(lane),
            None => self.standing_of_task(&node)?,
        };
        let lane = lane.map(|lane| LaneView::new(lane, self.place.as_ref(), with_evidence));
        let Node { id, title, status, priority, needs, .. } = node;
        Ok(TaskView { id, title, status, priority, needs, standing, lane })
    }

    pub fn tasks<'i>(&self, ids: impl IntoIterator<Item = &'i TaskId>) -> Result<Vec<TaskView>> {
        ids.into_iter().filter_map(|id| self.txn.node(id).transpose()).map(|node| self.task(node?, false)).collect()
    }

    pub fn kept_worktrees(&self) -> Vec<KeptWorktree> {
        let kept = self.fleet.worktrees.iter().filter_map(|(id, worktree)| {
            let WorktreeState::Kept { why, release } = &worktree.state else { return None };
            Some(KeptWorktree {
                path: self.place.as_ref()?.worktree(*id),
                task: release.site.task.clone(),
                reason: gist(why),
                evidence: why.lines().skip(1).collect::<Vec<_>>().join("\n"),
                next_action: "put that right, then fleetlane clean",
            })
        });
        kept.collect()
    }
}
