//! What a supervisor is told. It holds no secret: those stay in the environment.

use std::path::PathBuf;
use std::time::Duration;

use fleetlane_agents::Duty;
use serde::{Deserialize, Serialize};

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
