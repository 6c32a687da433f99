//! What the operator's commands mean for a lane's pull request.

use super::Publication;
use crate::decision::{Choice, Decision};
use crate::event::{EventKind, gist};
use crate::forge::{Linked, PullState};
use crate::gate::pull::Snag;
use crate::id::{Sha, TaskId};
use crate::lane::{Cause, HoldState, Lane, Merge};
use crate::step::{Refusal, Step};

impl Lane {
    pub(crate) fn snag(&self) -> Option<Snag> {
        if let Cause::Pull(snag) = self.hold()?.cause { Some(snag) } else { None }
    }
}

impl Publication {
    pub(super) fn give_up(&mut self) {
        *self = Self { waived: self.waived.clone(), ..self.clone().handed_on() };
    }

    /// A retry opens a new pull request in place of one that has ended.
    pub(crate) fn retry(&mut self, base: &str) {
        let has_ended = self
            .seen
            .as_ref()
            .is_some_and(|pull| pull.state == PullState::Closed || (pull.is_merged() && pull.base != base));
        if has_ended {
            self.give_up();
        }
        // The method may have changed, and someone may have deleted the branch or the pull request.
        (self.described, self.in_base, self.delays) = Default::default();
        (self.sealed, self.is_in_doubt, self.was_seen_ready, self.refusals) = (None, true, false, 0);
    }
}

impl Step<'_> {
    /// `Waive` or `Ready`, for a lane that its pull request holds.
    pub(crate) fn decide_snag(&mut self, task: &TaskId, decision: Decision) -> Result<(), Refusal> {
        let (lane, hold) = self.held_lane(task)?;
        let goes_ready = decision.choice == Choice::Ready;
        let fits = |snag: &Snag| match snag {
            Snag::Overdue | Snag::Drafted if goes_ready => !lane.publication.is_ready,
            snag => !goes_ready && snag.can_be_waived(),
        };
        let Some(snag) = lane.snag().filter(fits) else {
            let message = format!("that does not end the hold of {task}: {}", hold.reason);
            return Err(Refusal { message, hint: hold.next_action(lane) });
        };
        let failed = self.gate(lane).map(|gate| gate.checks().failed_options()).unwrap_or_default();
        let what =
            if goes_ready { "let it be marked ready first".to_owned() } else { format!("waived \"{}\"", hold.reason) };
        self.with_lane(task, |step, lane| {
            let own = &mut lane.publication;
            match snag {
                _ if goes_ready => (own.goes_ready_first, own.was_seen_ready) = (true, false),
                Snag::Optional => own.waived_checks.extend(failed),
                snag => drop(own.waived.insert(snag)),
            }
            let text = decision.describe(&what);
            step.log(Some(task), EventKind::Decided, &text);
            step.requeue(lane, HoldState::Released, &text);
            lane.decisions.push(decision);
        });
        Ok(())
    }

    /// `Done`, for a lane whose change git shows in the base. The operator's word stands in for the forge's.
    pub(crate) fn accept_as_merged(&mut self, lane: &mut Lane, commit: Sha, decision: Decision) {
        let text = decision.describe(&format!("accepted {} as its merge", commit.short()));
        self.log(Some(&lane.task), EventKind::Decided, &text);
        self.end_hold(lane, HoldState::Released, &text);
        self.withdraw_pull(lane, &format!("For the task {}, {text}", lane.task));
        self.merged(lane, Merge { commit, merged_at: self.now, url: lane.publication.url.clone() });
        lane.decisions.push(decision);
    }

    pub(crate) fn yield_to_rival(&mut self, lane: &mut Lane, rival: &Linked) {
        let ticket = lane.gates.ticket.clone().unwrap_or_default();
        self.collide_with_owner(lane, format!("#{}", rival.number));
        let reason = format!("{} has an open pull request for {ticket}: #{}", rival.author, rival.number);
        self.hold(lane, Cause::Pull(Snag::Rival), gist(&reason), &format!("{}\n{}", rival.title, rival.url));
    }
}
