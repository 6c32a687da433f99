//! A worker in a pane. Its plugin tells of letters, turns and dialogs, and its transcript of what it does and uses.

use std::collections::HashMap;
use std::time::Duration;

use fleetlane_core::pulse::{Letter, Progress};
use serde_json::Value;

use super::plugin;
use super::protocol::Stream;
use super::startup::Startup;
use crate::text::{self, count, string};
use crate::{Account, Act, Cue, Moment, Protocol, Session, Trouble};

/// A command that Claude is idle after for this long has begun no turn of the model's.
const COMMAND_SETTLES: Duration = Duration::from_secs(1);

#[derive(Default, PartialEq)]
enum Turn {
    #[default]
    None,
    Command,
    Model,
}

pub(super) struct Pane {
    stream: Stream,
    /// Until the plugin is loaded.
    startup: Option<Startup>,
    transcript: Transcript,
    /// The texts that Claude has not begun on.
    prompts: HashMap<u32, String>,
    turn: Turn,
    is_idle: bool,
    has_background_work: bool,
    acts: Vec<Act>,
}

#[derive(Default)]
struct Transcript {
    path: String,
    /// When the plugin was loaded. What is older belongs to the conversation's earlier jobs.
    since: String,
    is_caught_up: bool,
    /// After `/clear`, its totals are another conversation's.
    is_replaced: bool,
}

impl Protocol for Pane {
    fn read(&mut self, _line: &str) -> Option<String> {
        None
    }

    fn account(&self) -> &Account {
        &self.stream.account
    }

    fn hear(&mut self, cue: Cue) {
        match cue {
            Cue::Hook(payload) => self.event(&serde_json::from_str(payload).unwrap_or_default()),
            Cue::Line(line) => self.row(&serde_json::from_str(line).unwrap_or_default()),
            Cue::Screen(piece) => self.acts.extend(self.startup.iter_mut().flat_map(|startup| startup.see(piece))),
            Cue::Key => self.startup.iter_mut().for_each(Startup::forget),
            Cue::Time if self.turn == Turn::Command && self.is_idle => self.end("ended"),
            Cue::Time if self.turn == Turn::Command => self.acts.push(Act::Wake(COMMAND_SETTLES)),
            _ => {}
        }
    }

    fn send(&mut self, letter: &Letter, _moment: Moment) -> bool {
        self.prompts.insert(letter.id, super::prompt(letter));
        self.acts.push(plugin::post(letter));
        true
    }

    fn acts(&mut self) -> Vec<Act> {
        std::mem::take(&mut self.acts)
    }
}

impl Pane {
    pub(super) fn new(session: &Session) -> Self {
        let mut stream = Stream::new(session.duty);
        session.worktree.clone_into(&mut stream.worktree);
        let (transcript, prompts, turn, has_background_work, acts) = Default::default();
        let startup = Some(Startup::default());
        Self { stream, startup, transcript, prompts, turn, is_idle: true, has_background_work, acts }
    }

    fn event(&mut self, event: &Value) {
        let id = u32::try_from(count(&event["id"])).unwrap_or(u32::MAX);
        match string(&event["event"]) {
            "ready" if self.startup.take().is_some() => {
                string(&event["at"]).clone_into(&mut self.transcript.since);
                self.acts.push(Act::Dialog(None));
            }
            "state" => {
                self.is_idle = event["status"] == "idle";
                self.acts.push(Act::Dialog(event["waiting_for"].as_str().map(dialog)));
            }
            "received" => self.acts.push(Act::Letter(id, Progress::Received)),
            "unknown" => self.acts.push(Act::Letter(id, Progress::UnknownCommand)),
            "refused" => {
                let why = Act::Log(text::line(&format!("message {id}: {}", string(&event["why"]))));
                self.acts.extend([why, Act::Letter(id, Progress::Undelivered)]);
            }
            "held" => self.type_in(id),
            "entered" => self.entered(id, event["is_command"] == true),
            "began" => self.began(event),
            "background" => self.has_background_work = count(&event["tasks"]) > 0,
            "failed" => self.failed(event),
            "ended" => {
                let words = &mut self.stream.account.last_words;
                *words = text::words(string(&event["answer"])).or(words.take());
                self.end(match string(&event["reason"]) {
                    "aborted" => "was interrupted",
                    "error" => "failed",
                    "refusal" => "was refused by the model",
                    _ => "ended",
                });
            }
            _ => {}
        }
    }

