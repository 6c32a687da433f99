//! Tickets: claimed before a brief and closed after the last merge, each read back. No answer holds nothing.

mod call;
mod desk;

use call::Call;
use desk::{Desk, Request};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::config::Repository;
use crate::decision::Decision;
use crate::effect::{Effect, Owner};
use crate::event::{EventKind, some_of};
use crate::fleet::Fleet;
use crate::id::{IntentId, TaskId};
use crate::lane::{Cause, Gates, Lane, Stage};
use crate::step::{Refusal, Step};

/// A tracker that is down is not asked about every ticket at every look.
const RETRY_AFTER: SignedDuration = SignedDuration::from_mins(1);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub task: TaskId,
    tracker: Desk,
    /// The repository whose tracker that is, unless it is home's.
    repo: Option<Repository>,
    closing: bool,
    call: Option<(IntentId, Call)>,
    /// The last one, and when it was made.
    pub finding: Option<(Finding, Timestamp)>,
    /// The operator has asked again since the tracker last said no.
    #[serde(default)]
    is_doubted: bool,
    /// It is an ancestor's, which is ours to close only if a lane has claimed it.
    #[serde(default)]
    may_be_unclaimed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Finding {
    /// The tracker says no.
    Against(String),
    Unverified(String),
}

impl Ticket {
    fn new(lane: &Lane, tracker: Desk, closing: bool) -> Self {
        let (task, repo) = (lane.task.clone(), lane.gates.tracker_repo.clone());
        Self { task, tracker, repo, closing, call: None, finding: None, is_doubted: false, may_be_unclaimed: false }
    }

    /// What its tracker calls it.
    fn id<'k>(&self, key: &'k str) -> &'k str {
        self.repo.as_ref().and_then(|repo| key.get(repo.name.len() + 1..)).unwrap_or(key)
    }

    /// A no outlasts a look that gets no answer, or one hiccup in a night of looks would send the brief.
    fn standing_no(&self) -> Option<Finding> {
        let finding = self.finding.as_ref().map(|(finding, _)| finding);
        finding.filter(|it| matches!(it, Finding::Against(_)) && !self.is_doubted).cloned()
    }

    /// What the tracker says of a ticket that should be closed.
    pub fn left_open(&self) -> Option<&str> {
        match &self.finding {
            Some((Finding::Against(why), _)) if self.closing => Some(why),
            _ => None,
        }
    }
}

impl Lane {
    /// Whether its ticket has to be looked at before its next brief.
    pub(crate) fn lacks_its_ticket(&self) -> bool {
        self.gates.ticket.is_some() && !self.has_its_ticket
    }
}

impl Fleet {
    /// A new brief waits for the first answer about a merged task's ticket.
    pub fn is_closing_a_ticket(&self) -> bool {
        self.common.controls.tickets.values().any(|ticket| ticket.closing && ticket.finding.is_none())
    }
}

