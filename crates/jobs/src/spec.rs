//! What a supervisor is told. It holds no secret: those stay in the environment.

use std::path::PathBuf;
use std::time::Duration;

use fleetlane_agents::{Duty, Input};
use fleetlane_core::config::{Role, Runner};
use fleetlane_core::id::IntentId;
use fleetlane_core::lane::NamedRole;
use fleetlane_core::pulse::Letter;
use serde::{Deserialize, Serialize};

use crate::containers::ContainerSpec;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spec {
    pub argv: Vec<String>,
    pub worktree: PathBuf,
    pub set_env: Vec<(String, String)>,
    pub unset_env: Vec<String>,
    /// Secret variables that the job gets all the same.
    pub pass_env: Vec<String>,
    pub timeout: Duration,
    pub agent: Option<AgentJob>,
    /// A command of the operator's own: it keeps their secrets, and its last line is its answer.
    #[serde(default)]
    pub is_errand: bool,
    /// Written into the job's folder before it starts.
    pub files: Vec<File>,
    #[serde(default)]
    pub pane: Option<PaneSpec>,
    /// With one, `argv` and `set_env` hold inside.
    #[serde(default)]
    pub container: Option<Box<ContainerSpec>>,
    #[serde(default)]
    pub outbox: Option<Outbox>,
    /// After this long without a sign of life, it raises an alert.
    #[serde(default)]
    pub silence: Option<Duration>,
}

impl Spec {
    pub(crate) fn input(&self) -> Input {
        self.agent.as_ref().map(|job| job.input).unwrap_or_default()
    }

    pub(crate) fn is_worker(&self) -> bool {
        self.agent.as_ref().is_some_and(|job| matches!(job.duty, Duty::Work { .. }))
    }

    /// Whether its standard output is read, and so must be kept apart from its errors.
    pub(crate) fn has_protocol(&self) -> bool {
        self.agent.as_ref().map_or(self.is_errand, |job| {
            let agent = fleetlane_agents::find(&job.agent);
            agent.is_some_and(|agent| job.input != Input::Prompt || agent.has_protocol(&job.duty))
        })
    }

    pub(crate) fn agent_name(&self) -> &str {
        self.agent.as_ref().map_or("", |job| &job.agent)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PaneSpec {
    pub runner: Runner,
    pub label: String,
}

/// Where a job's pulses go, and the bells to ring then.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outbox {
    pub job: IntentId,
    pub pulses: PathBuf,
    pub bells: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentJob {
    pub agent: String,
    pub duty: Duty,
    pub prompt: String,
    /// What `fleetlane pull` prints. Only a worker has one.
    pub brief: Option<String>,
    #[serde(default)]
    pub criteria: Criteria,
    #[serde(default)]
    pub role: Role,
    #[serde(default)]
    pub role_name: String,
    #[serde(default)]
    pub input: Input,
    /// The numbers of the messages that are in the prompt.
    #[serde(default)]
    pub carried: Vec<u32>,
    /// Those that follow it.
    #[serde(default)]
    pub letters: Vec<Letter>,
}

impl AgentJob {
    /// One that is no worker's.
    pub fn new(NamedRole { name, role }: &NamedRole, duty: Duty, prompt: String) -> Self {
        let (brief, criteria, input, carried, letters) = Default::default();
        let (agent, role, role_name) = (role.agent.clone(), role.clone(), name.clone());
        Self { agent, role, role_name, duty, prompt, brief, criteria, input, carried, letters }
    }
}

/// What a worker's commands know of its task.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Criteria {
    pub count: usize,
    /// The numbers of those that its `done` needs evidence for.
    pub owed: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub contents: String,
    pub executable: bool,
}
