//! The guard on a dispatching agent's shell commands. Nothing here runs the commands that it is asked about.

use serde_json::json;

use crate::support::*;

#[test]
fn a_lanes_worktree_is_not_removed_by_hand() {
    let w = world(NO_GATES);
    w.task("a", "", "signal started; await go; work");
    w.add();
    assert_eq!(w.objection("rm -rf \"$tmp\""), None);
    has(&w.objection("git worktree remove \"$any\"").unwrap(), &["not literal"]);
    w.say("dispatch a", 0);
    w.await_signal("started");
    let worktree = text(&w.lane("a")["worktree"]).to_owned();
    w.sh(&format!("ln -s {worktree} link"));
    for command in [
        format!("git worktree remove --force {worktree}"),
        format!("cd {worktree}/.. && rm -r {}", worktree.rsplit('/').next().unwrap()),
        "rm -rf ../home/.local".to_owned(),
        "rm -rf link/".to_owned(),
    ] {
        has(&w.objection(&command).unwrap_or_default(), &["the worktree of a", "fleetlane stop a"]);
    }
    has(&w.objection("rm -rf \"$tmp\"").unwrap(), &["not literal"]);
    has(&w.objection("rm -rf .git/worktrees").unwrap(), &["depend on"]);
    let from_elsewhere = format!(r#"{{"cwd": "/", "tool_input": {{"command": "rm -r {worktree}"}}}}"#);
    w.sh(&format!("! echo '{from_elsewhere}' | CLAUDE_PROJECT_DIR=$PWD '{}' hook guard", w.binary.display()));
    for command in ["rm -rf target build/$name link".to_owned(), format!("ls {worktree}; rm -r {worktree}/target")] {
        assert_eq!(w.objection(&command), None);
    }

    w.signal("go");
    w.say("run", 0);
    assert_eq!(w.objection("rm -rf \"$tmp\""), None);
    has(&w.objection(&format!("rm -rf {worktree}")).unwrap(), &["fleetlane clean"]);
}

#[test]
fn what_cannot_be_known_refuses_only_a_threat() {
    let mut w = world("");
    w.say("status", 0);
    assert_eq!(w.hook(&["guard"], json!({ "tool_input": 7 })).code, Some(0));
    write(w.repo.join(".git/fleetlane/store.db"), "damaged ".repeat(1000));
    w.sh("rm -f .git/fleetlane/store.db-*");
    assert_eq!(w.objection("cargo test"), None);
    has(&w.objection("rm -rf old").unwrap(), &["store"]);
    w.env.insert("FLEETLANE_JOB".to_owned(), "1".to_owned());
    assert_eq!(w.objection("rm -rf old"), None);
}

#[test]
fn a_long_lived_pane_can_ask_for_protection() {
    let mut w = world("");
    has(&w.fleetlane(&["protect"], 2).stderr, &["no pane"]);
    let ids = [("HERDR_PANE_ID", "w1:p2"), ("HERDR_TAB_ID", "w1:t2"), ("HERDR_WORKSPACE_ID", "w1")];
    w.env.extend(ids.map(|(name, id)| (name.to_owned(), id.to_owned())));
    has(&w.say("protect", 0), &["w1:p2"]);
    for command in ["pane close w1:p2", "tab close w1:t2", "workspace close w1", "tab close \"$tab\"", "server stop"] {
        has(&w.objection(&format!("herdr {command}")).unwrap_or_default(), &["w1:p2, a protected pane"]);
    }
    for command in ["herdr", "herdr pane close w1:p3", "herdr workspace close w2", "herdr tab list", "pkill node"] {
        assert_eq!(w.objection(command), None);
    }
    w.say("protect --off", 0);
    assert_eq!(w.objection("herdr workspace close w1"), None);
}
