//! The client's side of the protocol: one session, and one prompt at a time.

use std::path::Path;
use std::time::Duration;

use fleetlane_core::pulse::{Letter, Progress};
use fleetlane_core::usage::{Conversation, Usage};
use serde_json::{Value, json};

use super::errors::trouble;
use super::updates::Updates;
use crate::meter::unpriced_if_free;
use crate::text::{self, count, items, string};
use crate::{Account, Act, Cue, Duty, Moment, Protocol, Trouble};

const VERSION: u64 = 1;
const METHOD_NOT_FOUND: i64 = -32601;
/// An agent lists its commands just after it has opened a session, or never.
const LIST_PATIENCE: Duration = Duration::from_secs(2);

/// The request whose answer is awaited, if any.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Greeting,
    Opening,
    Idle,
    Prompted,
    Failed,
}

pub(super) struct Client {
    state: State,
    /// The id of the last request.
    request: u64,
    worktree: String,
    is_bypassed: bool,
    resumed: Option<Conversation>,
    can_load: bool,
    session: String,
    /// Its slash commands, once it has listed them.
    commands: Option<Vec<String>>,
    is_list_awaited: bool,
    /// The letter that nothing has been heard of yet.
    sent: Option<u32>,
    updates: Updates,
    account: Account,
    acts: Vec<Act>,
}

impl Protocol for Client {
    fn read(&mut self, line: &str) -> Option<String> {
        let Ok(message) = serde_json::from_str::<Value>(line) else { return text::words(line) };
        match (message["method"].as_str(), message.get("id")) {
            (Some("session/update"), None) => self.update(&message["params"]["update"]),
            (Some(method), Some(id)) => self.serve(method, id, &message["params"]),
            (None, Some(id)) if *id == self.request => match message.get("error").filter(|error| !error.is_null()) {
                Some(error) => self.fail(trouble(error)),
                None => self.answered(&message["result"]),
            },
            _ => None,
        }
    }

    fn account(&self) -> &Account {
        &self.account
    }

    fn hear(&mut self, cue: Cue) {
        self.is_list_awaited &= !matches!(cue, Cue::Time);
    }

    /// Never in a turn: some agents take a second prompt for a reason to cancel the first.
    fn send(&mut self, letter: &Letter, _moment: Moment) -> bool {
        let is_early = letter.command().is_some() && self.commands.is_none() && self.is_list_awaited;
        if self.state != State::Idle || is_early {
            return false;
        }
        self.is_list_awaited = false;
        let command = letter.command().zip(self.commands.as_ref());
        if command.is_some_and(|((name, _), known)| !known.iter().any(|known| known == name)) {
            self.acts.push(Act::Letter(letter.id, Progress::UnknownCommand));
        } else {
            self.sent = Some(letter.id);
            let prompt = json!({ "sessionId": self.session, "prompt": [{ "type": "text", "text": letter.text }] });
            self.ask(State::Prompted, "session/prompt", &prompt);
        }
        true
    }

    fn acts(&mut self) -> Vec<Act> {
        std::mem::take(&mut self.acts)
    }
}

impl Client {
    pub(super) fn new(duty: &Duty, worktree: &Path, is_bypassed: bool) -> Self {
        let mut client = Self {
            state: State::Greeting,
            request: 0,
            worktree: worktree.to_string_lossy().into_owned(),
            is_bypassed,
            resumed: duty.resumes().cloned(),
            can_load: false,
            session: String::new(),
            commands: None,
            is_list_awaited: true,
            sent: None,
            updates: Updates::default(),
            account: Account::default(),
            acts: Vec::new(),
        };
        let info = json!({ "name": "fleetlane", "version": env!("CARGO_PKG_VERSION") });
        let greeting = json!({ "protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": info });
        client.ask(State::Greeting, "initialize", &greeting);
        client
    }

    fn ask(&mut self, state: State, method: &str, params: &Value) {
        (self.state, self.request) = (state, self.request + 1);
        let request = json!({ "jsonrpc": "2.0", "id": self.request, "method": method, "params": params });
        self.acts.push(Act::Write(format!("{request}\n")));
    }

    fn answered(&mut self, result: &Value) -> Option<String> {
        match self.state {
            State::Greeting => self.open(result),
            State::Opening => {
                if let Some(session) = result["sessionId"].as_str() {
                    session.clone_into(&mut self.session);
                }
                self.state = State::Idle;
                self.acts.push(Act::Wake(LIST_PATIENCE));
                if self.resumed.is_some() {
                    self.keep_conversation();
                }
                Some(text::line(&format!("conversation {}", self.session)))
            }
            State::Prompted => {
                self.acknowledge();
                self.count(tokens(&result["usage"]));
                let speech = self.speech();
                let reason = match string(&result["stopReason"]) {
                    "end_turn" => "ended",
                    "cancelled" => "was interrupted",
                    other => {
                        let failure =
                            self.fail(Trouble::Failed(text::line(&format!("its turn was cut short: {other}"))));
                        return text::join(speech.into_iter().chain(failure));
                    }
                };
                self.state = State::Idle;
                self.acts.push(Act::TurnEnded { reason: reason.to_owned(), has_background_work: false });
                speech
            }
            State::Idle | State::Failed => None,
        }
    }

