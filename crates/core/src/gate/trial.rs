//! Trials: a list of checks on one commit, or one review, from the wait for a slot to the result.

use serde::{Deserialize, Serialize};

use super::evidence::{Receipt, Review, TIMED_OUT};
use crate::effect::{Assessment, Effect, Owner, Save, Site};
use crate::event::{EventKind, gist};
use crate::faults::Faults;
use crate::id::{IntentId, Sha, TaskId, TrialId, WorktreeId};
use crate::lane::{JobKind, NamedRole, Upkeep};
use crate::outcome::{Commit, Ending, JobEnd, Outcome};
use crate::pool::Purpose;
use crate::step::Step;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub subject: Subject,
    pub test: Test,
    pub commit: Commit,
    base: Sha,
    upkeep: Upkeep,
    pub worktree: Option<WorktreeId>,
    checked_out: bool,
    pending: Option<IntentId>,
    /// Its result is no longer wanted. It stays until its effect has reported back.
    pub cancelled: bool,
    /// How often the present command or review has been run again.
    reruns: u32,
    faults: Faults,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    Lane {
        task: TaskId,
        attempt: u32,
    },
    /// The base and these lanes.
    Train(Vec<TaskId>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Test {
    Checks { commands: Vec<String>, retries: u32, receipts: Vec<Receipt> },
    Review { reviewer: NamedRole, checks: Vec<String>, folders: Vec<String> },
}

pub(crate) enum Answer {
    /// The last receipt tells whether they passed.
    Checked(Vec<Receipt>),
    Reviewed(Review),
    /// There is no answer, and this is why.
    Unknown(String),
}

impl Trial {
    pub(crate) fn new(subject: Subject, test: Test, commit: Commit, base: Sha, upkeep: Upkeep) -> Self {
        let (worktree, pending, faults) = Default::default();
        Self {
            subject,
            test,
            commit,
            base,
            upkeep,
            worktree,
            checked_out: false,
            pending,
            cancelled: false,
            reruns: 0,
            faults,
        }
    }

    pub fn lane(&self) -> Option<&TaskId> {
        match &self.subject {
            Subject::Lane { task, .. } => Some(task),
            Subject::Train(_) => None,
        }
    }

    pub fn reviewer(&self) -> Option<&str> {
        match &self.test {
            Test::Review { reviewer, .. } => Some(&reviewer.name),
            Test::Checks { .. } => None,
        }
    }

    /// The check that runs now, or next.
    pub fn command(&self) -> Option<&String> {
        match &self.test {
            Test::Checks { commands, receipts, .. } => commands.get(receipts.iter().filter(|r| r.passed()).count()),
            Test::Review { .. } => None,
        }
    }

    fn lanes(&self) -> &[TaskId] {
        match &self.subject {
            Subject::Lane { task, .. } => std::slice::from_ref(task),
            Subject::Train(tasks) => tasks,
        }
    }

    fn purpose(&self) -> Purpose {
        if self.reviewer().is_some() { Purpose::Review } else { Purpose::Check }
    }

    fn site(&self, worktree: WorktreeId) -> Site {
        Site {
            worktree,
            upkeep: self.upkeep.clone(),
            task: self.lane().cloned(),
            attempt: if let Subject::Lane { attempt, .. } = self.subject { Some(attempt) } else { None },
            base: Some(self.base.clone()),
            head: Some(self.commit.sha.clone()),
        }
    }

    /// The next effect, and the job that it is to the lanes.
    fn next(&self, worktree: WorktreeId) -> Option<(Effect, JobKind)> {
        let site = self.site(worktree);
        if !self.checked_out {
            return Some((Effect::Checkout { site, commit: self.commit.sha.clone() }, JobKind::Setup));
        }
        Some(match &self.test {
            Test::Checks { .. } => {
                let command = self.command()?.clone();
                (Effect::Check { site, command: command.clone() }, JobKind::Check { command })
            }
            Test::Review { reviewer, checks, folders } => {
                let assessment = Assessment {
                    site,
                    task: self.lane()?.clone(),
                    reviewer: reviewer.clone(),
                    base: self.base.clone(),
                    head: self.commit.sha.clone(),
                    checks: checks.clone(),
                    folders: folders.clone(),
                };
                (Effect::Review(Box::new(assessment)), JobKind::Review { role: reviewer.name.clone() })
            }
        })
    }
}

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
        for purpose in [Purpose::Check, Purpose::Review] {
            let trials = || self.fleet.trials.iter().filter(move |(_, trial)| trial.purpose() == purpose);
            let running = trials().filter(|(_, trial)| trial.worktree.is_some()).count();
            let free = purpose.limit(&self.fleet.common.limits).saturating_sub(running);
            let waiting = trials().filter(|(_, trial)| trial.worktree.is_none());
            let mut waiting: Vec<_> = waiting.map(|(id, trial)| (trial.lane().is_some(), *id)).collect();
            waiting.sort_unstable();
            for (_, id) in waiting.into_iter().take(free) {
                let Some(worktree) = self.lease(purpose) else { break };
                if let Some(trial) = self.fleet.trials.remove(&id) {
                    self.continue_trial(id, Trial { worktree: Some(worktree), ..trial });
                }
            }
        }
    }

    fn continue_trial(&mut self, id: TrialId, mut trial: Trial) {
        let Some((effect, kind)) = trial.worktree.and_then(|worktree| trial.next(worktree)) else { return };
        let has_job = effect.has_job();
        let intent = self.intend(Owner::Trial(id), effect, trial.faults.delay());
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
            (Subject::Train(_), Some(answer)) => self.train_tried(id, answer),
            (Subject::Train(_), None) => {}
        }
    }

    /// The trial's result, or nothing if it goes on.
    fn weigh(&mut self, trial: &mut Trial, job: IntentId, outcome: Outcome) -> Option<Answer> {
        let lost_job = outcome.is_lost_job();
        let why = match outcome {
            Outcome::Done if !trial.checked_out => {
                trial.checked_out = true;
                return None;
            }
            Outcome::Ended(end) => match (&end.ending, trial.reviewer()) {
                (Ending::Exited(_) | Ending::TimedOut, None) => return self.weigh_check(trial, job, *end),
                (Ending::Exited(_) | Ending::TimedOut | Ending::AgentFailed(_), Some(_)) if trial.checked_out => {
                    return self.weigh_review(trial, job, *end);
                }
                (Ending::Provider(_), _) => return Some(Answer::Unknown(format!("it {}", end.ending))),
                _ if trial.checked_out => format!("it {}", end.ending),
                _ => Outcome::Ended(end).complaint(),
            },
            other => other.complaint(),
        };
        self.log(trial.lane(), EventKind::Fault, format!("a gate did not run: {}", gist(&why)));
        // What was cut short may have left the worktree in any state, so the trial begins again.
        trial.checked_out = false;
        if let Test::Checks { receipts, .. } = &mut trial.test {
            receipts.clear();
        }
        (!trial.faults.bear(lost_job)).then_some(Answer::Unknown(why))
    }

    fn weigh_check(&mut self, trial: &mut Trial, job: IntentId, end: JobEnd) -> Option<Answer> {
        // A change that breaks `setup` has failed, as one that breaks a check has.
        let command = if trial.checked_out { trial.command().cloned() } else { trial.upkeep.setup.clone() };
        let exit_code = if let Ending::Exited(code) = end.ending { code } else { TIMED_OUT };
        let receipt = Receipt {
            command: command.unwrap_or_default(),
            sha: trial.commit.sha.clone(),
            tree: trial.commit.tree.clone(),
            exit_code,
            timed_out: end.ending == Ending::TimedOut,
            duration_ms: end.duration_ms,
            output: end.output,
            flaky: exit_code == 0 && trial.reruns > 0,
            job,
            at: self.now,
        };
        let Test::Checks { commands, retries, receipts } = &mut trial.test else { return None };
        let passed = receipt.passed();
        receipts.push(receipt);
        trial.reruns = if passed { 0 } else { trial.reruns + 1 };
        let all_passed = receipts.iter().filter(|receipt| receipt.passed()).count() == commands.len();
        (all_passed || trial.reruns > *retries).then(|| Answer::Checked(std::mem::take(receipts)))
    }

    fn weigh_review(&mut self, trial: &mut Trial, job: IntentId, end: JobEnd) -> Option<Answer> {
        let Test::Review { reviewer, .. } = &trial.test else { return None };
        let why = match (end.ending, end.verdict) {
            (Ending::SUCCESS, Some(verdict)) => {
                return Some(Answer::Reviewed(Review {
                    role: reviewer.name.clone(),
                    model: end.model.or_else(|| reviewer.role.model.clone()),
                    at: self.now,
                    base_sha: trial.base.clone(),
                    head_sha: trial.commit.sha.clone(),
                    verdict,
                    void: false,
                    job,
                }));
            }
            (Ending::SUCCESS, None) => "it gave no valid verdict".to_owned(),
            (ending, _) => format!("it {ending}"),
        };
        self.log(trial.lane(), EventKind::Review, format!("{}: {}", reviewer.name, gist(&why)));
        trial.reruns += 1;
        trial.checked_out = false;
        (trial.reruns > 1).then(|| Answer::Unknown(format!("{why}\n{}", end.output)))
    }
}
