//! OpenCode's errors, and its retries, which it would keep up for minutes.

use fleetlane_core::control::RefusalKind;
use jiff::Timestamp;
use serde_json::Value;

use crate::text::{self, count, string};
use crate::trouble::QUOTA;
use crate::{Reset, Trouble};

/// The first two follow within seconds, which is enough for a hiccup.
const RETRIES: u64 = 2;
const LONGEST_WAIT_MS: u64 = 60_000;

pub(super) fn trouble(error: &Value) -> Trouble {
    let data = &error["data"];
    let why = [&data["message"], &error["name"]].into_iter().find_map(|part| text::words(string(part)));
    let why = why.unwrap_or_else(|| "the turn failed".to_owned());
    let kind = match (string(&error["name"]), count(&data["statusCode"])) {
        ("ProviderAuthError", _) | (_, 401) => RefusalKind::Login,
        ("APIError", status) if status == 402 || is_quota(&why) => RefusalKind::Quota,
        ("APIError", 408 | 429 | 500..) => RefusalKind::Busy,
        ("APIError", _) if data["isRetryable"] == true => RefusalKind::Busy,
        _ => return Trouble::Failed(why),
    };
    Trouble::refused(kind, why)
}

/// Nothing, while it is worth waiting for.
pub(super) fn retry(status: &Value, now_ms: u64) -> Option<Trouble> {
    let why = text::words(string(&status["message"])).unwrap_or_else(|| "its provider does not answer".to_owned());
    // An action is an offer to pay for more.
    if status["action"].is_object() || is_quota(&why) {
        return Some(Trouble::refused(RefusalKind::Quota, why));
    }
    let is_long = count(&status["next"]).saturating_sub(now_ms) > LONGEST_WAIT_MS;
    let reset = status["next"].as_i64().filter(|_| is_long).and_then(|next| Timestamp::from_millisecond(next).ok());
    let trouble = Trouble::Refused { kind: RefusalKind::Busy, why, reset: reset.map(Reset::At) };
    (is_long || count(&status["attempt"]) > RETRIES).then_some(trouble)
}

fn is_quota(message: &str) -> bool {
    let lowercase = message.to_lowercase();
    QUOTA.iter().any(|phrase| lowercase.contains(phrase))
}
