//! What an agent streams during a turn, as log text.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::text::{self, items, string};

/// Far more than is kept of what an agent says.
const MOST_SPEECH: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Updates {
    /// It comes in pieces, and half a secret would slip past the log's redaction.
    speech: String,
    /// The running tool calls that are commands, whose output is worth the room.
    commands: BTreeSet<String>,
    last_call: String,
}

impl Updates {
    pub(super) fn listen(&mut self, update: &Value) {
        if self.speech.len() < MOST_SPEECH {
            self.speech += string(&update["content"]["text"]);
        }
    }

    /// All that it has said since the last time.
    pub(super) fn take_speech(&mut self) -> Option<String> {
        text::words(&std::mem::take(&mut self.speech))
    }

    pub(super) fn tool(&mut self, update: &Value) -> Option<String> {
        let (id, status) = (string(&update["toolCallId"]), string(&update["status"]));
        if update["kind"] == "execute" {
            self.commands.insert(id.to_owned());
        }
        if matches!(status, "completed" | "failed") {
            let output = items(&update["content"]).filter_map(|part| text::output(string(&part["content"]["text"])));
            return text::join(output).filter(|_| self.commands.remove(id) || status == "failed");
        }
        let call = match update["rawInput"]["command"].as_str() {
            Some(command) => format!("$ {command}"),
            // Its command is yet to come.
            None if status == "pending" && update["rawInput"].is_object() && self.commands.contains(id) => return None,
            None => update["title"].as_str()?.to_owned(),
        };
        // A running command is announced again with each piece of its output.
        let is_new = std::mem::replace(&mut self.last_call, format!("{id} {call}")) != self.last_call;
        is_new.then(|| text::line(&call))
    }
}
