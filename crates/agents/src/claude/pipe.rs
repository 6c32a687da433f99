//! A headless worker, with `stream-json` both ways.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use fleetlane_core::pulse::{Letter, Progress};
use serde_json::{Value, json};

use super::protocol::Stream;
use crate::text::{self, items, string};
use crate::{Account, Act, Duty, Moment, Protocol};

const HEAD_CHARACTERS: usize = 200;

/// Claude hands an unknown slash command to the model as text, so it is asked which ones it has.
enum Commands {
    Unasked,
    Asked,
    Known(HashSet<String>),
    /// It would not tell, so each is tried.
    Untold,
}

pub(super) struct Pipe {
    stream: Stream,
    /// A letter's UUID is this and its number. Claude skips a message whose UUID its conversation holds already.
    stem: String,
    /// How each letter begins. Claude quotes one that a hook has blocked, and does not give its UUID.
    heads: BTreeMap<u32, String>,
    last_started: u32,
    commands: Commands,
    has_background_work: bool,
    acts: Vec<Act>,
}

impl Protocol for Pipe {
    fn read(&mut self, line: &str) -> Option<String> {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return text::words(line) };
        match (string(&event["type"]), string(&event["subtype"])) {
            ("command_lifecycle", _) => self.receipt(&event),
            ("system", _) if event["prompt_submit_outcome"]["kind"] == "blocked_by_hook" => self.blocked(&event),
            ("control_response", _) => self.commands = commands(&event["response"]["response"]["commands"]),
            ("system", "init") => {
                if let Commands::Known(names) = &mut self.commands {
                    names.extend(items(&event["slash_commands"]).map(|name| string(name).to_owned()));
                }
                self.acts.push(Act::TurnBegan);
            }
            ("system", "background_tasks_changed") => self.has_background_work = items(&event["tasks"]).count() > 0,
            ("result", _) => {
                let has_failed = event["is_error"] == true;
                let reason = if has_failed { "failed" } else { "ended" }.to_owned();
                self.acts.push(Act::TurnEnded { reason, has_background_work: self.has_background_work && !has_failed });
            }
            _ => {}
        }
        self.stream.take(&event)
    }

    fn account(&self) -> &Account {
        &self.stream.account
    }

    fn send(&mut self, letter: &Letter, _moment: Moment) -> bool {
        match (letter.command(), &self.commands) {
            (Some(_), Commands::Unasked) => {
                self.commands = Commands::Asked;
                let request = json!({ "subtype": "initialize" });
                self.write(&json!({ "type": "control_request", "request_id": "commands", "request": request }));
                return false;
            }
            (Some(_), Commands::Asked) => return false,
            (Some((name, _)), Commands::Known(names)) if !names.contains(name) => {
                self.acts.push(Act::Letter(letter.id, Progress::UnknownCommand));
            }
            _ => {
                self.heads.insert(letter.id, letter.text.trim().chars().take(HEAD_CHARACTERS).collect());
                let uuid = format!("{}{:012}", self.stem, letter.id);
                self.write(
                    &json!({ "type": "user", "uuid": uuid, "message": { "role": "user", "content": super::prompt(letter) } }),
                );
            }
        }
        true
    }

    fn acts(&mut self) -> Vec<Act> {
        std::mem::take(&mut self.acts)
    }
}

impl Pipe {
    pub(super) fn new(duty: &Duty) -> Self {
        let random = format!("{:016x}", RandomState::new().hash_one(()));
        let stem = format!("{}-{}-4{}-8000-", &random[..8], &random[8..12], &random[12..15]);
        Self {
            stream: Stream::new(duty),
            stem,
            heads: BTreeMap::new(),
            last_started: 0,
            commands: Commands::Unasked,
            has_background_work: false,
            acts: Vec::new(),
        }
    }

    fn write(&mut self, message: &Value) {
        self.acts.push(Act::Write(format!("{message}\n")));
    }

    fn receipt(&mut self, event: &Value) {
        let Some(Ok(id)) = string(&event["command_uuid"]).strip_prefix(&self.stem).map(str::parse) else { return };
        match string(&event["state"]) {
            "queued" => self.acts.push(Act::Letter(id, Progress::Received)),
            "started" => {
                self.last_started = id;
                self.acts.push(Act::Letter(id, Progress::Working));
            }
            _ => {}
        }
    }

    /// Letters that have waited for the same tool call start together, before any hook has seen them.
    fn blocked(&mut self, event: &Value) {
        let is_quoted = |head: &str| string(&event["content"]).contains(&format!("Original prompt: {head}"));
        let quoted = self.heads.range(..=self.last_started).rfind(|(_, head)| is_quoted(head));
        let id = quoted.map_or(self.last_started, |(id, _)| *id);
        self.heads.remove(&id);
        let why = text::line(&format!("message {id}: {}", string(&event["prompt_submit_outcome"]["reason"])));
        self.acts.extend([Act::Log(why), Act::Letter(id, Progress::Undelivered)]);
    }
}

fn commands(list: &Value) -> Commands {
    let names = items(list).flat_map(|command| items(&command["aliases"]).chain([&command["name"]]));
    if list.is_array() {
        Commands::Known(names.map(|name| string(name).to_owned()).collect())
    } else {
        Commands::Untold
    }
}
