//! A trial's way through the pool: it waits for a slot, runs its effects in turn, and hands its result back.

use super::{Subject, Trial};
use crate::effect::{Owner, Save};
use crate::id::{IntentId, TrialId};
use crate::lane::Lane;
use crate::outcome::Outcome;
use crate::pool::Purpose;
use crate::step::Step;

impl Step<'_> {
    pub(crate) fn queue_trial(&mut self, trial: Trial) -> TrialId {
        self.fleet.common.last_trial += 1;
        let id = TrialId(self.fleet.common.last_trial);
        self.fleet.trials.insert(id, trial);
        id
    }

    pub(crate) fn cancel_trial(&mut self, id: TrialId) {
        let Some(trial) = self.fleet.trials.get_mut(&id).filter(|trial| !trial.cancelled) else { return };
        trial.cancelled = true;
        match trial.pending {
            Some(intent) => self.interrupt(intent),
            None => drop(self.fleet.trials.remove(&id)),
        }
    }

    /// Gives waiting trials the free slots, a train's first.
    pub(crate) fn start_trials(&mut self) {
        for purpose in [Purpose::Check, Purpose::Review, Purpose::Inquiry] {
            let trials = || self.fleet.trials.iter().filter(move |(_, trial)| trial.purpose() == purpose);
            let running = trials().filter(|(_, trial)| trial.worktree.is_some()).count();
            let free = purpose.limit(&self.fleet.common.limits).saturating_sub(running);
            let waiting = trials().filter(|(_, trial)| trial.worktree.is_none() && self.may_try(trial));
            let mut waiting: Vec<_> = waiting.map(|(id, trial)| (trial.lane().is_some(), *id)).collect();
            waiting.sort_unstable();
            for (_, id) in waiting.into_iter().take(free) {
                let repo = self.fleet.trials.get(&id).and_then(|trial| trial.upkeep.repo.clone());
                let Some(worktree) = self.lease(purpose, &repo) else { continue };
                if let Some(trial) = self.fleet.trials.remove(&id) {
                    self.continue_trial(id, Trial { worktree: Some(worktree), ..trial });
                }
            }
        }
    }

    fn may_try(&self, trial: &Trial) -> bool {
        let common = &self.fleet.common;
        match trial.subject {
            // A question is the operator's own try at a provider, who is told at once if it fails.
            Subject::Inquiry => !common.limits.budget.is_reached_by(&common.controls.spent),
            _ => trial.role().is_none_or(|role| self.fleet.may_run(role)),
        }
    }

    fn continue_trial(&mut self, id: TrialId, mut trial: Trial) {
        if let Some(worktree) = trial.worktree.filter(|_| !self.may_try(&trial)) {
            // Its slot is of more use to another agent meanwhile.
            self.release(trial.site(worktree), Save::Nothing);
            return self.fleet.trials.insert(id, Trial { worktree: None, checked_out: false, pending: None, ..trial });
        }
        let Some((effect, kind)) = trial.worktree.and_then(|worktree| trial.next(worktree)) else { return };
        let has_job = effect.has_job();
        let intent = self.intend_after(trial.faults.delay(), Owner::Trial(id), &trial.upkeep.repo, effect);
        for task in trial.lanes().iter().filter(|_| has_job) {
            if let Some(lane) = self.fleet.lanes.get_mut(task) {
                lane.job_began(intent, kind.clone(), self.now);
            }
        }
        trial.pending = Some(intent);
        self.fleet.trials.insert(id, trial);
    }

    pub(crate) fn trial_heard(&mut self, id: TrialId, job: IntentId, outcome: Outcome) {
        let Some(mut trial) = self.fleet.trials.remove(&id) else { return };
        for task in trial.lanes() {
            if let Some(lane) = self.fleet.lanes.get_mut(task) {
                lane.job_ended(job, &outcome, self.now);
            }
        }
        if let (Subject::Inquiry, Outcome::Ended(end)) = (&trial.subject, &outcome) {
            self.fleet.common.planning = self.fleet.common.planning + end.usage;
        }
        let answer = if trial.cancelled { None } else { self.weigh(&mut trial, job, outcome) };
        if answer.is_none() && !trial.cancelled {
            return self.continue_trial(id, trial);
        }
        if let Some(worktree) = trial.worktree {
            self.release(trial.site(worktree), Save::Nothing);
        }
        match (&trial.subject, answer) {
            (Subject::Lane { task, .. }, answer) => self.with_lane(task, |step, lane| {
                if let Some(answer) = answer {
                    step.lane_tried(lane, &trial, answer);
                }
            }),
            (Subject::Train(_), Some(answer)) => self.line(&trial.upkeep.repo).train_tried(id, answer),
            (Subject::Inquiry, Some(answer)) => self.inquiry_answered(id, answer),
            (_, None) => {}
        }
    }

    /// A longer train's checks may outlast a finished lane, whose record must not show them running for ever.
    pub(crate) fn leave_train_trials(&mut self, lane: &mut Lane) {
        for id in self.fleet.trials.select(|trial| trial.lane().is_none() && trial.lanes().contains(&lane.task)) {
            if let Some(Trial { subject: Subject::Train(tasks), pending, .. }) = self.fleet.trials.get_mut(&id) {
                tasks.retain(|task| *task != lane.task);
                lane.jobs.retain(|job| Some(job.id) != *pending);
            }
        }
    }
}
