//! Codex in a pane, and messages for a headless one.

use fleetlane_testkit::{Model, Step, until, write};
use serde_json::{Value, json};

use crate::support::{Panes, fleet};

const SKILL: &str = "---\nname: implement\ndescription: Builds.\n---\nTHE-SKILL\n";

fn codex(more: &str) -> (Panes, Model) {
    let (w, model) = fleet(&format!("agent = 'codex', model = 'builder', runner = 'tmux'{more}"));
    w.task("a", "", "");
    (w, model)
}

/// Keeps a turn going until the signal. Codex gives one command half a minute at most.
fn busy_until(signal: &str) -> Vec<Step> {
    let command = format!(r#". "$W/helpers.sh"; await {signal}"#);
    vec![Step::call("exec_command", json!({ "cmd": command, "yield_time_ms": 30_000 })); 4]
}

fn work() -> Vec<Step> {
    vec![Step::run("echo a >a.txt && git add -A && git commit -qm 'By the worker'"), Step::say("THE-END")]
}

/// The prompts of the latest conversation.
fn prompts(model: &Model) -> Vec<String> {
    let last = model.requests("builder").into_iter().rfind(|request| !request.tools().is_empty());
    last.iter().flat_map(|request| request.prompts()).map(str::to_owned).collect()
}

fn send(w: &Panes, text: &str) {
    w.fleetlane(&["send", "a", text], 0);
}

/// Proves codex in tmux: a long brief, resuming
#[test]
fn a_long_brief_runs_its_skill_in_the_sandbox_and_a_second_attempt_resumes() {
    let text = "\t\"it's\" $(so) `é` \\ !\n".repeat(1400);
    let (w, model) = codex(&format!(", prompt = {}", json!(format!("$implement {{id}}\n{text}{{brief}}{text}"))));
    w.commit(".agents/skills/implement/SKILL.md", SKILL);
    w.check("if [ -f bug ]; then echo THE-FAILURE; exit 1; fi");
    let first = [vec![Step::run(r#"touch bug "$W/outside""#)], work()].concat();
    model.turns("builder", [first, vec![Step::run(r#"git rm bug && git commit -qm Mended; touch "$W/outside""#)]]);
    w.run(0);

    let prompts = prompts(&model);
    assert!(prompts[0].starts_with(&format!("$implement a\n{text}# Task a")) && prompts[0].ends_with(&text));
    assert!(prompts.len() == 2 && prompts[1].contains("THE-FAILURE") && model.saw("builder").contains("THE-SKILL"));
    assert!(model.requests("builder").iter().all(|request| !request.tools().contains(&"create_goal")));
    let subjects = w.git(&format!("log -2 --format=%s {}", w.lane("a")["head_sha"]));
    assert_eq!(subjects, "Mended\nBy the worker");
    assert!(!w.root.join("outside").exists() && !w.read("home/.codex/config.toml").contains("hooks"));
    let tokens = |job: &Value| ["input_tokens", "cached_tokens", "output_tokens"].map(|it| job["usage"][it].clone());
    assert_eq!(json!(Vec::from_iter(w.workers("a").iter().map(tokens))), json!([[300, 60, 30], [200, 40, 20]]));
    assert!(w.fleetlane(&["events"], 0).stdout.contains("THE-END"));
}

#[test]
fn a_brief_too_long_for_an_argument_waits_for_the_dialogs_and_no_other_hook_is_trusted() {
    let text = "\t\"it's\" $(so) `é` \\ !\n".repeat(7000);
    let (w, model) = codex(&format!(", prompt = {}", json!(format!("!{text}{{brief}}END"))));
    write(
        w.root.join("home/.codex/config.toml"),
        w.read("home/.codex/config.toml").replace("[projects.\"", "[projects.\"/x"),
    );
    let hook = json!({ "hooks": [{ "type": "command", "command": r#"touch "$W/hooked""# }] });
    write(w.root.join("home/.codex/hooks.json"), json!({ "hooks": { "UserPromptSubmit": [hook] } }).to_string());
    model.script("builder", work());
    w.dispatch("a");
    w.await_output(&["status"], "may trust this repository");
    w.press("a", "Enter");
    w.await_output(&["status"], "may run new hooks");
    assert!(prompts(&model).is_empty());
    w.press("a", "Escape");
    w.await_merge("a");
    let prompts = prompts(&model);
    assert!(prompts.len() == 1 && prompts[0].starts_with(&format!("!{text}# Task a")) && prompts[0].ends_with("END"));
    assert!(!w.root.join("hooked").exists());
}

/// Proves codex in tmux: a message mid-turn, a slash command, an unknown command
#[test]
fn messages_join_the_turn_and_commands_follow_it() {
    let (w, model) = codex("");
    model.turns("builder", [busy_until("go"), work()]);
    w.dispatch("a");
    w.await_screen("a", "await go");
    send(&w, "/nope now");
    w.await_message("a", 1, &["unknown-command"]);
    let text = "Mind the\n\t$(leap) `second` @READ";
    send(&w, text);
    w.await_screen("a", "↳ Mind the");
    send(&w, "/compact");
    w.signal("go");
    w.await_merge("a");

    let requests = model.requests("builder");
    let joined = requests.iter().find(|request| request.prompts().get(1..) == Some(&[text])).unwrap();
    assert!(!joined.text().contains("\nDone.\n"), "the first turn had ended");
    assert!(requests.last().unwrap().text().contains("COMPACTION") && !model.saw("builder").contains("/nope"));
    [2, 3].into_iter().for_each(|number| w.await_message("a", number, &["ended"]));
    assert_eq!(w.workers("a").len(), 1);
}

/// Proves codex in tmux: an interrupt, unsent text kept, a message as a new turn, background work
#[test]
fn a_draft_and_a_menu_are_left_alone_and_an_interrupt_ends_the_turn_but_not_its_command() {
    let (w, model) = codex("");
    model.turns("builder", [busy_until("go"), work()]);
    w.dispatch("a");
    w.await_screen("a", "await go");
    w.attach("a");
    w.press("a", "Escape");
    w.await_output(&["events"], "was interrupted");
    w.press("a", "-l /model");
    w.await_screen("a", "› /model");
    send(&w, "THE-MESSAGE");
    w.press("a", "Enter");
    w.await_screen("a", "Select Model");
    w.await_message("a", 1, &["sent"]);
    w.press("a", "Escape");
    w.await_message("a", 1, &["ended"]);
    w.tmux("detach-client");
    w.await_output(&["status"], "in the background");
    w.signal("go");
    w.await_merge("a");
    assert_eq!((&prompts(&model)[1..], w.workers("a").len()), (&["THE-MESSAGE".to_owned()][..], 1));
}

/// Proves codex in tmux: dialogs
#[test]
fn an_approval_waits_for_a_person_and_so_does_a_message() {
    let (w, model) = codex(", permissions = 'ask'");
    let ask =
        json!({ "cmd": r#"touch "$W/outside""#, "sandbox_permissions": "require_escalated", "justification": "?" });
    model.turns("builder", [vec![Step::call("exec_command", ask)], work()]);
    w.dispatch("a");
    w.await_output(&["status"], "an approval");
    send(&w, "!yes, THE-MESSAGE");
    assert!(!w.root.join("outside").exists());
    w.press("a", "y");
    w.await_merge("a");
    assert!(w.root.join("outside").exists());
    assert_eq!((&prompts(&model)[1..], w.workers("a").len()), (&["!yes, THE-MESSAGE".to_owned()][..], 1));
}

/// Proves codex in tmux: an API failure
#[test]
fn a_refused_key_raises_a_decision_and_spends_no_attempt() {
    let (w, model) = codex("");
    model.script("builder", [Step::Fail(401)]);
    w.run(3);
    assert!(w.json(&["decisions"])["decisions"][0]["evidence"].as_str().unwrap().contains("401"));
    assert_eq!(w.lane("a")["attempts"], 0);
}

#[test]
fn a_missing_login_waits_for_a_person() {
    let (mut w, _model) = codex("");
    w.env.remove("OPENAI_API_KEY");
    write(w.root.join("home/.codex/config.toml"), "");
    w.dispatch("a");
    w.await_output(&["status"], "Codex's login");
}

#[test]
fn a_brief_that_begins_with_an_unknown_command_is_not_launched() {
    let (w, model) = codex(r#", prompt = "/nope {brief}""#);
    w.run(3);
    assert!(w.lane("a")["holds"][0]["reason"].as_str().unwrap().contains("slash command"));
    assert!(model.requests("builder").is_empty());
}

#[test]
fn a_lost_conversation_starts_anew() {
    let (w, model) = codex("");
    w.check(r#"if [ -f bug ]; then rm -rf "$HOME/.codex/sessions" "$HOME"/.codex/*.sqlite*; exit 1; fi"#);
    model.script("builder", [Step::run("if [ -f bug ]; then rm bug; else touch bug a.txt; fi")]);
    w.run(0);
    assert!(matches!(&prompts(&model)[..], [brief] if brief.contains("GOAL-a")));
    assert_eq!(w.lane("a")["attempts"], 2);
}

/// Proves codex in process: a message as a new turn
#[test]
fn a_message_for_a_headless_job_is_the_next_turn_of_its_conversation() {
    let (w, model) = fleet("agent = 'codex', model = 'builder'");
    w.task("a", "", "");
    model.turns("builder", [busy_until("go"), work()]);
    w.dispatch("a");
    until("the brief", || !prompts(&model).is_empty());
    send(&w, "THE-MESSAGE");
    w.signal("go");
    w.await_merge("a");
    let prompts = prompts(&model);
    assert!(prompts.len() == 2 && prompts[0].contains("GOAL-a") && prompts[1].contains("THE-MESSAGE"), "{prompts:?}");
    assert_eq!(w.lane("a")["attempts"], 1);
    w.await_message("a", 1, &["ended"]);
}
