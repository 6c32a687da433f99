//! The end of a job.

use crate::config::Size;
use crate::control::Refused;
use crate::pulse::Pulse;
use crate::usage::{Conversation, Usage};
use crate::verdict::Verdict;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// How a job ended, and what it left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobEnd {
    pub ending: Ending,
    pub duration_ms: u64,
    /// The end of its log.
    pub output: String,
    pub usage: Usage,
    pub conversation: Option<Conversation>,
    pub model: Option<String>,
    pub verdict: Option<Verdict>,
    /// What a shaper or a command of the operator's has answered, not read yet.
    #[serde(default)]
    pub answer: Option<String>,
    /// Why its provider turned it away, if it did.
    #[serde(default)]
    pub refusal: Option<Refused>,
    pub report: Option<Report>,
    /// A worker's evidence, by the number of the criterion.
    #[serde(default)]
    pub ticks: BTreeMap<usize, String>,
    /// Its last one.
    #[serde(default)]
    pub pulse: Option<Box<Pulse>>,
    /// The refs that hold what came back from its container beside the lane's branch.
    #[serde(default)]
    pub aside: Vec<String>,
    /// What went wrong around it, without changing how it ended.
    #[serde(default)]
    pub remarks: Vec<String>,
}

impl JobEnd {
    pub fn bare(ending: Ending) -> Self {
        let (output, usage, conversation, model, verdict, answer, refusal, report, ticks, pulse) = Default::default();
        Self {
            ending,
            duration_ms: 0,
            output,
            usage,
            conversation,
            model,
            verdict,
            answer,
            refusal,
            report,
            ticks,
            pulse,
            aside: Vec::new(),
            remarks: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// Death by a signal is 128 plus its number, as in a shell.
    Exited(i32),
    TimedOut,
    Stopped,
    /// Its supervisor died. Its processes have been ended.
    Lost,
    /// Someone closed its pane, or the multiplexer died.
    PaneGone,
    /// Its container or pod was taken from under it, for this reason.
    Platform(String),
    /// With the limit.
    OutOfMemory(Size),
    /// What came back from its container was refused, for this reason.
    BadResult(String),
    /// In its container, with this status.
    SetupFailed(i32),
    NotLaunched(String),
    /// The agent's provider refused it or failed.
    Provider(String),
    /// The agent reported an error of its own.
    AgentFailed(String),
}

impl Ending {
    pub const SUCCESS: Self = Self::Exited(0);

    /// Whether it was ended by an accident that is no fault of its own.
    pub fn is_lost(&self) -> bool {
        matches!(self, Self::Lost | Self::PaneGone | Self::Platform(_))
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Stopped => f.write_str("was stopped"),
            Self::Lost => f.write_str("lost its supervisor"),
            Self::PaneGone => f.write_str("lost its pane"),
            Self::Platform(why) => write!(f, "was cut off: {why}"),
            Self::OutOfMemory(limit) => write!(f, "ran out of memory at {limit}: raise the role's `container.memory`"),
            Self::BadResult(why) => write!(f, "left a result that cannot be taken: {why}"),
            Self::SetupFailed(code) => write!(f, "could not start: `setup` exited with status {code}"),
            Self::NotLaunched(why) => write!(f, "could not start: {why}"),
            Self::Provider(why) => write!(f, "was turned away by its provider: {why}"),
            Self::AgentFailed(why) => write!(f, "failed: {why}"),
        }
    }
}

/// What a worker said with `fleetlane release`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub result: ReportKind,
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReportKind {
    Done,
    Partial,
    Failed,
    Blocked,
}

impl fmt::Display for ReportKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Done => "done",
            Self::Partial => "partial",
            Self::Failed => "failed",
            Self::Blocked => "blocked",
        })
    }
}
