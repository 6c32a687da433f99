//! A Claude worker's dialogue, in the orders of events that its CLI cannot be made to show at will.

use fleetlane_agents::{Act, Cue, Input, Moment, Protocol, Reset, Session, Trouble, find};
use fleetlane_core::config::Role;
use fleetlane_core::control::RefusalKind;
use fleetlane_core::pulse::{Letter, Progress};
use serde_json::{Value, json};

use crate::NEW;

fn session(input: Input) -> Box<dyn Protocol> {
    let (role, path) = (Role::default(), "/no such".as_ref());
    find("claude").unwrap().session(&Session { role: &role, duty: &NEW, input, worktree: path })
}

fn send(claude: &mut dyn Protocol, id: u32, text: &str) -> bool {
    claude.send(&Letter { id, text: text.to_owned() }, Moment { is_mid_turn: false, has_draft: false })
}

fn hook(claude: &mut dyn Protocol, event: &Value) -> Vec<Act> {
    claude.hear(Cue::Hook(&event.to_string()));
    claude.acts()
}

#[test]
fn each_job_has_uuids_of_its_own_and_takes_no_others_receipt() {
    let [(mut one, own), (_, other)] = [(); 2].map(|()| {
        let mut claude = session(Input::Pipe);
        assert!(send(&mut *claude, 7, "Go."));
        let [Act::Write(line)] = &claude.acts()[..] else { panic!("nothing is written") };
        (claude, serde_json::from_str::<Value>(line).unwrap()["uuid"].take())
    });
    for uuid in [other, own] {
        one.read(&json!({ "type": "command_lifecycle", "command_uuid": uuid, "state": "queued" }).to_string());
    }
    assert_eq!(one.acts(), [Act::Letter(7, Progress::Received)]);
}

#[test]
fn of_two_letters_that_start_together_only_the_one_that_a_hook_blocks_is_undelivered() {
    let mut claude = session(Input::Pipe);
    assert!(send(&mut *claude, 1, "Bad") && send(&mut *claude, 2, "Good"));
    for act in claude.acts() {
        let Act::Write(line) = act else { panic!("{act:?}") };
        let uuid = serde_json::from_str::<Value>(&line).unwrap()["uuid"].take();
        claude.read(&json!({ "type": "command_lifecycle", "command_uuid": uuid, "state": "started" }).to_string());
    }
    let outcome = json!({ "kind": "blocked_by_hook" });
    let notice =
        json!({ "type": "system", "content": "No.\n\nOriginal prompt: Bad", "prompt_submit_outcome": outcome });
    claude.read(&notice.to_string());
    assert_eq!(claude.acts().last(), Some(&Act::Letter(1, Progress::Undelivered)));
}

#[test]
fn a_command_waits_for_the_list_and_may_be_an_alias() {
    let mut claude = session(Input::Pipe);
    assert!(!send(&mut *claude, 1, "/review") && !send(&mut *claude, 1, "/review"));
    assert_eq!(claude.acts().len(), 1);
    let commands = json!({ "commands": [{ "name": "code-review", "aliases": ["review"] }] });
    claude.read(&json!({ "type": "control_response", "response": { "response": commands } }).to_string());
    assert!(send(&mut *claude, 1, "/review") && send(&mut *claude, 2, "/nope"));
    assert!(matches!(claude.acts()[..], [Act::Write(_), Act::Letter(2, Progress::UnknownCommand)]));
}

#[test]
fn the_screen_tells_of_the_latest_dialog_and_only_until_the_plugin_is_loaded() {
    let mut claude = session(Input::Terminal);
    ["Select log", "inmethod:"].into_iter().for_each(|piece| claude.hear(Cue::Screen(piece)));
    assert_eq!(claude.acts(), [Act::Dialog(Some("its login".to_owned()))]);
    claude.hear(Cue::Screen("Yes, I trust this folder ✔ Do you want to use this API key? enter to confirm"));
    assert_eq!(claude.acts(), [Act::Dialog(Some("whether to use the API key".to_owned()))]);
    assert_eq!(hook(&mut *claude, &json!({ "event": "ready" })), [Act::Dialog(None)]);
    claude.hear(Cue::Screen("Trust this folder?"));
    assert_eq!(claude.acts(), []);
}

#[test]
fn a_held_letter_is_typed_once_and_never_as_keys_or_for_the_shell() {
    let mut claude = session(Input::Terminal);
    assert!(send(&mut *claude, 1, "!ls") && send(&mut *claude, 2, "a\x1b[201~b"));
    claude.acts();
    let typed = [1, 1, 2].map(|id| hook(&mut *claude, &json!({ "event": "held", "id": id })));
    assert_eq!(typed.concat(), [Act::Write("\x1b[200~Message:\n!ls \x1b[201~\r".to_owned())]);
}

#[test]
fn a_panes_failure_lasts_until_the_next_turn_and_a_spent_limit_has_its_end() {
    let mut claude = session(Input::Terminal);
    hook(&mut *claude, &json!({ "event": "failed", "error": "unknown", "text": "API Error: 400 no" }));
    assert!(matches!(claude.account().trouble, Some(Trouble::Failed(_))));
    hook(&mut *claude, &json!({ "event": "began", "session_id": "one" }));
    assert_eq!(claude.account().trouble, None);

    let end = "2030-01-01T00:00:00Z";
    hook(&mut *claude, &json!({ "event": "failed", "error": "rate_limit", "text": "Limit" }));
    let limit = json!({ "status": "rejected", "resetsAt": 1_893_456_000 });
    claude.hear(Cue::Line(&json!({ "type": "assistant", "error": "rate_limit", "quotaLimits": limit }).to_string()));
    let reset = Some(Reset::At(end.parse().unwrap()));
    assert_eq!(
        claude.account().trouble,
        Some(Trouble::Refused { kind: RefusalKind::Quota, why: "Limit".into(), reset })
    );
}
