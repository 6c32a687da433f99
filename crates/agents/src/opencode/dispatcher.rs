//! OpenCode as a dispatcher. One plugin holds it all, as OpenCode rewrites the settings files that it reads.

use fleetlane_core::connection::Piece;
use fleetlane_core::mandate::Mandate;
use serde_json::json;

use super::OpenCode;
use crate::{Dispatcher, Setup};

impl Dispatcher for OpenCode {
    fn skills(&self) -> &'static str {
        ".opencode/skills"
    }

    fn pieces(&self, Setup { program, terms, .. }: &Setup) -> Vec<Piece> {
        let setup =
            json!({ "program": program, "allow": terms.allow, "wake": terms.wake, "variable": Mandate::VARIABLE });
        let plugin = format!("const SETUP = {setup}\n{}", include_str!("dispatcher.js"));
        vec![Piece::file(".opencode/plugins/fleetlane.js", plugin)]
    }

    fn next_step(&self) -> &'static str {
        "Start `opencode` in this checkout, and ask it how the fleet stands."
    }
}
