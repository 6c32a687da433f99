//! What comes before a lane's first brief: its ticket, the tickets of merged tasks, and the agents' instructions.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use fleetlane_core::config::Repository;
use fleetlane_core::effect::{Effect, Intent, Owner, Prepare, Work};
use fleetlane_core::id::{IntentId, TaskId};
use fleetlane_core::lane::{Cause, Lane, Retry};
use fleetlane_core::outcome::Outcome;

use super::Ledger;
use crate::run::Run;
use crate::tally::Case;
use crate::world::TicketState;
use crate::world::truth::Terms;

#[derive(Default)]
pub struct Briefs {
    tickets: BTreeMap<String, Ticket>,
    /// The repositories whose instructions were uncommitted at the last look.
    uninstructed: BTreeSet<Option<Repository>>,
}

#[derive(Default)]
struct Ticket {
    /// An answer to an earlier call is out of date.
    last_call: Option<IntentId>,
    last_answer: Option<TicketState>,
    /// The last count found no unfinished task.
    may_close: bool,
    /// Its last task is done, and no lane has taken it up since.
    is_due: bool,
    is_left_open: bool,
}

#[derive(Default)]
pub struct Brief {
    ticket: Option<String>,
    has_gone: bool,
    is_excused: bool,
    /// The tracker has been asked about its ticket, or the operator has waived that.
    has_asked: bool,
    is_refused: bool,
    is_waived: bool,
}

impl Brief {
    pub fn retried(&mut self, how: &Retry, reports: bool) {
        if reports || matches!(how, Retry::Fresh { .. }) {
            self.is_refused &= !std::mem::take(&mut self.has_gone);
        } else {
            self.has_gone |= *how == Retry::GatesOnly;
        }
    }
}

impl Briefs {
    pub fn open(&mut self, terms: &Terms, is_excused: bool) -> Brief {
        if let Some(ticket) = terms.ticket.as_ref().and_then(|id| self.tickets.get_mut(id)) {
            (ticket.is_due, ticket.is_left_open) = (false, false);
        }
        Brief {
            ticket: terms.ticket.clone().filter(|_| terms.config.tracker.is_some()),
            is_excused,
            ..Brief::default()
        }
    }

    pub fn hear_of_instructions(&mut self, intent: &Intent, outcome: &Outcome) {
        if matches!(outcome, Outcome::Uninstructed(paths) if !paths.is_empty()) {
            self.uninstructed.insert(intent.repo.clone());
        } else {
            self.uninstructed.remove(&intent.repo);
        }
    }
}

impl Ledger {
    pub fn excused(&mut self, tasks: &[TaskId]) {
        self.lanes.iter_mut().for_each(|(task, lane)| lane.brief.is_excused |= tasks.contains(task));
    }

    pub fn waived(&mut self, task: &TaskId, cause: Option<&Cause>) {
        match (cause, self.lanes.get_mut(task)) {
            (Some(Cause::Ticket), Some(lane)) => lane.brief.is_waived = true,
            _ => self.briefs.tickets.values_mut().for_each(|it| (it.is_due, it.is_left_open) = (false, false)),
        }
    }

    /// After the operator has asked again, only a new answer holds a brief.
    pub(super) fn forget_answers(&mut self) {
        self.lanes.values_mut().for_each(|lane| lane.brief.is_refused = false);
        self.briefs.tickets.values_mut().for_each(|ticket| ticket.is_left_open = false);
    }
}

