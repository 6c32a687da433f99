//! `events`: the log, for people and for programs.

use serde_json::Value;

use crate::support::*;

fn logged(w: &World, arguments: &str) -> Value {
    let lines = w.say(&format!("events --json {arguments}"), 0);
    lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
}

#[test]
fn it_prints_one_object_a_line_after_a_cursor_and_for_some_tasks() {
    let w = world(NO_GATES);
    w.task("a", "", "work");
    w.task("b", "", "");
    w.add();
    let added = logged(&w, "");
    assert_eq!(each(&added, "task"), ["a", "b"]);
    w.say("run a", 0);
    w.say("cancel b", 0);

    let kinds = each(&logged(&w, &format!("--since {}", added[1]["cursor"])), "kind");
    assert!(kinds[0] == "claimed" && kinds.contains(&"merged".into()), "{kinds:?}");
    assert_eq!(each(&logged(&w, "b"), "kind"), ["added", "cancelled"]);
    has(&w.say("events a", 0), &["added", "worker", "merged"]);
    w.say("events nowhere", 2);
}

#[test]
fn it_follows_and_prints_each_event_once() {
    let w = world("");
    w.say("add 'The first' --id first", 0);
    let follower = w.spawn(&["events", "-f"]);
    until("the past", || w.read("spawned").contains("The first"));
    w.say("add 'The second' --id second", 0);
    until("the news", || w.read("spawned").contains("The second"));
    end(follower, rustix::process::Signal::TERM);
    assert_eq!(w.read("spawned").lines().count(), 2);
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let w = world("");
    w.say("add 'The first'", 0);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut follower = w.command(&w.binary).args(["events", "-f"]).stdout(writer).spawn().unwrap();
    // Another test's new process may hold the reader for a moment, so one write is not enough.
    let mut number = 0;
    until("it to end", || {
        number += 1;
        w.say(&format!("add 'Task {number}'"), 0);
        follower.try_wait().unwrap().is_some()
    });
    assert_eq!(exit_code(follower), Some(0));
}
