//! Planning beside other commands and signals.

use rustix::process::Signal;

use crate::planners::{OBJECTIVE, PARENT, Planning, plain, plan_of, planners};
use crate::support::{Steps, end, exit_code, has, is_alive, until};

#[test]
fn the_same_command_takes_up_a_plan_that_was_cut_short() {
    for signal in [Signal::TERM, Signal::KILL] {
        let w = planners();
        w.answers("signal shaping; await shape", [plan_of(&[plain("a"), plain("b")]).as_str(); 2]);
        w.reviewer("premise", "signal checking; await check; pass");
        for (reached, go) in [("shaping", "shape"), ("checking", "check")] {
            let plan = w.spawn(&["plan", OBJECTIVE]);
            w.await_signal(reached);
            assert_ne!(end(plan, signal), Some(0));
            w.signal(go);
        }
        w.fleetlane(&["plan", OBJECTIVE], 0);
        assert_eq!((w.shapers(), w.log("premise").len()), (1, 2));
        assert_eq!(w.ids(), ["a", "b", PARENT]);
        w.fleetlane(&["queue", PARENT], 0);
    }
}

#[test]
fn stop_all_ends_the_shaper_and_the_command() {
    let w = planners();
    w.answers(r#"echo $$ >"$W/pid"; signal shaping; await never"#, [plan_of(&[plain("a")]).as_str(); 2]);
    let plan = w.spawn(&["plan", OBJECTIVE]);
    w.await_signal("shaping");
    w.fleetlane(&["stop", "--all"], 0);
    assert_eq!(exit_code(plan), Some(3));
    has(&w.read("spawned"), &["planning was stopped"]);
    until("the shaper to end", || !is_alive(&w.read("pid")));
    assert!(w.ids().is_empty());
}

#[test]
fn a_run_serves_a_plan_and_starts_none_of_it() {
    let w = planners();
    w.task("old", "", "signal began; await go; work");
    w.add();
    let run = w.spawn(&["run"]);
    w.await_signal("began");
    w.answers("signal shaping; await shape", [plan_of(&[plain("a"), plain("b")]).as_str(); 2]);
    let plan = w.spawn(&["plan", OBJECTIVE]);
    w.await_signal("shaping");
    w.signal("go");
    until("the lane to land", || w.status("old") == "done");
    w.signal("shape");
    assert_eq!((exit_code(plan), exit_code(run)), (Some(0), Some(0)), "{}", w.read("spawned"));
    assert_eq!((w.started(), w.shapers(), w.status("a")), (vec!["old".to_owned()], 1, "draft".to_owned()));
}

#[test]
fn a_verdict_on_text_that_was_edited_meanwhile_is_dropped() {
    let w = planners();
    w.shape(&[plain("a")]);
    w.reviewer("premise", "signal checking; await check; block STALE");
    let plan = w.spawn(&["plan", OBJECTIVE]);
    w.await_signal("checking");
    w.fleetlane(&["edit", "a", "--goal", "My own."], 0);
    w.signal("check");
    assert_eq!(exit_code(plan), Some(0));
    w.fleetlane(&["queue", "a"], 0);
}