impl Run {
    pub(super) fn hear_of_ticket(
        &mut self,
        id: &String,
        call: IntentId,
        effect: &Effect,
        outcome: &Outcome,
    ) -> Result<()> {
        let Ledger { briefs, lanes, .. } = &mut self.ledger;
        let Some(ticket) = briefs.tickets.get_mut(id).filter(|it| it.last_call == Some(call)) else { return Ok(()) };
        let mut briefs: Vec<_> = lanes.values_mut().map(|lane| &mut lane.brief).collect();
        briefs.retain(|brief| brief.ticket.as_ref() == Some(id));
        briefs.iter_mut().for_each(|brief| brief.has_asked = true);
        match (effect, outcome) {
            (Effect::CountTasks { .. }, Outcome::Counted { .. }) => {
                ticket.may_close = self.world.desk.counts[&call].real == 0;
                ticket.is_due = ticket.may_close && briefs.is_empty();
                ticket.is_left_open &= ticket.is_due;
                if !ticket.may_close {
                    self.world.dice.count(Case::TicketShared);
                }
            }
            (Effect::Errand(errand), Outcome::Ended(end)) if errand.argv[0] == "state" => {
                let Some(state) = TicketState::told_by(end) else { return Ok(()) };
                ticket.last_answer = Some(state);
                ticket.is_left_open = ticket.is_due && state != TicketState::Closed;
                let is_claim = |it: &Intent| matches!(&it.effect, Effect::Errand(it) if it.argv[0] == "claim");
                let mut intents = self.records.fleet().intents.values();
                if intents.any(|intent| matches!(&intent.owner, Owner::Ticket(own) if own == id) && is_claim(intent)) {
                    return Ok(());
                }
                let knows_us = self.configs[0].tracker.as_ref().is_some_and(|it| it.assignee.is_some());
                let is_ours = state == TicketState::Ours || (state == TicketState::Theirs && !knows_us);
                briefs.iter_mut().for_each(|brief| brief.is_refused = !is_ours);
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn audit_ticket_call(&mut self, id: String, call: IntentId, effect: &Effect) -> Result<()> {
        if matches!(effect, Effect::Errand(errand) if errand.argv[0] == "close") {
            let lanes = &self.world.truth.lanes;
            let mut own = lanes.values().filter(|lane| lane.terms.ticket.as_ref() == Some(&id));
            ensure!(own.any(|lane| lane.reported || lane.landed.is_some()), "{id} is closed, and nothing has landed");
            ensure!(self.ledger.briefs.tickets[&id].may_close, "{id} is closed before its last task");
        }
        self.ledger.briefs.tickets.entry(id).or_default().last_call = Some(call);
        Ok(())
    }

    pub(super) fn audit_preparation(&mut self, Prepare { task, minds_instructions, .. }: &Prepare) -> Result<()> {
        let brief = &self.ledger.lane(task)?.brief;
        ensure!(*minds_instructions || brief.has_gone || brief.is_excused, "{task} does not mind the instructions");
        Ok(())
    }

    pub(super) fn audit_first_brief(&mut self, work: &Work) -> Result<()> {
        let task = &work.task;
        if std::mem::replace(&mut self.ledger.lane(task)?.brief.has_gone, true) {
            return Ok(());
        }
        let (Briefs { tickets, uninstructed }, brief) = (&self.ledger.briefs, &self.ledger.lanes[task].brief);
        if let Some(id) = brief.ticket.as_ref().filter(|_| !brief.is_waived) {
            ensure!(brief.has_asked, "{task} gets its brief, and nobody has asked about {id}");
            ensure!(!brief.is_refused, "{task} gets its brief, and {id} is {:?}", tickets[id].last_answer);
            if tickets[id].last_answer.is_none() {
                self.world.dice.count(Case::Unverified);
            }
        }
        let open = tickets.iter().find(|(_, ticket)| ticket.is_left_open).map(|(id, _)| id);
        ensure!(open.is_none(), "{task} gets its brief while the ticket {open:?} of a merged task is open");
        if uninstructed.contains(&work.gates.upkeep.repo) {
            ensure!(brief.is_excused && work.excuse.is_some(), "{task} gets its brief without the instructions");
            self.world.dice.count(Case::Excused);
        }
        Ok(())
    }

    /// Only the tracker's own word holds a lane.
    pub(super) fn audit_ticket_hold(&self, lane: &Lane, cause: &Cause) -> Result<()> {
        let mut answers = self.ledger.briefs.tickets.iter().filter_map(|(id, it)| Some((id, it.last_answer?)));
        let is_founded = match cause {
            Cause::Ticket => answers.any(|(id, _)| lane.gates.ticket.as_ref() == Some(id)),
            Cause::TicketOpen => answers.any(|(_, state)| state != TicketState::Closed),
            _ => true,
        };
        ensure!(is_founded, "{} is held for {cause:?}, and the tracker has not said so", lane.task);
        Ok(())
    }
}