impl Step<'_> {
    /// Whether the lane's brief may go. If not, it hears when its ticket has been looked at.
    pub(crate) fn claim_ticket(&mut self, lane: &mut Lane) -> bool {
        let Some(id) = lane.gates.ticket_key().filter(|_| !lane.has_its_ticket) else { return true };
        let Some(tracker) = lane.gates.desk() else {
            self.log(Some(&lane.task), EventKind::Ticket, format!("{id} is unverified: no tracker is configured"));
            lane.has_its_ticket = true;
            return true;
        };
        let known = self.controls().tickets.get(&id).filter(|ticket| !ticket.closing);
        if known.is_none_or(|ticket| ticket.call.is_none()) {
            let finding = known.filter(|it| it.standing_no().is_some()).and_then(|it| it.finding.clone());
            self.call(id, Ticket { finding, ..Ticket::new(lane, tracker, false) }, Call::Read);
        }
        false
    }

    /// For a lane that has merged or reported.
    pub(crate) fn close_ticket(&mut self, lane: &Lane) {
        self.close_if_last(lane, &lane.gates, false);
        for ticket in &lane.gates.tickets_above {
            self.close_if_last(lane, &Gates { ticket: Some(ticket.clone()), ..lane.gates.clone() }, true);
        }
    }

    fn close_if_last(&mut self, lane: &Lane, gates: &Gates, may_be_unclaimed: bool) {
        // A claim that is under way is another lane's, so this was not the ticket's last task.
        let is_wanted = |id: &String| {
            self.fleet.lanes.values().any(|other| !other.is_finished() && other.gates.ticket_key().as_ref() == Some(id))
        };
        if let (Some(id), Some(tracker)) = (gates.ticket_key().filter(|id| !is_wanted(id)), gates.desk()) {
            let ticket = Ticket { may_be_unclaimed, ..Ticket::new(lane, tracker, true) };
            self.call(id, ticket, Call::Count { only_read: false });
        }
    }

    pub(crate) fn comment_on_ticket(&mut self, lane: &Lane, text: &str) {
        let Some((id, tracker)) = lane.gates.ticket.as_ref().zip(lane.gates.desk()) else { return };
        match tracker.effect(Request::Comment(text), id, &lane.task) {
            Some(Effect::Call(address, call)) => self.owe(lane, &address, call, None),
            Some(effect) => {
                self.intend(Owner::Errand("the tracker's `comment`".to_owned()), &lane.gates.tracker_repo, effect);
            }
            None => {
                let text = format!("{id} got no comment: the tracker has no `comment`");
                self.log(Some(&lane.task), EventKind::Ticket, text);
            }
        }
    }

    fn conclude(&mut self, id: String, ticket: Ticket, finding: Result<String, Finding>) {
        let finding = match (finding, ticket.standing_no()) {
            (Err(Finding::Unverified(_)), Some(no)) => Err(no),
            (finding, _) => finding,
        };
        let (Ok(text) | Err(Finding::Against(text) | Finding::Unverified(text))) = &finding;
        let is_news = ticket.finding.as_ref().map(|(old, _)| old) != finding.as_ref().err() || finding.is_ok();
        let is_against = matches!(finding, Err(Finding::Against(_)));
        if is_news && (ticket.closing || !is_against) {
            self.log(Some(&ticket.task), EventKind::Ticket, text);
        }
        if is_news && ticket.closing && is_against {
            self.raise("tickets", text);
        }
        if !ticket.closing {
            self.tell_lanes(&id, is_against, text);
        }
        let finding = finding.err().map(|finding| (finding, self.now));
        match finding {
            Some(_) => {
                drop(self.controls().tickets.insert(id, Ticket { call: None, finding, is_doubted: false, ..ticket }))
            }
            None => drop(self.controls().tickets.remove(&id)),
        }
    }

    /// A no also reaches a lane that was let through earlier, and has not had its brief yet.
    fn tell_lanes(&mut self, id: &String, is_against: bool, text: &str) {
        let cares = |lane: &Lane| {
            let waits = !lane.has_its_ticket && (lane.stage == Stage::Preparing || lane.is_held_for(&Cause::Ticket));
            let is_unbriefed = is_against && lane.is_new() && !lane.is_finished() && !lane.waives_its_ticket;
            lane.gates.ticket_key().as_ref() == Some(id) && (waits || is_unbriefed)
        };
        for task in self.fleet.lanes.select(cares) {
            self.with_lane(&task, |step, lane| {
                lane.has_its_ticket = !is_against;
                if is_against && lane.stage == Stage::Preparing && !lane.is_busy() {
                    step.hold(lane, Cause::Ticket, text.to_owned(), "");
                } else if !is_against && lane.is_held_for(&Cause::Ticket) && lane.interrupt.is_none() {
                    step.resume(lane, text);
                }
            });
        }
    }

    pub(super) fn recheck_tickets(&mut self, asked: bool) {
        self.controls().tickets.values_mut().for_each(|ticket| ticket.is_doubted |= asked);
        // A forge counts requests, so it is asked about one ticket a minute.
        let pause = RETRY_AFTER * i32::try_from(self.controls().tickets.len()).unwrap_or(i32::MAX);
        for (id, ticket) in self.controls().tickets.clone().into_iter().filter(|(_, ticket)| ticket.call.is_none()) {
            let is_unverified = matches!(ticket.finding, Some((Finding::Unverified(_), _)));
            let rest =
                if ticket.tracker.address().is_some() { Some(pause) } else { is_unverified.then_some(RETRY_AFTER) };
            let is_recent = ticket.finding.as_ref().is_some_and(|(_, at)| Some(self.now.duration_since(*at)) < rest);
            let lanes = || {
                self.fleet.lanes.values().filter(|it| !it.is_finished() && it.gates.ticket_key().as_ref() == Some(&id))
            };
            let is_awaited = lanes().any(|lane| is_unverified || lane.is_held_for(&Cause::Ticket));
            match ticket.closing {
                // A lane that is not at its brief yet asks for itself, and the no stands until then.
                false if !is_awaited && lanes().any(Lane::lacks_its_ticket) => {}
                false if !is_awaited => drop(self.controls().tickets.remove(&id)),
                _ if is_recent && !asked => {}
                false => self.call(id, ticket, Call::Read),
                // A person may have reopened it, and a timer must not close it behind their back.
                true => self.call(id, ticket, Call::Count { only_read: !asked && !is_unverified }),
            }
        }
    }

    /// Lets work go on whatever the tracker says: of the task's own ticket, or of those that hold its lane.
    pub(super) fn waive(&mut self, task: &TaskId, decision: Decision) -> Result<(), Refusal> {
        let cause = self
            .fleet
            .lanes
            .get(task)
            .filter(|lane| lane.interrupt.is_none())
            .and_then(Lane::hold)
            .map(|hold| hold.cause.clone());
        let is_meant = |ticket: &Ticket| {
            (ticket.closing && ticket.task == *task)
                || (cause == Some(Cause::TicketOpen) && ticket.left_open().is_some())
        };
        let tickets = self.controls().tickets.extract_if(.., |_, ticket| is_meant(ticket));
        let mut ids: Vec<String> = tickets.map(|(id, _)| id).collect();
        if cause == Some(Cause::Ticket) {
            self.with_lane(task, |step, lane| {
                ids.extend(lane.gates.ticket_key());
                (lane.has_its_ticket, lane.waives_its_ticket) = (true, true);
                step.resume(lane, &decision.describe("waived its ticket"));
            });
        }
        if ids.is_empty() {
            let hint = "`fleetlane decisions` lists the options".to_owned();
            return Err(Refusal { message: format!("no ticket stands in the way of {task}"), hint });
        }
        self.record(task, decision, &format!("waived the ticket {}", some_of(&ids)));
        Ok(())
    }
}
