//! The other end of `plugin.js`: its reports come as hooks, and letters go to it as files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use fleetlane_core::pulse::{Letter, Progress};
use serde_json::{Value, json};

use super::{errors, log, usage};
use crate::meter::Meter;
use crate::text::{self, count, items, string};
use crate::{Account, Act, Cue, Duty, Input, Moment, Protocol, Trouble};

/// A hint below its prompt. Until that is drawn, the screen would miss the conversation and its dialogs.
const FIRST_SCREEN: &str = "commands";
/// In case another version draws something else.
const SCREEN_PATIENCE: Duration = Duration::from_secs(20);
/// A sub-agent's result begins a turn just after its own has ended.
const RESULT_PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Plugin {
    worktree: PathBuf,
    session: Option<String>,
    resumes: bool,
    is_screen_awaited: bool,
    /// How many have been saved.
    letters: u32,
    is_busy: bool,
    /// The other sessions that are busy: sub-agents, and those that a person has begun.
    others: BTreeSet<String>,
    is_result_awaited: bool,
    was_interrupted: bool,
    /// It stands unless the turn goes on.
    failure: Option<Trouble>,
    /// By their ids.
    dialogs: BTreeMap<String, String>,
    meter: Meter,
    account: Account,
    acts: Vec<Act>,
}

impl Protocol for Plugin {
    fn read(&mut self, line: &str) -> Option<String> {
        text::words(line)
    }

    fn account(&self) -> &Account {
        &self.account
    }

    fn hear(&mut self, cue: Cue) {
        match cue {
            Cue::Hook(payload) => {
                let event: Value = serde_json::from_str(payload).unwrap_or_default();
                let text = self.event(string(&event["type"]), &event["properties"]);
                self.acts.extend(text.map(Act::Log));
            }
            Cue::Screen(text) if text.contains(FIRST_SCREEN) => self.is_screen_awaited = false,
            Cue::Time if std::mem::take(&mut self.is_result_awaited) => self.end_turn("ended"),
            Cue::Time => self.is_screen_awaited = false,
            _ => {}
        }
    }

    fn send(&mut self, letter: &Letter, _moment: Moment) -> bool {
        let is_refused = matches!(self.account.trouble, Some(Trouble::Refused { .. }));
        if self.session.is_none() || is_refused || self.is_screen_awaited {
            return false;
        }
        let (command, text) = letter.command().map_or((None, letter.text.as_str()), |(name, rest)| (Some(name), rest));
        let contents = json!({ "id": letter.id, "command": command, "text": text }).to_string();
        self.acts.push(Act::Save { name: format!("opencode-letter-{}.json", self.letters), contents });
        self.letters += 1;
        true
    }

    fn acts(&mut self) -> Vec<Act> {
        std::mem::take(&mut self.acts)
    }
}

impl Plugin {
    pub(super) fn new(duty: &Duty, input: Input, worktree: &Path) -> Self {
        Self {
            worktree: worktree.to_owned(),
            session: None,
            resumes: duty.resumes().is_some(),
            is_screen_awaited: input == Input::Terminal,
            letters: 0,
            is_busy: false,
            others: BTreeSet::new(),
            is_result_awaited: false,
            was_interrupted: false,
            failure: None,
            dialogs: BTreeMap::new(),
            meter: Meter::new(duty),
            account: Account::default(),
            acts: Vec::new(),
        }
    }

