//! The calls that claim or close one ticket, each followed by a read that shows whether it did.

use serde::{Deserialize, Serialize};

use super::desk::{Request, pulls_in};
use super::{Finding, Ticket};
use crate::control::reading::{Reading, failure};
use crate::effect::{Effect, Owner};
use crate::forge::Linked;
use crate::gate::pull::Snag;
use crate::id::IntentId;
use crate::lane::{Lane, Stage};
use crate::outcome::Outcome;
use crate::step::Step;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Call {
    /// Whether another task has the ticket. If none has, it is closed, or with `only_read` just read.
    Count {
        only_read: bool,
    },
    Read,
    Act,
    /// With why the act failed, if it did.
    ReadBack(Option<String>),
}

impl Step<'_> {
    pub(super) fn call(&mut self, id: String, mut ticket: Ticket, call: Call) {
        let request = |request| ticket.tracker.effect(request, ticket.id(&id), &ticket.task);
        let effect = match call {
            Call::Count { .. } => Some(Effect::CountTasks { ticket: ticket.id(&id).to_owned(), apart_from: None }),
            Call::Read | Call::ReadBack(_) => request(Request::Read),
            Call::Act => request(if ticket.closing { Request::Close } else { Request::Claim }),
        };
        let Some(effect) = effect else { return };
        let is_limited = effect.address().and_then(|address| self.limit_at(address));
        if let Some((why, _)) = is_limited {
            let finding = Finding::Unverified(format!("{id} is unverified: {why}"));
            return self.conclude(id, ticket, Err(finding));
        }
        ticket.call = Some((self.intend(Owner::Ticket(id.clone()), &ticket.repo, effect), call));
        self.controls().tickets.insert(id, ticket);
    }

    pub(crate) fn ticket_heard(&mut self, id: String, intent: IntentId, outcome: Outcome) {
        let Some(ticket) = self.controls().tickets.get(&id).cloned() else { return };
        let Some((_, call)) = ticket.call.clone().filter(|(awaited, _)| *awaited == intent) else { return };
        let (tracker, closing) = (&ticket.tracker, ticket.closing);
        let failed = match call {
            Call::Count { only_read } => {
                return match outcome {
                    Outcome::Counted { open: 1.. } => drop(self.controls().tickets.remove(&id)),
                    Outcome::Counted { .. } if ticket.may_be_unclaimed => self.call(id, ticket, Call::Read),
                    Outcome::Counted { .. } if only_read || !tracker.can_act(true) => {
                        self.call(id, ticket, Call::ReadBack(None))
                    }
                    Outcome::Counted { .. } => self.call(id, ticket, Call::Act),
                    other => self.conclude(id, ticket, Err(Finding::Unverified(other.complaint()))),
                };
            }
            Call::Act => return self.call(id, ticket, Call::ReadBack(failure(&outcome))),
            Call::Read if self.is_left_to_a_rival(&id, pulls_in(&outcome)) => {
                return drop(self.controls().tickets.remove(&id));
            }
            Call::Read => None,
            Call::ReadBack(ref failed) => {
                failed.as_ref().map(|why| format!(", and `{}` {why}", if closing { "close" } else { "claim" }))
            }
        };
        let (reading, us) = tracker.read(&outcome);
        let is_ours = |who: &String| us.as_ref().map(|us| us.eq_ignore_ascii_case(who));
        let may_claim = call == Call::Read && tracker.can_act(false);
        let against = |what: String| {
            Err(Finding::Against(format!("the ticket {id} {what}{}", failed.clone().unwrap_or_default())))
        };
        let finding = match reading {
            Reading::Unknown(why) => Err(Finding::Unverified(format!("{id} is unverified: {why}"))),
            Reading::Closed(state) if closing => Ok(format!("{id} is {state}")),
            Reading::Claimed(_, who) if ticket.may_be_unclaimed && is_ours(&who) != Some(false) => {
                return self.call(id, Ticket { may_be_unclaimed: false, ..ticket }, Call::Count { only_read: false });
            }
            _ if ticket.may_be_unclaimed => Ok(format!("{id} is left open, as no lane has claimed it")),
            Reading::Unclaimed(state) | Reading::Claimed(state, _) if closing => against(format!("is still {state}")),
            Reading::Closed(state) => against(format!("is {state}")),
            Reading::Claimed(_, who) if is_ours(&who) == Some(false) => against(format!("is assigned to {who}")),
            Reading::Claimed(_, who) if is_ours(&who).is_some() || !may_claim => {
                Ok(format!("{id} is claimed by {who}"))
            }
            _ if may_claim => return self.call(id, ticket, Call::Act),
            _ => against("is unclaimed".to_owned()),
        };
        self.conclude(id, ticket, finding);
    }

    /// Holds the lanes whose brief waits for a ticket that someone else has a pull request for. Says if that is all.
    fn is_left_to_a_rival(&mut self, id: &String, pulls: &[Linked]) -> bool {
        let Some(rival) = pulls.iter().find(|pull| !self.fleet.lanes.values().any(|it| it.has_opened(pull))) else {
            return false;
        };
        let waits = |lane: &Lane| {
            lane.stage == Stage::Preparing && lane.lacks_its_ticket() && lane.gates.ticket_key().as_ref() == Some(id)
        };
        let yields = |lane: &Lane| waits(lane) && !lane.is_busy() && !lane.publication.waived.contains(&Snag::Rival);
        let held = self.fleet.lanes.select(yields);
        held.iter().for_each(|task| self.with_lane(task, |step, lane| step.yield_to_rival(lane, rival)));
        !held.is_empty() && !self.fleet.lanes.values().any(waits)
    }
}
