//! Merging a pull request, and the proof that it has merged, whoever merged it.

use jiff::{SignedDuration, Timestamp};

use super::Route;
use crate::event::{EventKind, gist};
use crate::forge::{Call, MergeAnswer, Merging, Pull, PullState, Reply};
use crate::gate::pull::{Ruling, Snag};
use crate::id::IntentId;
use crate::lane::{Cause, HoldState, Lane, Merge, Stage};
use crate::outcome::Outcome;
use crate::step::Step;

const SECOND_LOOK: SignedDuration = SignedDuration::from_secs(10);
/// A forge refuses for a moment after each push, and after each move of the base.
const MAX_REFUSALS: u32 = 6;
/// About half a minute. After each merge, a server works out anew whether every open pull request merges cleanly.
const MAX_DELAYS: u32 = 20;
const REFUSALS_BEFORE_AN_UPDATE: u32 = 4;

impl Step<'_> {
    pub(crate) fn merge(&mut self, lane: &mut Lane) {
        let Some((gate, number)) = self.gate(lane).zip(lane.publication.number) else { return self.await_forge(lane) };
        // No train checks a lane that goes alone with a newer base, nor any lane with a merge that is in doubt.
        let is_unchecked = lane.publication.route == Route::Alone
            || self.fleet.lanes.values().any(|other| other.may_have_merged_before(lane));
        let must_be_current = (gate.policy.up_to_date || is_unchecked) && !gate.policy.has_queue;
        match (gate.rule(), gate.hosted.method(gate.policy), lane.base_sha.clone()) {
            _ if gate.pull.is_enqueued => self.enqueued(lane),
            (Ruling::Green, ..) if must_be_current && lane.is_behind() => lane.go_alone(),
            // The queue was to check it with the base, and is gone.
            (Ruling::Green, ..) if lane.publication.route == Route::Queue && !gate.policy.has_queue => {
                self.await_forge(lane);
            }
            // Neither was checked with the other, so the second must hear of the first.
            (Ruling::Green, ..)
                if let Some(other) = self.fleet.lanes.values().find(|it| it.is_merging_beside(lane)) =>
            {
                lane.put_off(format!("{} is being merged", other.task), self.now, SignedDuration::from_millis(500));
            }
            (Ruling::Green, Some(method), Some(base_sha)) if lane.is_proven() => {
                let (mut pull, policy) = (gate.pull.clone(), gate.policy.clone());
                if must_be_current && pull.base_tip.is_some() {
                    // The tip that the forge shows may be outdated, and the merge is for this one alone.
                    pull.base_tip = Some(base_sha.clone());
                }
                let (task, title) = (lane.task.clone(), format!("{} (#{number})", lane.subject()));
                let (base, theirs) = (lane.gates.source(), lane.publication.theirs.clone());
                (lane.publication.asked_to_merge, lane.publication.is_merge_noted) = (true, false);
                let merging = Merging { task, number, pull, policy, method, title, base, base_sha, theirs };
                self.ask_forge(lane, Call::Merge(Box::new(merging)));
            }
            (ruling, ..) => {
                self.await_forge(lane);
                self.obey_ruling(lane, ruling);
            }
        }
    }

    pub(crate) fn merge_heard(&mut self, lane: &mut Lane, read: IntentId, outcome: Outcome) {
        match outcome {
            Outcome::Forge(Reply::Merge { answer, pull, policy }) => {
                self.note_policy(lane, policy);
                // This read has asked git for the tip.
                lane.publication.outdated_tip.take_if(|tip| Some(&*tip) == pull.base_tip.as_ref());
                self.see(lane, read, *pull);
                self.wrote(lane);
                match answer {
                    _ if lane.publication.is_merged() => {}
                    Some(MergeAnswer::Accepted) => self.confirm_later(lane, false),
                    Some(MergeAnswer::InBase(commit)) => {
                        lane.publication.in_base = Some(commit);
                        self.note_own_merge(lane);
                        self.confirm_later(lane, false);
                    }
                    Some(MergeAnswer::Enqueued) => self.enqueued(lane),
                    Some(MergeAnswer::Refused(why)) => self.refused(lane, &why),
                    None => lane.publication.asked_to_merge = false,
                }
            }
            Outcome::Forge(Reply::Uprooted) => {
                (lane.publication.asked_to_merge, lane.stage) = (false, Stage::Inspecting)
            }
            Outcome::Forge(Reply::Polled { pulls, .. }) => self.looked_again(lane, read, pulls.into_values().next()),
            other => self.stumble(lane, false, &other.complaint()),
        }
    }

    fn refused(&mut self, lane: &mut Lane, why: &str) {
        let why = format!("the forge refuses to merge {}: {}", lane.publication.name(), gist(why));
        let own = &mut lane.publication;
        own.asked_to_merge = false;
        if own.delays < MAX_DELAYS && own.seen.as_ref().is_some_and(|pull| pull.may_conflict) {
            own.delays += 1;
            let delay = SignedDuration::from_millis(250) * own.delays.min(8).cast_signed();
            return lane.put_off(why, self.now, delay);
        }
        own.refusals += 1;
        match lane.publication.refusals {
            MAX_REFUSALS.. => self.hold_pull(lane, Snag::Unmerged, why),
            // That finds a conflict, and meets a demand to be up to date that the token cannot read.
            REFUSALS_BEFORE_AN_UPDATE if lane.is_behind() => {
                self.log(Some(&lane.task), EventKind::Pull, format!("{why}; it leaves the train, and goes alone"));
                lane.go_alone();
            }
            refusals => lane.put_off(why, self.now, SignedDuration::from_millis(250 << refusals)),
        }
    }

    fn enqueued(&mut self, lane: &mut Lane) {
        self.log(Some(&lane.task), EventKind::Pull, format!("{} is in the merge queue", lane.publication.name()));
        self.await_forge(lane);
        lane.stage = Stage::Enqueued;
    }

    pub(crate) fn watch_queue(&mut self, lane: &mut Lane) {
        if !std::mem::take(&mut lane.publication.is_fresh) {
            return;
        }
        // It leaves the queue a moment before it shows as merged.
        if !lane.publication.seen.as_ref().is_some_and(|pull| pull.is_enqueued) {
            self.confirm_later(lane, true);
        } else if lane.is_overdue(self.now) {
            self.hold_pull(lane, Snag::Unmerged, format!("after {}, it is still in the merge queue", lane.patience()));
        }
    }

    fn confirm_later(&mut self, lane: &mut Lane, was_enqueued: bool) {
        self.await_forge(lane);
        lane.stage = Stage::Confirming { was_enqueued };
        lane.put_off("the forge does not show the merge yet".to_owned(), self.now, SECOND_LOOK);
    }

    pub(crate) fn look_again(&mut self, lane: &mut Lane) {
        self.ask_forge(lane, Call::Poll { numbers: Vec::from_iter(lane.publication.number), bases: Vec::new() });
    }

    fn looked_again(&mut self, lane: &mut Lane, read: IntentId, pull: Option<Result<Pull, String>>) {
        let (was_enqueued, name) = (lane.stage == Stage::Confirming { was_enqueued: true }, lane.publication.name());
        let pull = pull.and_then(Result::ok);
        if let Some(pull) = &pull {
            self.see(lane, read, pull.clone());
        }
        match pull {
            _ if lane.merge_on_the_forge().is_some() => {}
            Some(pull) if pull.is_enqueued => self.enqueued(lane),
            Some(pull) if lane.publication.in_base.is_some() && !pull.is_merged() => self.found_in_base(lane),
            Some(pull) if was_enqueued && !pull.is_merged() => {
                self.hold_pull(lane, Snag::Unmerged, format!("{name} has left the merge queue without a merge"));
            }
            _ => {
                let reason = format!("the forge does not show {name} as merged, with its commit and its time");
                self.hold_pull(lane, Snag::Unconfirmed, reason);
            }
        }
    }

    /// The trains hear of it at the first sign, which may come long before its proof.
    fn note_own_merge(&mut self, lane: &mut Lane) {
        if lane.publication.asked_to_merge && !std::mem::replace(&mut lane.publication.is_merge_noted, true) {
            self.line(lane.repo()).note_merge(&lane.task);
        }
    }

    /// For an unfinished lane whose pull request the forge calls merged, at whatever stage.
    pub(crate) fn conclude_merge(&mut self, lane: &mut Lane) {
        let Some(pull) = lane.publication.seen.clone() else { return };
        let name = lane.publication.name();
        self.note_own_merge(lane);
        match lane.merge_on_the_forge() {
            _ if pull.base != lane.gates.base => {
                if !lane.is_held_for(&Cause::Pull(Snag::MergedElsewhere)) {
                    self.end_hold(lane, HoldState::Cancelled, "its pull request has merged");
                    let reason = format!("someone has merged {name} into {}, and not {}", pull.base, lane.gates.base);
                    self.hold_pull(lane, Snag::MergedElsewhere, reason);
                }
            }
            Some(merge) => {
                let is_whole = Some(&pull.head) == lane.head_sha.as_ref();
                if !lane.publication.asked_to_merge {
                    let early =
                        if is_whole && lane.is_proven() { "" } else { ", though that head had not passed the gates" };
                    let kept = if is_whole { String::new() } else { format!("; {} stays", lane.task.branch()) };
                    self.log(Some(&lane.task), EventKind::Pull, format!("someone has merged {name}{early}{kept}"));
                }
                self.end_hold(lane, HoldState::Released, &format!("{name} has merged"));
                self.merged(lane, merge);
                // A branch with other commits than those that merged may be the only copy of some work.
                lane.stage = Stage::Merged { retired: !is_whole };
                self.recheck_holds(false);
            }
            None if !lane.keeps_its_write_set() || matches!(lane.stage, Stage::Confirming { .. }) => {}
            None => {
                self.cancel_trials(lane);
                self.confirm_later(lane, false);
            }
        }
    }
}

