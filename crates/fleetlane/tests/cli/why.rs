//! `why`: every kind of wait has a root cause, and a command that moves it.

use rustix::process::Signal;

use crate::support::*;

/// Asks about a task, expects these words, and runs the command that is offered in this place.
#[track_caller]
fn obey(w: &World, id: &str, words: &[&str], choice: usize, code: i32) {
    has(&w.say(&format!("why {id}"), 0), words);
    let why = w.json(&["why", id]);
    let offer = text(&why["next_action"]).split("fleetlane ").nth(choice + 1).unwrap();
    w.say(offer.split([';', ',']).next().unwrap(), code);
}

#[test]
fn a_draft_a_vague_task_and_a_twin() {
    let w = world(NO_GATES);
    w.vague("vague", "", "Vague");
    w.task("after", "needs: vague", "work");
    w.say("add ../tasks --draft", 0);
    obey(&w, "after", &["draft"], 0, 0);
    obey(&w, "after", &["after needs vague", "no acceptance criteria"], 2, 0);
    obey(&w, "after", &["after needs vague", "ready"], 0, 0);
    assert_eq!(w.landed(), ["vague", "after"]);
    assert!(w.json(&["why", "after"])["next_action"].is_null());

    w.say("add 'Same words' --id one", 0);
    w.say("add 'Same words' --id two", 0);
    obey(&w, "two", &["seems to repeat one"], 1, 0);
    obey(&w, "two", &["ready"], 0, 0);
    assert_eq!(w.landed(), ["vague", "after", "two"]);
}

#[test]
fn a_task_that_was_put_off_where_it_came_from() {
    let w = world("");
    let record = r#"{"id": "a", "title": "Later", "status": "deferred", "acceptance_criteria": "It works."}"#;
    write(w.root.join("beads.jsonl"), record);
    w.say("import beads ../beads.jsonl --queue", 0);
    obey(&w, "a", &["deferred"], 0, 0);
    assert_eq!(w.ready(), ["a"]);
}

#[test]
fn a_failed_premise() {
    let w = world(&format!("{NO_GATES}{PLANNERS}"));
    w.reviewer("premise", "block 'It is mended already'");
    w.say("plan 'Mend the thing'", 0);
    obey(&w, "repair", &["premise fails", "It is mended already"], 2, 0);
    assert_eq!(w.ready(), ["repair"]);
}

#[test]
fn a_cancelled_task_need_or_child_however_far_away() {
    let w = world("");
    w.task("gone", "", "");
    w.vague("top", "needs: gone", "Top");
    w.task("part", "parent: top", "");
    w.add();
    let chain = ["part inherits the needs of top", "needs gone, which is cancelled"];
    for (id, words, choice) in [("gone", &["cancelled"][..], 0), ("part", &chain, 2)] {
        w.say("cancel gone", 0);
        obey(&w, id, words, choice, 0);
        assert_eq!(w.ready(), ["gone"]);
    }
    w.say("cancel gone", 0);
    obey(&w, "part", &chain, 0, 0);
    assert_eq!(w.ready(), ["part"]);
    w.say("cancel part", 0);
    obey(&w, "top", &["its child part is cancelled"], 0, 0);
    assert_eq!(w.status("top"), "done");
}

#[test]
fn a_held_lane_at_the_end_of_a_chain_comes_before_what_moves_by_itself() {
    let w = world(NO_GATES);
    w.task("top", "", REPORT);
    w.task("a-ready", "parent: top", "work");
    w.task("part", "parent: top\nneeds: root", "work");
    w.task("root", "", "test $N = 2 && work");
    w.add();
    w.say("run root", 3);
    obey(&w, "top", &["top waits for its child part", "part needs root", "held", "also waits for", "a-ready"], 0, 0);
    w.say("wait root", 0);
    obey(&w, "top", &["ready", "→ fleetlane run top"], 0, 0);
    assert_eq!(w.status("top"), "done");
}

#[test]
fn a_busy_worker_a_write_set_and_a_conductor_that_is_gone() {
    let w = world(&format!("{NO_GATES}limits.workers = 1"));
    w.task("a", "writes: '*.txt'\npriority: 0", "signal began; await go; work");
    w.task("b", "writes: b.txt", "work");
    w.task("c", "", "work");
    w.task("d", "needs: a", "work");
    w.add();
    let run = w.spawn(&["run"]);
    w.await_signal("began");
    has(&w.say("why b", 0), &["waits for a: both may write b.txt", "→ fleetlane wait b"]);
    has(&w.say("why c", 0), &["waits for a free worker", "→ fleetlane wait c"]);
    has(&w.say("why d", 0), &["d needs a", "attempt 1", "→ fleetlane wait d"]);
    w.say("wait d --timeout 0s", 4);

    end(run, Signal::INT);
    w.signal("go");
    obey(&w, "d", &["No conductor is running"], 0, 0);
    assert_eq!(w.landed().len(), 4);
}

#[test]
fn the_limit_on_lanes() {
    let w = world("limits.lanes = 1");
    w.check("signal checking; await go");
    w.task("a", "", "work");
    w.task("b", "", "work");
    w.start();
    w.await_signal("checking");
    has(&w.say("why b", 0), &["limits.lanes", "→ fleetlane wait b"]);
}

#[test]
fn a_need_under_way_when_no_run_wants_the_task() {
    let w = world(NO_GATES);
    w.task("a", "", "await go; work");
    w.task("b", "needs: a", "work");
    w.start();
    let why = w.json(&["why", "b"]);
    assert_eq!([&why["cause"]["id"], &why["next_action"]], ["a", "fleetlane run"]);
}

#[test]
fn a_role_that_is_not_configured() {
    let w = world("");
    w.task("a", "role: expert", "");
    w.add();
    has(&w.say("why a", 0), &["blocked", "[roles.expert]"]);
}

#[test]
fn a_long_chain_is_shown_by_its_ends() {
    let w = world("");
    w.task("t0", "", "");
    (1..=100).for_each(|n| w.task(&format!("t{n}"), &format!("needs: t{}", n - 1), ""));
    w.add();
    let said = w.say("why t100", 0);
    has(&said, &["t100 needs t99", "88 more", "t1 needs t0"]);
    assert!(said.lines().count() < 20, "{said}");
    assert_eq!(each(&w.json(&["why", "t100"])["chain"], "id").len(), 100);
}
