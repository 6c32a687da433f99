//! What the end of a job means for its trial: a result, a rerun, or no answer.

use super::{Answer, Test, Trial};
use crate::event::{EventKind, gist};
use crate::gate::evidence::{Receipt, Review, TIMED_OUT};
use crate::id::IntentId;
use crate::inquiry::Wants;
use crate::outcome::{Ending, JobEnd, Outcome};
use crate::step::Step;

impl Step<'_> {
    /// The trial's result, or nothing if it goes on.
    pub(super) fn weigh(&mut self, trial: &mut Trial, job: IntentId, outcome: Outcome) -> Option<Answer> {
        let lost_job = outcome.is_lost_job();
        let why = match outcome {
            Outcome::Done if !trial.checked_out => {
                trial.checked_out = true;
                return None;
            }
            Outcome::Ended(end) => match (&end.ending, trial.reviewer()) {
                (Ending::Exited(_) | Ending::TimedOut | Ending::SetupFailed(_), None) => {
                    return self.weigh_check(trial, job, *end);
                }
                (Ending::Exited(_) | Ending::TimedOut | Ending::AgentFailed(_), Some(_)) if trial.checked_out => {
                    return self.weigh_review(trial, job, *end);
                }
                // It waits for its agent, and is then made afresh.
                (Ending::Provider(_), _) if trial.role().is_some() => return None,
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
            receipts.retain(|receipt| !receipt.passed());
        }
        (!trial.faults.bear(lost_job)).then_some(Answer::Unknown(why))
    }

    fn weigh_check(&mut self, trial: &mut Trial, job: IntentId, end: JobEnd) -> Option<Answer> {
        // A change that breaks `setup` has failed, as one that breaks a check has.
        let has_run = trial.checked_out && !matches!(end.ending, Ending::SetupFailed(_));
        let command = if has_run { trial.command().cloned() } else { trial.upkeep.setup.clone() };
        let exit_code =
            if let Ending::Exited(code) | Ending::SetupFailed(code) = end.ending { code } else { TIMED_OUT };
        let Test::Checks { commands, retries, receipts } = &mut trial.test else { return None };
        let command = command.unwrap_or_default();
        let failures = receipts.iter().filter(|receipt| !receipt.passed() && receipt.command == command).count();
        let receipt = Receipt {
            command,
            sha: trial.commit.sha.clone(),
            tree: trial.commit.tree.clone(),
            exit_code,
            timed_out: end.ending == Ending::TimedOut,
            duration_ms: end.duration_ms,
            output: end.output,
            flaky: exit_code == 0 && failures > 0,
            job,
            at: self.now,
        };
        let passed = receipt.passed();
        receipts.push(receipt);
        if !passed && failures < *retries as usize {
            // A check that mends files as it fails would pass on them, so a rerun begins with a new checkout.
            receipts.retain(|receipt| !receipt.passed());
            trial.checked_out = false;
            return None;
        }
        let all_passed = receipts.iter().filter(|receipt| receipt.passed()).count() == commands.len();
        (all_passed || !passed).then(|| Answer::Checked(std::mem::take(receipts)))
    }

    fn weigh_review(&mut self, trial: &mut Trial, job: IntentId, end: JobEnd) -> Option<Answer> {
        let why = match (&trial.test, &end.ending, end.verdict.clone()) {
            (Test::Review { reviewer, .. }, &Ending::SUCCESS, Some(verdict)) => {
                return Some(Answer::Reviewed(Review {
                    role: reviewer.name.clone(),
                    model: end.model.or_else(|| reviewer.role.model.clone()),
                    at: self.now,
                    base_sha: trial.base.clone(),
                    head_sha: trial.commit.sha.clone(),
                    verdict,
                    void: false,
                    overruled: false,
                    job,
                }));
            }
            // Whether a plan is valid depends on the graph, so whoever asked for it judges that.
            (Test::Ask(question), &Ending::SUCCESS, verdict) if verdict.is_some() || question.wants == Wants::Plan => {
                return Some(Answer::Replied(Box::new(end)));
            }
            (_, &Ending::SUCCESS, _) => "it gave no valid verdict".to_owned(),
            (_, ending, _) => format!("it {ending}"),
        };
        self.log(trial.lane(), EventKind::Review, format!("{}: {}", trial.reviewer()?, gist(&why)));
        trial.reruns += 1;
        trial.checked_out = false;
        (trial.reruns > 1).then(|| Answer::Unknown(format!("{why}\n{}", end.output)))
    }
}