impl Lane {
    /// The merge, if the forge has reported all of its proof.
    fn merge_on_the_forge(&self) -> Option<Merge> {
        let PullState::Merged { commit: Some(commit), at: Some(at) } = self.publication.state()? else { return None };
        Some(Merge { commit: commit.clone(), merged_at: *at, url: self.publication.url.clone() })
    }

    /// Whether the forge may be merging it just now, outside a queue, into the repository of `other`.
    fn is_merging_beside(&self, other: &Self) -> bool {
        let is_asked =
            (self.stage == Stage::Merging && self.is_busy()) || matches!(self.stage, Stage::Confirming { .. });
        is_asked && self.task != other.task && self.repo() == other.repo() && self.publication.route != Route::Queue
    }

    /// Whether a merge that it asked for, and has no sign of, may be in the base that `other` has last seen.
    fn may_have_merged_before(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.publication, &other.publication);
        let is_in_doubt =
            own.asked_to_merge && !own.is_merge_noted && !self.is_finished() && self.repo() == other.repo();
        is_in_doubt && own.base_tip() != theirs.base_tip()
    }

    fn go_alone(&mut self) {
        self.publication.route = Route::Alone;
        self.stage = Stage::Ready;
    }

    pub(crate) fn is_overdue(&self, now: Timestamp) -> bool {
        self.publication.waits_since.is_some_and(|since| self.has_lost_patience(since, now))
    }
}
