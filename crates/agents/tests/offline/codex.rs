//! Codex in a pane, at the moments that are hard to bring about with the real one.

use fleetlane_agents::{Act, Cue, Input, Moment, Protocol, Session, Trouble, find};
use fleetlane_core::pulse::{BRIEF, Letter, Progress};
use serde_json::{Value, json};

use crate::NEW;
use crate::invocation::invocation;

const IDLE: Moment = Moment { is_mid_turn: false, has_draft: false };
const LABEL: &str = "[Pasted Content 1013 chars]";

struct Pane(Box<dyn Protocol>);

impl Pane {
    /// It has taken its brief.
    fn new(keys: &str) -> Self {
        let role = toml::from_str(&format!("agent = 'codex'\nrunner = 'tmux'\n{keys}")).unwrap();
        let place = "/no such".as_ref();
        let session = Session { role: &role, duty: &NEW, input: Input::Terminal, worktree: place };
        let mut pane = Self(find("codex").unwrap().session(&session));
        assert!(pane.0.send(&Letter { id: BRIEF, text: "Build".into() }, IDLE));
        pane.hear(Cue::Hook(r#"{"session_id":"s","turn_id":"t","transcript_path":"/no such/file"}"#));
        assert_eq!(pane.event(json!({ "type": "task_complete", "turn_id": "of an earlier job" })), []);
        pane.event(json!({ "type": "task_started", "turn_id": "t" }));
        assert_eq!(pane.prompt("Build"), [Act::Letter(BRIEF, Progress::Working)]);
        pane.report("working");
        pane
    }

    fn hear(&mut self, cue: Cue) -> Vec<Act> {
        self.0.hear(cue);
        self.0.acts()
    }

    fn event(&mut self, payload: Value) -> Vec<Act> {
        self.hear(Cue::Line(&json!({ "type": "event_msg", "payload": payload }).to_string()))
    }

    fn prompt(&mut self, text: &str) -> Vec<Act> {
        self.event(
            json!({ "type": "item_completed", "item": { "type": "UserMessage", "content": [{ "text": text }] } }),
        )
    }

    /// A byte at a time.
    fn report(&mut self, state: &str) -> Vec<Act> {
        format!("\x1b]7501;state={state}\x1b\\").bytes().flat_map(|byte| self.hear(Cue::Raw(&[byte]))).collect()
    }

    fn send(&mut self, text: &str, moment: Moment) -> Option<Vec<Act>> {
        self.0.send(&Letter { id: 1, text: text.into() }, moment).then(|| self.0.acts())
    }
}

fn is_probe(acts: &[Act]) -> bool {
    matches!(acts, [Act::Write(keys)] if !keys.contains('\r'))
}

#[test]
fn enter_follows_only_a_probe_that_nobody_has_disturbed() {
    let mut pane = Pane::new("");
    assert_eq!(pane.send("Hello", Moment { has_draft: true, ..IDLE }), None);
    assert!(is_probe(&pane.send("Hello\x1b[201~ there", IDLE).unwrap()));
    assert_eq!([Cue::Key, Cue::Screen(LABEL)].map(|cue| pane.hear(cue)), [[], []]);
    assert!(is_probe(&pane.hear(Cue::Screen("Ask Codex to do anything"))));
    assert!(matches!(&pane.hear(Cue::Screen(LABEL))[..], [Act::Write(keys)] if keys.contains("Hello[201~ there")));
    assert_eq!(pane.hear(Cue::Screen(LABEL)), []);
    assert_eq!(pane.prompt("A person's own"), []);
    assert_eq!(pane.prompt("Hello[201~ there"), [Act::Letter(1, Progress::Working)]);
}

#[test]
fn a_letter_whose_turn_has_no_prompt_was_blocked_by_a_hook() {
    let mut pane = Pane::new("");
    pane.send("Hello", IDLE).unwrap();
    pane.hear(Cue::Screen(LABEL));
    let [earlier, _, own] =
        ["task_complete", "task_started", "task_complete"].map(|it| pane.event(json!({ "type": it })));
    assert!(matches!(earlier[..], [Act::TurnEnded { .. }]));
    assert!(matches!(own[..], [Act::Letter(1, Progress::Undelivered), Act::TurnEnded { .. }]));
}

#[test]
fn a_command_waits_until_the_screen_has_seen_the_turn_end() {
    let mut pane = Pane::new("");
    assert_eq!(pane.send("/compact", Moment { is_mid_turn: true, ..IDLE }), None);
    assert_eq!(pane.send("/compact", IDLE).unwrap(), []);
    assert!(is_probe(&pane.report("done")));
}

#[test]
fn a_dialog_outlasts_a_late_transcript_and_no_key_goes_where_one_may_open() {
    let mut pane = Pane::new("permissions = 'ask'");
    assert_eq!(pane.send("Hello", Moment { is_mid_turn: true, ..IDLE }), None);
    assert!(matches!(pane.report("blocked:kind=permission")[..], [Act::Dialog(Some(_))]));
    assert!(matches!(pane.event(json!({ "type": "task_started" }))[..], [Act::TurnBegan, Act::Dialog(Some(_))]));
    assert_eq!(pane.report("working"), [Act::Dialog(None)]);
}

#[test]
fn a_later_turn_makes_up_for_a_failure_but_not_for_a_refusal() {
    for (message, lasts) in [("it broke", false), ("last status: 429, exceeded retry limit", true)] {
        let mut pane = Pane::new("");
        pane.event(json!({ "type": "task_complete", "error": { "message": message } }));
        assert_eq!(matches!(pane.0.account().trouble.clone().unwrap(), Trouble::Refused { .. }), lasts);
        pane.event(json!({ "type": "task_started" }));
        assert_eq!(pane.0.account().trouble.is_some(), lasts);
    }
}

#[test]
fn a_turn_is_parked_until_its_last_command_and_sub_agent_have_ended() {
    let mut pane = Pane::new("");
    let record = |kind: &str, payload: Value| json!({ "type": kind, "payload": payload }).to_string();
    let completed = |item: Value| json!({ "type": "item_completed", "item": item });
    let ended = |has_background_work| Act::TurnEnded { reason: "ended".into(), has_background_work };
    pane.event(completed(json!({ "type": "CommandExecution", "process_id": "1" })));
    let sessions = json!({ "1": { "status": "Running" }, "2": { "status": "Running" } });
    pane.hear(Cue::Line(&record("world_state", json!({ "state": { "command_sessions": { "sessions": sessions } } }))));
    pane.event(completed(json!({ "type": "CollabAgentToolCall", "agents_states": { "sub": "pending_init" } })));
    assert_eq!(pane.event(json!({ "type": "task_complete" })), [ended(true)]);

    assert_eq!(pane.event(completed(json!({ "type": "CommandExecution", "process_id": "2" }))), []);
    let text = "<subagent_notification>\n{\"agent_path\":\"sub\",\"status\":{\"completed\":\"Done\"}}";
    let notice = record("response_item", json!({ "role": "user", "content": [{ "text": text }] }));
    assert_eq!(pane.hear(Cue::Line(&notice)), [ended(false)]);
}

#[test]
fn only_a_worker_is_interactive_and_what_it_cannot_be_is_refused() {
    let role = |keys: &str| format!("agent = 'codex'\n{keys}");
    assert_eq!(invocation(&role("runner = 'tmux'"), &fleetlane_agents::Duty::Review).unwrap().input, Input::Prompt);
    for (keys, why) in [("permissions = 'ask'", "pane"), ("runner = 'tmux'\npermissions = 'read-only'", "read-only")] {
        assert!(invocation(&role(keys), &NEW).unwrap_err().0.contains(why));
    }
}