    /// Returns the text for the log.
    fn event(&mut self, kind: &str, event: &Value) -> Option<String> {
        // Sub-agents have sessions of their own.
        let is_own = self.session.as_ref().is_some_and(|id| event["sessionID"] == **id);
        let receipt = |progress| Some(Act::Letter(event["id"].as_u64()?.try_into().ok()?, progress));
        match kind {
            "opened" => {
                let id = event["sessionID"].as_str()?;
                self.session = Some(id.to_owned());
                if self.resumes {
                    self.meter.begin(&mut self.account, id);
                }
                self.acts.extend(self.is_screen_awaited.then_some(Act::Wake(SCREEN_PATIENCE)));
                return Some(text::line(&format!("conversation {id}")));
            }
            "failed" => return self.give_up(Trouble::Failed(text::line(string(&event["message"])))),
            "unknown" => self.acts.extend(receipt(Progress::UnknownCommand)),
            "received" => self.acts.extend(receipt(Progress::Received)),
            "working" => {
                // A new one is kept only once it holds the brief: the next job's prompt would take that for read.
                self.meter.begin(&mut self.account, self.session.as_deref()?);
                self.account.model = text::words(string(&event["model"]));
                self.acts.extend(receipt(Progress::Working));
            }
            "call" => return Some(log::call(string(&event["tool"]), &event["input"], &self.worktree)),
            "part" => return self.part(event, is_own),
            "session.status" => return self.status(event, is_own),
            "session.error" if is_own => return self.error(&event["error"]),
            "permission.asked" => {
                let patterns: Vec<_> = items(&event["patterns"]).map(string).collect();
                self.ask(event, &format!("permission for {}: {}", string(&event["permission"]), patterns.join(", ")));
            }
            "question.asked" => self.ask(event, &format!("a question: {}", string(&event["questions"][0]["question"]))),
            "permission.replied" | "question.replied" | "question.rejected" => {
                self.dialogs.remove(string(&event["requestID"]))?;
                self.acts.push(Act::Dialog(self.dialogs.values().next().cloned()));
            }
            _ => {}
        }
        None
    }

    fn ask(&mut self, event: &Value, dialog: &str) {
        self.dialogs.insert(string(&event["id"]).to_owned(), text::line(dialog));
        self.acts.push(Act::Dialog(self.dialogs.values().next().cloned()));
    }

    fn part(&mut self, part: &Value, is_own: bool) -> Option<String> {
        match string(&part["type"]) {
            "text" if is_own => {
                self.account.last_words = Some(text::words(string(&part["text"]))?);
                self.account.last_words.clone()
            }
            "tool" => log::answer(part),
            "step-finish" => {
                self.meter.add(&mut self.account, usage::of_step(part));
                None
            }
            _ => None,
        }
    }

    fn status(&mut self, event: &Value, is_own: bool) -> Option<String> {
        let status = &event["status"];
        match string(&status["type"]) {
            "retry" => match errors::retry(status, count(&event["now"])) {
                Some(trouble) => self.give_up(trouble),
                None => Some(format!("warning: {}", text::line(string(&status["message"])))),
            },
            "busy" if is_own => {
                // It recovers from a full context by compacting that.
                self.failure = None;
                if !std::mem::replace(&mut self.is_busy, true) {
                    (self.was_interrupted, self.is_result_awaited, self.account.last_words) = (false, false, None);
                    // A later turn may make up for a failed one.
                    self.account.trouble.take_if(|trouble| matches!(trouble, Trouble::Failed(_)));
                    self.acts.push(Act::TurnBegan);
                }
                None
            }
            "idle" if is_own && std::mem::take(&mut self.is_busy) => {
                self.dialogs.clear();
                if let Some(trouble) = self.failure.take() {
                    return self.give_up(trouble);
                }
                self.end_turn(if self.was_interrupted { "was interrupted" } else { "ended" });
                None
            }
            "busy" if !is_own => {
                if self.others.insert(string(&event["sessionID"]).to_owned()) && !self.is_busy {
                    self.end_turn("ended");
                }
                None
            }
            "idle" if self.others.remove(string(&event["sessionID"])) && !self.is_busy => {
                self.is_result_awaited = true;
                self.acts.push(Act::Wake(RESULT_PATIENCE));
                None
            }
            _ => None,
        }
    }

    fn error(&mut self, error: &Value) -> Option<String> {
        if error["name"] == "MessageAbortedError" {
            self.was_interrupted = true;
        } else if self.is_busy {
            self.failure.get_or_insert(errors::trouble(error));
        } else {
            return self.give_up(errors::trouble(error));
        }
        None
    }

    fn give_up(&mut self, trouble: Trouble) -> Option<String> {
        let is_first = self.account.trouble.is_none();
        let text = self.account.trouble.get_or_insert(trouble).log();
        self.end_turn("failed");
        is_first.then_some(text)
    }

    /// Between turns, this only tells whether work goes on.
    fn end_turn(&mut self, reason: &str) {
        let has_background_work = !self.others.is_empty() && self.account.trouble.is_none();
        self.acts.push(Act::TurnEnded { reason: reason.to_owned(), has_background_work });
    }
}
