//! A provider's refusals are told apart, and so are the times at which they end.

use fleetlane_agents::{Account, Trouble};
use fleetlane_core::config::Role;
use fleetlane_core::control::RefusalKind::{self, Busy, Login, Quota};
use jiff::tz::{TimeZone, offset};
use serde_json::{Value, json};

use crate::{NEW, play};

/// Its kind, and its end if it came at noon UTC in a zone that is two hours ahead.
fn refusal(account: &Account) -> Option<(RefusalKind, Option<String>)> {
    let refused =
        account.trouble.as_ref()?.refusal("2027-01-02T12:00:00Z".parse().unwrap(), || TimeZone::fixed(offset(2)))?;
    Some((refused.kind, refused.resets_at.map(|at| at.to_string())))
}

fn heard(agent: &str, events: &[Value]) -> Account {
    let lines: Vec<String> = events.iter().map(Value::to_string).collect();
    play(agent, &NEW, lines.iter().map(String::as_str)).0
}

fn claude_fails(status: Option<u16>, error: &str, words: &str) -> [Value; 2] {
    let reply = json!({ "type": "assistant", "error": error, "message": { "content": [{ "text": words }] } });
    let result = json!({ "type": "result", "subtype": "success", "is_error": true, "api_error_status": status, "result": words });
    [reply, result]
}

#[test]
fn claude_errors_are_told_apart() {
    for (status, error, words, kind) in [
        (Some(401), "authentication_failed", "Why", Login),
        (None, "authentication_failed", "Why", Login),
        (Some(429), "rate_limit", "Why", Busy),
        (Some(429), "rate_limit", "Quota exceeded", Quota),
        (Some(400), "billing_error", "Why", Quota),
        (None, "server_error", "Why", Busy),
    ] {
        let account = heard("claude", &claude_fails(status, error, words));
        assert_eq!((refusal(&account), account.last_words), (Some((kind, None)), None), "{error}");
    }
    let unknown = heard("claude", &claude_fails(Some(404), "model_not_found", "Why"));
    assert_eq!(unknown.trouble, Some(Trouble::Failed("Why".to_owned())));
}

#[test]
fn claudes_subscription_limit_counts_only_if_the_turn_fails_on_it() {
    let limit =
        json!({ "type": "rate_limit_event", "rate_limit_info": { "status": "rejected", "resetsAt": 1_800_000_000 } });
    assert_eq!(heard("claude", std::slice::from_ref(&limit)).trouble, None);
    let [reply, result] = claude_fails(Some(429), "rate_limit", "You've hit your limit");
    assert_eq!(refusal(&heard("claude", &[limit, reply, result])), Some((Quota, Some("2027-01-15T08:00:00Z".into()))));
}

#[test]
fn claude_is_left_to_retry_only_briefly() {
    let retry = |status: u16, wait: u32| {
        refusal(&heard(
            "claude",
            &[json!({ "type": "system", "subtype": "api_retry", "error_status": status, "retry_delay_ms": wait })],
        ))
    };
    assert_eq!([retry(429, 600), retry(500, 90_000)], [None, None]);
    assert_eq!(retry(429, 90_000), Some((Busy, Some("2027-01-02T12:01:30Z".into()))));
    assert_eq!(retry(401, 600), Some((Login, None)));
}

#[test]
fn codex_errors_are_told_apart() {
    let fails = |message| heard("codex", &[json!({ "type": "turn.failed", "error": { "message": message } })]);
    for (message, kind, end) in [
        ("unexpected status 401 Unauthorized", Login, None),
        ("Your access token could not be refreshed. Please log out and sign in again.", Login, None),
        ("exceeded retry limit, last status: 429 Too Many Requests", Busy, None),
        ("Selected model is at capacity. Please try a different model.", Busy, None),
        ("Quota exceeded. Check your plan and billing details.", Quota, None),
        ("You’ve hit your usage limit. Try again at noon.", Quota, None),
        ("You’ve hit your usage limit. Try again at 3:45 PM.", Quota, Some("2027-01-02T13:46:00Z")),
        (
            "You’ve hit your usage limit. Upgrade or try again at Jan 3rd, 2027 9:05 AM.",
            Quota,
            Some("2027-01-03T07:06:00Z"),
        ),
    ] {
        assert_eq!(refusal(&fails(message)), Some((kind, end.map(str::to_owned))), "{message}");
    }
    let lost = "unexpected status 404 Not Found";
    assert_eq!(fails(lost).trouble, Some(Trouble::Failed(lost.to_owned())));
}

#[test]
fn codex_is_left_to_retry_all_but_a_refused_key() {
    let retry = |message| refusal(&heard("codex", &[json!({ "type": "error", "message": message })]));
    assert_eq!(retry("Reconnecting... 1/5 (unexpected status 401 Unauthorized)"), Some((Login, None)));
    assert_eq!(retry("Reconnecting... 1/5 (stream disconnected)"), None);
}

#[test]
fn a_failure_that_names_the_model_or_the_effort_blames_it() {
    let role = Role { model: Some("lab/gpt-5.5".into()), effort: Some("max".into()), ..Role::default() };
    let (model, effort) = (Some(r#"the model "lab/gpt-5.5""#), Some(r#"the effort "max""#));
    for (why, blamed) in [
        ("The model `gpt-5.5` does not exist or you do not have access to it.", model),
        ("Model not found: lab/gpt-5.5.", model),
        (r#"{"message": "'max' is not supported with the 'gpt-5.5' model.", "param": "reasoning.effort"}"#, effort),
        ("The model `gpt-5.5-mini` does not exist.", None),
        ("It has used max tokens.", None),
    ] {
        assert_eq!(Trouble::Failed(why.into()).blames(&role).as_deref(), blamed, "{why}");
    }
}