    /// After an Escape, Claude takes only what comes from its terminal. The plugin has seen it idle, with no draft.
    fn type_in(&mut self, id: u32) {
        // Any other control character would be a key.
        let is_text = |text: &String| text.chars().all(|c| !c.is_control() || c.is_ascii_whitespace());
        if let Some(text) = self.prompts.remove(&id).filter(is_text) {
            // The space closes a menu of completions, which would take the Enter.
            self.acts.push(Act::Write(format!("\x1b[200~{text} \x1b[201~\r")));
        }
    }

    fn entered(&mut self, id: u32, is_command: bool) {
        self.prompts.remove(&id);
        self.acts.push(Act::Letter(id, Progress::Working));
        if is_command && self.turn != Turn::Model {
            self.turn = Turn::Command;
            self.acts.push(Act::Wake(COMMAND_SETTLES));
        }
    }

    fn began(&mut self, event: &Value) {
        self.turn = Turn::Model;
        self.acts.push(Act::TurnBegan);
        self.acts.extend(self.stream.init(event).map(Act::Log));
        let (path, transcript) = (string(&event["transcript"]), &mut self.transcript);
        if !path.is_empty() && path != transcript.path {
            transcript.is_replaced = !std::mem::replace(&mut transcript.path, path.to_owned()).is_empty();
            self.acts.push(Act::Follow(path.into()));
        }
    }

    fn failed(&mut self, event: &Value) {
        let message = text::words(string(&event["text"])).unwrap_or_else(|| "the turn ended with an error".to_owned());
        let mut numbers = message.split([' ', '(', ')']).filter_map(|word| word.parse().ok());
        let status = numbers.find(|number| (400..600).contains(number)).unwrap_or_default();
        self.has_background_work = false;
        self.acts.push(Act::Log(self.stream.fail(status, string(&event["error"]), message)));
    }

    /// Only the transcript says when a subscription's limit ends, and that may come after the turn has failed.
    fn limit(&mut self, row: &Value) {
        self.stream.limit(&row["quotaLimits"]);
        if let Some(Trouble::Refused { why, .. }) = self.stream.account.trouble.clone() {
            self.stream.account.trouble = None;
            self.stream.fail(count(&row["apiErrorStatus"]), string(&row["error"]), why);
        }
    }

    fn end(&mut self, reason: &str) {
        self.turn = Turn::None;
        self.acts.push(Act::TurnEnded { reason: reason.to_owned(), has_background_work: self.has_background_work });
    }

    /// Messages have the same form as in the stream. Claude writes its totals as it exits.
    fn row(&mut self, row: &Value) {
        let transcript = &mut self.transcript;
        transcript.is_caught_up |= string(&row["timestamp"]) >= transcript.since.as_str();
        match string(&row["type"]) {
            _ if !transcript.is_caught_up => {}
            "assistant" if row["error"].is_string() && row["quotaLimits"].is_object() => self.limit(row),
            "assistant" | "user" => {
                // The transcript lags behind the plugin, which has the last word.
                let words = self.stream.account.last_words.clone().filter(|_| self.turn == Turn::None);
                self.acts.extend(self.stream.take(row).map(Act::Log));
                self.stream.account.last_words = words.or(self.stream.account.last_words.take());
            }
            "cost-state" if !transcript.is_replaced => self.stream.total(&row["modelUsage"], &row["totalCostUSD"]),
            _ => {}
        }
    }
}

fn dialog(waiting_for: &str) -> String {
    match waiting_for {
        "permission prompt" => "a request for permission".to_owned(),
        "input needed" => "a question".to_owned(),
        "dialog open" => "a dialog".to_owned(),
        other => format!("a {}", text::line(other)),
    }
}
