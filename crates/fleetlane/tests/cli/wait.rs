//! `wait`, and `logs` that follow.

use crate::support::*;

#[test]
fn a_timeout_exits_4_and_the_work_goes_on() {
    let w = world("");
    w.task("a", "", "await go; work");
    w.start();
    w.fleetlane(&["wait", "a", "--timeout", "1s"], 4);
    w.fleetlane(&["wait", "a", "--for", "turn-end", "--timeout", "0s"], 4);
    w.signal("go");
    w.fleetlane(&["wait", "a"], 0);
    assert_eq!(w.landed(), ["a"]);
    w.fleetlane(&["wait", "a", "--timeout", "0s"], 0);
}

#[test]
fn wait_is_for_the_named_tasks_alone() {
    let w = world(ONE_ATTEMPT);
    w.task("good", "", "work");
    w.task("bad", "", "exit 1");
    w.task("slow", "", "await never");
    w.start();
    w.fleetlane(&["wait", "good"], 0);
    has(&w.fleetlane(&["wait", "good", "bad"], 3).stdout, &["fleetlane retry bad"]);
    assert_eq!(w.status("slow"), "active");
}

#[test]
fn a_turns_end_wakes_wait_with_its_reason_and_last_words() {
    let w = world("");
    w.task("a", "", "work; echo LAST-WORDS");
    w.check("await never");
    w.start();
    has(&w.fleetlane(&["wait", "a", "--for", "turn-end"], 0).stdout, &["LAST-WORDS"]);
    assert_eq!(w.status("a"), "active");
}

#[test]
fn with_a_cursor_no_turn_is_missed_or_told_twice() {
    let w = world("limits.attempts = 3");
    w.task("a", "", "await go-$N; work; exit $((13 - N))");
    w.start();
    let turn_since = |cursor: &str| w.json(&["wait", "a", "--for", "turn-end", "--since", cursor]);
    w.signal("go-1");
    let first = turn_since("0");
    has(&first["turns"].to_string(), &["status 12"]);

    // Both end while nobody waits.
    w.signal("go-2");
    w.signal("go-3");
    w.settle(3);
    let rest = turn_since(&first["cursor"].to_string());
    assert_eq!(each(&rest["turns"], "task"), ["a", "a"]);
    has(&rest["turns"].to_string(), &["status 11", "status 10"]);
    w.fleetlane(&["wait", "a", "--for", "turn-end", "--since", &rest["cursor"].to_string()], 3);
}

#[test]
fn a_task_that_nothing_will_start_is_not_waited_for() {
    let w = world(ONE_ATTEMPT);
    w.task("bad", "", "exit 1");
    w.task("after-bad", "needs: bad", "work");
    w.task("slow", "", "await never");
    w.task("after-slow", "needs: slow", "work");
    w.task("unasked", "", "work");
    w.add();
    w.fleetlane(&["add", "--draft", "--id", "draft", "Only a draft"], 0);
    w.fleetlane(&["dispatch", "slow"], 0);
    w.fleetlane(&["run", "bad", "after-bad"], 3);

    for id in ["after-bad", "after-slow", "unasked", "draft"] {
        has(&w.fleetlane(&["wait", id], 3).stdout, &[id]);
        w.fleetlane(&["wait", id, "--for", "turn-end"], 3);
    }
    assert_eq!(w.workers("unasked"), 0);
}

#[test]
fn following_the_logs_shows_every_job_and_ends_with_the_lane() {
    let w = world("");
    w.task("a", "", "echo EARLY; await go; echo LATE >&2; work");
    w.check("echo CHECKED");
    w.reviewer("first", "echo REVIEWED; pass");
    w.start();
    let logs = w.spawn(&["logs", "a", "-f"]);
    until("the first line", || w.read("spawned").contains("EARLY"));
    w.signal("go");
    assert_eq!(exit_code(logs), Some(0));
    for word in ["EARLY", "LATE", "CHECKED", "REVIEWED"] {
        assert_eq!(w.read("spawned").matches(word).count(), 1, "{word}");
    }
}
