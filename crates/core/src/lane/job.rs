//! The jobs that a lane has had.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Lane;
use crate::event::gist;
use crate::id::IntentId;
use crate::outcome::{Ending, Outcome};
use crate::pulse::Pulse;
use crate::usage::Usage;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: IntentId,
    #[serde(flatten)]
    pub kind: JobKind,
    pub began_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub ending: Option<Ending>,
    pub usage: Usage,
    /// While it runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pulse: Option<Box<Pulse>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum JobKind {
    Worker { number: u32 },
    Check { command: String },
    Review { role: String },
    Setup,
}

impl JobKind {
    /// As the subject of a sentence.
    pub fn actor(&self) -> String {
        match self {
            Self::Worker { .. } => "the worker".to_owned(),
            Self::Check { command } => format!("`{}`", gist(command)),
            Self::Review { role } => role.clone(),
            Self::Setup => "`setup`".to_owned(),
        }
    }
}

impl Lane {
    pub fn usage(&self) -> Usage {
        self.jobs.iter().map(|job| job.usage).sum()
    }

    pub(crate) fn job_began(&mut self, id: IntentId, kind: JobKind, now: Timestamp) {
        self.jobs.push(Job {
            id,
            kind,
            began_at: now,
            ended_at: None,
            ending: None,
            usage: Usage::default(),
            pulse: None,
        });
    }

    pub(crate) fn job_ended(&mut self, id: IntentId, outcome: &Outcome, now: Timestamp) {
        let Some(job) = self.jobs.iter_mut().rfind(|job| job.id == id) else { return };
        (job.ended_at, job.pulse) = (Some(now), None);
        if let Outcome::Ended(end) = outcome {
            job.ending = Some(end.ending.clone());
            job.usage = end.usage;
        }
    }
}
