//! Who builds and who reviews, given the agents that are installed.

use fleetlane_core::config::DEFAULT_ROLE;
use serde::Serialize;

pub const AGENTS: [&str; 3] = ["claude", "codex", "opencode"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ProposedRole {
    pub name: &'static str,
    pub agent: &'static str,
    /// Unset means the agent's own default.
    pub model: Option<&'static str>,
}

/// The builder, and two reviewers that differ as much as they can: in vendor, or else in model.
pub fn propose(installed: &[&str]) -> (ProposedRole, [ProposedRole; 2]) {
    let role = |name, agent, model| ProposedRole { name, agent, model };
    match (installed.contains(&"claude"), installed.contains(&"codex")) {
        (true, true) => (
            role(DEFAULT_ROLE, "claude", None),
            [role("claude-review", "claude", None), role("codex-review", "codex", None)],
        ),
        // Both models are named, since the user's own default could be either one.
        (false, true) => (
            role(DEFAULT_ROLE, "codex", None),
            [role("astra-review", "codex", Some("gpt-6.3-astra")), role("sol-review", "codex", Some("gpt-6.2-sol"))],
        ),
        // Its models depend on the user's providers, which only they know.
        (false, false) if installed.contains(&"opencode") => (
            role(DEFAULT_ROLE, "opencode", None),
            [role("first-review", "opencode", None), role("second-review", "opencode", None)],
        ),
        (_, false) => (
            role(DEFAULT_ROLE, "claude", None),
            [role("opus-review", "claude", Some("opus")), role("sonnet-review", "claude", Some("sonnet"))],
        ),
    }
}
