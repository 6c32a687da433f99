//! Each agent's pane, when its conductor and its tmux server die in the middle of a turn.

use fleetlane_testkit::{Model, Step};

use crate::support::{Panes, fleet};

const ONCE: &str =
    r#". "$W/helpers.sh"; if [ $N = 1 ]; then echo half >half.txt; signal busy; await never; fi; echo a >a.txt"#;

/// `queued` is how far a message gets while a command runs.
fn outlives_both((w, model): (Panes, Model), queued: &str) {
    model.script("builder", [Step::run(ONCE)]);
    w.task("a", "", "");
    w.add();
    let mut conductor = w.spawn(&["run"]);
    w.await_signal("busy");
    let pane = w.pane("a");
    conductor.kill().and_then(|()| conductor.wait()).unwrap();
    w.fleetlane(&["run", "--detach"], 0);
    assert_eq!((w.tmux("list-panes -a -F '#{pane_id}'"), w.pane("a")), (pane.clone(), pane));

    w.fleetlane(&["send", "a", "QUEUED"], 0);
    w.await_message("a", 1, &[queued]);
    w.tmux("kill-server");
    w.fleetlane(&["wait", "a"], 0);
    assert_eq!((w.git("show main:half.txt main:a.txt").as_str(), &w.lane("a")["attempts"]), ("half\na", &1.into()));
    let last = model.requests("builder").into_iter().rfind(|request| !request.tools().is_empty()).unwrap();
    assert_eq!(last.text().matches("QUEUED").count(), 1);
}

/// Proves claude in tmux: a dead conductor and server
#[test]
fn claude() {
    outlives_both(crate::claude::claude("runner = 'tmux', permissions = 'bypass'"), "received");
}

/// Proves codex in tmux: a dead conductor and server
#[test]
fn codex() {
    // Its sandbox would keep the signal from the test.
    outlives_both(fleet("agent = 'codex', model = 'builder', runner = 'tmux', permissions = 'bypass'"), "sent");
}

/// Proves opencode in tmux: a dead conductor and server
#[test]
fn opencode() {
    outlives_both(fleet("agent = 'opencode', model = 'scripted/builder', runner = 'tmux'"), "received");
}
