//! Claude Code's `stream-json` events.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use fleetlane_core::control::RefusalKind;
use fleetlane_core::usage::Usage;
use serde_json::Value;

use super::log;
use crate::meter::Meter;
use crate::text::{self, count, items, string};
use crate::trouble::QUOTA;
use crate::{Account, Duty, Protocol, Reset, Trouble};

/// Shorter waits are left to Claude, since ending a job ends what it has running too.
const LONGEST_RETRY: Duration = Duration::from_secs(3);
/// Dollars for a million tokens of input, cached input and output.
const ASSUMED_PRICES: [f64; 3] = [5.0, 0.5, 25.0];

pub(super) struct Stream {
    duty: Duty,
    pub(super) account: Account,
    meter: Meter,
    pub(super) worktree: PathBuf,
    /// Each block of a reply is an event of its own, and repeats the reply's usage.
    counted_replies: HashSet<String>,
    running_commands: HashSet<String>,
    /// Claude's name for the API error that ends the turn. The result event does not repeat it.
    api_error: String,
    /// A subscription's limit that is reached, and its end. Extra usage may let the turn go on all the same.
    spent: Option<Option<Reset>>,
}

impl Protocol for Stream {
    fn read(&mut self, line: &str) -> Option<String> {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return text::words(line) };
        self.take(&event)
    }

    fn account(&self) -> &Account {
        &self.account
    }
}

impl Stream {
    pub(super) fn new(duty: &Duty) -> Self {
        Self {
            duty: duty.clone(),
            account: Account::default(),
            meter: Meter::new(duty),
            worktree: PathBuf::new(),
            counted_replies: HashSet::new(),
            running_commands: HashSet::new(),
            api_error: String::new(),
            spent: None,
        }
    }

    /// Returns the text that the job's log gets for the event.
    pub(super) fn take(&mut self, event: &Value) -> Option<String> {
        match (string(&event["type"]), string(&event["subtype"])) {
            ("system", "init") => self.init(event),
            ("system", "api_retry") => self.retry(event),
            ("rate_limit_event", _) => self.limit(&event["rate_limit_info"]),
            ("assistant", _) => self.reply(event),
            ("user", _) => self.answers(event),
            ("result", _) => self.result(event),
            _ => None,
        }
    }

    /// A turn begins. This is the only source of the conversation's id: after a failed resume, the result event
    /// echoes the unknown one.
    pub(super) fn init(&mut self, event: &Value) -> Option<String> {
        let id = event["session_id"].as_str()?;
        let is_first = self.account.conversation.is_none();
        // A later turn may mend what an earlier one failed at.
        self.account.trouble.take_if(|trouble| matches!(trouble, Trouble::Failed(_)));
        self.meter.begin(&mut self.account, id);
        self.account.model = event["model"].as_str().map(text::line);
        if let Some(worktree) = event["cwd"].as_str() {
            self.worktree = worktree.into();
        }
        is_first.then(|| text::line(&format!("conversation {id}")))
    }

    fn retry(&mut self, event: &Value) -> Option<String> {
        let (status, error) = (count(&event["error_status"]), string(&event["error"]));
        let cause = text::line(&if status == 0 { error.to_owned() } else { format!("{status} {error}") });
        let wait = Duration::from_millis(count(&event["retry_delay_ms"]));
        // Claude would go on retrying for three minutes, while the rest of the fleet ran into the same wall.
        let is_final = is_authentication(status, error) || (matches!(status, 429 | 529) && wait >= LONGEST_RETRY);
        if let Some(trouble) = self.refusal(status, error, &cause, Some(wait)).filter(|_| is_final) {
            self.account.trouble.get_or_insert(trouble);
        }
        Some(format!("retrying after an API error: {cause}"))
    }

    pub(super) fn limit(&mut self, info: &Value) -> Option<String> {
        let end = info["resetsAt"].as_i64().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
        self.spent = (info["status"] == "rejected").then_some(end.map(Reset::At));
        None
    }

