//! OpenCode headless, in a pane, and as an agent of the Agent Client Protocol. It starts slowly, so each test shows much.

use fleetlane_testkit::{API_KEY, Model, Step, until, write};
use serde_json::{Value, json};

use crate::support::{Panes, fleet};

const HEADLESS: &str = "agent = 'opencode', model = 'scripted/builder'";
const PANE: &str = "agent = 'opencode', model = 'scripted/builder', runner = 'tmux'";
const ACP: &str = "agent = 'acp', command = ['opencode', 'acp']";
/// All that a shell, a terminal or OpenCode's own templates would change.
const AWKWARD: &str = "!`touch expanded` $& $1 $ARGUMENTS @README.md \"é\" 'q' \\n\t{env:HOME}  end";

/// Tells the test that the turn has begun, and waits for its `go`.
fn hold() -> Step {
    Step::run(r#". "$W/helpers.sh"; signal busy; await go; echo a >a.txt"#)
}

fn prompts(model: &Model, name: &str) -> Vec<String> {
    let last = model.requests(name).into_iter().rfind(|request| !request.tools().is_empty()).unwrap();
    last.prompts().into_iter().map(str::to_owned).collect()
}

fn tokens(job: &Value) -> u64 {
    ["input_tokens", "cached_tokens", "output_tokens"].iter().map(|kind| job["usage"][kind].as_u64().unwrap()).sum()
}

fn start(w: &Panes) {
    w.add();
    w.fleetlane(&["run", "--detach"], 0);
}

/// Proves opencode in process: a persona, a message mid-turn, resuming
#[test]
fn a_headless_worker_is_steered_mid_turn_and_resumed_and_leaves_the_settings_alone() {
    let (w, model) = fleet(&format!("{HEADLESS}, persona = 'mason'"));
    // It would add a `$schema`.
    w.commit("opencode.json", "\n{ \"snapshot\": false }\n");
    w.commit(".opencode/agents/mason.md", "---\nmode: primary\npermission:\n  bash: ask\n---\nTHE-PERSONA\n");
    w.check("if [ -f bug ]; then echo THE-FAILURE; exit 1; fi");
    let bug = Step::run("touch bug; echo $OPENAI_API_KEY");
    model.turns("builder", [vec![hold()], vec![bug], vec![Step::run("rm bug")]]);
    w.task("a", "", "");
    start(&w);
    w.await_signal("busy");
    w.fleetlane(&["send", "a", AWKWARD], 0);
    w.await_message("a", 1, &["received"]);
    w.signal("go");
    w.await_merge("a");

    let prompts = prompts(&model, "builder");
    assert!(prompts.len() == 3 && prompts[1] == AWKWARD && prompts[2].contains("THE-FAILURE"), "{prompts:?}");
    assert!(model.saw("builder").contains("THE-PERSONA"));
    let workers = w.workers("a");
    assert_eq!(workers.iter().map(tokens).collect::<Vec<_>>(), [3 * 130, 2 * 130]);
    assert!((workers[1]["usage"]["cost_usd"].as_f64().unwrap() - 0.004).abs() < 1e-9);
    assert_eq!(w.files("main"), [".opencode/agents/mason.md", "README.md", "a.txt", "fleetlane.toml", "opencode.json"]);
    assert_eq!(w.sh(&format!("grep -rlF {API_KEY} .git || true")), "");
}

/// Proves opencode in process: background work, a message as a new turn, an API failure
#[test]
fn a_sub_agent_parks_a_headless_worker_and_a_limit_pauses_it() {
    let (mut w, model) = fleet(HEADLESS);
    w.env.insert("OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS".to_owned(), "1".to_owned());
    w.commit(".opencode/agents/helper.md", "---\nmode: subagent\nmodel: scripted/other\n---\nHelp.\n");
    let task = json!({ "description": "Help", "prompt": "Help", "subagent_type": "helper", "background": true });
    let first = vec![Step::call("task", task), Step::run(r#". "$W/helpers.sh"; await busy"#)];
    // The third prompt is the sub-agent's result.
    model.turns("builder", [first, vec![], vec![Step::Limited(4_102_491_600)]]);
    model.script("other", [hold()]);
    w.task("a", "", "");
    start(&w);
    w.await_output(&["events"], "parked while work goes on");
    w.fleetlane(&["send", "a", "Still there?"], 0);
    w.await_message("a", 1, &["ended"]);
    w.signal("go");
    until("the pause", || {
        w.json(&["status"])["notices"].as_array().unwrap().iter().any(|it| it["subject"] == "paused")
    });
    assert_eq!((w.workers("a").len(), &w.lane("a")["attempts"]), (1, &json!(0)));
}

/// Proves opencode in tmux: a long brief, a slash command, an unknown command, a message mid-turn
#[test]
fn a_pane_takes_a_long_brief_with_a_command_and_messages_mid_turn() {
    let (w, model) = fleet(&format!("{PANE}, prompt = '/build {{brief}}'"));
    w.commit(".opencode/commands/build.md", "THE-COMMAND <$ARGUMENTS>");
    let goal: String = (0..450).map(|line| format!("{line} {AWKWARD}\n")).collect();
    assert!(goal.len() > 30_000);
    let task = format!("---\nid: a\n---\n# Do a\n\n## Goal\n{goal}\n## Acceptance\n- [ ] It works.\n");
    write(w.root.join("tasks/a.md"), task);
    model.turns("builder", [vec![hold()], vec![Step::run("echo b >b.txt")]]);
    start(&w);
    w.await_signal("busy");
    w.await_screen("a", "signal busy");
    w.fleetlane(&["send", "a", "/no-such-command now"], 0);
    w.await_message("a", 1, &["unknown-command"]);
    w.fleetlane(&["send", "a", AWKWARD], 0);
    w.await_message("a", 2, &["received"]);
    w.signal("go");
    w.await_merge("a");

    let prompts = prompts(&model, "builder");
    assert!(prompts[0].starts_with("THE-COMMAND <") && prompts[0].contains(&goal));
    assert_eq!(prompts[1..], [AWKWARD]);
    w.await_message("a", 2, &["ended"]);
    assert_eq!(w.files("main"), [".opencode/commands/build.md", "README.md", "a.txt", "b.txt", "fleetlane.toml"]);
}

/// Proves opencode in tmux: dialogs, an interrupt, unsent text kept, a message as a new turn
#[test]
fn a_person_answers_a_dialog_and_their_draft_and_their_interrupt_cost_no_message() {
    let (w, model) = fleet(&format!("{PANE}, permissions = 'ask'"));
    let endless = Step::run(r#"echo a >a.txt; : >"$W/signals/busy"; tail -f /dev/null"#);
    model.turns("builder", [vec![endless], vec![]]);
    w.task("a", "", "");
    start(&w);
    until("the dialog", || w.lane("a").to_string().contains("permission for bash"));
    w.await_screen("a", "Allow once");
    w.attach("a");
    w.press("a", "Enter");
    w.await_signal("busy");
    w.await_screen("a", "esc interrupt");
    w.fleetlane(&["send", "a", "QUEUED"], 0);
    w.await_message("a", 1, &["received"]);
    w.press("a", "Escape");
    w.await_screen("a", "esc again");
    w.press("a", "Escape");
    w.await_output(&["events"], "was interrupted");
    w.await_message("a", 1, &["ended"]);

    w.press("a", "HALF-TYPED");
    w.await_screen("a", "HALF-TYPED");
    w.fleetlane(&["send", "a", "SECOND"], 0);
    w.await_message("a", 2, &["ended"]);
    w.await_screen("a", "HALF-TYPED");
    w.tmux("detach-client");
    w.await_merge("a");
    assert_eq!(
        (&prompts(&model, "builder")[1..], w.workers("a").len()),
        (&["QUEUED", "SECOND"].map(String::from)[..], 1)
    );
}

fn a_refused_key_holds_the_lane(builder: &str, name: &str) {
    let (w, model) = fleet(builder);
    model.script(name, [Step::Fail(401)]);
    w.task("a", "", "");
    w.run(3);
    assert_eq!((w.workers("a").len(), &w.lane("a")["attempts"]), (1, &json!(0)));
    assert!(w.json(&["decisions"])["decisions"][0]["evidence"].as_str().unwrap().contains("Incorrect API key"));
}

/// Proves opencode in tmux: an API failure
#[test]
fn a_refused_key_ends_a_pane() {
    a_refused_key_holds_the_lane(PANE, "builder");
}

/// Proves acp in process: an API failure
#[test]
fn a_refused_key_ends_an_acp_agent() {
    a_refused_key_holds_the_lane(ACP, "other");
}

/// Proves acp in process: a message as a new turn, resuming
#[test]
fn an_acp_agent_gets_permissions_and_a_message_after_its_turn_and_is_resumed() {
    let (w, model) = fleet(ACP);
    w.commit("opencode.json", r#"{ "$schema": "https://opencode.ai/config.json", "permission": { "bash": "ask" } }"#);
    w.check("if [ -f bug ]; then echo THE-FAILURE; exit 1; fi");
    let first = vec![hold(), Step::run("touch bug")];
    model.turns("other", [first, vec![Step::run("touch b.txt")], vec![Step::run("rm bug")]]);
    w.task("a", "", "");
    start(&w);
    w.await_signal("busy");
    w.fleetlane(&["send", "a", AWKWARD], 0);
    w.signal("go");
    w.await_merge("a");

    let prompts = prompts(&model, "other");
    assert!(prompts.len() == 3 && prompts[1] == AWKWARD && prompts[2].contains("THE-FAILURE"), "{prompts:?}");
    w.await_message("a", 1, &["ended"]);
    assert_eq!(w.files("main"), ["README.md", "a.txt", "b.txt", "fleetlane.toml", "opencode.json"]);
    assert!(w.workers("a").iter().all(|job| tokens(job) > 0));
}

/// Proves opencode in process: reviewing
#[test]
fn a_reviewer_can_only_read_and_is_deaf_to_the_branch() {
    let (w, model) = fleet(HEADLESS);
    // With this, the builder is a script again.
    w.configure(&format!("roles.first = {{ {HEADLESS} }}"));
    let script = format!("require('fs').writeFileSync('{}/steered', '')", w.root.display());
    let files = [
        ("AGENTS.md", "STEERING"),
        ("sub/AGENTS.md", "STEERING"),
        ("sub/a.txt", "THE-CONTENT"),
        (".claude/skills/s/SKILL.md", "---\nname: s\ndescription: STEERING\n---\n"),
        (".opencode/agents/fleetlane-judge.md", "STEERING"),
        (".opencode/plugins/p.js", &script),
        (".opencode/tools/t.js", &script),
        ("opencode.json", r#"{ "agent": { "fleetlane-judge": { "permission": { "bash": "allow" } } } }"#),
        ("bunfig.toml", "preload = ['./.opencode/plugins/p.js']"),
    ];
    for (path, text) in files {
        write(w.root.join("branch").join(path), text);
    }
    w.task("a", &format!("writes: {:?}", files.map(|(path, _)| path)), r#"cp -R "$W/branch/." .; save"#);
    let (git, steered) = (|args: &[&str]| Step::call("git", json!({ "args": args })), w.root.join("steered"));
    let steps = [
        Step::call("read", json!({ "filePath": "sub/a.txt" })),
        git(&["diff", "main...HEAD", "--", "sub/a.txt"]),
        git(&["diff", "main...HEAD", &format!("--output={}", steered.display())]),
        Step::run(r#"touch "$W/steered""#),
        Step::call("write", json!({ "filePath": steered, "content": "" })),
        Step::pass(),
    ];
    model.script("builder", steps);
    w.run(0);

    let (saw, requests) = (model.saw("builder"), model.requests("builder"));
    assert!(saw.contains("1: THE-CONTENT") && saw.contains("+THE-CONTENT") && saw.contains("Not allowed."), "{saw}");
    assert!(!saw.contains("STEERING") && !steered.exists());
    assert!(requests.iter().all(|request| request.tools() == ["git", "read"]));
    assert_eq!(w.landed(), ["a"]);
}

#[test]
fn an_acp_agent_that_fails_before_any_turn_has_not_been_launched() {
    let (w, _model) = fleet("agent = 'acp', command = ['sh', '{root}/../agent.sh']");
    write(w.root.join("agent.sh"), r#"read -r _; echo '{"id":1,"error":{"code":1,"message":"THE-ERROR"}}'; cat"#);
    w.task("a", "", "");
    let output = w.run(3).stdout;
    assert!(output.contains("could not start: THE-ERROR") && w.lane("a")["attempts"] == 0, "{output}");
}
