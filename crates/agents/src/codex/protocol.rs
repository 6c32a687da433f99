//! The events of `codex exec --json`.

use fleetlane_core::control::RefusalKind;
use fleetlane_core::usage::Usage;
use serde_json::Value;

use super::errors::trouble;
use crate::meter::Meter;
use crate::text::{self, count, items, string};
use crate::{Account, Duty, Protocol, Trouble};

pub(super) struct Stream {
    duty: Duty,
    account: Account,
    meter: Meter,
    /// The latest message. It counts as the answer once the turn has ended well.
    answer: Option<String>,
}

impl Protocol for Stream {
    fn read(&mut self, line: &str) -> Option<String> {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return text::words(line) };
        match string(&event["type"]) {
            "thread.started" => {
                let id = event["thread_id"].as_str()?;
                self.meter.begin(&mut self.account, id);
                Some(text::line(&format!("conversation {id}")))
            }
            "item.started" => started(&event["item"]).as_deref().map(text::line),
            "item.completed" => self.completed(&event["item"]),
            "turn.completed" => {
                self.meter.total(&mut self.account, usage(&event["usage"]));
                self.account.take_answer(&self.duty, self.answer.take().as_deref());
                None
            }
            "turn.failed" => {
                let message = text::words(string(&event["error"]["message"])).unwrap_or("the turn failed".to_owned());
                self.account.take_answer(&self.duty, None);
                self.account.trouble.get_or_insert(trouble(message.clone()));
                Some(format!("error: {message}"))
            }
            // Codex may yet recover, but not from a refused key.
            "error" => {
                let message = text::words(string(&event["message"]))?;
                if let refusal @ Trouble::Refused { kind: RefusalKind::Login, .. } = trouble(message.clone()) {
                    self.account.trouble.get_or_insert(refusal);
                }
                Some(format!("warning: {}", text::line(&message)))
            }
            _ => None,
        }
    }

    fn account(&self) -> &Account {
        &self.account
    }
}

impl Stream {
    pub(super) fn new(duty: &Duty) -> Self {
        Self { duty: duty.clone(), account: Account::default(), meter: Meter::new(duty), answer: None }
    }

    fn completed(&mut self, item: &Value) -> Option<String> {
        match string(&item["type"]) {
            "agent_message" => {
                let message = string(&item["text"]);
                self.account.last_words = Some(text::words(message)?);
                self.answer = Some(message.to_owned());
                self.account.last_words.clone()
            }
            "command_execution" => outcome(item),
            "file_change" => {
                let verb = if item["status"] == "failed" { "could not edit" } else { "editing" };
                let line = |change: &Value| text::line(&format!("{verb} {}", path_end(string(&change["path"]))));
                text::join(items(&item["changes"]).map(line))
            }
            "web_search" => Some(text::line(&format!("searching the web for {}", string(&item["query"])))),
            "mcp_tool_call" => text::output(string(&item["error"]["message"])),
            "error" => Some(format!("warning: {}", text::line(string(&item["message"])))),
            _ => None,
        }
    }
}

fn started(item: &Value) -> Option<String> {
    match string(&item["type"]) {
        "command_execution" => Some(format!("$ {}", without_shell(string(&item["command"])))),
        "mcp_tool_call" => Some(format!("calling {}.{}", string(&item["server"]), string(&item["tool"]))),
        "collab_tool_call" => Some(format!("calling {}", string(&item["tool"]))),
        _ => None,
    }
}

/// Of a command.
pub(super) fn outcome(item: &Value) -> Option<String> {
    let failure = item["exit_code"].as_i64().filter(|code| *code != 0).map(|code| format!("  exit {code}"));
    text::join(text::output(string(&item["aggregated_output"])).into_iter().chain(failure))
}

/// `cargo test` for `/bin/bash -lc 'cargo test'`.
fn without_shell(command: &str) -> String {
    match shlex::split(command).as_deref() {
        Some([_, flag, script]) if matches!(flag.as_str(), "-c" | "-lc") => script.clone(),
        _ => command.to_owned(),
    }
}

/// Codex gives absolute paths, and never says where its worktree begins.
pub(super) fn path_end(path: &str) -> String {
    match path.rmatch_indices('/').nth(1) {
        Some((at, _)) if at > 0 && path.starts_with('/') => format!("…{}", &path[at..]),
        _ => path.to_owned(),
    }
}

pub(super) fn usage(usage: &Value) -> Usage {
    let cached_tokens = count(&usage["cached_input_tokens"]);
    let input_tokens = count(&usage["input_tokens"]).saturating_sub(cached_tokens);
    let usage =
        Usage { input_tokens, cached_tokens, output_tokens: count(&usage["output_tokens"]), ..Usage::default() };
    Usage { unpriced_tokens: usage.tokens(), ..usage }
}
