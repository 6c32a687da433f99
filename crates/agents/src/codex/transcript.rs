//! The transcript that the interactive Codex writes. Unlike its hooks, it tells of every turn's end, and in order.

use serde_json::Value;

use super::background::Background;
use super::errors::trouble;
use super::protocol::{path_end, usage};
use crate::meter::Meter;
use crate::text::{self, items, string};
use crate::{Account, Act, Duty, Trouble};

pub(super) enum Event {
    Began,
    Prompt(String),
    Ended(&'static str),
    Log(String),
}

pub(super) struct Transcript {
    pub(super) account: Account,
    pub(super) background: Background,
    meter: Meter,
    /// The conversation that is followed. A person can begin another.
    session: String,
    /// Until this turn, the file tells of earlier jobs.
    first_turn: Option<String>,
}

impl Transcript {
    pub(super) fn new(duty: &Duty) -> Self {
        let (account, background, session, first_turn) = Default::default();
        Self { account, background, meter: Meter::new(duty), session, first_turn }
    }

    /// Takes the hook's payload.
    pub(super) fn locate(&mut self, hook: &Value) -> Vec<Act> {
        let [session, turn, path] = ["session_id", "turn_id", "transcript_path"].map(|key| string(&hook[key]));
        if session == self.session || path.is_empty() || hook["agent_id"].is_string() {
            return Vec::new();
        }
        (self.session, self.first_turn) = (session.to_owned(), Some(turn.to_owned()));
        self.background = Background::default();
        self.meter.begin(&mut self.account, session);
        self.account.model = hook["model"].as_str().map(str::to_owned);
        vec![Act::Log(text::line(&format!("conversation {session}"))), Act::Follow(path.into())]
    }

    pub(super) fn read(&mut self, line: &str) -> Vec<Event> {
        let record = serde_json::from_str::<Value>(line).unwrap_or_default();
        let payload = &record["payload"];
        self.first_turn.take_if(|turn| payload["turn_id"] == **turn);
        if self.first_turn.is_some() {
            return Vec::new();
        }
        self.background.read(string(&record["type"]), payload);
        match (string(&record["type"]), string(&payload["type"])) {
            ("token_usage_record", _) => {
                self.meter.add(&mut self.account, usage(&payload["usage"]));
                Vec::new()
            }
            ("event_msg", "task_started") => {
                // A later turn may make up for a failed one.
                self.account.trouble.take_if(|trouble| matches!(trouble, Trouble::Failed(_)));
                self.account.last_words = None;
                vec![Event::Began]
            }
            ("event_msg", "task_complete") if payload["error"].is_object() => {
                let why = text::words(string(&payload["error"]["message"])).unwrap_or("the turn failed".to_owned());
                let log = Event::Log(format!("error: {why}"));
                self.account.trouble.get_or_insert(trouble(why));
                vec![log, Event::Ended("failed")]
            }
            ("event_msg", "task_complete") => vec![Event::Ended("ended")],
            ("event_msg", "turn_aborted") => vec![Event::Ended("was interrupted")],
            ("event_msg", "item_completed") => Vec::from_iter(self.completed(&payload["item"])),
            ("response_item", "function_call" | "custom_tool_call") => vec![Event::Log(call(payload))],
            _ => Vec::new(),
        }
    }

    fn completed(&mut self, item: &Value) -> Option<Event> {
        let said = || items(&item["content"]).map(|part| string(&part["text"])).collect::<String>();
        let log = match string(&item["type"]) {
            "UserMessage" => return Some(Event::Prompt(said())),
            "AgentMessage" => {
                self.account.last_words = Some(text::words(&said())?);
                self.account.last_words.clone()
            }
            "CommandExecution" => super::protocol::outcome(item),
            "FileChange" => text::join(
                item["changes"].as_object()?.keys().map(|path| text::line(&format!("editing {}", path_end(path)))),
            ),
            _ => None,
        };
        log.map(Event::Log)
    }
}

fn call(call: &Value) -> String {
    let arguments = serde_json::from_str::<Value>(string(&call["arguments"])).unwrap_or_default();
    text::line(&match arguments["cmd"].as_str() {
        Some(command) => format!("$ {command}"),
        None => format!("calling {}", string(&call["name"])),
    })
}
