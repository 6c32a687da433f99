//! The claim: a ready task gets its lane.

use super::{Assignment, Counts, Gates, Lane, Stage};
use crate::event::EventKind;
use crate::faults::Faults;
use crate::graph::Node;
use crate::id::TaskId;
use crate::step::{Refusal, Step};

#[derive(Clone, Debug)]
pub struct Claim {
    pub node: Node,
    pub gates: Gates,
    pub ancestors: Vec<TaskId>,
    /// The lane that the task had before it was reworked, or cancelled and queued again.
    pub earlier: Option<Lane>,
    /// Why uncommitted instructions do not matter to it.
    pub excuse: Option<String>,
}

impl Step<'_> {
    pub(crate) fn claim(&mut self, Claim { node, gates, ancestors, earlier, excuse }: Claim) -> Result<(), Refusal> {
        let task = &node.id;
        if !node.is_ready() || self.fleet.lanes.get(task).is_some() {
            return Err(Refusal { message: format!("{task} is not ready"), hint: format!("fleetlane show {task}") });
        }
        let mut lane = Lane {
            task: task.clone(),
            title: node.title.clone(),
            rank: node.rank(),
            gates,
            claimed_at: self.now,
            stage: Stage::Queued,
            base_sha: None,
            head_sha: None,
            worktree: None,
            counts: Counts::default(),
            assignment: Assignment { spends_attempt: true, ..Assignment::default() },
            in_scope: None,
            receipts: Vec::new(),
            reviews: Vec::new(),
            holds: Vec::new(),
            decisions: Vec::new(),
            ended_by_decision: false,
            collisions: Vec::new(),
            jobs: Vec::new(),
            messages: Vec::new(),
            ticks: Default::default(),
            excuse,
            has_its_ticket: false,
            waives_its_ticket: false,
            report: None,
            merge: None,
            publication: Default::default(),
            outage: None,
            conversation: None,
            conflicted: Default::default(),
            leak: None,
            pending: None,
            interrupt: None,
            faults: Faults::default(),
        };
        if let Some(Lane { receipts, reviews, holds, decisions, jobs, counts, publication, .. }) = earlier {
            let counts = Counts { workers: counts.workers, ..Counts::default() };
            lane = Lane {
                receipts,
                reviews,
                holds,
                decisions,
                jobs,
                counts,
                publication: publication.handed_on(),
                ..lane
            };
            lane.begin_again();
        }
        self.log(Some(task), EventKind::Claimed, &node.title);
        lane.gates.fell_back.iter().for_each(|why| self.log(Some(task), EventKind::Fallback, why));
        self.fleet.lanes.insert(task.clone(), lane);
        self.forget_owed(task);
        self.inherit_orders(task, &ancestors);
        self.join_disputes(task);
        Ok(())
    }
}
