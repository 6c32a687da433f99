//! Trials: a list of checks on one commit, one review or one inquiry, from the wait for a slot to the result.

mod queue;
mod weigh;

use serde::{Deserialize, Serialize};

use super::evidence::{Receipt, Review};
use crate::config::Role;
use crate::effect::{Assessment, Effect, Site};
use crate::faults::Faults;
use crate::id::{IntentId, Sha, TaskId, WorktreeId};
use crate::inquiry::Question;
use crate::lane::{JobKind, NamedRole, Upkeep};
use crate::outcome::{Commit, JobEnd};
use crate::pool::Purpose;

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
    /// How often the review has been run again.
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
    Inquiry,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Test {
    Checks { commands: Vec<String>, retries: u32, receipts: Vec<Receipt> },
    Review { reviewer: Box<NamedRole>, checks: Vec<String>, folders: Vec<String> },
    Ask(Box<Question>),
}

pub(crate) enum Answer {
    /// The last receipt tells whether they passed.
    Checked(Vec<Receipt>),
    Reviewed(Review),
    Replied(Box<JobEnd>),
    /// There is no answer, and this is why.
    Unknown(String),
}

impl Trial {
    pub(crate) fn new(subject: Subject, test: Test, commit: Commit, base: Sha, mut upkeep: Upkeep) -> Self {
        match &test {
            Test::Review { reviewer, .. } => upkeep.container = reviewer.role.container(),
            Test::Ask(question) => upkeep.container = question.role.role.container(),
            Test::Checks { .. } => {}
        }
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
            Subject::Train(_) | Subject::Inquiry => None,
        }
    }

    pub fn reviewer(&self) -> Option<&str> {
        match &self.test {
            Test::Review { reviewer, .. } => Some(&reviewer.name),
            Test::Ask(question) => Some(&question.role.name),
            Test::Checks { .. } => None,
        }
    }

    /// The role that a lane waits for.
    pub fn role(&self) -> Option<&Role> {
        if let Test::Review { reviewer, .. } = &self.test { Some(&reviewer.role) } else { None }
    }

    /// The check that runs now, or next.
    pub fn command(&self) -> Option<&String> {
        match &self.test {
            Test::Checks { commands, receipts, .. } => commands.get(receipts.iter().filter(|r| r.passed()).count()),
            Test::Review { .. } | Test::Ask(_) => None,
        }
    }

    fn lanes(&self) -> &[TaskId] {
        match &self.subject {
            Subject::Lane { task, .. } => std::slice::from_ref(task),
            Subject::Train(tasks) => tasks,
            Subject::Inquiry => &[],
        }
    }

    fn purpose(&self) -> Purpose {
        match self.test {
            Test::Checks { .. } => Purpose::Check,
            Test::Review { .. } => Purpose::Review,
            Test::Ask(_) => Purpose::Inquiry,
        }
    }

    fn site(&self, worktree: WorktreeId) -> Site {
        Site {
            worktree,
            upkeep: self.upkeep.clone(),
            task: if let Test::Ask(question) = &self.test { question.task.clone() } else { self.lane().cloned() },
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
                    reviewer: (**reviewer).clone(),
                    base: self.base.clone(),
                    head: self.commit.sha.clone(),
                    checks: checks.clone(),
                    folders: folders.clone(),
                };
                (Effect::Review(Box::new(assessment)), JobKind::Review { role: reviewer.name.clone() })
            }
            Test::Ask(question) => {
                (Effect::Ask { site, question: question.clone() }, JobKind::Review { role: question.role.name.clone() })
            }
        })
    }
}
