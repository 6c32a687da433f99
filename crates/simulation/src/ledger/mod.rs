//! The operator's orders and the answers that the core has heard, and what it may and may not decide after them.
//!
//! A job that was decided on earlier may start at any time, so these promises are checked against new intents.

mod agents;
mod briefs;
mod holds;
mod notices;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use fleetlane_core::control::Trigger;
use fleetlane_core::effect::{Effect, Intent, Owner};
use fleetlane_core::event::{Event, EventKind};
use fleetlane_core::id::{IntentId, TaskId};
use fleetlane_core::lane::{Cause, Lane, Retry};
use fleetlane_core::outcome::Outcome;

use crate::run::Run;
use crate::world::truth::Terms;

#[derive(Default)]
pub struct Ledger {
    pub agents: agents::Agents,
    pub holds: holds::Holds,
    briefs: briefs::Briefs,
    notices: notices::Notices,
    /// What the present run says of uncommitted instructions.
    pub excuse: Option<String>,
    /// The open ones.
    lanes: BTreeMap<TaskId, Account>,
}

#[derive(Default)]
struct Account {
    contracts: Vec<String>,
    brief: briefs::Brief,
    worker: agents::Worker,
}

impl Ledger {
    pub fn claimed(&mut self, terms: &Terms, is_excused: bool) {
        let (task, contracts) = (&terms.task.id, terms.task.contracts.clone());
        for contract in &contracts {
            let others = self.lanes.iter().filter(|(_, lane)| lane.contracts.contains(contract));
            self.holds.joined(task, contract, others.map(|(other, _)| other));
        }
        let brief = self.briefs.open(terms, is_excused);
        self.lanes.insert(task.clone(), Account { contracts, brief, ..Account::default() });
    }

    /// A retry is a decision on the hold that the operator saw.
    pub fn retried(&mut self, terms: &Terms, how: &Retry, cause: &Cause) {
        if let Cause::Refused { agent } = cause {
            self.agents.forgive(agent);
        }
        if let Some(lane) = self.lanes.get_mut(&terms.task.id) {
            lane.worker = Default::default();
            lane.brief.retried(how, terms.reports);
        }
    }

    /// The operator has asked for a fresh look at everything.
    pub fn asked_again(&mut self) {
        self.agents.forgive_logins();
        self.forget_answers();
    }

    pub fn overruled(&mut self, task: &TaskId) {
        self.lanes.get_mut(task).into_iter().for_each(|lane| lane.worker.cut_off = None);
    }

    /// It has ended without a merge or a report, so what waited for that now waits for a decision.
    pub fn dropped(&mut self, task: &TaskId) {
        let awaiting =
            self.holds.orders.values_mut().filter(|it| matches!(it, Trigger::Merged(other) if other == task));
        awaiting.for_each(|trigger| *trigger = Trigger::Decision);
        self.ended(task, false);
    }

    fn ended(&mut self, task: &TaskId, has_landed: bool) {
        self.lanes.remove(task);
        self.agents.drop_reviews(task);
        self.holds.left(task, has_landed);
    }

    fn lane(&mut self, task: &TaskId) -> Result<&mut Account> {
        self.lanes.get_mut(task).with_context(|| format!("something is decided for {task}, which has no open lane"))
    }
}

impl Run {
    /// A step has taken this outcome in.
    pub fn hear(&mut self, id: IntentId, intent: &Intent, outcome: &Outcome) -> Result<()> {
        match (&intent.owner, &intent.effect, outcome) {
            (Owner::Ticket(ticket), effect, _) => self.hear_of_ticket(ticket, id, effect, outcome)?,
            (_, Effect::Prepare(_), Outcome::Uninstructed(_)) | (Owner::Instructions, ..) => {
                self.ledger.briefs.hear_of_instructions(intent, outcome);
            }
            (_, effect, Outcome::Ended(end)) => self.hear_of_agent(effect, end),
            _ => {}
        }
        Ok(())
    }

    pub fn audit_control_event(&mut self, Event { task, kind, .. }: &Event) -> Result<()> {
        let Some(task) = task else { return Ok(()) };
        match kind {
            EventKind::Held => {
                self.ledger.agents.drop_reviews(task);
                self.audit_hold(task)?;
            }
            EventKind::Released => self.audit_release(task)?,
            EventKind::Reported => {
                self.audit_passage(task, "is called reported")?;
                self.ledger.ended(task, true);
            }
            EventKind::Merged => self.ledger.ended(task, true),
            EventKind::Skipped => self.ledger.dropped(task),
            _ => {}
        }
        Ok(())
    }

    pub fn audit_controls(&mut self) -> Result<()> {
        let new = self.records.fleet().intents.iter().filter(|(id, _)| Some(**id) > self.audit.last_intent);
        let is_controlled = |effect: &Effect| {
            use Effect::{CountTasks, Errand, Land, Prepare};
            effect.role().is_some() || matches!(effect, Prepare(_) | Land { .. } | Errand(_) | CountTasks { .. })
        };
        let new = new.filter(|(_, intent)| is_controlled(&intent.effect)).map(|(id, intent)| (*id, intent.clone()));
        for (id, Intent { owner, effect, .. }) in new.collect::<Vec<_>>() {
            self.audit_agent(&effect)?;
            match (owner, effect) {
                (Owner::Ticket(ticket), effect) => self.audit_ticket_call(ticket, id, &effect)?,
                (_, Effect::Prepare(prepare)) => self.audit_preparation(&prepare)?,
                (_, Effect::Work(work)) => {
                    self.audit_first_brief(&work)?;
                    self.audit_choices(&work)?;
                }
                (_, Effect::Land { cars, .. }) => {
                    for (task, _) in cars {
                        // A landing that got no answer is tried again, whatever has been asked since.
                        if !self.audit.landing.contains(&task) {
                            self.audit_passage(&task, "begins to land")?;
                        }
                    }
                }
                (_, Effect::Errand(errand)) if errand.argv[0] == "notify" => self.audit_notice(&errand.argv[1])?,
                _ => {}
            }
        }
        self.audit_orders()
    }

    /// At rest, a lane is held only for what is still so.
    pub fn bar_is_real(&self, lane: &Lane, cause: &Cause) -> Result<()> {
        let (task, ledger) = (&lane.task, &self.ledger);
        let is_real = match cause {
            Cause::Paused { .. } => self.world.now < ledger.agents.paused_until,
            Cause::Budget => self.is_over_budget(),
            Cause::Refused { agent } => ledger.agents.is_locked_out(agent),
            Cause::Instructions => self.world.uninstructed.contains(&self.world.git.homes[task]),
            Cause::Ordered(_) => self.is_ordered_to_wait(task),
            Cause::Disputed => ledger.holds.is_disputed(task),
            Cause::Follows(_) => ledger.leader_of(task).is_some(),
            _ => true,
        };
        ensure!(is_real, "{task} rests on a hold whose cause is gone: {cause:?}");
        Ok(())
    }
}
