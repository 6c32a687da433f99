//! `send`, and the watchdog.

use crate::support::*;

fn state(w: &World, number: usize) -> String {
    w.lane("a")["messages"][number - 1]["state"].as_str().unwrap().to_owned()
}

#[test]
fn a_message_for_a_busy_program_is_its_next_turn_and_comes_once() {
    let w = world("");
    w.task("a", "", "if [ $N = 1 ]; then signal running; await go; fi; echo $N >a.txt; save");
    w.add();
    w.fleetlane(&["dispatch", "a"], 0);
    w.await_signal("running");
    w.fleetlane(&["send", "a", "Mind the\n$(leap) `second`"], 0);
    assert_eq!(state(&w, 1), "stored");
    has(&w.fleetlane(&["status"], 0).stdout, &["message 1 stored"]);
    w.signal("go");
    w.fleetlane(&["wait", "a"], 0);
    has(&w.prompt("a", 2), &["Mind the\n$(leap) `second`"]);
    assert_eq!((w.started().len(), &w.lane("a")["attempts"], state(&w, 1).as_str()), (2, &1.into(), "ended"));
    assert_eq!(w.git("show main:a.txt"), "2");
    has(&w.fleetlane(&["send", "a", "Too late"], 3).stderr, &["has no open lane"]);
}

#[test]
fn a_message_reopens_a_lane_under_the_gates() {
    let w = world("");
    w.task("a", "", "echo $N >a.txt; save");
    w.reviewer("first", "if [ \"$(cat a.txt)\" = 1 ]; then signal reviewing; await never; fi; pass");
    w.add();
    w.fleetlane(&["dispatch", "a"], 0);
    w.await_signal("reviewing");
    w.fleetlane(&["send", "a", "One more thing"], 0);
    w.fleetlane(&["wait", "a"], 0);
    assert_eq!((w.git("show main:a.txt").as_str(), &w.lane("a")["attempts"]), ("2", &1.into()));
}

#[test]
fn a_message_answers_a_worker_that_is_blocked() {
    let w = world("");
    w.task("a", "", "if [ $N = 1 ]; then fleetlane release blocked --note 'Which port?'; else work; fi");
    w.run(3);
    w.fleetlane(&["send", "a", "Port 80"], 0);
    w.fleetlane(&["wait", "a"], 0);
    has(&w.prompt("a", 2), &["Port 80"]);
    assert_eq!(w.lane("a")["attempts"], 1);
}

#[test]
fn a_message_needs_text_and_a_lane() {
    let w = world("");
    w.task("a", "", "work");
    w.add();
    has(&w.fleetlane(&["send", "a", " "], 2).stderr, &["takes some text"]);
    has(&w.try_fleetlane(&["send", "a", "Hello there"]).stderr, &["fleetlane edit a"]);
}

#[test]
fn a_silent_job_raises_an_alert_and_is_left_running() {
    let w = world("limits.silence = '1s'");
    w.task("a", "", "await go; work");
    w.add();
    w.fleetlane(&["dispatch", "a"], 0);
    until("the alert", || w.fleetlane(&["status"], 0).stdout.contains("the worker has been silent for 1s"));
    w.signal("go");
    until("the merge", || w.landed() == ["a"]);
    assert_eq!(w.started(), ["a"]);
}

#[test]
fn a_missing_tmux_is_named_before_any_claim() {
    let mut w = world("roles.builder = { agent = 'command', command = ['/bin/sh'], runner = 'tmux' }");
    w.task("a", "", "work");
    w.sh("mkdir \"$W/only-git\"; ln -s \"$(command -v git)\" \"$(command -v sh)\" \"$W/only-git\"");
    w.env.insert("PATH".into(), w.root.join("only-git").to_str().unwrap().into());
    has(&w.run(2).stderr, &["tmux is not installed"]);
    assert!(w.lane("a").is_null());
}

#[test]
fn a_conductor_that_has_stopped_shows_in_status() {
    let w = world("");
    w.task("a", "", "signal running; await go; work");
    w.add();
    let conductor = w.spawn(&["run"]);
    w.await_signal("running");
    w.sh(&format!("kill -STOP {}", conductor.id()));
    until("the notice", || w.fleetlane(&["status"], 0).stdout.contains("has stopped or hangs"));
    w.sh(&format!("kill -CONT {}", conductor.id()));
    w.signal("go");
    assert_eq!(exit_code(conductor), Some(0));
}

#[test]
fn a_message_that_comes_just_before_a_hold_is_not_stranded_and_a_fresh_start_keeps_it() {
    let w = world("");
    let blocked = "fleetlane release blocked --note 'Which port?'";
    w.task("a", "", &format!("signal running; await go; if [ $N -lt 3 ]; then {blocked}; else work; fi"));
    w.add();
    w.fleetlane(&["dispatch", "a"], 0);
    w.await_signal("running");
    w.fleetlane(&["send", "a", "Port 80"], 0);
    w.signal("go");
    w.fleetlane(&["wait", "a"], 3);
    has(&w.prompt("a", 2), &["Message from the operator\n\nPort 80"]);
    w.fleetlane(&["retry", "a", "--fresh"], 0);
    w.fleetlane(&["wait", "a"], 0);
    has(&w.prompt("a", 3), &["told an earlier worker\n\nPort 80"]);
}

#[test]
fn no_turn_is_missed_though_its_lane_has_finished_since() {
    let w = world("");
    w.task("a", "", "work");
    w.run(0);
    assert_eq!(w.json(&["wait", "--for", "turn-end", "--since", "0"])["turns"][0]["task"], "a");
}
