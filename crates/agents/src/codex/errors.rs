//! Codex's errors, whose kind it states in words only.

use fleetlane_core::control::RefusalKind;
use jiff::civil;

use crate::{Reset, Trouble};

const AUTHENTICATION: &[&str] =
    &["status 401", "status: 401", "token could not be refreshed", "missing environment variable"];
const QUOTA: &[&str] = &["out of credits", "quota exceeded", "status 402", "usage limit"];
const PROVIDER: &[&str] = &[
    "at capacity",
    "connection failed",
    "error sending request",
    "exceeded retry limit",
    "high demand",
    "rate limit",
    "request timed out",
    "status 408",
    "status 429",
    "status 5",
    "stream disconnected",
];

pub(super) fn trouble(why: String) -> Trouble {
    let lowercase = why.to_lowercase();
    let kinds = [(AUTHENTICATION, RefusalKind::Login), (QUOTA, RefusalKind::Quota), (PROVIDER, RefusalKind::Busy)];
    match kinds.into_iter().find(|(phrases, _)| phrases.iter().any(|phrase| lowercase.contains(phrase))) {
        Some((_, kind)) => Trouble::Refused { kind, reset: reset(&lowercase), why },
        None => Trouble::Failed(why),
    }
}

/// From "try again at 3:45 pm." or "try again at jan 3rd, 2027 3:45 pm."
fn reset(message: &str) -> Option<Reset> {
    let (when, _) = message.rsplit_once("try again at ")?.1.split_once('.')?;
    let time = |text: &str| civil::Time::strptime("%I:%M %p", text).ok();
    let Some((day, rest)) = when.split_once(", ") else { return Some(Reset::Local(None, time(when)?)) };
    let (year, clock) = rest.split_once(' ')?;
    let date = civil::Date::strptime("%b %d %Y", format!("{} {year}", day.trim_end_matches(char::is_alphabetic)));
    Some(Reset::Local(Some(date.ok()?), time(clock)?))
}
