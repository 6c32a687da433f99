//! The operator's holds, and disputes.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use fleetlane_core::collision::Kind;
use fleetlane_core::control::Trigger;
use fleetlane_core::effect::Work;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, HoldState};

use super::Ledger;
use crate::run::Run;
use crate::tally::Case;
use crate::world::git::sha;

#[derive(Default)]
pub struct Holds {
    /// Each stays until a decision or its task's end, whether or not its trigger has come.
    pub orders: BTreeMap<TaskId, Trigger>,
    disputes: Vec<Dispute>,
}

#[derive(Default)]
struct Dispute {
    contract: Option<String>,
    tasks: Vec<TaskId>,
    /// With the operator's reason.
    chosen: Option<(TaskId, String)>,
    told: BTreeSet<TaskId>,
}

impl Holds {
    pub fn collided(&mut self, tasks: Vec<TaskId>) {
        self.disputes.push(Dispute { tasks, ..Dispute::default() });
    }

    /// `others` are the open lanes that name the contract.
    pub(super) fn joined<'t>(&mut self, task: &'t TaskId, contract: &str, others: impl Iterator<Item = &'t TaskId>) {
        if let Some(dispute) = self.disputes.iter_mut().find(|it| it.contract.as_deref() == Some(contract)) {
            return dispute.tasks.push(task.clone());
        }
        let tasks: Vec<_> = others.chain([task]).cloned().collect();
        if tasks.len() > 1 {
            self.disputes.push(Dispute { contract: Some(contract.to_owned()), tasks, ..Dispute::default() });
        }
    }

    pub fn chose(&mut self, task: &TaskId, why: &str) {
        for dispute in self.disputes.iter_mut().filter(|it| it.chosen.is_none() && it.tasks.contains(task)) {
            dispute.chosen = Some((task.clone(), why.to_owned()));
        }
    }

    pub(super) fn left(&mut self, task: &TaskId, has_landed: bool) {
        self.orders.remove(task);
        self.disputes.retain_mut(|dispute| {
            dispute.tasks.retain(|other| other != task);
            dispute.told.remove(task);
            if dispute.chosen.take_if(|(chosen, _)| chosen == task && !has_landed).is_some() {
                dispute.told.clear();
            }
            dispute.tasks.len() > 1 || (dispute.chosen.is_some() && !dispute.tasks.is_empty())
        });
    }

    fn of<'a>(&'a self, task: &'a TaskId) -> impl Iterator<Item = &'a Dispute> {
        self.disputes.iter().filter(move |dispute| dispute.tasks.contains(task))
    }

    pub(super) fn is_disputed(&self, task: &TaskId) -> bool {
        self.of(task).any(|dispute| dispute.chosen.is_none())
    }
}

impl Ledger {
    /// A chosen task that has no lane yet leads nobody, as it may need its followers.
    pub(super) fn leader_of<'a>(&'a self, task: &'a TaskId) -> Option<&'a TaskId> {
        let mut chosen = self
            .holds
            .of(task)
            .filter_map(|it| it.tasks.iter().find(|one| Some(*one) == it.chosen.as_ref().map(|it| &it.0)));
        chosen.find(|chosen| *chosen != task && self.lanes.contains_key(chosen))
    }
}

impl Run {
    /// The operator is asked again where a new lane would make lanes wait for each other.
    pub fn note_reopened_disputes(&mut self) {
        let disputes = self.records.fleet().common.controls.disputes.iter();
        for open in disputes.filter(|it| it.kind == Kind::Semantic && it.chosen.is_none()) {
            for own in self.ledger.holds.disputes.iter_mut().filter(|own| own.contract.as_ref() == Some(&open.over)) {
                if own.chosen.take().is_some() {
                    own.told.clear();
                    self.world.dice.count(Case::Reopened);
                }
            }
        }
    }

    pub(super) fn is_ordered_to_wait(&self, task: &TaskId) -> bool {
        let world = &self.world;
        self.ledger.holds.orders.get(task).is_some_and(|trigger| match trigger {
            Trigger::Decision | Trigger::PullMerged(..) => true,
            Trigger::Time(at) => world.now < *at,
            Trigger::Merged(other) => {
                !world.truth.lanes.get(other).is_some_and(|it| it.reported || it.landed.is_some())
            }
            Trigger::BaseMoves { from, .. } => sha(world.git.base_of(task)) == *from,
            Trigger::Passes(command) => !world.desk.conditions.contains(command),
        })
    }

    fn audit_freedom(&self, task: &TaskId, act: &str) -> Result<()> {
        ensure!(!self.is_ordered_to_wait(task), "{task} {act} while the operator holds it");
        ensure!(!self.ledger.holds.is_disputed(task), "{task} {act} while it is in an open dispute");
        let leader = self.ledger.leader_of(task);
        ensure!(leader.is_none(), "{task} {act} before the lane that it follows, {leader:?}, has ended");
        Ok(())
    }

    /// A lane is about to count as done.
    pub(super) fn audit_passage(&mut self, task: &TaskId, act: &str) -> Result<()> {
        self.audit_freedom(task, act)?;
        for dispute in self.ledger.holds.of(task).filter(|it| it.chosen.as_ref().is_some_and(|it| it.0 != *task)) {
            ensure!(dispute.told.contains(task), "{task} {act}, and no worker of its was told of the choice");
            self.world.dice.count(Case::Followed);
        }
        Ok(())
    }

    pub(super) fn audit_choices(&mut self, Work { task, note, .. }: &Work) -> Result<()> {
        self.audit_freedom(task, "gets a brief")?;
        for dispute in self.ledger.holds.disputes.iter_mut().filter(|it| it.tasks.contains(task)) {
            let is_told = dispute.chosen.as_ref().zip(note.as_ref()).is_some_and(|((_, why), note)| note.contains(why));
            if is_told && dispute.told.insert(task.clone()) {
                self.world.truth.lane(task)?.free_turns += 1;
            }
        }
        Ok(())
    }

    pub(super) fn audit_orders(&self) -> Result<()> {
        let known = &self.records.fleet().common.controls.orders;
        let lost = self.ledger.holds.orders.keys().find(|it| self.is_ordered_to_wait(it) && !known.contains_key(it));
        ensure!(lost.is_none(), "the hold of {lost:?} has ended without its trigger or a decision");
        Ok(())
    }

    /// The record must not claim that a trigger has come when it has not.
    pub(super) fn audit_release(&self, task: &TaskId) -> Result<()> {
        let holds = self.records.fleet().lanes.get(task).map_or(&[][..], |lane| &lane.holds);
        let ended = holds.iter().rfind(|hold| hold.state != HoldState::Held);
        let is_false = ended.filter(|hold| hold.state == HoldState::Released).is_some_and(|hold| match hold.cause {
            Cause::Ordered(_) => self.is_ordered_to_wait(task),
            Cause::Paused { .. } => self.world.now < self.ledger.agents.paused_until,
            _ => false,
        });
        ensure!(!is_false, "{task} is recorded as released by a trigger that has not come");
        Ok(())
    }
}
