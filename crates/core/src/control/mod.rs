//! The records that control the fleet as a whole, and that hold or pause many lanes at once.

mod bar;
mod campaign;
mod choice;
mod dispute;
mod instructions;
mod inventory;
mod notify;
mod order;
mod outbox;
mod poller;
mod provider;
mod reading;
mod ticket;

use std::collections::BTreeMap;

pub(crate) use bar::Bar;
pub use campaign::Campaign;
pub use dispute::Dispute;
pub use instructions::{Uninstructed, is_instruction};
pub use inventory::{Counts, Inventory, Rival};
use jiff::Timestamp;
pub use order::{Order, Trigger};
pub use outbox::Owed;
pub use poller::Poller;
pub use provider::{Limit, Refusal as Refused, RefusalKind};
use serde::{Deserialize, Serialize};
pub use ticket::{Finding, Ticket};

use crate::config::Notify;
use crate::decision::{Choice, Decision};
use crate::effect::Owner;
use crate::event::{EventKind, some_of};
use crate::fleet::Fleet;
use crate::id::TaskId;
use crate::lane::{Cause, Hold, Lane, Stage};
use crate::step::{Refusal, Step};
use crate::usage::Usage;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Controls {
    pub pause: Option<Pause>,
    /// What counts against the budget.
    pub spent: Usage,
    /// By agent.
    pub limits: BTreeMap<String, Limit>,
    pub uninstructed: Vec<Uninstructed>,
    /// The edited files on which an upgrade by `connect` has stopped, by agent.
    pub unsettled: BTreeMap<String, Vec<String>>,
    /// Those that are being claimed or closed, or that could not be. By `Gates::ticket_key`.
    pub tickets: BTreeMap<String, Ticket>,
    pub disputes: Vec<Dispute>,
    pub orders: BTreeMap<TaskId, Order>,
    pub pollers: Vec<Poller>,
    pub outbox: Vec<Owed>,
    notices: notify::Notices,
}

/// The operator's word that no worker starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    pub until: Option<Timestamp>,
    pub decision: Decision,
}

/// An operator's command on the control records. The tasks that it names need not have lanes yet.
#[derive(Clone, Debug)]
pub enum Control {
    Notify(Option<Notify>),
    Pause(Pause),
    /// Ends a pause, and lets every agent try its provider again.
    Resume(Decision),
    /// Counts against the budget from nothing again.
    Renew(Decision),
    Hold(TaskId, Order),
    Collide(Vec<TaskId>, Decision),
    /// `Choose`, `Release`, `Waive` or `Ready`.
    Decide(TaskId, Decision),
    /// The lane's brief may go although instructions are uncommitted, for this reason.
    Excuse(TaskId, String),
    /// An upgrade for this agent has stopped on these files. With none, it is settled.
    Upgrade(String, Vec<String>),
    /// All that the graph now asks of the operator, by subject.
    Asks(BTreeMap<String, String>),
    /// These tasks have ended without a lane.
    Withdraw(Vec<TaskId>),
    /// A task that is due gets no lane, for this reason.
    Unclaimable(TaskId, String),
}

fn too_late_to_hold(task: &TaskId) -> Refusal {
    let hint = format!("`fleetlane show {task}` tells where it stands");
    Refusal { message: format!("it is too late to hold {task}"), hint }
}

impl Step<'_> {
    pub(crate) fn controls(&mut self) -> &mut Controls {
        &mut self.fleet.common.controls
    }

    pub(crate) fn control(&mut self, control: Control) -> Result<(), Refusal> {
        match control {
            Control::Notify(notify) => self.controls().notices.configure(notify),
            Control::Pause(pause) => {
                self.log(None, EventKind::Decided, pause.decision.describe("paused the fleet"));
                self.controls().pause = Some(pause);
            }
            Control::Resume(decision) => {
                self.log(None, EventKind::Decided, decision.describe("resumed the fleet"));
                self.controls().pause = None;
                // The record stays, so that reviews go first.
                self.controls().limits.retain(|_, limit| !limit.needs_a_person());
                self.controls().limits.values_mut().for_each(Limit::forgive);
            }
            Control::Renew(decision) => {
                self.log(None, EventKind::Decided, decision.describe("renewed the budget"));
                self.controls().spent = Usage::default();
            }
            Control::Hold(task, order) => self.place_order(&task, order)?,
            Control::Collide(tasks, decision) => self.collide(tasks, &decision)?,
            Control::Decide(task, decision) => match decision.choice {
                Choice::Choose => self.choose(&task, decision)?,
                Choice::Ready => self.decide_snag(&task, decision)?,
                Choice::Waive if self.fleet.lanes.get(&task).and_then(Lane::snag).is_some() => {
                    self.decide_snag(&task, decision)?;
                }
                Choice::Waive => self.waive(&task, decision)?,
                _ => self.release_order(&task, decision)?,
            },
            Control::Excuse(task, why) => self.fleet.lanes.get_mut(&task).into_iter().for_each(|lane| {
                lane.excuse = Some(why.clone());
            }),
            Control::Upgrade(agent, paths) if paths.is_empty() => drop(self.controls().unsettled.remove(&agent)),
            Control::Upgrade(agent, paths) => drop(self.controls().unsettled.insert(agent, paths)),
            Control::Asks(questions) => self.graph_asks(&questions),
            Control::Unclaimable(task, why) => self.raise(task.as_str(), &why),
            Control::Withdraw(tasks) => tasks.iter().for_each(|task| self.task_ended(task, None)),
        }
        Ok(())
    }

    /// Keeps a decision with the task's lane, if it has one, and in the log.
    fn record(&mut self, task: &TaskId, decision: Decision, what: &str) {
        self.log(Some(task), EventKind::Decided, decision.describe(what));
        self.fleet.lanes.get_mut(task).into_iter().for_each(|lane| lane.decisions.push(decision.clone()));
    }

    /// `proof` tells how it merged, if it did.
    pub(crate) fn task_ended(&mut self, task: &TaskId, proof: Option<&str>) {
        self.end_orders(task, proof);
        self.leave_disputes(task, proof.is_some());
    }

    /// Looks again, at the source, at all that the controls wait for.
    pub(crate) fn recheck_controls(&mut self, asked: bool) {
        if asked {
            self.controls().limits.retain(|_, limit| !limit.needs_a_person());
            self.send_outbox();
        }
        self.recheck_instructions();
        self.recheck_tickets(asked);
        self.recheck_orders();
        self.try_forges_again(asked);
        self.recheck_forges(asked);
    }

    /// What the passing of time alone brings about.
    pub(crate) fn keep_time(&mut self) {
        let now = self.now;
        self.controls().pause.take_if(|pause| pause.until.is_some_and(|until| until <= now));
        self.expire_limits();
        self.expire_orders();
        self.end_outages();
    }
}

