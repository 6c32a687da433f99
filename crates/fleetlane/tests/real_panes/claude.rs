//! Claude Code in a pane, and its steering with and without one.

use fleetlane_testkit::{API_KEY, Model, Request, Step, until, write};
use serde_json::{Value, json};

use crate::support::{Panes, fleet};

const MODEL: &str = "builder";
const PANE: &str = "runner = 'tmux'";
const HEADLESS: &str = "runner = 'process'";
const BUILD: &str = "echo built >>a.txt";
const BUSY: &str = r#". "$W/helpers.sh"; echo built >>a.txt; signal busy; await go"#;
const STUCK: &str = r#". "$W/helpers.sh"; await never"#;

/// The task `a`, and a user who has the command `/implement` and has answered Claude's first questions.
pub fn claude(keys: &str) -> (Panes, Model) {
    let (w, model) = fleet(&format!("agent = 'claude', model = '{MODEL}', {keys}"));
    let skill = "---\ndescription: Builds\ndisable-model-invocation: true\n---\nSKILL-BODY $ARGUMENTS\n";
    write(w.root.join("home/.claude/skills/implement/SKILL.md"), skill);
    remember(&w, "customApiKeyResponses", json!({ "approved": [API_KEY[API_KEY.len() - 20..]] }));
    w.task("a", "", "");
    (w, model)
}

fn remember(w: &Panes, key: &str, value: Value) {
    let mut answers: Value = serde_json::from_str(&w.read("home/.claude.json")).unwrap();
    answers[key] = value;
    write(w.root.join("home/.claude.json"), answers.to_string());
}

/// Until the events tell of `next`. Claude drops keys, and forgets the choice, just after it has drawn a dialog.
fn choose(w: &Panes, choice: &str, key: &str, next: &str) {
    const STEADY_LOOKS: u32 = 15;
    let (pane, mut last, mut looks) = (w.pane("a"), String::new(), 0);
    until(next, || {
        let screen = w.tmux(&format!("capture-pane -p -t {pane} || true"));
        if w.fleetlane(&["events"], 0).stdout.contains(next) {
            return true;
        }
        looks = if screen == last { looks + 1 } else { 0 };
        if looks == STEADY_LOOKS {
            let key = if screen.contains(&format!("❯ {choice}")) { "Enter" } else { key };
            w.tmux(&format!("send-keys -t {pane} {key} || true"));
            looks = 0;
        }
        last = screen;
        false
    });
}

fn last_request(model: &Model) -> Request {
    model.requests(MODEL).into_iter().rfind(|request| !request.tools().is_empty()).unwrap()
}

