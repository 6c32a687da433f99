//! Codex as a dispatcher.

use fleetlane_core::connection::Piece;
use fleetlane_core::mandate::Mandate;
use serde_json::json;

use super::Codex;
use crate::{Dispatcher, Setup};

const CONFIG: &str = ".codex/config.toml";
const HOOKS: &str = ".codex/hooks.json";
/// `plan` takes as long as its shaper does.
const TOOL_SECONDS: u32 = 3600;

impl Dispatcher for Codex {
    fn skills(&self) -> &'static str {
        ".agents/skills"
    }

    fn pieces(&self, setup: &Setup) -> Vec<Piece> {
        let mut server = setup.server("codex");
        server["tool_timeout_sec"] = json!(TOOL_SECONDS);
        server["env_vars"] = json!(setup.variables);
        let wakes = ["SessionStart", "Stop", "SessionEnd"].map(|event| setup.wake(HOOKS, "codex", event, &[]));
        let pieces = [
            Piece::key(CONFIG, "mcp_servers.fleetlane", server),
            Piece::key(
                CONFIG,
                &format!("shell_environment_policy.set.{}", Mandate::VARIABLE),
                json!(setup.terms.allow),
            ),
            setup.guard(HOOKS),
        ];
        pieces.into_iter().chain(wakes.into_iter().flatten()).collect()
    }

    fn next_step(&self) -> &'static str {
        "Start `codex` in this checkout, trust it and the new hooks when it asks, and ask it how the fleet stands."
    }

    fn wake_command(&self, session: &str, text: &str) -> Option<Vec<String>> {
        Some(["codex", "queue", "--thread", session, "--message", text].map(str::to_owned).into())
    }
}
