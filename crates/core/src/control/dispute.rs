//! Collisions that only the operator can settle: over a contract, or over an approach.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::bar::Bar;
use crate::collision::{Collision, CollisionState, Kind, SafeAction};
use crate::decision::Decision;
use crate::event::{EventKind, gist, some_of};
use crate::fleet::Fleet;
use crate::id::TaskId;
use crate::lane::{Cause, Lane};
use crate::step::{Refusal, Step};

const LANES_NAMED: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dispute {
    pub kind: Kind,
    pub over: String,
    /// The unfinished ones, in the order in which they joined.
    pub tasks: Vec<TaskId>,
    pub since: Timestamp,
    /// The task whose way the others follow, once it has landed.
    pub chosen: Option<(TaskId, Decision)>,
    /// Those whose worker has been told of the choice.
    pub(super) told: BTreeSet<TaskId>,
}

impl Dispute {
    fn new(kind: Kind, over: &str, tasks: Vec<TaskId>, since: Timestamp) -> Self {
        Self { kind, over: over.to_owned(), tasks, since, chosen: None, told: BTreeSet::new() }
    }

    /// Such as "the contract user-schema".
    pub fn subject(&self) -> String {
        if self.kind == Kind::Semantic {
            format!("the contract {}", self.over)
        } else {
            format!("the approach ({})", gist(&self.over))
        }
    }

    fn reason(&self, task: &TaskId) -> String {
        let others: Vec<_> = self.tasks.iter().filter(|other| *other != task).collect();
        format!("it collides with {} over {}", some_of(&others), self.subject())
    }

    fn is(&self, collision: &Collision) -> bool {
        (collision.kind, &collision.over, collision.since) == (self.kind, &self.over, self.since)
    }

    fn collision(&self, task: &TaskId) -> Collision {
        let named = self.tasks.iter().enumerate().filter(|(place, other)| *place < LANES_NAMED || *other == task);
        Collision {
            lanes: named.map(|(_, task)| task.clone()).collect(),
            kind: self.kind,
            safe_action: SafeAction::Hold,
            state: if self.chosen.is_some() { CollisionState::Approved } else { CollisionState::Open },
            over: self.over.clone(),
            since: self.since,
        }
    }
}

fn same_contract(one: &str, other: &str) -> bool {
    one.trim().eq_ignore_ascii_case(other.trim())
}

impl Fleet {
    pub fn disputes_of<'a>(&'a self, task: &'a TaskId) -> impl Iterator<Item = &'a Dispute> {
        self.common.controls.disputes.iter().filter(move |dispute| dispute.tasks.contains(task))
    }

    pub(crate) fn is_chosen(&self, contract: &str) -> bool {
        let mut disputes = self.common.controls.disputes.iter();
        disputes.any(|it| it.kind == Kind::Semantic && it.chosen.is_some() && same_contract(&it.over, contract))
    }

    /// Why a task that has no lane yet would be held as soon as it had one.
    pub fn awaited_answer(&self, task: &TaskId) -> Option<String> {
        let order = self.orders_of(task).next().map(|(_, order)| format!("held {}", order.reason()));
        order.or_else(|| self.disputes_of(task).find(|it| it.chosen.is_none()).map(|it| it.reason(task)))
    }

    pub(super) fn dispute_bars<'a>(&'a self, lane: &'a Lane) -> impl Iterator<Item = Bar> + 'a {
        self.disputes_of(&lane.task).filter_map(|dispute| match &dispute.chosen {
            None => Some(Bar::new(Cause::Disputed, dispute.reason(&lane.task))),
            Some(_) => self.leader(dispute, &lane.task).map(|chosen| {
                Bar::new(Cause::Follows(chosen.clone()), format!("it follows {chosen} on {}", dispute.subject()))
            }),
        })
    }
}

impl Step<'_> {
    /// For a new lane. One that needs another is claimed only after that has ended, so the two never meet here.
    pub(crate) fn join_disputes(&mut self, task: &TaskId) {
        for contract in self.fleet.lanes.get(task).map(|lane| lane.gates.contracts.clone()).unwrap_or_default() {
            let is_it = |it: &&mut Dispute| it.kind == Kind::Semantic && same_contract(&it.over, &contract);
            if let Some(dispute) = self.controls().disputes.iter_mut().find(is_it) {
                if !dispute.tasks.contains(task) {
                    dispute.tasks.push(task.clone());
                }
                continue;
            }
            let names_it = |lane: &Lane| lane.gates.contracts.iter().any(|other| same_contract(other, &contract));
            let mut tasks = self.fleet.lanes.select(|lane| lane.task != *task && !lane.is_finished() && names_it(lane));
            if !tasks.is_empty() {
                tasks.push(task.clone());
                self.open_dispute(Dispute::new(Kind::Semantic, &contract, tasks, self.now));
            }
        }
        self.untangle(task);
        for dispute in self.fleet.disputes_of(task).cloned().collect::<Vec<_>>() {
            self.mirror(&dispute, task);
        }
    }

    pub(super) fn collide(&mut self, tasks: Vec<TaskId>, decision: &Decision) -> Result<(), Refusal> {
        if let Some(task) = tasks.iter().find(|task| self.fleet.is_landing(task)) {
            return Err(super::too_late_to_hold(task));
        }
        tasks.iter().for_each(|task| self.record(task, decision.clone(), "recorded a collision"));
        self.open_dispute(Dispute::new(Kind::Approach, &decision.why, tasks, self.now));
        Ok(())
    }

    fn open_dispute(&mut self, dispute: Dispute) {
        self.log(None, EventKind::Collision, format!("{} collide over {}", some_of(&dispute.tasks), dispute.subject()));
        dispute.tasks.iter().for_each(|task| self.mirror(&dispute, task));
        self.controls().disputes.push(dispute);
    }

    /// Brings a lane's own record of a dispute up to date.
    pub(super) fn mirror(&mut self, dispute: &Dispute, task: &TaskId) {
        let Some(lane) = self.fleet.lanes.get_mut(task) else { return };
        lane.collisions.retain(|collision| !dispute.is(collision));
        lane.collisions.push(dispute.collision(task));
    }

    pub(super) fn leave_disputes(&mut self, task: &TaskId, has_landed: bool) {
        // A way that has not landed binds nobody.
        let is_void = |it: &&Dispute| !has_landed && it.chosen.as_ref().is_some_and(|(chosen, _)| chosen == task);
        for dispute in self.fleet.disputes_of(task).filter(is_void).cloned().collect::<Vec<_>>() {
            let text = format!("the choice for {} is void: {task} has ended without a merge", dispute.subject());
            self.log(None, EventKind::Collision, text);
            self.set_choice(&dispute, None);
        }
        for mut dispute in std::mem::take(&mut self.controls().disputes) {
            dispute.tasks.retain(|other| other != task);
            dispute.told.remove(task);
            if dispute.tasks.len() > usize::from(dispute.chosen.is_none()) {
                self.controls().disputes.push(dispute);
            } else if let Some(lane) = dispute.tasks.first().and_then(|last| self.fleet.lanes.get_mut(last)) {
                let own = lane.collisions.iter_mut().filter(|collision| dispute.is(collision));
                own.for_each(|collision| collision.state = CollisionState::Resolved);
            }
        }
    }
}
