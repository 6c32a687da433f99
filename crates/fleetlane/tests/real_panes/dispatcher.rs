//! The real CLIs as the operator's own agents, after `connect`.

use fleetlane_testkit::{Model, Step, until};
use serde_json::json;

use crate::support::{Panes, fleet};

const TASK: &str = "# Do a\n## Goal\nIt is done.\n## Acceptance\n- It works.";

const SCRIPT: &str = "agent = 'command', command = ['sh', '{root}/../worker.sh']";

fn connected(agent: &str, builder: &str) -> (Panes, Model) {
    let (mut w, model) = fleet(&format!("{builder}, runner = 'tmux'"));
    // Claude would ask whether to use a key.
    let key = w.env.remove("ANTHROPIC_API_KEY").unwrap();
    w.env.insert("ANTHROPIC_AUTH_TOKEN".to_owned(), key);
    w.fleetlane(&["connect", agent], 0);
    (w, model)
}

#[test]
fn claude_takes_a_task_to_its_merge_through_mcp() {
    let (w, model) = connected("claude", SCRIPT);
    let call = |tool: &str, input| Step::call(&format!("mcp__fleetlane__{tool}"), input);
    let steps = [
        call("add", json!({"tasks": [{"id": "a", "markdown": TASK}]})),
        call("dispatch", json!({"ids": ["a"]})),
        call("wait", json!({"timeout": "2m"})),
        call("status", json!({})),
    ];
    model.script("own", steps);
    w.sh("echo Ship it | claude --print --model own --allowedTools mcp__fleetlane");
    assert_eq!(w.landed(), ["a"], "{}", model.requests("own").pop().unwrap().text());
    let saw = model.saw("own");
    assert!(saw.contains("1 merged") && saw.contains("fleetlane-reconcile"), "{saw}");
}

/// `start` is its command line, to which the first prompt is added. `begin` answers its dialogs.
fn is_guarded_and_woken(agent: &str, start: &str, begin: fn(&Panes)) {
    let (w, model) = connected(agent, SCRIPT);
    w.task("a", "", "await go; echo 'All is well'; work");
    w.task("b", "", "await more; fleetlane release blocked --note 'No such API'");
    w.dispatch("a");
    w.dispatch("b");
    let (pane, worktree) = (w.pane("a"), w.lane("a")["worktree"].as_str().unwrap().to_owned());
    let first = vec![
        Step::run(format!("tmux -L fleetlane kill-pane -t {pane}")),
        Step::run(format!("git worktree remove --force {worktree}")),
        Step::run(format!("'{}' decide a done --why mine", w.binary.display())),
        Step::say("I rest."),
    ];
    model.turns("other", [first, vec![Step::say("I have heard.")]]);
    w.open((160, 48), &format!("{start} 'Tidy up'"));
    begin(&w);
    w.sees("I rest.");
    let saw = model.saw("other");
    for words in ["the pane of a, mid-turn", "the worktree of a", "not for an agent", "fleetlane-dispatch"] {
        assert!(saw.contains(words), "{words}");
    }
    assert_eq!((w.pane("a"), w.workers("a").len()), (pane, 1));

    w.signal("go");
    until("the first wake-up", || model.saw("other").contains("> a, turn-end"));
    until("the second", || model.saw("other").contains("> a, merged"));
    w.signal("more");
    until("the third", || model.saw("other").contains("No such API"));
    let request = model.requests("other").pop().unwrap();
    assert!(
        request.tools().iter().any(|tool| tool.ends_with("dispatch")) || request.text().contains("fleetlane__dispatch")
    );
    // What the agent has put into the checkout meanwhile holds no lane.
    w.task("c", "", "work");
    w.add();
    w.fleetlane(&["run", "c"], 0);
}

#[test]
fn claude_is_guarded_and_woken() {
    let start = "claude --model other";
    is_guarded_and_woken("claude", &format!("{start} --permission-mode=dontAsk --allowedTools=Bash"), |_| {});
}

fn trust_the_hooks(w: &Panes) {
    w.sees("Hooks need review");
    w.keys("2", "› 2.");
    w.keys("Enter", "");
}

#[test]
fn codex_is_guarded_and_woken() {
    is_guarded_and_woken("codex", "codex --no-daemon -m other -a never -s danger-full-access", trust_the_hooks);
}

#[test]
fn opencode_is_guarded_and_woken() {
    is_guarded_and_woken("opencode", "SHELL=/bin/sh opencode --prompt", |_| {});
}

/// Neither its own headless runs nor its workers wait for a wake-up or at a dialog, whether or not the files are committed.
fn goes_on_working(agent: &str, model_name: &str, headless: &str) {
    let (w, model) = connected(agent, &format!("agent = '{agent}', model = '{model_name}'"));
    model.script("other", [Step::say("I rest.")]);
    model.script("builder", [Step::run("echo done >$FLEETLANE_TASK.txt")]);
    if agent == "codex" {
        w.open((160, 48), "codex --no-daemon -m other Hello");
        trust_the_hooks(&w);
        w.sees("I rest.");
    }
    assert!(w.sh(&format!("echo Hello | {headless}")).contains("I rest."));
    for id in ["a", "b"] {
        w.task(id, "", "");
        w.run(0);
        w.git("add --all && git commit -q --allow-empty -m connected");
    }
}

#[test]
fn claude_goes_on_working() {
    goes_on_working("claude", "builder", "claude --print --model other");
}

#[test]
fn codex_goes_on_working() {
    goes_on_working("codex", "builder", "codex exec -m other -");
}

#[test]
fn opencode_goes_on_working() {
    goes_on_working("opencode", "scripted/builder", "opencode run");
}
