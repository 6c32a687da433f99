//! Keeping the pull request of a lane that is stopped or has ended from being merged.

use crate::event::gist;
use crate::forge::{Call, Reply, linkage};
use crate::gate::pull::Snag;
use crate::id::IntentId;
use crate::lane::{HoldState, Interrupt, Lane};
use crate::outcome::Outcome;
use crate::step::Step;

impl Lane {
    /// Nothing, if it cannot have a pull request.
    fn withdrawal(&self, text: &str) -> Option<Call> {
        let own = &self.publication;
        let (task, number, text) = (self.task.clone(), own.number, linkage::defuse(text));
        self.hosted().and(own.delivered.as_ref()).map(|_| Call::Withdraw { task, number, text })
    }

    pub(crate) fn leave_queue(&mut self) {
        let is_enqueued = self.publication.seen.as_ref().is_some_and(|pull| pull.is_enqueued);
        self.publication.must_leave_queue = is_enqueued || self.is_being_merged();
    }

    /// Whether what it has asked for is the close that comes before its skip.
    pub(crate) fn is_withdrawing(&self) -> bool {
        self.publication.is_withdrawn && self.interrupt == Some(Interrupt::Skip)
    }
}

impl Step<'_> {
    /// For a lane that is stopped. Each poll that still finds it in the queue brings another try.
    pub(crate) fn keep_out_of_queue(&mut self, lane: &mut Lane) {
        let own = &mut lane.publication;
        let is_seen = std::mem::take(&mut own.is_fresh) && own.seen.as_ref().is_some_and(|pull| pull.is_enqueued);
        let is_due = std::mem::take(&mut own.must_leave_queue) || is_seen;
        if let Some(number) = own.number.filter(|_| is_due) {
            self.ask_forge(lane, Call::Dequeue(number));
        }
    }

    /// It may have merged meanwhile, which no skip undoes, so the forge hears of it first. Says whether it is asked.
    pub(crate) fn withdraw_before_a_skip(&mut self, lane: &mut Lane) -> bool {
        let was_asked = std::mem::take(&mut lane.publication.is_withdrawn);
        let Some(call) = lane.withdrawal(&lane.skip_notice()).filter(|_| !was_asked) else { return false };
        lane.publication.is_withdrawn = true;
        self.cancel_trials(lane);
        self.ask_forge(lane, call);
        true
    }

    pub(crate) fn withdrawn(&mut self, lane: &mut Lane, read: IntentId, outcome: Outcome) {
        match outcome {
            Outcome::Forge(Reply::Merged { number, pull }) if pull.base == lane.gates.base => {
                (lane.interrupt, lane.publication.is_withdrawn) = (None, false);
                (lane.publication.number, lane.publication.url) = (Some(number), Some(pull.url.clone()));
                self.see(lane, read, *pull);
            }
            Outcome::Forge(_) => {}
            // A second skip goes through.
            other if lane.publication.asked_to_merge && lane.snag() != Some(Snag::Unconfirmed) => {
                (lane.interrupt, lane.publication.is_withdrawn) = (None, false);
                self.end_hold(lane, HoldState::Cancelled, "the operator tried to skip the lane");
                let (name, why) = (lane.publication.name(), gist(&other.complaint()));
                self.hold_pull(lane, Snag::Unconfirmed, format!("it is not skipped, as {name} may have merged: {why}"));
            }
            other => {
                if let Some((hosted, call)) = lane.hosted().zip(lane.withdrawal(&lane.skip_notice())) {
                    self.owe(lane, &hosted.address, call, Some(other.complaint()));
                }
            }
        }
    }

    /// For a lane that a decision has ended.
    pub(crate) fn withdraw_pull(&mut self, lane: &Lane, text: &str) {
        if let Some((hosted, call)) = lane.hosted().zip(lane.withdrawal(text)) {
            self.owe(lane, &hosted.address, call, None);
        }
    }
}
