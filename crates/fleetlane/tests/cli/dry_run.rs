//! `run --dry-run`: what a run would do.

use crate::support::*;

#[test]
fn it_shows_the_order_the_waits_and_the_collisions_and_changes_nothing() {
    let w = world("limits.workers = 2");
    w.task("a", "writes: 'src/**'", "");
    w.task("b", "writes: src/b.rs", "");
    w.task("c", "", "");
    w.task("d", "needs: a", "");
    w.task("stuck", "needs: vague", "");
    w.task("unstaffed", "role: expert", "");
    w.vague("vague", "", "Vague");
    w.add();
    let state = || [w.say("status --json", 0), w.say("events", 0), w.git("for-each-ref")];
    let before = state();

    let foreseen = w.json(&["run", "--dry-run"]);
    assert_eq!(each(&foreseen["order"], "id"), ["a", "c", "b", "d"]);
    assert_eq!(each(&foreseen["order"], "round"), [1, 1, 2, 2]);
    assert_eq!(each(&foreseen["waits"], "id"), ["stuck", "unstaffed"]);
    let parts = ["after a", "collides with a: both may write src/b.rs", "needs vague", "[roles.expert]"];
    has(&w.say("run --dry-run", 0), &parts);
    assert_eq!(each(&w.json(&["run", "--dry-run", "c", "d"])["order"], "id"), ["c"]);
    assert_eq!(each(&w.json(&["run", "--dry-run", "Try some words"])["order"], "title"), ["Try some words"]);
    assert_eq!(state(), before);
    has(&w.say("wait c", 3), &["ready"]);
}

#[test]
fn a_run_takes_the_order_that_was_foreseen() {
    let w = world(&format!("{NO_GATES}limits.lanes = 1\nlimits.workers = 1"));
    w.task("a", "priority: 3", "work");
    w.task("b", "qa: true", "work");
    w.task("c", "priority: 0", "work");
    w.worker("b-qa", REPORT);
    w.add();
    let foreseen = each(&w.json(&["run", "--dry-run"])["order"], "id");
    assert_eq!(foreseen, ["c", "b", "b-qa", "a"]);
    w.say("run", 0);
    assert_eq!(foreseen, w.started());
}
