//! The checks gate.

use crate::support::*;

#[test]
fn checks_run_on_a_clean_checkout_of_the_exact_commit() {
    let w = world(ONE_ATTEMPT);
    w.commit(".gitignore", "ignored\n");
    let base = w.git("rev-parse main");
    let hide = "git update-index --assume-unchanged README.md; echo hidden >README.md";
    w.task("a", "", &format!(r#"work; echo >ignored; {hide}; pwd >"$W/worked-in""#));
    w.check(
        r#"pwd >"$W/checked-in"
        echo $FLEETLANE_BASE $FLEETLANE_HEAD $(git rev-parse HEAD) $(git status --short --ignored) $(cat README.md) >"$W/saw""#,
    );
    w.run(0);

    let head = text(&w.lane("a")["head_sha"]).to_owned();
    assert_eq!(w.read("saw"), format!("{base} {head} {head} one two three\n"));
    assert_ne!(w.read("checked-in"), w.read("worked-in"));
}

#[test]
fn what_a_check_leaves_behind_reaches_neither_the_base_nor_the_next_commits_check() {
    let w = world("limits = { attempts = 1, checks = 1 }");
    w.task("a", "", "work");
    w.task("b", "needs: a", "work");
    w.check(r#"test -z "$(git status --short)" && echo >litter && echo >>README.md"#);
    w.run(0);
    assert_eq!(w.git("diff --name-only main~2 main"), "a.txt\nb.txt");
}

#[test]
fn a_receipt_has_the_true_exit_status() {
    let w = world(ONE_ATTEMPT);
    w.task("code", "checks: 'echo all tests passed; exit 42'", "work");
    w.task("signal", "checks: 'kill -9 $$'", "work");
    w.task("missing", "checks: no-such-program", "work");
    w.run(3);

    for (id, code) in [("code", 42), ("signal", 137), ("missing", 127)] {
        let lane = w.lane(id);
        assert_eq!(each(&lane["receipts"], "exit_code"), [0, code], "{id}");
        assert_eq!(lane["receipts"][1]["sha"], lane["head_sha"]);
        assert!(lane["receipts"][1]["duration_ms"].is_u64());
    }
    has(text(&w.lane("code")["receipts"][1]["output"]), &["all tests passed"]);
    assert!(w.landed().is_empty() && w.log("first").is_empty());
}

#[test]
fn a_pass_is_reused_only_for_the_same_tree_and_command() {
    let w = world("limits.review_rounds = 1");
    w.reviewer("first", "block no");
    w.task("a", "", "work");
    w.run(3);
    assert_eq!(w.log("check").len(), 1);

    w.worker("a", "git commit -q --allow-empty -m 'The same tree'");
    w.retry("a", &[], 3);
    assert_eq!(w.log("check").len(), 1);

    w.worker("a", "echo more >>a.txt");
    w.retry("a", &[], 3);
    assert_eq!(w.log("check").len(), 2);

    w.configure(r#"checks = ['sh "$W/check.sh" again']"#);
    w.retry("a", &["--gates-only"], 3);
    assert_eq!(w.log("check").len(), 3);
}

#[test]
fn a_pass_on_a_rerun_is_recorded_as_flaky() {
    let w = world("limits = { attempts = 1, check_retries = 1 }");
    w.check(r#"if [ -f broken.txt ]; then exit 1; elif [ -f flaky.txt ]; then ! mkdir "$W/failed-once"; fi"#);
    w.task("flaky", "", "work");
    w.task("broken", "", "work");
    w.run(3);

    assert_eq!(w.landed(), ["flaky"]);
    assert_eq!(w.lane("flaky")["receipts"].as_array().unwrap().last().unwrap()["flaky"], true);
    has(&w.fleetlane(&["show", "flaky"], 0).stdout, &["(flaky)"]);
    let head = w.git("rev-parse fleetlane/broken");
    assert_eq!(w.checked("broken").iter().filter(|commit| **commit == head).count(), 2);
}

#[test]
fn a_failure_is_not_run_again_unless_that_is_configured() {
    let w = world(ONE_ATTEMPT);
    w.check(r#"! mkdir "$W/failed-once""#);
    w.task("a", "", "work");
    w.run(3);
    assert_eq!(each(&w.lane("a")["receipts"], "exit_code"), [1]);
}

/// The task `a` is held, because the base has the file `broken`.
fn on_a_red_base() -> World {
    let w = world("");
    w.check("if [ -f broken ]; then echo BASE-IS-BROKEN; exit 1; fi");
    w.commit("broken", "");
    w.task("a", "", "work");
    w.run(3);
    w
}

#[test]
fn a_red_base_holds_the_lane_until_it_is_green_and_spends_no_attempt() {
    let w = on_a_red_base();
    has(&w.held("a"), &["main", "BASE-IS-BROKEN"]);
    assert_eq!(w.status("a"), "active");
    w.commit("unrelated.txt", "still red");
    w.fleetlane(&["run"], 3);
    assert_eq!(each(&w.lane("a")["holds"], "state"), ["held"]);

    w.sh("git rm -q broken; git commit -qm Mend");
    w.fleetlane(&["run"], 0);
    assert_eq!(each(&w.lane("a")["holds"], "state"), ["released"]);
    assert_eq!((w.workers("a"), &w.lane("a")["attempts"]), (1, &1.into()));
    assert_eq!(w.landed(), ["a"]);
}

#[test]
fn a_lane_that_mends_a_red_base_lands_and_releases_the_others() {
    let w = on_a_red_base();
    w.task("mend", "", "rm broken");
    w.run(0);
    assert_eq!(w.landed(), ["mend", "a"]);
    assert_eq!(w.workers("a"), 1);
}

#[test]
fn a_base_that_was_red_for_an_outside_reason_is_checked_again_by_run() {
    let w = world("");
    w.check("exit 1");
    w.task("a", "", "work");
    w.run(3);
    w.check("true");
    w.fleetlane(&["run"], 0);
    assert_eq!(w.workers("a"), 1);
}

#[test]
fn a_tasks_own_check_may_fail_on_the_base() {
    let w = world("");
    w.task("a", "checks: test -f wanted", "work; if [ $N = 2 ]; then echo >wanted; fi");
    w.run(0);
    has(&w.prompt("a", 2), &["test -f wanted"]);
    assert!(each(&w.lane("a")["holds"], "reason").is_empty());
}
