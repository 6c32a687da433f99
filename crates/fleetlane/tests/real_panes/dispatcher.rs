//! The real CLIs as the operator's own agents, after `connect`.

use fleetlane_testkit::{Model, Step, until};
use serde_json::json;

use crate::support::{Panes, fleet};

const TASK: &str = "# Do a\n## Goal\nIt is done.\n## Acceptance\n- It works.";

fn connected(agent: &str) -> (Panes, Model) {
    let (w, model) = fleet("agent = 'command', command = ['sh', '{root}/../worker.sh'], runner = 'tmux'");
    w.fleetlane(&["connect", agent], 0);
    (w, model)
}

#[test]
fn claude_takes_a_task_to_its_merge_through_mcp() {
    let (w, model) = connected("claude");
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
    let (w, model) = connected(agent);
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
        assert!(saw.contains(words), "{words}: {saw}");
    }
    assert!(saw.contains("What needs the user, what is running"), "{saw}");
    assert_eq!((w.pane("a"), w.workers("a").len()), (pane, 1));

    w.signal("go");
    until("the first wake-up", || model.saw("other").contains("> a, turn-end"));
    until("the second", || model.saw("other").contains("> a, merged"));
    w.signal("more");
    until("the third", || model.saw("other").contains("No such API"));
    // What the agent has put into the checkout meanwhile holds no lane.
    w.task("c", "", "work");
    w.add();
    w.fleetlane(&["run", "c"], 0);
}

#[test]
fn claude_is_guarded_and_woken() {
    is_guarded_and_woken(
        "claude",
        "ANTHROPIC_AUTH_TOKEN=$ANTHROPIC_API_KEY env -u ANTHROPIC_API_KEY claude --model other --permission-mode=dontAsk --allowedTools=Bash",
        |_| {},
    );
}

#[test]
fn codex_is_guarded_and_woken() {
    is_guarded_and_woken("codex", "codex --no-daemon -m other -a never -s danger-full-access", |w| {
        w.sees("Hooks need review");
        w.keys("2", "");
    });
}

#[test]
fn opencode_is_guarded_and_woken() {
    is_guarded_and_woken("opencode", "opencode --prompt", |_| {});
}
