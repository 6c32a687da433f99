//! The client of the Agent Client Protocol, against what agents other than OpenCode may answer.

use fleetlane_agents::{Act, Cue, Duty, Moment, Protocol, Trouble, find};
use fleetlane_core::control::RefusalKind;
use fleetlane_core::pulse::{Letter, Progress};
use fleetlane_core::usage::{Conversation, Usage};
use serde_json::{Value, json};

use crate::NEW;

struct Peer(Box<dyn Protocol>);

impl Peer {
    fn greeted(duty: &Duty, can_load: bool) -> Self {
        let mut peer = Self(find("acp").unwrap().protocol(duty));
        peer.answer("result", json!({ "protocolVersion": 1, "agentCapabilities": { "loadSession": can_load } }));
        peer
    }

    fn idle() -> Self {
        let mut peer = Self::greeted(&NEW, false);
        peer.answer("result", json!({ "sessionId": "s" }));
        peer
    }

    fn written(&mut self) -> Value {
        let mut lines =
            self.0.acts().into_iter().filter_map(|act| if let Act::Write(it) = act { Some(it) } else { None });
        serde_json::from_str(&lines.next_back().unwrap()).unwrap()
    }

    fn answer(&mut self, key: &str, value: Value) {
        let mut message = json!({ "id": self.written()["id"] });
        message[key] = value;
        self.0.read(&message.to_string());
    }

    fn update(&mut self, update: &Value) {
        self.0.read(&json!({ "method": "session/update", "params": { "update": update } }).to_string());
    }

    fn send(&mut self, text: &str) -> bool {
        self.0.send(&Letter { id: 1, text: text.into() }, Moment { is_mid_turn: false, has_draft: false })
    }
}

#[test]
fn a_turn_takes_no_second_letter_and_leaves_its_words_and_usage() {
    let mut peer = Peer::idle();
    assert!(peer.send("one") && !peer.send("two"));
    for text in ["All ", "done."] {
        peer.update(&json!({ "sessionUpdate": "agent_message_chunk", "content": { "text": text } }));
    }
    peer.update(&json!({ "sessionUpdate": "usage_update", "cost": { "amount": 0.5, "currency": "USD" } }));
    peer.answer("result", json!({ "stopReason": "end_turn", "usage": { "inputTokens": 7, "outputTokens": 3 } }));
    let account = peer.0.account().clone();
    assert_eq!((account.last_words.as_deref(), account.conversation), (Some("All done."), None));
    assert_eq!(account.usage, Usage { input_tokens: 7, output_tokens: 3, cost_usd: 0.5, ..Usage::default() });
    assert!(peer.send("two"));
}

#[test]
fn a_command_waits_for_the_list_and_is_not_sent_if_that_lacks_it() {
    let mut unlisted = Peer::idle();
    assert!(!unlisted.send("/build it"));
    unlisted.0.hear(Cue::Time);
    assert!(unlisted.send("/build it"));

    let mut peer = Peer::idle();
    assert!(matches!(peer.0.acts()[..], [Act::Wake(_)]));
    peer.update(&json!({ "sessionUpdate": "available_commands_update", "availableCommands": [{ "name": "build" }] }));
    assert!(peer.send("/biuld it"));
    assert_eq!(peer.0.acts(), [Act::Letter(1, Progress::UnknownCommand)]);
    assert!(peer.send("/build it"));
    assert_eq!(peer.written()["params"]["prompt"][0]["text"], "/build it");
}

#[test]
fn every_request_is_answered_and_no_permission_outlasts_the_job() {
    let mut peer = Peer::idle();
    for (kinds, chosen) in
        [(["allow_always", "allow_once"], "allow_once"), (["allow_always", "reject_once"], "reject_once")]
    {
        let params = json!({ "options": kinds.map(|kind| json!({ "kind": kind, "optionId": kind })) });
        peer.0.read(&json!({ "id": "p", "method": "session/request_permission", "params": params }).to_string());
        assert_eq!(peer.written()["result"]["outcome"]["optionId"], chosen);
    }
    peer.0.read(r#"{"id":2,"method":"fs/read_text_file"}"#);
    assert_eq!(peer.written()["error"]["code"], -32601);
}

#[test]
fn errors_are_told_apart() {
    for (code, message, expected) in [
        (-32000, "Log in", Some(RefusalKind::Login)),
        (429, "No", Some(RefusalKind::Busy)),
        (-32603, "You exceeded your current quota", Some(RefusalKind::Quota)),
        (-32603, "Internal error", None),
    ] {
        let mut peer = Peer::idle();
        peer.send("one");
        peer.answer("error", json!({ "code": code, "message": message }));
        match peer.0.account().trouble.clone().unwrap() {
            Trouble::Refused { kind, .. } => assert_eq!(Some(kind), expected),
            Trouble::Failed(_) => assert_eq!(None, expected),
        }
    }
}

#[test]
fn a_conversation_of_another_worktree_is_not_loaded() {
    let resume = Some(Conversation { id: "s in /elsewhere".into(), usage: Usage::default() });
    let account = Peer::greeted(&Duty::Work { resume }, true).0.account().clone();
    assert!(matches!((account.trouble, account.conversation), (Some(Trouble::Failed(_)), None)));
}

#[test]
fn a_conversation_is_kept_only_once_it_holds_the_brief() {
    let mut peer = Peer::greeted(&NEW, true);
    peer.answer("result", json!({ "sessionId": "s" }));
    assert!(peer.send("Build") && peer.0.account().conversation.is_none());
    peer.update(&json!({ "sessionUpdate": "plan" }));
    assert!(peer.0.account().conversation.is_some());
}
