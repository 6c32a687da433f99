//! What interfaces show. These types are also the JSON that scripts rely on.

mod fleet;
mod held;
mod lane;
mod lookup;
mod pull;
mod pulse;
mod standing;
mod time;
mod waiting;

use std::cell::OnceCell;
use std::path::PathBuf;

pub use fleet::Notice;
use fleetlane_core::control::Campaign;
use fleetlane_core::event::gist;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::gate::scope::Scope;
use fleetlane_core::graph::{Node, Premise, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::pool::WorktreeState;
use fleetlane_core::task::Status;
use fleetlane_store::Txn;
pub use lane::{Evidence, HoldView, LaneView, MessageView};
use lookup::Lookup;
pub use pull::PullView;
pub(crate) use pulse::standing_of_pulse;
use serde::Serialize;
pub use standing::{Group, Standing};
pub use time::{in_local_time, local_time};

use crate::Result;
use crate::data::Data;
use crate::place::Place;

#[derive(Clone, Debug, Serialize)]
pub struct TaskView {
    pub id: TaskId,
    pub title: String,
    pub status: Status,
    pub priority: u8,
    pub needs: Vec<TaskId>,
    pub parent: Option<TaskId>,
    /// Only a planned task has a verdict: for the others, the operator's word is the pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub premise: Option<Premise>,
    pub standing: Standing,
    pub lane: Option<Box<LaneView>>,
}

impl TaskView {
    /// Whether it is finished, or its lane has reached `pr-open-green`.
    pub fn is_at_its_end(&self) -> bool {
        let pull = self.lane.as_ref().and_then(|lane| lane.pull.as_ref());
        self.status.is_finished() || pull.is_some_and(|pull| pull.open_and_green)
    }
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
    graph: Lookup<'a>,
    fleet: &'a Fleet,
    holders: OnceCell<Vec<(&'a TaskId, &'a Scope)>>,
    is_at_lane_limit: OnceCell<bool>,
    stopped: OnceCell<usize>,
    /// The one that is under way, and its number.
    campaign: Option<(i64, Campaign)>,
    data: &'a Data,
    place: Option<Place>,
}

impl<'a> Viewer<'a> {
    pub fn new((txn, fleet): (&'a Txn<'a>, &'a Fleet), data: &'a Data) -> Result<Self> {
        let graph = Lookup { txn, loaded: Default::default() };
        Ok(Self {
            graph,
            fleet,
            holders: OnceCell::new(),
            is_at_lane_limit: OnceCell::new(),
            stopped: OnceCell::new(),
            campaign: txn.campaign()?,
            data,
            place: Place::stored(txn)?,
        })
    }

    /// Every task, oldest first. Views then ask the store about none of them again.
    pub fn load_all(&mut self) -> Result<Vec<Node>> {
        let nodes = self.graph.txn.nodes()?;
        self.graph.loaded = nodes.iter().map(|node| (node.id.clone(), node.clone())).collect();
        Ok(nodes)
    }

    pub fn task(&self, node: Node, with_evidence: bool) -> Result<TaskView> {
        let open = self.fleet.lanes.get(&node.id);
        let closed = if open.is_none() && node.claimed { self.graph.txn.lane(&node.id)? } else { None };
        let lane = open.or(closed.as_ref());
        // A task outlives a lane that was reworked or skipped.
        let standing = match lane.filter(|lane| lane.status() == node.status && node.status != Status::Queued) {
            Some(lane) => self.standing_of_lane(lane),
            None => self.standing_of_task(&node)?,
        };
        let lane = lane.map(|lane| LaneView::new(lane, self.place.as_ref(), with_evidence).into());
        let Node { id, title, status, priority, needs, parent, marks, .. } = node;
        Ok(TaskView { id, title, status, priority, needs, parent, premise: marks.premise, standing, lane })
    }

    pub fn tasks<'i>(&self, ids: impl IntoIterator<Item = &'i TaskId>) -> Result<Vec<TaskView>> {
        ids.into_iter().filter_map(|id| self.graph.node(id).transpose()).map(|node| self.task(node?, false)).collect()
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