impl Fleet {
    /// Each agent whose upgrade is not settled, with what to say of that, and its files.
    pub fn unsettled_upgrades(&self) -> impl Iterator<Item = (&str, String, String)> {
        self.common.controls.unsettled.iter().map(|(agent, paths)| {
            let reason = format!("`connect {agent}` has stopped on files that you have edited: {}", some_of(paths));
            (agent.as_str(), reason, paths.join("\n"))
        })
    }

    /// When a lane can next go on, just because the time has come.
    pub fn alarm(&self) -> Option<Timestamp> {
        let controls = &self.common.controls;
        let limits = controls.limits.iter().filter(|(agent, _)| self.waits_for_agent(agent));
        let limits = limits.filter_map(|(_, limit)| limit.until);
        let has_times = controls.pause.is_some() || !controls.orders.is_empty();
        let holds = self.lanes.values().take_while(|_| has_times).filter_map(|lane| self.wakes_at(lane));
        let outages = self.lanes.values().filter_map(Lane::put_off_until);
        limits.chain(holds).chain(outages).chain(self.next_poll()).min()
    }

    /// Whether a lane will go on without a person.
    pub fn will_move(&self, lane: &Lane) -> bool {
        let leader = |lane: &&Lane| match &lane.hold()?.cause {
            Cause::Follows(task) | Cause::Ordered(Trigger::Merged(task)) => self.lanes.get(task),
            _ => None,
        };
        let is_looked_at = |lane: &Lane| {
            lane.hold().is_some_and(|hold| {
                self.intents.values().any(|intent| match (&hold.cause, &intent.owner) {
                    (Cause::Ordered(_), Owner::Order(on)) => self.orders_of(&lane.task).any(|it| it.0 == on),
                    (Cause::Instructions, Owner::Instructions)
                    | (Cause::Ticket | Cause::TicketOpen, Owner::Ticket(_)) => true,
                    _ => false,
                })
            })
        };
        let is_polled = |lane: &Lane| {
            let own = lane.hosted().filter(|_| lane.publication.number.is_some()).map(|hosted| &hosted.address);
            let awaited = self.orders_of(&lane.task).filter_map(|(_, order)| order.trigger.awaited_pull());
            own.into_iter().chain(awaited.map(|(address, _)| address)).any(|address| self.is_polling(address))
        };
        // At a standstill, a queued lane waits for what an open pull request or a dialog holds up.
        let is_moving = |lane: &Lane| {
            !self.is_settled(lane)
                && lane.dialog().is_none()
                && (lane.stage != Stage::Queued || !self.is_at_a_standstill())
        };
        // Two lanes may have been told to wait for each other.
        let controls = &self.common.controls;
        let mut chain =
            std::iter::successors(Some(lane), leader).take(1 + controls.orders.len() + controls.disputes.len());
        chain.any(|lane| is_moving(lane) || self.wakes_at(lane).is_some() || is_looked_at(lane) || is_polled(lane))
    }

    /// When the operator is next to be told of a decision. No run waits for that.
    pub fn reminder(&self) -> Option<Timestamp> {
        self.common.controls.notices.due()
    }

    /// Whether a hold or a control waits for something that only a fresh look can tell.
    pub fn is_watching(&self) -> bool {
        let Controls { uninstructed, tickets, orders, .. } = &self.common.controls;
        let is_watched = |hold: &Hold| hold.is_watched() || hold.cause == Cause::Forge { denied: false };
        !uninstructed.is_empty()
            || !tickets.is_empty()
            || orders.values().any(|order| order.trigger.needs_a_look())
            || self.has_pulls_to_watch()
            || self.lanes.values().filter_map(Lane::hold).any(is_watched)
    }
}
