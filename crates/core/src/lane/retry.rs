//! `retry`: a held lane goes on, under the present gates.

use super::{Assignment, Cause, Gates, HoldState, Lane, Resume, Setback, Stage, Way};
use crate::decision::Decision;
use crate::event::{EventKind, gist};
use crate::id::TaskId;
use crate::outcome::Uncommitted;
use crate::step::{Refusal, Step};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Retry {
    /// One more attempt, or the gates again if the work was not at fault.
    Again {
        note: Option<String>,
    },
    /// One more attempt, from a new base.
    Fresh {
        note: Option<String>,
    },
    GatesOnly,
}

impl Step<'_> {
    pub(crate) fn retry(&mut self, task: &TaskId, gates: Gates, how: Retry, decision: Decision) -> Result<(), Refusal> {
        let (lane, hold) = self.held_lane(task)?;
        let cause = hold.cause.clone();
        if matches!(cause, Cause::Ordered(_)) {
            let message = format!("{task} is held {}", hold.reason);
            return Err(Refusal { message, hint: Way::release(task).to_string() });
        }
        if how == Retry::GatesOnly && lane.head_sha.is_none() {
            let message = format!("{task} has no work to judge: its worker never started");
            return Err(Refusal { message, hint: format!("fleetlane retry {task}") });
        }
        let how = match how {
            // A report is worth nothing unless it is about the base as it is now.
            Retry::Again { note } if gates.reports() => Retry::Fresh { note },
            Retry::GatesOnly if gates.reports() => Retry::Fresh { note: None },
            Retry::Again { note: None } if hold.resume == Resume::Gates => Retry::GatesOnly,
            how => how,
        };
        if let Cause::Refused { agent } = &cause {
            self.controls().limits.remove(agent);
        }
        self.with_lane(task, |step, lane| {
            step.end_hold(lane, HoldState::Released, &decision.describe("retried it"));
            let (old, new) = (&lane.gates.scope, &gates.scope);
            if (&old.writes, &old.must_not_touch) != (&new.writes, &new.must_not_touch) {
                let what = format!("changed its scope from {} to {}", old.bounds(), new.bounds());
                step.log(Some(task), EventKind::Decided, decision.describe(&what));
            }
            lane.adopt(gates);
            lane.gates.needs.retain(|_| cause != Cause::NeedGone);
            lane.counts.rebuilds = 0;
            lane.hosted().into_iter().for_each(|hosted| step.doubt_policies(&hosted.address));
            let text = match how {
                Retry::GatesOnly => lane.regate(),
                Retry::Again { note } => lane.grant(note),
                Retry::Fresh { note } => {
                    lane.begin_again();
                    let kept = "; what a person has pushed to its branch is merged in again, with the work beneath it";
                    lane.grant(note) + if lane.publication.has_a_persons_commit() { kept } else { "" }
                }
            };
            step.log(Some(task), EventKind::Retried, format!("{text}, by {}{}", decision.by, decision.because()));
            lane.gates.fell_back.iter().for_each(|why| step.log(Some(task), EventKind::Fallback, why));
            lane.decisions.push(decision);
        });
        Ok(())
    }
}

impl Lane {
    fn adopt(&mut self, gates: Gates) {
        if gates.builder.role.agent != self.gates.builder.role.agent {
            self.conversation = None;
        }
        for review in &mut self.reviews {
            let as_it_was = self.gates.reviewers.iter().find(|reviewer| reviewer.name == review.role);
            review.void |= !as_it_was.is_some_and(|reviewer| gates.reviewers.contains(reviewer));
        }
        let forge = |gates: &Gates| gates.hosted.as_ref().map(|hosted| hosted.address.clone());
        if forge(&gates) != forge(&self.gates) {
            self.publication = Default::default();
        }
        self.publication.retry(&gates.base);
        let Gates { needs, ticket, tickets_above, .. } = self.gates.clone();
        self.gates = Gates { needs, ticket, tickets_above, ..gates };
        self.in_scope = None;
        // A lower limit cannot take back the attempts that were made.
        self.counts.granted += self.counts.attempts.saturating_sub(self.attempts_allowed());
    }

    pub(super) fn regate(&mut self) -> String {
        self.reviews.iter_mut().for_each(|review| review.void |= !review.passes());
        // Work that a commit hook rejected was only saved, and has that hook still before it.
        let rejected = matches!(self.assignment.setback, Some(Setback::Uncommitted(Uncommitted::Rejected { .. })));
        self.assignment = Assignment { merge_only: rejected, gates_only: !rejected, ..self.assignment.cleared() };
        self.report = None;
        self.stage = Stage::Queued;
        "through the gates again".to_owned()
    }

    fn grant(&mut self, note: Option<String>) -> String {
        // An attempt that was due and never began is simply made now.
        let unused = self.assignment.spends_attempt && self.counts.attempts < self.attempts_allowed();
        self.counts.granted += u32::from(!unused);
        self.assignment.spends_attempt = true;
        self.assignment.merge_only = false;
        self.assignment.gates_only = false;
        let told = note.as_ref().map(|note| format!(", with the note \"{}\"", gist(note))).unwrap_or_default();
        self.assignment.note = note.or(self.assignment.note.take());
        self.stage = Stage::Queued;
        let fresh = if self.assignment.restart { ", from a new base" } else { "" };
        format!("attempt {} of {}{fresh}{told}", self.counts.attempts + 1, self.attempts_allowed())
    }

    pub(super) fn begin_again(&mut self) {
        self.assignment =
            Assignment { restart: true, spends_attempt: self.assignment.spends_attempt, ..self.assignment.cleared() };
        self.void_reviews();
        self.ticks.clear();
        self.conversation = None;
        self.has_its_ticket = self.waives_its_ticket;
        self.counts.failed_rounds = 0;
        (self.counts.returns, self.counts.requests) = (0, 0);
    }
}
