//! The reports of OpenCode's plugin that are hard to bring about in the real program.

use fleetlane_agents::{Act, Cue, Duty, Protocol, Reset, Trouble, find};
use fleetlane_core::control::RefusalKind;
use serde_json::{Value, json};

use crate::{NEW, play};

fn after(events: &[(&str, Value)]) -> Box<dyn Protocol> {
    let mut protocol = find("opencode").unwrap().protocol(&NEW);
    tell(&mut *protocol, &[("opened", json!({ "sessionID": "own" })), status("own", "busy")]);
    assert_eq!(protocol.account().conversation, None, "it does not hold the brief yet");
    tell(&mut *protocol, &[("working", json!({ "id": 0 }))]);
    tell(&mut *protocol, events);
    protocol
}

fn tell(protocol: &mut dyn Protocol, events: &[(&str, Value)]) {
    for (kind, properties) in events {
        protocol.hear(Cue::Hook(&json!({ "type": kind, "properties": properties }).to_string()));
    }
}

fn status(session: &str, kind: &str) -> (&'static str, Value) {
    ("session.status", json!({ "sessionID": session, "status": { "type": kind } }))
}

#[test]
fn a_sub_agent_costs_but_ends_no_turn() {
    let step =
        json!({ "type": "step-finish", "sessionID": "sub", "tokens": { "input": 5, "reasoning": 2 }, "cost": 0 });
    let mut protocol = after(&[("part", step), status("sub", "idle")]);
    assert_eq!(protocol.account().usage.unpriced_tokens, 7);
    assert!(!protocol.acts().iter().any(|act| matches!(act, Act::TurnEnded { .. })));
}

#[test]
fn an_error_stands_only_if_the_turn_ends_with_it() {
    let error = ("session.error", json!({ "sessionID": "own", "error": { "name": "ContextOverflowError" } }));
    assert_eq!(after(&[error.clone(), status("own", "busy"), status("own", "idle")]).account().trouble, None);
    let mut protocol = after(&[error, status("own", "idle")]);
    assert!(matches!(protocol.account().trouble, Some(Trouble::Failed(_))));
    tell(&mut *protocol, &[status("own", "busy")]);
    assert_eq!(protocol.account().trouble, None);
}

#[test]
fn a_conversation_that_a_person_has_begun_keeps_the_job_open_while_it_is_busy() {
    let ended = |has_background_work| Act::TurnEnded { reason: "ended".into(), has_background_work };
    let mut protocol = after(&[status("own", "idle"), status("new", "busy"), status("new", "idle")]);
    assert!(matches!(&protocol.acts()[..], [.., last, Act::Wake(_)] if *last == ended(true)));
    protocol.hear(Cue::Time);
    assert_eq!(protocol.acts(), [ended(false)]);
}

#[test]
fn a_reviewer_does_not_wait_out_a_limit() {
    let retry =
        json!({ "type": "retry", "status": { "attempt": 1, "message": "Slow down", "next": 900_000 }, "now": 0 });
    let (account, _) = play("opencode", &Duty::Review, [retry.to_string().as_str()]);
    assert!(matches!(account.trouble, Some(Trouble::Refused { kind: RefusalKind::Busy, reset: Some(_), .. })));
}

#[test]
fn only_a_short_retry_is_waited_for() {
    let trouble = |message: &str, next: u64| {
        let status = json!({ "type": "retry", "attempt": 1, "message": message, "next": next });
        after(&[("session.status", json!({ "sessionID": "own", "status": status, "now": 0 }))])
            .account()
            .trouble
            .clone()
    };
    assert_eq!(trouble("Slow down", 2000), None);
    let Some(Trouble::Refused { kind: RefusalKind::Busy, reset: Some(Reset::At(at)), .. }) =
        trouble("Slow down", 900_000)
    else {
        panic!("it is waited for")
    };
    assert_eq!(at.as_second(), 900);
    assert!(matches!(trouble("Quota exceeded", 2000), Some(Trouble::Refused { kind: RefusalKind::Quota, .. })));
}

#[test]
fn only_the_object_that_ends_the_last_message_is_a_verdict() {
    let has_verdict = |text: &str, reason: &str| {
        let said =
            json!({ "type": "text", "part": { "text": text.replace("PASS", r#"{"verdict":"pass","findings":[]}"#) } });
        let end = json!({ "type": "step_finish", "part": { "reason": reason } });
        play("opencode", &Duty::Review, [said.to_string().as_str(), &end.to_string()]).0.verdict.is_some()
    };
    assert!(has_verdict("PASS", "stop") && has_verdict("Fine.\n```json\nPASS\n```\n", "stop"));
    assert!(!has_verdict("PASS\nis what the diff asks for.", "stop") && !has_verdict("PASS", "tool-calls"));
}
