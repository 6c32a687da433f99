//! Inquiries: a question to a read-only role, on a checkout of the base and outside any lane.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::Repository;
use crate::gate::trial::{Answer, Subject, Test, Trial};
use crate::id::{Sha, TaskId, TrialId};
use crate::lane::{NamedRole, Upkeep};
use crate::outcome::{Commit, JobEnd};
use crate::step::{Refusal, Step};

/// Answers that nobody has come back for.
const MOST_UNREAD: usize = 256;
const MORE_BUDGET: &str = "raise limits.budget, or fleetlane resume --new-budget";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// Asking on the same topic again takes up the same inquiry, so an interrupted command loses no answer.
    pub topic: String,
    pub task: Option<TaskId>,
    pub role: NamedRole,
    pub prompt: String,
    pub wants: Wants,
    pub repo: Option<Repository>,
    pub commit: Commit,
    pub pass_env: Vec<String>,
    pub timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wants {
    Plan,
    Verdict,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inquiry {
    pub topic: String,
    commit: Sha,
    role: NamedRole,
    /// Its job's end, or why there is no answer.
    pub reply: Option<Result<Box<JobEnd>, String>>,
}

impl Step<'_> {
    pub(crate) fn inquire(&mut self, question: Question) -> Result<(), Refusal> {
        let Question { topic, commit, role, .. } = question.clone();
        let is_same = |known: &Inquiry| {
            let has_failed = matches!(known.reply, Some(Err(_)));
            known.topic == topic && known.commit == commit.sha && known.role == role && !has_failed
        };
        if self.fleet.inquiries.values().any(is_same) {
            return Ok(());
        }
        if self.fleet.common.limits.budget.is_reached_by(&self.fleet.common.controls.spent) {
            let hint = MORE_BUDGET.to_owned();
            return Err(Refusal {
                message: format!("the budget of {} is reached", self.fleet.common.limits.budget),
                hint,
            });
        }
        self.dismiss(&topic);
        for id in self.fleet.inquiries.select(|known| known.reply.is_some()).iter().rev().skip(MOST_UNREAD) {
            self.fleet.inquiries.remove(id);
        }
        // Reading needs no `setup`, and none of the operator's ignored files.
        let upkeep = Upkeep {
            repo: question.repo.clone(),
            pass_env: question.pass_env.clone(),
            timeout: question.timeout,
            ..Upkeep::default()
        };
        let trial =
            Trial::new(Subject::Inquiry, Test::Ask(question.into()), commit.clone(), commit.sha.clone(), upkeep);
        let id = self.queue_trial(trial);
        self.fleet.inquiries.insert(id, Inquiry { topic, commit: commit.sha, role, reply: None });
        Ok(())
    }

    /// A question that waited for its slot may find the budget reached. Someone waits for it, so it is not held.
    pub(crate) fn turn_inquiries_away(&mut self) {
        let budget = self.fleet.common.limits.budget;
        if !budget.is_reached_by(&self.fleet.common.controls.spent) {
            return;
        }
        for id in self.fleet.trials.select(|it| it.subject == Subject::Inquiry && it.worktree.is_none()) {
            self.cancel_trial(id);
            let why = format!("the budget of {budget} is reached: {MORE_BUDGET}");
            self.inquiry_answered(id, Answer::Unknown(why));
        }
    }

    pub(crate) fn dismiss(&mut self, topic: &str) {
        for id in self.fleet.inquiries.select(|known| known.topic == topic) {
            self.fleet.inquiries.remove(&id);
            self.cancel_trial(id);
        }
    }

    pub(crate) fn inquiry_answered(&mut self, id: TrialId, answer: Answer) {
        let Some(inquiry) = self.fleet.inquiries.get_mut(&id) else { return };
        inquiry.reply = match answer {
            Answer::Replied(end) => Some(Ok(end)),
            Answer::Unknown(why) => Some(Err(why)),
            Answer::Checked(_) | Answer::Reviewed(_) => return,
        };
    }
}
