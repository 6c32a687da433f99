//! Claude Code as a dispatcher.

use fleetlane_core::connection::Piece;
use fleetlane_core::mandate::Mandate;
use serde_json::json;

use super::Claude;
use crate::{Dispatcher, Setup};

/// The person's own, unlike `settings.json`.
const SETTINGS: &str = ".claude/settings.local.json";
const WEEK_SECONDS: u32 = 7 * 24 * 3600;

impl Dispatcher for Claude {
    fn skills(&self) -> &'static str {
        ".claude/skills"
    }

    fn pieces(&self, setup: &Setup) -> Vec<Piece> {
        let waits = [("asyncRewake", json!(true)), ("timeout", json!(WEEK_SECONDS))];
        let wakes = ["SessionStart", "Stop", "StopFailure"].map(|event| setup.wake(SETTINGS, "claude", event, &waits));
        let pieces = [
            Piece::key(".mcp.json", "mcpServers.fleetlane", setup.server("claude")),
            Piece::item(SETTINGS, "enabledMcpjsonServers", "\"fleetlane\"", json!("fleetlane")),
            Piece::key(SETTINGS, &format!("env.{}", Mandate::VARIABLE), json!(setup.terms.allow)),
            setup.guard(SETTINGS),
        ];
        pieces.into_iter().chain(wakes.into_iter().flatten()).collect()
    }

    /// With `--print`, Claude waits for every hook, and so would never begin.
    fn can_be_woken(&self, variable: &dyn Fn(&str) -> Option<String>) -> bool {
        variable("CLAUDE_CODE_SESSION_ATTENDED").is_none_or(|it| it == "1")
            && !variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|it| it.starts_with("sdk"))
    }

    fn next_step(&self) -> &'static str {
        "Start `claude` in this checkout, and ask it how the fleet stands."
    }
}
