//! The commands and sub-agents that Codex has left running, as its transcript tells. Their end does not wake it.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::text::{items, string};

#[derive(Default)]
pub(super) struct Background {
    running: BTreeSet<String>,
    /// A list of commands can be older than an end that is written before it.
    ended_commands: BTreeSet<String>,
}

impl Background {
    pub(super) fn has_work(&self) -> bool {
        !self.running.is_empty()
    }

    pub(super) fn read(&mut self, kind: &str, payload: &Value) {
        match (kind, string(&payload["item"]["type"])) {
            // Only what has changed is listed, and what is gone is null.
            ("world_state", _) => {
                for (id, command) in fields(&payload["state"]["command_sessions"]["sessions"]) {
                    if command.is_null() || command["status"].is_string() {
                        self.set(id, command["status"] == "Running" && !self.ended_commands.contains(id));
                    }
                }
            }
            ("event_msg", "CommandExecution") => {
                let id = string(&payload["item"]["process_id"]);
                self.ended_commands.insert(id.to_owned());
                self.set(id, false);
            }
            ("event_msg", "CollabAgentToolCall") => {
                let is_closed = payload["item"]["tool"] == "close_agent";
                for (id, state) in fields(&payload["item"]["agents_states"]) {
                    self.set(id, !is_closed && matches!(string(state), "pending_init" | "running"));
                }
            }
            ("response_item", _) if payload["role"] == "user" => {
                let notices = items(&payload["content"])
                    .filter_map(|part| string(&part["text"]).strip_prefix("<subagent_notification>"));
                notices.for_each(|notice| self.running.retain(|id| !notice.contains(&format!("\"{id}\""))));
            }
            _ => {}
        }
    }

    fn set(&mut self, id: &str, is_running: bool) {
        if is_running {
            self.running.insert(id.to_owned());
        } else {
            self.running.remove(id);
        }
    }
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
