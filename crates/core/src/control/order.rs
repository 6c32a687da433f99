//! The operator's own holds, each with the one trigger that ends it.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::config::Repository;
use crate::decision::Decision;
use crate::effect::{Effect, Errand, Owner};
use crate::event::{EventKind, gist};
use crate::id::{IntentId, Sha, TaskId};
use crate::lane::{Cause, Lane};
use crate::outcome::{Ending, Outcome};
use crate::step::{Refusal, Step};

const CONDITION_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub trigger: Trigger,
    pub decision: Decision,
    look: Option<IntentId>,
}

impl Order {
    pub fn new(trigger: Trigger, decision: Decision) -> Self {
        Self { trigger, decision, look: None }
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
    BaseMoves {
        repo: Option<Repository>,
        base: String,
        from: Sha,
    },
    /// A shell command exits 0 in the operator's checkout.
    Passes(String),
}

impl Trigger {
    pub(super) fn needs_a_look(&self) -> bool {
        matches!(self, Self::BaseMoves { .. } | Self::Passes(_))
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decision => f.write_str("the operator releases it"),
            Self::Time(at) => write!(f, "it is {at:.0}"),
            Self::Merged(task) => write!(f, "{task} has merged"),
            Self::BaseMoves { base, from, .. } => write!(f, "{base} moves on from {}", from.short()),
            Self::Passes(command) => write!(f, "`{}` passes", gist(command)),
        }
    }
}

impl Step<'_> {
    pub(super) fn place_order(&mut self, task: &TaskId, order: Order) -> Result<(), Refusal> {
        if self.fleet.is_landing(task) || self.fleet.lanes.get(task).is_some_and(|lane| lane.is_finished()) {
            let hint = format!("`fleetlane show {task}` tells where it stands");
            return Err(Refusal { message: format!("it is too late to hold {task}"), hint });
        }
        if let Trigger::Merged(other) = &order.trigger
            && (other == task || self.fleet.awaited_by(other).contains(task))
        {
            let message = format!("{task} would wait for a merge that waits for {task}");
            return Err(Refusal { message, hint: "name another task, or another trigger".to_owned() });
        }
        self.record(task, order.decision.clone(), &format!("held it until {}", order.trigger));
        self.controls().orders.insert(task.clone(), order);
        self.recheck_orders();
        Ok(())
    }

    pub(super) fn release_order(&mut self, task: &TaskId, decision: Decision) -> Result<(), Refusal> {
        if !self.controls().orders.contains_key(task) {
            let hint = format!("`fleetlane why {task}` tells what it waits for");
            return Err(Refusal { message: format!("{task} has no hold of yours"), hint });
        }
        let by = decision.describe("released it");
        self.record(task, decision, "released it");
        self.lift(task, &by);
        Ok(())
    }

    /// Ends an order, and keeps the evidence with the hold.
    fn lift(&mut self, task: &TaskId, by: &str) {
        self.controls().orders.remove(task);
        let is_held = |lane: &Lane| lane.hold().is_some_and(|hold| matches!(hold.cause, Cause::Ordered(_)));
        if self.fleet.lanes.get(task).is_some_and(|lane| is_held(lane) && lane.interrupt.is_none()) {
            self.with_lane(task, |step, lane| step.resume(lane, by));
        } else {
            self.log(Some(task), EventKind::Lifted, by);
        }
    }

    fn ordered(&self, wanted: impl Fn(&Order) -> bool) -> Vec<TaskId> {
        self.fleet
            .common
            .controls
            .orders
            .iter()
            .filter(|(_, order)| wanted(order))
            .map(|(task, _)| task.clone())
            .collect()
    }

    pub(super) fn expire_orders(&mut self) {
        for task in self.ordered(|order| matches!(order.trigger, Trigger::Time(at) if at <= self.now)) {
            self.lift(&task, &format!("it is {:.0}", self.now));
        }
    }

    pub(super) fn end_orders(&mut self, ended: &TaskId, proof: Option<&str>) {
        self.controls().orders.remove(ended);
        for task in self.ordered(|order| order.trigger == Trigger::Merged(ended.clone())) {
            if let Some(proof) = proof {
                self.lift(&task, &format!("{ended} {proof}"));
            } else if let Some(order) = self.controls().orders.get_mut(&task) {
                // The trigger can no longer come.
                order.trigger = Trigger::Decision;
                order.decision.why = format!("{ended} has ended without a merge; {}", order.decision.why);
            }
        }
    }

    pub(super) fn recheck_orders(&mut self) {
        for task in self.ordered(|order| order.look.is_none()) {
            let (repo, effect) = match self.controls().orders.get(&task).map(|order| order.trigger.clone()) {
                Some(Trigger::BaseMoves { repo, base, .. }) => (repo, Effect::ReadBase { base }),
                Some(Trigger::Passes(command)) => {
                    let argv = vec!["sh".to_owned(), "-c".to_owned(), command];
                    (None, Effect::Errand(Errand { argv, task: Some(task.clone()), timeout: CONDITION_TIMEOUT }))
                }
                _ => continue,
            };
            let look = Some(self.intend(Owner::Order(task.clone()), &repo, effect));
            self.controls().orders.entry(task).and_modify(|order| order.look = look);
        }
    }

    pub(crate) fn order_heard(&mut self, task: &TaskId, look: IntentId, outcome: Outcome) {
        let Some(order) = self.controls().orders.get_mut(task).filter(|order| order.look == Some(look)) else { return };
        order.look = None;
        let by = match (&order.trigger, outcome) {
            (Trigger::BaseMoves { base, from, .. }, Outcome::Base(tip)) if tip.sha != *from => {
                format!("{base} has moved from {} to {}", from.short(), tip.sha.short())
            }
            (Trigger::Passes(command), Outcome::Ended(end)) if end.ending == Ending::SUCCESS => {
                format!("`{}` passed: {}", gist(command), gist(&end.output))
            }
            _ => return,
        };
        self.lift(task, by.trim_end_matches(": "));
    }
}
