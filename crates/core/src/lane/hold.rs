//! Holds: a recorded wait, with its trigger and the command that moves it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Cause, Lane, Stage};
use crate::collision::{CollisionState, Kind};
use crate::event::EventKind;
use crate::faults::Faults;
use crate::step::Step;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub cause: Cause,
    pub reason: String,
    pub evidence: String,
    pub state: HoldState,
    pub since: Timestamp,
    /// What ended it.
    pub ended_by: Option<String>,
    pub resume: Resume,
    /// Its trigger is due to be checked at the source.
    pub(super) due: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HoldState {
    Held,
    Released,
    Cancelled,
}

/// Where a plain `retry` takes the lane up again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Resume {
    Worker,
    /// The work was not at fault, so no worker is paid to look at it again.
    Gates,
}

impl Hold {
    /// Whether the lane itself looks at the source for its end.
    pub fn is_watched(&self) -> bool {
        matches!(self.cause, Cause::RedBase { .. } | Cause::InTheWay) || self.is_unconfirmed()
    }

    /// Whether its end sets the lane going again, so that a `stop` still has something to prevent.
    pub fn resumes_itself(&self) -> bool {
        match &self.cause {
            Cause::RedBase { .. } | Cause::InTheWay | Cause::Ticket | Cause::Forge { .. } => true,
            Cause::Pull(snag) => snag.is_watched(),
            cause => cause.is_bar(),
        }
    }

    fn subject(&self, lane: &Lane) -> String {
        self.cause.shared_subject().unwrap_or_else(|| lane.task.to_string())
    }

    pub(super) fn is_unconfirmed(&self) -> bool {
        matches!(self.cause, Cause::Unconfirmed { .. })
    }
}

impl Step<'_> {
    pub(crate) fn hold(&mut self, lane: &mut Lane, cause: Cause, reason: String, evidence: &str) {
        let past_the_worker = match lane.stage {
            Stage::Queued => lane.assignment.gates_only,
            Stage::Preparing | Stage::Working | Stage::Collecting(_) => false,
            // One hold takes the place of another.
            Stage::Held => lane.holds.last().is_some_and(|hold| hold.resume == Resume::Gates),
            _ => true,
        };
        let at_fault = matches!(cause, Cause::Reported(_) | Cause::RedBase { .. });
        self.cancel_trials(lane);
        self.log(Some(&lane.task), EventKind::Held, &reason);
        lane.holds.push(Hold {
            // The base may have moved on from the red commit already, or have taken the landing.
            due: matches!(cause, Cause::RedBase { .. } | Cause::Unconfirmed { .. }),
            cause,
            reason,
            evidence: evidence.to_owned(),
            state: HoldState::Held,
            since: self.now,
            ended_by: None,
            resume: if past_the_worker && !at_fault { Resume::Gates } else { Resume::Worker },
        });
        if let Some(hold) = lane.hold().filter(|hold| hold.cause.needs_a_person() && !hold.cause.is_the_operators()) {
            // Under a subject that several share, "it" would be nobody.
            let own = hold.reason.strip_prefix("it ").filter(|_| hold.cause.shared_subject().is_some());
            self.raise(&hold.subject(lane), &own.map_or(hold.reason.clone(), |rest| format!("{} {rest}", lane.task)));
        }
        lane.stage = Stage::Held;
        (lane.assignment.keeps_turn, lane.publication.has_turn, lane.outage) = (false, false, None);
        lane.faults = Faults::default();
    }

    /// Ends a hold whose trigger has come. The lane waits its turn, and goes on where it was.
    pub(crate) fn resume(&mut self, lane: &mut Lane, by: &str) {
        self.requeue(lane, HoldState::Released, by);
        self.log(Some(&lane.task), EventKind::Released, by);
    }

    pub(crate) fn requeue(&mut self, lane: &mut Lane, state: HoldState, by: &str) {
        lane.assignment.gates_only = lane.hold().is_some_and(|hold| hold.resume == Resume::Gates);
        // A branch that no worker has had may be older than what the lane was waiting for.
        let is_untouched = lane.head_sha.is_some() && lane.head_sha == lane.base_sha;
        lane.assignment.restart |= lane.is_new() && is_untouched && !lane.assignment.gates_only;
        self.end_hold(lane, state, by);
        lane.stage = Stage::Queued;
    }

    pub(super) fn end_hold(&mut self, lane: &mut Lane, state: HoldState, by: &str) {
        self.cancel_trials(lane);
        // A look at the trigger changes nothing, so its answer can simply be dropped.
        if let (Stage::Held, Some(probe)) = (&lane.stage, lane.pending.filter(|_| !lane.is_withdrawing())) {
            self.fleet.intents.remove(&probe);
            lane.pending = None;
        }
        // One notice speaks for all the lanes that are held for the same thing.
        let is_shared = |subject: &String| {
            self.fleet.lanes.values().any(|other| other.hold().is_some_and(|hold| hold.subject(other) == *subject))
        };
        if let Some(subject) =
            lane.hold().map(|hold| hold.subject(lane)).filter(|it| self.is_unsent(it) && !is_shared(it))
        {
            self.take_back(&subject);
        }
        let owners =
            lane.collisions.iter_mut().filter(|it| it.kind == Kind::BranchOwner && it.state == CollisionState::Open);
        owners.for_each(|collision| collision.state = CollisionState::Approved);
        if let Some(hold) = lane.hold_mut() {
            hold.state = state;
            hold.ended_by = Some(by.to_owned());
        }
    }
}

impl Lane {
    pub(super) fn hold_mut(&mut self) -> Option<&mut Hold> {
        self.holds.last_mut().filter(|hold| hold.state == HoldState::Held)
    }
}