    fn refusal(&self, status: u64, error: &str, why: &str, wait: Option<Duration>) -> Option<Trouble> {
        let says_quota = QUOTA.iter().any(|words| why.to_lowercase().contains(words));
        let (kind, reset) = match (status, error, self.spent) {
            _ if is_authentication(status, error) => (RefusalKind::Login, None),
            (402, ..) | (_, "billing_error", _) => (RefusalKind::Quota, None),
            (429, _, Some(reset)) | (_, "rate_limit", Some(reset)) => (RefusalKind::Quota, reset),
            (429, ..) if says_quota => (RefusalKind::Quota, None),
            (408 | 429 | 500.., ..) | (_, "overloaded" | "rate_limit" | "server_error", _) => {
                (RefusalKind::Busy, wait.map(Reset::After))
            }
            _ => return None,
        };
        Some(Trouble::Refused { kind, why: why.to_owned(), reset })
    }

    fn reply(&mut self, event: &Value) -> Option<String> {
        let is_own = event["parent_tool_use_id"].is_null();
        if let Some(error) = event["error"].as_str() {
            if is_own {
                error.clone_into(&mut self.api_error);
            }
            return None;
        }
        let message = &event["message"];
        if self.counted_replies.insert(string(&message["id"]).to_owned()) {
            self.meter.add(&mut self.account, reply_usage(&message["usage"]));
        }
        if is_own {
            self.api_error.clear();
        }
        for block in items(&message["content"]) {
            if block["name"] == "Bash" {
                self.running_commands.insert(string(&block["id"]).to_owned());
            } else if is_own && let Some(words) = text::words(string(&block["text"])) {
                self.account.last_words = Some(words);
            }
        }
        text::join(items(&message["content"]).filter_map(|block| log::action(block, &self.worktree)))
    }

    fn answers(&mut self, event: &Value) -> Option<String> {
        let blocks = items(&event["message"]["content"]);
        text::join(blocks.filter_map(|b| log::answer(b, self.running_commands.remove(string(&b["tool_use_id"])))))
    }

    fn result(&mut self, event: &Value) -> Option<String> {
        self.total(&event["modelUsage"], &event["total_cost_usd"]);
        // An API error has the subtype "success" too.
        if event["is_error"] != true && event["subtype"] == "success" {
            self.account.take_answer(&self.duty, Some(&event["structured_output"].to_string()));
            return None;
        }
        let message = [&event["result"], &event["errors"][0], &event["subtype"]]
            .into_iter()
            .find_map(|field| text::words(string(field)))
            .unwrap_or_else(|| "the turn ended with an error".to_owned());
        Some(self.fail(count(&event["api_error_status"]), &self.api_error.clone(), message))
    }

    pub(super) fn fail(&mut self, status: u64, error: &str, message: String) -> String {
        let refusal = self.refusal(status, error, &message, None);
        self.account.take_answer(&self.duty, None);
        self.account.trouble.get_or_insert(refusal.unwrap_or_else(|| Trouble::Failed(message.clone())));
        format!("error: {message}")
    }

    pub(super) fn total(&mut self, models: &Value, cost: &Value) {
        self.meter.total(&mut self.account, total_usage(models, cost));
    }
}

fn is_authentication(status: u64, error: &str) -> bool {
    status == 401 || error == "authentication_failed"
}

/// Claude states a cost only at the end of a turn, and a job that is cut short must count against a budget too.
fn reply_usage(usage: &Value) -> Usage {
    let input_tokens = count(&usage["input_tokens"]).saturating_add(count(&usage["cache_creation_input_tokens"]));
    let (cached_tokens, output_tokens) = (count(&usage["cache_read_input_tokens"]), count(&usage["output_tokens"]));
    let priced = [input_tokens, cached_tokens, output_tokens].into_iter().zip(ASSUMED_PRICES);
    let cost_usd = priced.map(|(tokens, price)| tokens as f64 * price / 1e6).sum();
    Usage { input_tokens, cached_tokens, output_tokens, cost_usd, unpriced_tokens: 0 }
}

/// Like the cost, and unlike the event's `usage`, `modelUsage` covers sub-agents and the conversation's earlier jobs.
fn total_usage(models: &Value, cost: &Value) -> Usage {
    let models = models.as_object().into_iter().flat_map(|models| models.values());
    let tokens = models.map(|usage| Usage {
        input_tokens: count(&usage["inputTokens"]).saturating_add(count(&usage["cacheCreationInputTokens"])),
        cached_tokens: count(&usage["cacheReadInputTokens"]),
        output_tokens: count(&usage["outputTokens"]),
        ..Usage::default()
    });
    tokens.sum::<Usage>() + Usage { cost_usd: cost.as_f64().unwrap_or_default(), ..Usage::default() }
}
