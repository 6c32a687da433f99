//! A lane's next step, which follows from its record alone, and the routing of what comes back.

use super::{Cause, JobKind, Lane, Merge, Stage};
use crate::effect::{Effect, Owner, Save};
use crate::event::{EventKind, gist};
use crate::faults::Faults;
use crate::id::{IntentId, Sha};
use crate::outcome::{Outcome, Saved};
use crate::step::Step;

impl Step<'_> {
    pub(crate) fn advance_lane(&mut self, lane: &mut Lane) {
        while !lane.is_busy() {
            let before = std::mem::discriminant(&lane.stage);
            if lane.hold().is_some_and(|hold| hold.is_unconfirmed() && hold.due) {
                // It may have landed, which no command can undo.
                return self.probe(lane);
            }
            if lane.publication.is_merged() && !lane.is_finished() {
                self.conclude_merge(lane);
            }
            if lane.interrupt.is_some() {
                // A landing cannot be called back, so its outcome decides first.
                if self.fleet.is_on_a_landing_train(&lane.task) {
                    return;
                }
                self.obey(lane);
            }
            if !lane.is_busy() && lane.has_mail() && !self.fleet.is_on_a_landing_train(&lane.task) {
                self.reopen_for_mail(lane);
            }
            if lane.is_withdrawing() || self.is_put_off(lane) {
                return;
            }
            match lane.stage {
                Stage::Queued | Stage::Working => {}
                Stage::Preparing => self.prepare(lane),
                Stage::Collecting(_) => self.collect(lane),
                Stage::Inspecting => self.inspect(lane),
                Stage::Publishing => self.publish(lane),
                Stage::Adopting => self.adopt_commits(lane),
                Stage::Checking => self.check(lane),
                Stage::Comparing { .. } => self.compare(lane),
                Stage::Reviewing { .. } => self.review(lane),
                Stage::Open if lane.is_seated() => self.give_worktree_back(lane),
                Stage::Awaiting | Stage::Open | Stage::Ready => self.follow(lane),
                Stage::Merging => self.merge(lane),
                Stage::Enqueued => self.watch_queue(lane),
                Stage::Confirming { .. } => self.look_again(lane),
                Stage::Held | Stage::Skipped | Stage::Merged { .. } | Stage::Reported { .. } => self.wind_down(lane),
            }
            if before == std::mem::discriminant(&lane.stage) {
                return;
            }
        }
    }

    pub(super) fn ask(&mut self, lane: &mut Lane, effect: Effect, job: Option<JobKind>) {
        let job = job.filter(|_| effect.has_job());
        let intent = self.intend_after(lane.faults.delay(), Owner::Lane(lane.task.clone()), lane.repo(), effect);
        if let Some(kind) = job {
            lane.job_began(intent, kind, self.now);
        }
        lane.pending = Some(intent);
    }

    pub(crate) fn lane_heard(&mut self, lane: &mut Lane, intent: IntentId, outcome: Outcome) {
        lane.pending = None;
        if let Outcome::Ended(end) = &outcome {
            end.pulse.iter().for_each(|pulse| self.feel(lane, intent, pulse));
        }
        lane.job_ended(intent, &outcome, self.now);
        if lane.stage == Stage::Working {
            self.settle_messages(lane, &outcome);
        }
        lane.outage.take_if(|_| !matches!(outcome, Outcome::Troubled(_)));
        let is_at_rest = lane.stage == Stage::Held || lane.is_finished();
        if lane.is_withdrawing() {
            return self.withdrawn(lane, intent, outcome);
        }
        match (&mut lane.stage, outcome) {
            (_, Outcome::Troubled(trouble)) if !is_at_rest => self.troubled(lane, &trouble),
            (Stage::Publishing | Stage::Adopting, outcome) => self.published(lane, outcome),
            (Stage::Awaiting | Stage::Open, outcome) => self.followed(lane, outcome),
            (Stage::Merging | Stage::Confirming { .. }, outcome) => self.merge_heard(lane, intent, outcome),
            (Stage::Preparing, outcome) => self.prepared(lane, outcome),
            (Stage::Working, Outcome::Ended(end)) => self.worked(lane, *end),
            (Stage::Working, outcome) => self.lost_sight_of_worker(lane, &outcome.complaint()),
            (Stage::Collecting(_), Outcome::Collected { head, problem }) => self.collected(lane, head, problem),
            (Stage::Inspecting, Outcome::Inspected(change)) => self.inspected(lane, change),
            (Stage::Held, outcome) => self.probed(lane, outcome),
            (Stage::Merged { retired } | Stage::Reported { retired }, Outcome::Done) => *retired = true,
            (_, outcome) => self.stumble(lane, outcome.is_lost_job(), &outcome.complaint()),
        }
    }

    /// A failure that is not the worker's. The lane's stage is tried again, a bounded number of times.
    pub(super) fn stumble(&mut self, lane: &mut Lane, lost_job: bool, why: &str) {
        if lane.interrupt.is_some() || (lane.publication.is_merged() && !lane.is_finished()) {
            return;
        }
        self.log(Some(&lane.task), EventKind::Fault, gist(why));
        if lane.faults.bear(lost_job) {
            return;
        }
        match &mut lane.stage {
            // Only the deletion of its branch is left undone.
            Stage::Merged { retired } | Stage::Reported { retired } => *retired = true,
            _ => self.hold(lane, Cause::Fault, gist(why), why),
        }
    }

    /// For a lane that has come to rest.
    fn wind_down(&mut self, lane: &mut Lane) {
        if lane.is_finished() {
            self.leave_train_trials(lane);
            self.resolve_collisions(lane, |_| true);
        }
        if lane.is_seated() {
            self.give_worktree_back(lane);
        } else if let (Stage::Merged { retired: false } | Stage::Reported { retired: false }, Some(head)) =
            (&lane.stage, lane.head_sha.clone())
        {
            let published = lane.publication.delivered.as_ref().map(|_| lane.gates.source());
            self.ask(lane, Effect::Retire { task: lane.task.clone(), head, published }, None);
        } else {
            self.probe(lane);
        }
    }

    /// Its work is saved first.
    pub(super) fn give_worktree_back(&mut self, lane: &mut Lane) {
        let is_done = matches!(lane.stage, Stage::Merged { .. } | Stage::Reported { .. });
        let (Some(site), Some(seat)) = (lane.site(), &mut lane.worktree) else { return };
        seat.releasing = true;
        // What turns up in the worktree of a published head is no part of that.
        let save = if is_done || !seat.prepared || lane.stage.is_on_the_forge() { Save::Aside } else { Save::ToBranch };
        self.release(site, save(lane.task.clone()));
    }

    pub(crate) fn lane_released(&mut self, lane: &mut Lane, saved: Option<Saved>, kept: bool) {
        lane.worktree =
            lane.worktree.take().filter(|_| kept).map(|seat| super::Seat { releasing: false, kept, ..seat });
        // Even a kept worktree may have been let go of, and then has no merge in progress.
        lane.assignment.conflicts = None;
        self.lane_saved(lane, saved);
    }

    pub(crate) fn lane_saved(&mut self, lane: &mut Lane, saved: Option<Saved>) {
        match saved {
            Some(Saved::OnBranch(commit)) => {
                self.log(Some(&lane.task), EventKind::Saved, format!("uncommitted work is on {}", lane.task.branch()));
                lane.head_sha = Some(commit);
            }
            Some(Saved::Aside { reference }) => {
                self.log(
                    Some(&lane.task),
                    EventKind::Saved,
                    format!("what was left in the worktree is at {reference}"),
                );
            }
            None => {}
        }
    }

    pub(crate) fn landed_as(&mut self, lane: &mut Lane, commit: Sha) {
        self.merged(lane, Merge { commit, merged_at: self.now, url: None });
    }

    pub(super) fn merged(&mut self, lane: &mut Lane, merge: Merge) {
        let unreviewed = if lane.gates.reviewers.is_empty() { ", unreviewed" } else { "" };
        let text = format!("into {} as {}{unreviewed}", lane.gates.target(), merge.commit.short());
        self.log(Some(&lane.task), EventKind::Merged, &text);
        lane.merge = Some(merge);
        lane.stage = Stage::Merged { retired: false };
        lane.interrupt = None;
        lane.faults = Faults::default();
        self.note_landing(lane);
        self.close_ticket(lane);
        self.task_ended(&lane.task, Some(&format!("merged {text}")));
    }
}
