//! What starts, and when: needs, `dispatch`, and the scope of `run`.

use crate::support::*;

#[test]
fn a_dependent_starts_from_a_base_that_holds_its_need() {
    let w = world("");
    w.task("a", "", "work");
    w.task("b", "needs: a", "test -f a.txt && work");
    w.run(0);
    assert_eq!(w.landed(), ["a", "b"]);
    assert_eq!(w.lane("b")["base_sha"], w.lane("a")["merge"]["commit"]);
    assert_eq!([w.status("a"), w.status("b")], ["done", "done"]);
}

#[test]
fn a_need_that_passed_every_gate_is_not_met_until_it_merges() {
    let w = world("");
    w.task("a", "", "work");
    w.task("b", "needs: a", "work");
    write(w.repo.join("a.txt"), "in the way");
    w.run(3);
    assert_eq!(each(&w.lane("a")["reviews"], "verdict"), ["pass", "pass"]);
    assert_eq!([w.status("a"), w.status("b")], ["active", "queued"]);
    assert_eq!(w.started(), ["a"]);
}

#[test]
fn a_failed_skipped_or_cancelled_need_releases_nothing() {
    let w = world(ONE_ATTEMPT);
    for need in ["failed", "skipped", "cancelled"] {
        w.task(need, "", "exit 1");
        w.task(&format!("after-{need}"), &format!("needs: {need}"), "work");
    }
    w.add();
    w.fleetlane(&["skip", "cancelled"], 0);
    w.fleetlane(&["run"], 3);
    w.fleetlane(&["skip", "skipped"], 0);

    let said = w.fleetlane(&["run"], 3).stdout;
    has(&said, &["needs failed", "needs skipped", "needs cancelled"]);
    assert_eq!(sorted(w.started()), ["failed", "skipped"]);
    assert!(each(&w.json(&["ready"])["tasks"], "id").is_empty());
}

#[test]
fn dispatch_claims_says_why_not_and_starts_nothing_else() {
    let w = world("limits.workers = 1");
    w.task("a", "", "await go; work");
    w.task("b", "", "await go; work");
    w.task("after", "needs: a", "work");
    w.task("other", "", "work");
    w.add();
    let wording = || ["title", "goal", "criteria", "instructions"].map(|field| w.json(&["show", "a"])[field].take());
    let before = wording();

    // It returns although one worker cannot end and the other cannot start.
    let said = w.fleetlane(&["dispatch", "a", "b", "after"], 0).stdout;
    let lines: Vec<_> = said.lines().collect();
    assert_eq!(lines.len(), 3, "{said}");
    has(lines[0], &["a ", "queued"]);
    has(lines[1], &["b ", "queued"]);
    has(lines[2], &["after", "needs a"]);
    assert_eq!([w.status("a"), w.status("b")], ["active", "active"]);
    assert_eq!((text(&w.lane("b")["state"]), &w.lane("b")["base_sha"]), ("queued", &serde_json::Value::Null));
    w.fleetlane(&["dispatch", "a", "after"], 3);

    // No further command is needed to take them to their end.
    w.signal("go");
    until("both to land", || w.landed().len() == 2);
    w.settle(0);
    assert_eq!(w.started(), ["a", "b"]);
    assert_eq!([w.status("after"), w.status("other")], ["queued", "queued"]);
    assert_eq!(wording(), before);
}

#[test]
fn dispatch_with_nothing_ready_is_refused() {
    let w = world("");
    w.fleetlane(&["add", "--draft", "--id", "a", "Only a draft"], 0);
    w.fleetlane(&["dispatch"], 3);
    has(&w.fleetlane(&["dispatch", "a"], 3).stdout, &["draft"]);
    assert!(w.lane("a").is_null());
}

#[test]
fn racing_commands_give_a_task_one_worker() {
    let w = world("");
    w.task("a", "", "await go; work");
    w.add();
    let dispatches: Vec<_> = (0..6).map(|_| w.spawn(&["dispatch", "a"])).collect();
    let runs = [w.spawn(&["run"]), w.spawn(&["run", "a"])];
    let codes: Vec<_> = dispatches.into_iter().map(exit_code).collect();
    w.signal("go");

    assert_eq!(runs.map(exit_code), [Some(0); 2], "{}", w.read("spawned"));
    assert!(codes.iter().filter(|code| **code == Some(3)).count() >= 5, "{codes:?}");
    assert!(codes.iter().all(|code| matches!(code, Some(0 | 3))), "{codes:?}");
    assert_eq!(w.started(), ["a"]);
    assert_eq!(w.landed(), ["a"]);
}

#[test]
fn a_second_run_follows_the_first_which_serves_its_scope() {
    let w = world("");
    w.task("a", "", "signal began; await go; work");
    w.task("b", "", "work");
    w.task("c", "needs: b", "work");
    w.task("other", "", "work");
    w.add();
    let first = w.spawn(&["run", "a"]);
    w.await_signal("began");

    has(&w.fleetlane(&["run", "b", "c"], 0).stdout, &["merged"]);
    assert_eq!(w.landed(), ["b", "c"]);
    w.signal("go");
    assert_eq!(exit_code(first), Some(0));
    assert_eq!(w.started(), ["a", "b", "c"]);
}

#[test]
fn a_run_that_ends_hands_other_lanes_to_the_background() {
    let w = world("");
    w.task("a", "", "signal a; await end-a; work");
    w.task("b", "", "signal b; await end-b; work");
    w.add();
    let run = w.spawn(&["run", "a"]);
    w.await_signal("a");
    w.fleetlane(&["dispatch", "b"], 0);
    w.await_signal("b");

    w.signal("end-a");
    assert_eq!(exit_code(run), Some(0));
    w.signal("end-b");
    until("b to land", || w.landed() == ["a", "b"]);
    assert_eq!(w.workers("b"), 1);
}

#[test]
fn retry_starts_a_conductor_that_serves_the_last_runs_scope() {
    let w = world(ONE_ATTEMPT);
    w.task("a", "", "test $N = 2 && work");
    w.task("b", "needs: a", "work");
    w.run(3);
    w.fleetlane(&["retry", "a"], 0);
    until("both to land", || w.landed() == ["a", "b"]);
    assert_eq!(w.started(), ["a", "a", "b"]);
}

#[test]
fn a_task_added_during_a_run_of_everything_joins_it() {
    let w = world("");
    w.task("a", "", "signal began; await joined; work");
    w.add();
    let run = w.spawn(&["run"]);
    w.await_signal("began");
    w.task("b", "", "signal joined; work");
    w.add();
    assert_eq!(exit_code(run), Some(0));
    assert_eq!(sorted(w.landed()), ["a", "b"]);
}
