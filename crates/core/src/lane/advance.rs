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
            if lane.interrupt.is_some() {
                // A landing cannot be called back, so its outcome decides first.
                if self.fleet.is_landing(&lane.task) {
                    return;
                }
                self.obey(lane);
            }
            match lane.stage {
                Stage::Queued | Stage::Working | Stage::Ready => {}
                Stage::Preparing => self.prepare(lane),
                Stage::Collecting(_) => self.collect(lane),
                Stage::Inspecting => self.inspect(lane),
                Stage::Checking => self.check(lane),
                Stage::Comparing { .. } => self.compare(lane),
                Stage::Reviewing { .. } => self.review(lane),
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
        lane.job_ended(intent, &outcome, self.now);
        match (&mut lane.stage, outcome) {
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
        if lane.interrupt.is_some() {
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

    /// Saves the work of a lane that has come to rest, and gives its worktree back.
    fn wind_down(&mut self, lane: &mut Lane) {
        if lane.is_finished() {
            self.leave_train_trials(lane);
            self.resolve_collisions(lane, |_| true);
        }
        let is_done = matches!(lane.stage, Stage::Merged { .. } | Stage::Reported { .. });
        if let (Some(site), Some(seat)) = (lane.site(), lane.worktree.as_mut().filter(|seat| !seat.kept)) {
            seat.releasing = true;
            let save = if is_done || !seat.prepared { Save::Aside } else { Save::ToBranch };
            self.release(site, save(lane.task.clone()));
        } else if let (Stage::Merged { retired: false } | Stage::Reported { retired: false }, Some(head)) =
            (&lane.stage, lane.head_sha.clone())
        {
            self.ask(lane, Effect::Retire { task: lane.task.clone(), head }, None);
        } else {
            self.probe(lane);
        }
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

    pub(crate) fn merged(&mut self, lane: &mut Lane, commit: Sha) {
        let unreviewed = if lane.gates.reviewers.is_empty() { ", unreviewed" } else { "" };
        let text = format!("into {} as {}{unreviewed}", lane.gates.target(), commit.short());
        self.log(Some(&lane.task), EventKind::Merged, &text);
        lane.merge = Some(Merge { commit, merged_at: self.now, url: None });
        lane.stage = Stage::Merged { retired: false };
        lane.interrupt = None;
        lane.faults = Faults::default();
        self.note_landing(lane);
        self.close_ticket(lane);
        self.task_ended(&lane.task, Some(&format!("merged {text}")));
    }
}
