//! Tasks that seem to be added twice.

use crate::support::*;

fn titled(w: &World, id: &str, front: &str, title: &str) {
    w.vague(id, front, &format!("{title}\n## Acceptance\n- It works."));
}

#[test]
fn the_later_of_two_siblings_with_one_title_or_ticket_waits_for_the_operator() {
    let w = world("");
    titled(&w, "a", "", "Parse dates");
    titled(&w, "b", "", "parse   DATES");
    titled(&w, "c", "ticket: X-1", "One");
    titled(&w, "d", "ticket: X-1", "Two");
    has(&w.add().stdout, &["seems to repeat a", "seems to repeat c", "fleetlane queue b --distinct"]);
    w.say("dispatch b", 3);
    w.say("queue b", 0);
    assert_eq!(w.ready(), ["a", "c"]);

    w.say("queue b --distinct", 0);
    w.say("cancel c", 0);
    assert_eq!(each(&w.json(&["show", "b"])["decisions"], "choice"), ["distinct"]);
    assert_eq!(each(&w.json(&["add", "../tasks/b.md"])["tasks"], "result"), ["unchanged"]);
    assert_eq!(w.ready(), ["a", "b", "d"]);
}

#[test]
fn cousins_and_linked_tasks_are_no_twins() {
    let w = world("");
    w.vague("p", "", "P");
    w.vague("q", "", "Q");
    for (id, front) in [("in-p", "parent: p"), ("in-q", "parent: q"), ("one", ""), ("two", "needs: between")] {
        titled(&w, id, front, "Write tests");
    }
    w.task("between", "needs: one", "");
    lacks(&w.add().stdout, &["repeat"]);
    has(&w.say("edit two --needs ''", 0), &["seems to repeat one"]);
}

#[test]
fn a_twin_does_not_run_after_the_first_has_merged() {
    let w = world(NO_GATES);
    titled(&w, "a", "", "Parse dates");
    titled(&w, "b", "", "Parse dates");
    w.run(3);
    has(&w.run(3).stdout, &["seems to repeat a"]);
    assert_eq!(w.started(), ["a"]);

    // It is in the last run's scope, so no further command is needed.
    w.say("queue b --distinct", 0);
    until("it to land", || w.landed() == ["a", "b"]);
}

#[test]
fn adding_an_unchanged_file_again_changes_nothing() {
    let w = world(NO_GATES);
    w.task("done", "", "work");
    w.task("held", "", "exit 1");
    w.task("cancelled", "", "");
    w.task("waiting", "needs: held\nqa: true", "");
    w.vague("vague", "", "Vague");
    w.add();
    w.say("cancel cancelled", 0);
    w.say("run", 3);
    let state = || [w.say("export", 0), w.say("events", 0)];
    let before = state();
    assert_eq!(each(&w.json(&["add", "../tasks"])["tasks"], "result"), ["unchanged"; 6]);
    assert_eq!(state(), before);
}
