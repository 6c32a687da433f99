//! The protocol has a code for a missing login only. Agents put the rest in an HTTP status, or in words.

use fleetlane_core::control::RefusalKind;
use serde_json::Value;

use crate::Trouble;
use crate::text::{self, string};
use crate::trouble::QUOTA;

const AUTHENTICATION_REQUIRED: i64 = -32000;
const LOGIN: &[&str] = &["api key", "authentication", "unauthorized"];
const BUSY: &[&str] = &["at capacity", "cannot connect", "overloaded", "rate limit", "rate_limit", "too many requests"];

pub(super) fn trouble(error: &Value) -> Trouble {
    let data = &error["data"];
    let parts = [&error["message"], data, &data["details"], &data["message"]].map(string);
    let why = text::words(&parts.join(" ")).unwrap_or_else(|| "the agent answered with an error".to_owned());
    let lowercase = why.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lowercase.contains(phrase));
    let kind = match error["code"].as_i64().unwrap_or_default() {
        AUTHENTICATION_REQUIRED | 401 => RefusalKind::Login,
        402 => RefusalKind::Quota,
        408 | 429 | 500..600 => RefusalKind::Busy,
        _ if says(BUSY) => RefusalKind::Busy,
        _ if says(QUOTA) => RefusalKind::Quota,
        _ if says(LOGIN) => RefusalKind::Login,
        _ => return Trouble::Failed(why),
    };
    Trouble::refused(kind, why)
}
