//! The operator's own holds, each with the one trigger that ends it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::reading::failure;
use crate::config::Repository;
use crate::decision::Decision;
use crate::effect::{Base, Effect, Errand, Owner};
use crate::event::{EventKind, gist};
use crate::fleet::Fleet;
use crate::forge::{Address, Pull, PullState, Trouble};
use crate::id::{IntentId, Sha, TaskId};
use crate::lane::{Cause, HoldState};
use crate::outcome::{Ending, Outcome};
use crate::step::{Refusal, Step};

const CONDITION_TIMEOUT: Duration = Duration::from_secs(60);

/// It is kept under the task that it was placed on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub trigger: Trigger,
    pub decision: Decision,
    /// The descendants that it holds too.
    #[serde(default)]
    pub below: BTreeSet<TaskId>,
    /// Those that were released by themselves.
    #[serde(default)]
    spared: BTreeSet<TaskId>,
    /// Why the last look at its trigger did not end it.
    pub last_look: Option<String>,
    look: Option<IntentId>,
}

impl Order {
    pub fn new(trigger: Trigger, decision: Decision, below: BTreeSet<TaskId>) -> Self {
        Self { trigger, decision, below, spared: BTreeSet::new(), last_look: None, look: None }
    }

    /// All that it holds, given the task that it was placed on.
    pub fn tasks<'a>(&'a self, on: &'a TaskId) -> impl Iterator<Item = &'a TaskId> {
        [on].into_iter().chain(&self.below)
    }

    pub fn reason(&self) -> String {
        format!("by {}, until {}{}", self.decision.by, self.trigger, self.decision.because())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trigger {
    Decision,
    Time(Timestamp),
    Merged(TaskId),
    /// Anyone's, by its number.
    PullMerged(Address, u64),
    BaseMoves {
        repo: Option<Repository>,
        base: Base,
        from: Sha,
    },
    /// A shell command exits 0 in the operator's checkout.
    Passes(String),
}

impl Trigger {
    pub fn awaited(&self) -> Option<&TaskId> {
        if let Self::Merged(task) = self { Some(task) } else { None }
    }

    pub(super) fn awaited_pull(&self) -> Option<(&Address, u64)> {
        if let Self::PullMerged(address, number) = self { Some((address, *number)) } else { None }
    }

    pub fn needs_a_look(&self) -> bool {
        matches!(self, Self::BaseMoves { .. } | Self::Passes(_))
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decision => f.write_str("the operator releases it"),
            Self::Time(at) => write!(f, "it is {at:.0}"),
            Self::Merged(task) => write!(f, "{task} has merged"),
            Self::PullMerged(address, number) => write!(f, "{}#{number} has merged", address.repo),
            Self::BaseMoves { base, from, .. } => write!(f, "{base} moves on from {}", from.short()),
            Self::Passes(command) => write!(f, "`{}` passes", gist(command)),
        }
    }
}

impl Fleet {
    /// The orders that hold a task, each with the task that it was placed on. Its own comes first.
    pub fn orders_of<'a>(&'a self, task: &TaskId) -> impl Iterator<Item = (&'a TaskId, &'a Order)> {
        let orders = &self.common.controls.orders;
        orders.get_key_value(task).into_iter().chain(orders.iter().filter(|(_, order)| order.below.contains(task)))
    }

    pub(super) fn awaited_pulls(&self, at: &Address) -> impl Iterator<Item = u64> {
        let pulls = self.common.controls.orders.values().filter_map(|order| order.trigger.awaited_pull());
        pulls.filter(move |(address, _)| *address == at).map(|(_, number)| number)
    }
}

