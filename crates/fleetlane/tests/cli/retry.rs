//! The ways out of a hold.

use crate::support::*;

/// The task `a` is held, because the check fails on the file `bug` that its worker made.
fn held_for_a_bug() -> World {
    let w = world(ONE_ATTEMPT);
    w.check("if [ -f bug ]; then echo THE-BUG; exit 1; fi");
    w.task("a", "", "echo $N >>bug; work");
    w.run(3);
    w
}

#[test]
fn each_retry_grants_exactly_one_attempt() {
    let w = held_for_a_bug();
    for attempts in [2, 3] {
        w.retry("a", &[], 3);
        assert_eq!((w.workers("a"), &w.lane("a")["attempts"]), (attempts, &attempts.into()));
    }
    assert_eq!(each(&w.lane("a")["holds"], "state"), ["released", "released", "held"]);
    assert_eq!(w.git("show fleetlane/a:bug"), "1\n2\n3");
}

#[test]
fn a_note_reaches_the_worker_with_the_evidence() {
    let w = held_for_a_bug();
    w.worker("a", "rm bug");
    let note = "Remove `bug`, and $(nothing) else:\n\"é\"";
    w.retry("a", &["--note", note], 0);
    has(&w.prompt("a", 2), &[note, "THE-BUG"]);
    assert_eq!(w.status("a"), "done");
}

#[test]
fn a_note_may_begin_with_a_dash() {
    let w = held_for_a_bug();
    w.retry("a", &["--note", "- remove the bug"], 3);
    has(&w.prompt("a", 2), &["- remove the bug"]);
}

#[test]
fn fresh_begins_at_the_new_base_and_keeps_the_old_work() {
    let w = held_for_a_bug();
    let old = w.git("rev-parse fleetlane/a");
    w.commit("later.txt", "later");
    let base = w.git("rev-parse main");
    w.worker("a", "test -f later.txt && test ! -f a.txt && work");
    w.retry("a", &["--fresh"], 0);

    assert_eq!(w.lane("a")["base_sha"], base);
    has(&w.prompt("a", 2), &[&base, "GOAL-a"]);
    assert_ne!(w.git(&format!("for-each-ref --contains {old}")), "");
}

#[test]
fn gates_only_judges_a_fix_by_hand_and_starts_no_worker() {
    let w = held_for_a_bug();
    w.retry("a", &["--gates-only"], 3);
    w.sh("git switch -q fleetlane/a; git rm -q bug; git commit -qm Fix; git switch -q main");
    let fixed = w.git("rev-parse fleetlane/a");
    w.retry("a", &["--gates-only"], 0);

    assert_eq!(w.workers("a"), 1);
    assert_eq!(w.checked("a").last(), Some(&fixed));
    assert_eq!(each(&w.lane("a")["reviews"], "head_sha"), [fixed.as_str(); 2]);
}

#[test]
fn gates_only_does_not_spare_a_fix_by_hand_the_scope() {
    let w = held_for_a_bug();
    w.sh("git switch -q fleetlane/a; git mv bug CLAUDE.md; git commit -qm Fix; git switch -q main");
    w.retry("a", &["--gates-only"], 3);
    has(&w.held("a"), &["CLAUDE.md"]);
}

#[test]
fn gates_only_lands_while_the_operator_still_has_the_branch_checked_out() {
    let w = held_for_a_bug();
    w.sh("git switch -q fleetlane/a; git rm -q bug; git commit -qm Fix; echo mine >notes");
    let fixed = w.git("rev-parse HEAD");
    w.retry("a", &["--gates-only"], 0);
    w.fleetlane(&["run"], 0);

    assert_eq!(w.landed(), ["a"]);
    assert_eq!(w.git("rev-parse HEAD"), fixed);
    assert_eq!(w.git("status --short"), "?? notes");
}

#[test]
fn no_worker_moves_a_branch_that_the_operator_has_checked_out() {
    let w = held_for_a_bug();
    w.git("switch -q fleetlane/a");
    let head = w.git("rev-parse HEAD");
    for flags in [&[][..], &["--fresh"]] {
        w.retry("a", flags, 3);
        has(&w.held("a"), &["checked out"]);
        assert_eq!((w.git("rev-parse HEAD"), w.workers("a")), (head.clone(), 1));
    }
    w.git("switch -q main");
    w.worker("a", "rm -f bug; work");
    w.retry("a", &[], 0);
}

#[test]
fn a_worker_goes_on_from_the_operators_commit() {
    let w = held_for_a_bug();
    w.git("switch -q fleetlane/a");
    w.commit("by-hand.txt", "mine");
    w.git("switch -q main");
    w.worker("a", "rm bug");
    w.retry("a", &[], 0);
    assert_eq!(w.files("main"), ["README.md", "a.txt", "by-hand.txt", "fleetlane.toml"]);
}

#[test]
fn a_branch_rebased_by_hand_is_judged_on_its_own_change() {
    let w = world(ONE_ATTEMPT);
    w.task("a", "writes: a.txt", "work; exit 1");
    w.run(3);
    w.commit("later.txt", "later");
    w.sh("git rebase -q main fleetlane/a; git switch -q main");
    w.retry("a", &["--gates-only"], 0);
    assert_eq!(w.git("diff --name-only main~ main"), "a.txt");
}

#[test]
fn only_a_held_lane_can_be_retried() {
    let w = world("");
    w.task("a", "", "signal began; await go; work");
    w.add();
    w.fleetlane(&["retry", "a"], 3);
    w.fleetlane(&["dispatch"], 0);
    w.await_signal("began");
    w.fleetlane(&["retry", "a", "--fresh"], 3);
    w.signal("go");
    w.settle(0);
    for command in ["retry", "skip", "dispatch"] {
        w.fleetlane(&[command, "a"], 3);
    }
    assert_eq!((w.status("a").as_str(), w.workers("a")), ("done", 1));
}
