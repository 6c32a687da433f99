//! The calls that claim or close one ticket, each followed by a read that shows whether it did.

use serde::{Deserialize, Serialize};

use super::{Finding, Ticket};
use crate::config::Tracker;
use crate::control::reading::{Reading, failure};
use crate::effect::{Effect, Errand, Owner};
use crate::id::IntentId;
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
        let Tracker { state, claim, close, timeout, .. } = &ticket.tracker;
        let errand = |command: &[String]| {
            Effect::Errand(Errand {
                argv: [command, &[ticket.id(&id).to_owned()]].concat(),
                task: Some(ticket.task.clone()),
                timeout: *timeout,
            })
        };
        let effect = match call {
            Call::Count { .. } => Effect::CountTasks { ticket: ticket.id(&id).to_owned() },
            Call::Read | Call::ReadBack(_) => errand(state),
            Call::Act => errand(if ticket.closing { close } else { claim }),
        };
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
                    Outcome::Counted { .. } if only_read || tracker.close.is_empty() => {
                        self.call(id, ticket, Call::ReadBack(None))
                    }
                    Outcome::Counted { .. } => self.call(id, ticket, Call::Act),
                    other => self.conclude(id, ticket, Err(Finding::Unverified(other.complaint()))),
                };
            }
            Call::Act => return self.call(id, ticket, Call::ReadBack(failure(&outcome))),
            Call::Read => None,
            Call::ReadBack(ref failed) => {
                failed.as_ref().map(|why| format!(", and `{}` {why}", if closing { "close" } else { "claim" }))
            }
        };
        let is_ours = |who: &String| tracker.assignee.as_ref().map(|us| us.eq_ignore_ascii_case(who));
        let may_claim = call == Call::Read && !tracker.claim.is_empty();
        let against = |what: String| {
            Err(Finding::Against(format!("the ticket {id} {what}{}", failed.clone().unwrap_or_default())))
        };
        let finding = match Reading::of(tracker, &outcome) {
            Reading::Unknown(why) => Err(Finding::Unverified(format!("{id} is unverified: {why}"))),
            Reading::Closed(state) if closing => Ok(format!("{id} is {state}")),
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
}