    fn open(&mut self, greeting: &Value) -> Option<String> {
        let version = &greeting["protocolVersion"];
        if *version != VERSION {
            return self
                .fail(Trouble::Failed(text::line(&format!("it speaks version {version} of ACP, not {VERSION}"))));
        }
        self.can_load = greeting["agentCapabilities"]["loadSession"] == true;
        let Some(resumed) = &self.resumed else {
            self.ask(State::Opening, "session/new", &json!({ "cwd": self.worktree, "mcpServers": [] }));
            return None;
        };
        // An agent may go back to a conversation's first worktree, which another lane may have by now.
        let Some(session) = resumed.id.strip_suffix(&format!(" in {}", self.worktree)).filter(|_| self.can_load) else {
            return self.fail(Trouble::Failed("it cannot continue its conversation in this worktree".to_owned()));
        };
        self.session = session.to_owned();
        let load = json!({ "sessionId": self.session, "cwd": self.worktree, "mcpServers": [] });
        self.ask(State::Opening, "session/load", &load);
        None
    }

    fn update(&mut self, update: &Value) -> Option<String> {
        match string(&update["sessionUpdate"]) {
            "available_commands_update" => {
                let names = items(&update["availableCommands"]).map(|command| string(&command["name"]).to_owned());
                self.commands = Some(names.collect());
            }
            // Loading a conversation replays it.
            _ if self.state != State::Prompted => {}
            "usage_update" if update["cost"]["currency"] == "USD" => {
                let known = self.before().cost_usd + self.account.usage.cost_usd;
                let cost_usd = (update["cost"]["amount"].as_f64()? - known).max(0.0);
                self.count(Usage { cost_usd, ..Usage::default() });
            }
            "agent_message_chunk" => {
                self.acknowledge();
                self.updates.listen(update);
            }
            "agent_thought_chunk" | "plan" => self.acknowledge(),
            "tool_call" | "tool_call_update" => {
                self.acknowledge();
                return text::join(self.speech().into_iter().chain(self.updates.tool(update)));
            }
            _ => {}
        }
        None
    }

    /// Answers the agent's own request. It was offered neither files nor terminals.
    fn serve(&mut self, method: &str, id: &Value, params: &Value) -> Option<String> {
        if method != "session/request_permission" {
            let error = json!({ "code": METHOD_NOT_FOUND, "message": "Method not found" });
            self.acts.push(Act::Write(format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "error": error }))));
            return None;
        }
        self.acknowledge();
        // An agent may keep a standing permission in its user's settings.
        let kinds = ["allow_once", if self.is_bypassed { "allow_always" } else { "reject_once" }];
        let choice = kinds.iter().find_map(|kind| items(&params["options"]).find(|option| option["kind"] == *kind));
        let outcome = match choice {
            Some(option) => json!({ "outcome": "selected", "optionId": option["optionId"] }),
            None => json!({ "outcome": "cancelled" }),
        };
        let answer = json!({ "jsonrpc": "2.0", "id": id, "result": { "outcome": outcome } });
        self.acts.push(Act::Write(format!("{answer}\n")));
        let verb = if choice.is_some_and(|option| option["kind"] != "reject_once") { "allowed" } else { "denied" };
        Some(text::line(&format!("{verb}: {}", string(&params["toolCall"]["title"]))))
    }

    /// The protocol has no receipt but the work itself.
    fn acknowledge(&mut self) {
        if let Some(id) = self.sent.take() {
            self.account.last_words = None;
            self.keep_conversation();
            self.acts.push(Act::Letter(id, Progress::Working));
        }
    }

    /// Only once it holds a brief: the next job's prompt would take that for read.
    fn keep_conversation(&mut self) {
        let (id, usage) = (format!("{} in {}", self.session, self.worktree), self.before() + self.account.usage);
        self.account.conversation = self.can_load.then_some(Conversation { id, usage });
    }

    fn speech(&mut self) -> Option<String> {
        self.account.last_words = Some(self.updates.take_speech()?);
        self.account.last_words.clone()
    }

    fn fail(&mut self, trouble: Trouble) -> Option<String> {
        self.state = State::Failed;
        self.acts.push(Act::TurnEnded { reason: "failed".to_owned(), has_background_work: false });
        Some(self.account.trouble.get_or_insert(trouble).log())
    }

    fn count(&mut self, more: Usage) {
        let (before, usage) = (self.before(), self.account.usage + more);
        self.account.usage = unpriced_if_free(usage);
        if let Some(conversation) = &mut self.account.conversation {
            conversation.usage = before + self.account.usage;
        }
    }

    fn before(&self) -> Usage {
        self.resumed.as_ref().map(|resumed| resumed.usage).unwrap_or_default()
    }
}

fn tokens(usage: &Value) -> Usage {
    let sum = |keys: [&str; 2]| count(&usage[keys[0]]).saturating_add(count(&usage[keys[1]]));
    Usage {
        input_tokens: sum(["inputTokens", "cachedWriteTokens"]),
        cached_tokens: count(&usage["cachedReadTokens"]),
        output_tokens: sum(["outputTokens", "thoughtTokens"]),
        ..Usage::default()
    }
}
