//! Each agent's pane, when its conductor and its tmux server die in the middle of a turn.

use fleetlane_testkit::{Model, Step};

use crate::support::{Panes, fleet};

const ONCE: &str =
    r#". "$W/helpers.sh"; if [ $N = 1 ]; then echo half >half.txt; signal busy; await never; fi; echo a >a.txt"#;

fn outlives_both((w, model): (Panes, Model)) {
    model.script("builder", [Step::run(ONCE)]);
    w.task("a", "", "");
    w.add();
    let mut conductor = w.spawn(&["run"]);
    w.await_signal("busy");
    let pane = w.pane("a");
    conductor.kill().and_then(|()| conductor.wait()).unwrap();
    w.fleetlane(&["run", "--detach"], 0);
    assert_eq!((w.tmux("list-panes -a -F '#{pane_id}'"), w.pane("a")), (pane.clone(), pane));

    w.tmux("kill-server");
    w.fleetlane(&["wait", "a"], 0);
    assert_eq!((w.git("show main:half.txt main:a.txt").as_str(), &w.lane("a")["attempts"]), ("half\na", &1.into()));
}

/// Proves claude in tmux: a dead conductor and server
#[test]
fn claude() {
    outlives_both(crate::claude::claude("runner = 'tmux'"));
}

/// Proves codex in tmux: a dead conductor and server
#[test]
fn codex() {
    // Its sandbox would keep the signal from the test.
    outlives_both(fleet("agent = 'codex', model = 'builder', runner = 'tmux', permissions = 'bypass'"));
}

/// Proves opencode in tmux: a dead conductor and server
#[test]
fn opencode() {
    outlives_both(fleet("agent = 'opencode', model = 'scripted/builder', runner = 'tmux'"));
}
