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
            Piece::key(".mcp.json", "mcpServers.fleetlane", setup.server()),
            Piece::item(SETTINGS, "enabledMcpjsonServers", "\"fleetlane\"", json!("fleetlane")),
            Piece::key(SETTINGS, &format!("env.{}", Mandate::VARIABLE), json!(setup.terms.allow)),
            setup.guard(SETTINGS),
        ];
        pieces.into_iter().chain(wakes.into_iter().flatten()).collect()
    }

    fn next_step(&self) -> &'static str {
        "Start `claude` in this checkout, and ask it how the fleet stands."
    }
}
