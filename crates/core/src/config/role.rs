//! Roles: named ways to run an agent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Settings;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Role {
    /// `claude`, `codex`, `opencode`, `acp` or `command`.
    pub agent: String,
    /// As the agent names it. By default, the agent's own choice.
    pub model: Option<String>,
    /// How hard the model thinks, for `claude` and `codex`.
    pub effort: Option<String>,
    /// One of the agent's own agents, defined in the base.
    pub persona: Option<String>,
    /// The program and arguments of an `acp` or `command` agent. `{root}` stands for your checkout.
    #[serde(default)]
    pub command: Vec<String>,
    /// Where its jobs run.
    #[serde(default)]
    pub runner: Runner,
    /// For `container` and `kubernetes`: an image with git, a shell and the agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The bounds and the place of its containers or pods.
    #[serde(default, rename = "container", skip_serializing_if = "Option::is_none")]
    pub settings: Option<Box<Settings>>,
    /// The default is `work` for a worker. A reviewer is always `read-only`.
    pub permissions: Option<Permissions>,
    /// Wraps the brief, with `{brief}` and `{id}`.
    pub prompt: Option<String>,
    /// The role that does its work when its agent is missing, cannot log in or has spent its quota.
    pub fallback: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Runner {
    #[default]
    Process,
    Tmux,
    Herdr,
    Container,
    Kubernetes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Permissions {
    /// Edits and runs commands unasked.
    Work,
    ReadOnly,
    /// Asks a person, in its pane.
    Ask,
    /// Turns off the agent's own permission checks and sandbox.
    Bypass,
}

impl Runner {
    pub fn has_panes(self) -> bool {
        matches!(self, Self::Tmux | Self::Herdr)
    }

    pub fn is_contained(self) -> bool {
        matches!(self, Self::Container | Self::Kubernetes)
    }
}

impl Role {
    /// The paths that its `command` names in the operator's checkout.
    pub fn files_from_root(&self) -> impl Iterator<Item = &str> {
        self.command.iter().filter_map(|word| Some(word.split_once("{root}")?.1.trim_start_matches('/')))
    }

    /// The text that the agent gets for `brief`.
    pub fn wrap(&self, id: &str, brief: &str) -> String {
        // The id goes in first, so that a brief that holds "{id}" stays as it is.
        self.prompt.as_deref().unwrap_or("{brief}").replace("{id}", id).replace("{brief}", brief)
    }
}
