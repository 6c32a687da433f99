//! Holds that end by themselves: their trigger is checked at the source.

use super::{Assignment, Cause, Hold, HoldState, Lane};
use crate::effect::Effect;
use crate::event::{EventKind, gist};
use crate::outcome::{Commit, Outcome};
use crate::step::Step;

impl Step<'_> {
    pub(crate) fn recheck_holds(&mut self, asked: bool) {
        for task in self.fleet.lanes.select(|lane| lane.hold().is_some_and(Hold::is_watched)) {
            self.with_lane(&task, |_, lane| {
                lane.hold_mut().into_iter().for_each(|hold| hold.due = true);
                if asked {
                    lane.forget_red_base();
                }
            });
        }
    }

    /// Checks a hold's trigger at the source, if that is due.
    pub(super) fn probe(&mut self, lane: &mut Lane) {
        if self.trials_of(lane).next().is_some() {
            return;
        }
        self.review_snag(lane);
        if lane.is_held_for(&Cause::Stopped) {
            self.keep_out_of_queue(lane);
        }
        if lane.is_busy() {
            return;
        }
        self.describe_hold(lane);
        let source = lane.gates.source();
        let (base, range) = (lane.gates.base.clone(), lane.base_sha.clone().zip(lane.head_sha.clone()));
        let Some(hold) = lane.hold_mut().filter(|hold| hold.due) else { return };
        hold.due = false;
        match (&hold.cause, range) {
            (Cause::RedBase { .. }, _) => self.ask(lane, Effect::ReadBase { base: source }, None),
            (Cause::InTheWay, Some((from, to))) => self.ask(lane, Effect::ReadCheckout { base, from, to }, None),
            (Cause::Unconfirmed { commit }, _) => {
                let commit = commit.clone();
                self.ask(lane, Effect::ReadLanding { base, commit }, None);
            }
            _ => {}
        }
    }

    pub(super) fn probed(&mut self, lane: &mut Lane, outcome: Outcome) {
        match (lane.hold_mut().map(|hold| &mut hold.cause), outcome) {
            (Some(Cause::InTheWay), Outcome::Checkout { obstacle: None }) => {
                self.resume(lane, "the checkout is no longer in the way")
            }
            (Some(Cause::Unconfirmed { commit }), Outcome::Landed) => {
                let commit = commit.clone();
                self.end_hold(lane, HoldState::Released, &format!("{} has its commit", lane.gates.base));
                self.landed_as(lane, commit);
                self.recheck_holds(false);
            }
            // Whatever made the landing fail is for a person to mend.
            (Some(cause @ Cause::Unconfirmed { .. }), Outcome::NotLanded) => *cause = Cause::Fault,
            (Some(Cause::RedBase { red }), Outcome::Base(tip)) if red.as_ref() != Some(&tip.sha) => {
                *red = Some(tip.sha.clone());
                if self.passes_or_trial(lane, &tip, lane.gates.repository_checks.clone(), None).is_some() {
                    self.base_turned_green(lane, &tip);
                }
            }
            (Some(Cause::Stopped), Outcome::Troubled(trouble)) => {
                let text = format!("{} may still be merged: {}", lane.publication.name(), gist(&trouble.to_string()));
                self.log(Some(&lane.task), EventKind::Fault, &text);
                lane.hold_mut().into_iter().for_each(|hold| hold.reason = format!("stopped by the operator; {text}"));
            }
            _ => {}
        }
    }

    pub(super) fn base_turned_green(&mut self, lane: &mut Lane, base: &Commit) {
        self.resume(lane, &format!("the checks pass on {} ({})", lane.gates.base, base.sha.short()));
        lane.assignment = Assignment { merge_base: true, merge_only: true, ..Assignment::default() };
    }
}

impl Lane {
    /// The next look runs the checks on the base, even if it has not moved.
    pub(super) fn forget_red_base(&mut self) {
        if let Some(Hold { cause: Cause::RedBase { red }, .. }) = self.hold_mut() {
            *red = None;
        }
    }
}