/// Proves claude in tmux: a long brief, resuming
#[test]
fn a_long_brief_arrives_whole_and_a_second_attempt_resumes_and_counts_only_itself() {
    let (w, model) = claude(PANE);
    let body = format!("--help $(false) `x` \"é\" \\n\n\n{}LAST-LINE", "a line\tof text\n".repeat(10_000));
    write(w.root.join("tasks/a.md"), format!("---\nid: a\n---\n# A\n\n## Goal\n{body}\n\n## Acceptance\n- Works.\n"));
    w.check(r#"[ ! -e a.txt ] || [ "$(wc -l <a.txt)" = 2 ]"#);
    model.script(MODEL, [Step::run(BUILD), Step::say("It is built.")]);
    w.run(0);

    let last = last_request(&model);
    assert!(matches!(last.prompts()[..], [brief, _] if brief.contains(&body)));
    assert_eq!(w.files("main"), ["README.md", "a.txt", "fleetlane.toml"]);
    let lane = w.lane("a");
    let workers = lane["jobs"].as_array().unwrap().iter().filter(|job| job["kind"] == "worker");
    let used: Vec<_> = workers.map(|job| &job["usage"]).collect();
    assert!(used.len() == 2 && used[1]["cost_usd"].as_f64() > Some(0.0), "{lane:#}");
    assert!(used.iter().all(|used| used["output_tokens"] == 20), "{used:?}");
    let log = w.fleetlane(&["logs", "a"], 0).stdout;
    assert!(log.contains(&format!("$ {BUILD}")) && log.contains("It is built."), "{log}");
}

/// Proves claude in process, claude in tmux: a persona, a slash command, a message mid-turn
#[test]
fn a_persona_runs_the_briefs_slash_command_and_is_steered_mid_turn() {
    for runner in [PANE, HEADLESS] {
        let (w, model) = claude(&format!(r#"{runner}, persona = 'smith', prompt = "/implement {{id}}\n\n{{brief}}""#));
        w.commit(".claude/agents/smith.md", "---\nname: smith\ndescription: Forges\n---\nPERSONA-BODY\n");
        model.script(MODEL, [Step::run(BUSY)]);
        w.dispatch("a");
        w.await_signal("busy");
        for text in ["/nope now", "/etc/hosts: mind the\nLEAP-SECOND", "/implement LATER"] {
            w.fleetlane(&["send", "a", text], 0);
        }
        w.await_message("a", 3, &["received"]);
        w.signal("go");
        w.await_merge("a");

        w.await_message("a", 1, &["unknown-command"]);
        let requests = model.requests(MODEL);
        let second = requests.iter().filter(|request| !request.tools().is_empty()).nth(1).unwrap().text();
        for words in ["PERSONA-BODY", "SKILL-BODY a", "mind the\nLEAP-SECOND"] {
            assert!(second.contains(words), "{runner}: {words}");
        }
        assert!(model.saw(MODEL).contains("SKILL-BODY LATER") && !model.saw(MODEL).contains("/nope"), "{runner}");
    }
}

/// Proves claude in process, claude in tmux: an unknown command
#[test]
fn a_brief_with_an_unknown_command_reaches_no_model() {
    for runner in [PANE, HEADLESS] {
        let (w, model) = claude(&format!("{runner}, prompt = '/nope {{brief}}'"));
        w.dispatch("a");
        w.await_output(&["events"], "slash command");
        w.try_fleetlane(&["stop", "a"]);
        assert!(model.requests(MODEL).is_empty());
    }
}

/// Proves claude in process, claude in tmux: background work, a message as a new turn
#[test]
fn background_work_parks_a_worker_and_a_message_is_then_a_new_turn_unless_a_hook_refuses_it() {
    for runner in [PANE, HEADLESS] {
        let (w, model) = claude(runner);
        let hook = json!({ "hooks": [{ "type": "command", "command": "! grep -q FORBIDDEN || exit 2" }] });
        write(
            w.root.join("home/.claude/settings.json"),
            json!({ "hooks": { "UserPromptSubmit": [hook] } }).to_string(),
        );
        let background = Step::call("Bash", json!({ "command": BUSY, "run_in_background": true }));
        model.turns(MODEL, [vec![background, Step::say("Waiting.")], vec![Step::say("Heard.")]]);
        w.dispatch("a");
        w.await_output(&["events"], "parked");
        // Claude answers this one by itself.
        w.fleetlane(&["send", "a", "/context"], 0);
        w.await_message("a", 1, &["ended"]);
        w.fleetlane(&["send", "a", "Still there?"], 0);
        w.await_message("a", 2, &["ended"]);
        w.fleetlane(&["send", "a", "FORBIDDEN"], 0);
        w.await_message("a", 3, &["undelivered"]);
        assert!(w.landed().is_empty() && model.saw(MODEL).contains("Still there?"));
        w.signal("go");
        w.await_merge("a");
    }
}

/// Proves claude in tmux: an interrupt, unsent text kept
#[test]
fn a_draft_is_left_alone_and_escape_ends_a_turn() {
    let (w, model) = claude(PANE);
    model.turns(MODEL, [vec![Step::run(BUSY)], vec![Step::say("Heard.")]]);
    w.dispatch("a");
    w.await_signal("busy");
    w.attach("a");
    w.press("a", "Escape");
    w.await_output(&["events"], "was interrupted");

    w.press("a", "HALF-TYPED");
    w.await_screen("a", "HALF-TYPED");
    w.fleetlane(&["send", "a", "Go on,\nFIRST"], 0);
    w.await_message("a", 1, &["received"]);
    w.await_screen("a", "HALF-TYPED");
    w.press("a", "C-u");
    w.await_message("a", 1, &["ended"]);

    w.press("a", "HALF-TYPED");
    w.await_screen("a", "HALF-TYPED");
    w.fleetlane(&["send", "a", "SECOND"], 0);
    w.await_message("a", 2, &["ended"]);
    w.await_screen("a", "HALF-TYPED");
    let saw = model.saw(MODEL);
    assert!(saw.contains("Go on,\nFIRST") && saw.contains("SECOND") && !saw.contains("HALF-TYPED"));
    w.fleetlane(&["stop", "a"], 0);
}

#[test]
fn a_message_that_waits_for_a_command_outlives_an_escape() {
    let (w, model) = claude(PANE);
    model.turns(MODEL, [vec![Step::run(BUSY)], vec![Step::say("Heard.")]]);
    w.dispatch("a");
    w.await_signal("busy");
    w.attach("a");
    w.fleetlane(&["send", "a", "QUEUED"], 0);
    w.await_message("a", 1, &["received"]);
    w.press("a", "Escape");
    w.await_message("a", 1, &["ended"]);
    assert_eq!(last_request(&model).text().matches("QUEUED").count(), 1);
    w.fleetlane(&["stop", "a"], 0);
}

/// Proves claude in tmux: dialogs
#[test]
fn each_dialog_waits_for_a_person_and_a_no_spends_no_attempt() {
    let (w, model) = claude(&format!("{PANE}, permissions = 'ask'"));
    remember(&w, "projects", json!({}));
    remember(&w, "customApiKeyResponses", json!({}));
    model.turns(MODEL, [vec![Step::run(BUILD)], vec![]]);
    w.dispatch("a");
    let answers = [
        ("trust", "No", "Up", "was closed"),
        ("trust", "Yes", "Down", "API key"),
        ("API key", "Yes", "Up", "permission"),
    ];
    for (dialog, choice, key, next) in answers {
        w.await_output(&["status"], dialog);
        choose(&w, choice, key, next);
    }
    w.fleetlane(&["send", "a", "1"], 0);
    assert!(w.landed().is_empty());
    until("the permission", || {
        w.press("a", "Enter");
        model.saw(MODEL).contains("no output")
    });
    w.await_message("a", 1, &["ended"]);
    w.await_merge("a");
    assert_eq!(w.lane("a")["attempts"], 1);
}

/// Proves claude in tmux: an API failure
#[test]
fn a_providers_refusal_in_a_pane_is_told_as_without_one() {
    for (step, words) in [(Step::Fail(401), "cannot log in"), (Step::NoCredit, "has spent its quota")] {
        let (w, model) = claude(PANE);
        model.script(MODEL, [step]);
        w.dispatch("a");
        w.await_output(&["events"], words);
        w.try_fleetlane(&["stop", "a"]);
    }
}

#[test]
fn a_failed_turn_leaves_a_person_their_pane_and_closing_that_lands_nothing() {
    let (w, model) = claude(PANE);
    model.turns(MODEL, [vec![Step::run(BUSY), Step::Fail(400)], vec![Step::say("Heard.")], vec![Step::run(STUCK)]]);
    w.dispatch("a");
    w.await_signal("busy");
    w.attach("a");
    w.signal("go");
    w.await_output(&["events"], "turn failed, and is parked");
    w.fleetlane(&["send", "a", "Try again"], 0);
    w.await_message("a", 1, &["ended"]);
    assert_eq!(w.workers("a").len(), 1);

    w.tmux("kill-pane");
    w.await_output(&["events"], "lost its pane");
    w.fleetlane(&["stop", "a"], 0);
    assert!(w.landed().is_empty() && w.lane("a")["attempts"] == 1);
}

#[test]
fn a_subscriptions_limit_pauses_until_its_end() {
    let (mut w, model) = claude(PANE);
    let key = w.env.remove("ANTHROPIC_API_KEY").unwrap();
    w.env.insert("CLAUDE_CODE_OAUTH_TOKEN".to_owned(), key);
    model.script(MODEL, [Step::Limited(4_102_491_600)]);
    w.dispatch("a");
    w.await_output(&["events", "--json"], "2100-01-01T13:00:00Z");
    w.try_fleetlane(&["stop", "a"]);
}

#[test]
fn a_missing_key_is_a_failed_login() {
    let (mut w, _model) = claude(PANE);
    w.env.remove("ANTHROPIC_API_KEY");
    assert!(w.run(3).stdout.contains("cannot log in"));
}

#[test]
fn a_provider_that_is_down_spends_no_attempt() {
    let (w, model) = claude(PANE);
    drop(model);
    w.dispatch("a");
    w.await_output(&["events"], "turned away");
    w.try_fleetlane(&["stop", "a"]);
}
