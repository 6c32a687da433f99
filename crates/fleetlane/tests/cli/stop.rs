//! `stop` and `skip`, at each stage.

use rustix::process::Signal;

use crate::support::*;

const STAGES: [&str; 5] = ["setup", "worker", "check", "review", "train"];

/// The task `a` hangs at this stage, in the process that `$W/pid` names, until the signal `go`.
fn hanging_at(stage: &str) -> World {
    let w = world(r#"setup = 'sh "$W/setup"'"#);
    let hang = |at: &str| if at == stage { r#"echo $$ >"$W/pid"; signal hangs; await go"# } else { "true" };
    write(w.root.join("setup"), format!(". \"$W/helpers.sh\"; {}", hang("setup")));
    w.task("a", "", &format!("await moved; echo a >a.txt; {}", hang("worker")));
    w.check(&format!(r#"if [ -n "$T" ]; then {}; else {}; fi"#, hang("check"), hang("train")));
    w.reviewer("first", &format!("{}; pass", hang("review")));
    w.start();
    if stage == "train" {
        until("the worker", || w.workers("a") == 1);
        w.commit("later.txt", "later");
    }
    w.signal("moved");
    w.await_signal("hangs");
    w
}

#[test]
fn stop_ends_the_job_keeps_the_work_and_retry_goes_on() {
    for stage in STAGES {
        let w = hanging_at(stage);
        w.fleetlane(&["stop", "a"], 0);
        has(&w.held("a"), &["stopped"]);
        assert!(!is_alive(&w.read("pid")), "{stage}");
        assert!(stage == "setup" || w.git("show fleetlane/a:a.txt") == "a", "{stage}");

        w.signal("go");
        w.fleetlane(&["run"], 3);
        assert!(w.landed().is_empty(), "{stage}");
        w.retry("a", &[], 0);
        assert_eq!(w.landed(), ["a"], "{stage}");
    }
}

#[test]
fn skip_ends_the_job_keeps_the_work_and_cancels_the_task() {
    for stage in STAGES {
        let w = hanging_at(stage);
        w.fleetlane(&["skip", "a"], 0);
        assert_eq!((w.status("a").as_str(), text(&w.lane("a")["state"])), ("cancelled", "skipped"), "{stage}");
        assert!(!is_alive(&w.read("pid")), "{stage}");

        w.signal("go");
        w.fleetlane(&["run"], 0);
        w.fleetlane(&["clean"], 0);
        w.fleetlane(&["retry", "a"], 3);
        assert!(w.landed().is_empty(), "{stage}");
        assert!(stage == "setup" || w.git("show fleetlane/a:a.txt") == "a", "{stage}");
    }
}

#[test]
fn a_queued_lane_can_be_stopped_or_skipped_and_a_held_one_skipped() {
    let w = world("limits.workers = 1");
    w.task("a", "", "signal began; await go; work");
    w.task("stopped", "", "work");
    w.task("skipped", "", "work");
    w.add();
    w.fleetlane(&["dispatch", "a"], 0);
    w.await_signal("began");
    w.fleetlane(&["dispatch"], 0);
    w.fleetlane(&["stop", "stopped"], 0);
    w.fleetlane(&["skip", "skipped"], 0);
    w.signal("go");
    w.settle(3);
    assert_eq!(w.started(), ["a"]);
    assert_eq!(w.landed(), ["a"]);

    w.fleetlane(&["skip", "stopped"], 0);
    assert_eq!(each(&w.lane("stopped")["holds"], "state"), ["cancelled"]);
    assert_eq!([w.status("stopped"), w.status("skipped")], ["cancelled"; 2]);
}

#[test]
fn stop_all_ends_a_run_and_starts_no_more() {
    let w = world("limits.workers = 2");
    for id in ["a", "b", "c"] {
        w.task(id, "", "signal $T; await never");
    }
    w.add();
    let run = w.spawn(&["run"]);
    w.await_signal("a");
    w.await_signal("b");
    w.fleetlane(&["stop", "--all"], 0);

    assert_eq!(exit_code(run), Some(3));
    assert_eq!(sorted(w.started()), ["a", "b"]);
    assert!(w.log("worker").iter().all(|(_, pid)| !is_alive(pid)));
}

#[test]
fn stop_and_skip_without_a_conductor_start_nothing_else() {
    let w = world("limits.workers = 2");
    for id in ["a", "b"] {
        w.task(id, "", "echo $T >$T.txt; signal $T; await never");
    }
    w.task("c", "", "work");
    w.add();
    let run = w.spawn(&["run"]);
    w.await_signal("a");
    w.await_signal("b");
    end(run, Signal::KILL);

    w.fleetlane(&["stop", "a"], 0);
    w.fleetlane(&["skip", "b"], 0);
    assert!(w.log("worker").iter().all(|(_, pid)| !is_alive(pid)));
    assert_eq!(w.git("show fleetlane/a:a.txt fleetlane/b:b.txt"), "a\nb");
    assert_eq!(w.json(&["status"])["halted"], true);
    assert_eq!(w.workers("c"), 0);

    w.fleetlane(&["run"], 3);
    assert_eq!(w.landed(), ["c"]);
}

#[test]
fn stop_ends_a_worker_that_ignores_the_request() {
    let w = world("");
    w.task("a", "", "trap '' TERM INT HUP; signal began; await never");
    w.start();
    w.await_signal("began");
    w.fleetlane(&["stop", "a"], 0);
    assert!(!is_alive(&w.log("worker")[0].1));
}