impl Step<'_> {
    /// It takes the place only of an order on the same task.
    pub(super) fn place_order(&mut self, on: &TaskId, order: Order) -> Result<(), Refusal> {
        let fleet = &*self.fleet;
        let is_past =
            |task: &&TaskId| fleet.is_landing(task) || fleet.lanes.get(task).is_some_and(|it| it.is_finished());
        if let Some(task) = order.tasks(on).find(is_past) {
            return Err(super::too_late_to_hold(task));
        }
        if let Trigger::Merged(other) = &order.trigger
            && let awaited = fleet.awaited_by(other)
            && let Some(task) = order.tasks(on).find(|task| *task == other || awaited.contains(task))
        {
            let message = format!("{task} would wait for a merge that waits for {task}");
            return Err(Refusal { message, hint: "name another task, or another trigger".to_owned() });
        }
        let what = format!("held it until {}", order.trigger);
        order.tasks(on).for_each(|task| self.record(task, order.decision.clone(), &what));
        let forge = order.trigger.awaited_pull().map(|(address, _)| address.clone());
        self.controls().orders.insert(on.clone(), order);
        forge.iter().for_each(|address| self.poll(address));
        self.recheck_orders();
        Ok(())
    }

    /// For a new lane, whose task may have come under a held parent since the order was placed.
    pub(crate) fn inherit_orders(&mut self, task: &TaskId, ancestors: &[TaskId]) {
        for ancestor in ancestors {
            if let Some(order) = self.controls().orders.get_mut(ancestor).filter(|it| !it.spared.contains(task)) {
                order.below.insert(task.clone());
            }
        }
    }

    /// Ends the order on a task, and takes the task out of those on its ancestors.
    pub(super) fn release_order(&mut self, task: &TaskId, decision: Decision) -> Result<(), Refusal> {
        if self.fleet.orders_of(task).next().is_none() {
            let hint = format!("`fleetlane why {task}` tells what it waits for");
            return Err(Refusal { message: format!("{task} has no hold of yours"), hint });
        }
        let (by, own) = (decision.describe("released it"), self.controls().orders.remove(task));
        let mut freed =
            Vec::from_iter(own.iter().flat_map(|it| it.tasks(task).map(|task| (task.clone(), it.trigger.clone()))));
        for order in self.controls().orders.values_mut().filter(|order| order.below.contains(task)) {
            order.below.remove(task);
            order.spared.insert(task.clone());
            freed.push((task.clone(), order.trigger.clone()));
        }
        let tasks: BTreeSet<_> = freed.iter().map(|(task, _)| task).collect();
        tasks.into_iter().for_each(|task| self.record(task, decision.clone(), "released it"));
        for (task, trigger) in freed {
            // Any other trigger has not come.
            let state = if trigger == Trigger::Decision { HoldState::Released } else { HoldState::Cancelled };
            self.let_go(&task, trigger, state, &by);
        }
        Ok(())
    }

    /// Ends an order whose trigger has come.
    fn lift(&mut self, on: &TaskId, by: &str) {
        let Some(order) = self.controls().orders.remove(on) else { return };
        order.tasks(on).for_each(|task| self.let_go(task, order.trigger.clone(), HoldState::Released, by));
    }

    /// Keeps the evidence with the lane's hold, if it has that one.
    fn let_go(&mut self, task: &TaskId, trigger: Trigger, state: HoldState, by: &str) {
        let lane = self.fleet.lanes.get(task).filter(|lane| lane.interrupt.is_none());
        let is_held = lane.is_some_and(|lane| lane.is_held_for(&Cause::Ordered(trigger)));
        if is_held {
            self.with_lane(task, |step, lane| step.requeue(lane, state, by));
        }
        self.log(Some(task), if is_held { EventKind::Released } else { EventKind::Lifted }, by);
    }

    fn ordered(&self, wanted: impl Fn(&Order) -> bool) -> Vec<TaskId> {
        let orders = self.fleet.common.controls.orders.iter();
        orders.filter(|(_, order)| wanted(order)).map(|(on, _)| on.clone()).collect()
    }

    pub(super) fn expire_orders(&mut self) {
        for on in self.ordered(|order| matches!(order.trigger, Trigger::Time(at) if at <= self.now)) {
            self.lift(&on, &format!("it is {:.0}", self.now));
        }
    }

    pub(super) fn end_orders(&mut self, ended: &TaskId, proof: Option<&str>) {
        self.controls().orders.remove(ended);
        for order in self.controls().orders.values_mut() {
            order.below.remove(ended);
            order.spared.remove(ended);
        }
        for on in self.ordered(|order| order.trigger == Trigger::Merged(ended.clone())) {
            match proof {
                Some(proof) => self.lift(&on, &format!("{ended} {proof}")),
                None => self.leave_to_the_operator(&on, ended.as_str()),
            }
        }
    }

    /// For an order whose trigger can no longer come.
    fn leave_to_the_operator(&mut self, on: &TaskId, ended: &str) {
        if let Some(order) = self.controls().orders.get_mut(on) {
            order.trigger = Trigger::Decision;
            order.decision.why = format!("{ended} has ended without a merge; {}", order.decision.why);
        }
    }

    pub(super) fn pulls_looked_at(
        &mut self,
        at: &Address,
        pulls: &Result<BTreeMap<u64, Result<Pull, String>>, Trouble>,
    ) {
        for on in self.ordered(|order| order.trigger.awaited_pull().is_some_and(|(address, _)| address == at)) {
            let Some(order) = self.controls().orders.get_mut(&on) else { continue };
            let Some((_, number)) = order.trigger.awaited_pull() else { continue };
            let name = format!("{}#{number}", at.repo);
            let found =
                pulls.as_ref().map_err(Trouble::to_string).and_then(|pulls| pulls.get(&number).cloned().transpose());
            order.last_look = found.as_ref().err().map(|why| format!("the last look failed: {}", gist(why)));
            match found.ok().flatten().map(|pull| pull.state) {
                Some(PullState::Merged { commit: Some(commit), at: Some(time) }) => {
                    self.lift(&on, &format!("{name} merged as {} at {time:.0}", commit.short()));
                }
                Some(PullState::Closed) => self.leave_to_the_operator(&on, &name),
                _ => {}
            }
        }
    }

    pub(super) fn recheck_orders(&mut self) {
        for on in self.ordered(|order| order.look.is_none()) {
            let (repo, effect) = match self.controls().orders.get(&on).map(|order| order.trigger.clone()) {
                Some(Trigger::BaseMoves { repo, base, .. }) => (repo, Effect::ReadBase { base }),
                Some(Trigger::Passes(command)) => {
                    let argv = vec!["sh".to_owned(), "-c".to_owned(), command];
                    (None, Effect::Errand(Errand { argv, task: Some(on.clone()), timeout: CONDITION_TIMEOUT }))
                }
                _ => continue,
            };
            let look = Some(self.intend(Owner::Order(on.clone()), &repo, effect));
            self.controls().orders.entry(on).and_modify(|order| order.look = look);
        }
    }

    pub(crate) fn order_heard(&mut self, on: &TaskId, look: IntentId, outcome: Outcome) {
        let Some(order) = self.controls().orders.get_mut(on).filter(|order| order.look == Some(look)) else { return };
        order.look = None;
        let by = match (&order.trigger, outcome) {
            (Trigger::BaseMoves { base, from, .. }, Outcome::Base(tip)) if tip.sha != *from => {
                format!("{base} has moved from {} to {}", from.short(), tip.sha.short())
            }
            (Trigger::Passes(command), Outcome::Ended(end)) if end.ending == Ending::SUCCESS => {
                format!("`{}` passed: {}", gist(command), gist(&end.output))
            }
            (_, Outcome::Base(_)) => return order.last_look = None,
            (_, outcome) => return order.last_look = failure(&outcome).map(|why| format!("the last look {why}")),
        };
        self.lift(on, by.trim_end_matches(": "));
    }
}
