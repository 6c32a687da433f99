//! Parents: inherited needs, closing, sign-off, and commands that take a parent for its children.

use crate::support::*;

#[test]
fn children_inherit_their_ancestors_needs_and_a_parent_waits_for_its_children() {
    let w = world(NO_GATES);
    w.task("first", "", "work");
    w.task("top", "needs: first", REPORT);
    w.vague("middle", "parent: top", "Middle");
    w.task("leaf", "parent: middle", "test -f first.txt && work");
    w.add();
    assert_eq!(w.ready(), ["first"]);
    has(&w.say("dispatch leaf", 3), &["inherits the needs of middle"]);
    has(&w.say("run leaf", 3), &["→ fleetlane why leaf"]);
    w.say("stop --all", 0);
    w.say("run first", 0);
    assert_eq!(w.ready(), ["leaf"]);
    w.say("run leaf", 0);
    assert_eq!(w.ready(), ["top"]);
}

#[test]
fn nested_parents_without_criteria_are_done_with_their_last_child() {
    let w = world(NO_GATES);
    w.vague("top", "", "Top");
    w.vague("middle", "parent: top", "Middle");
    w.task("a", "parent: middle", "work");
    w.task("b", "parent: middle", "work");
    w.task("after", "needs: top", "test -f a.txt -a -f b.txt && work");
    w.add();
    w.say("run a", 0);
    assert_eq!([w.status("middle"), w.status("top")], ["queued", "queued"]);
    w.say("run", 0);
    assert_eq!([w.status("middle"), w.status("top")], ["done", "done"]);
    assert_eq!(w.started(), ["a", "b", "after"]);
}

#[test]
fn run_of_a_parent_conducts_its_children_and_signs_it_off_and_nothing_else() {
    let w = world(NO_GATES);
    w.task("top", "", &format!("test -f a.txt -a -f b.txt && {REPORT}"));
    w.task("a", "parent: top", "work");
    w.task("b", "parent: top\nneeds: a", "work");
    w.task("other", "", "work");
    w.add();
    w.say("run top", 0);
    assert_eq!(w.started(), ["a", "b", "top"]);
    assert_eq!(w.landed(), ["a", "b"]);
    assert_eq!([w.status("top").as_str(), text(&w.lane("top")["state"])], ["done", "reported"]);
    has(&w.prompt("top", 1), &["done in parts", "Do a", "Do b", "Change no file"]);
    has(&w.prompt("a", 1), &["one part of top", "GOAL-top"]);
}

#[test]
fn dispatch_of_a_parent_claims_its_ready_children_and_wait_waits_for_them() {
    let w = world(NO_GATES);
    w.task("top", "", REPORT);
    w.task("a", "parent: top", "await go; work");
    w.task("b", "parent: top\nneeds: a", "work");
    w.task("other", "", "work");
    w.add();
    let dispatched = w.json(&["dispatch", "top"])["tasks"].take();
    assert_eq!(each(&dispatched, "id"), ["a", "b"]);
    assert_eq!(each(&dispatched, "claimed"), [true, false]);
    has(&w.say("dispatch top", 3), &["has a lane already", "needs a"]);
    w.say("wait top --timeout 0s", 4);

    w.signal("go");
    has(&w.say("wait top", 3), &["fleetlane run b"]);
    assert_eq!(w.started(), ["a"]);
    w.say("dispatch top", 0);
    has(&w.say("wait top", 3), &["fleetlane run top"]);
    // A finished child beside it does not keep the parent from its own lane.
    w.say("dispatch top a", 0);
    w.say("wait top", 0);
    assert_eq!(w.started(), ["a", "b", "top"]);
}

#[test]
fn run_of_a_parent_says_which_child_is_still_a_draft() {
    let w = world(NO_GATES);
    w.vague("top", "", "Top");
    w.vague("idea", "parent: top", "An idea");
    w.task("a", "parent: top", "work");
    w.add();
    has(&w.say("run top", 3), &["its child idea is a draft", "fleetlane plan --rework idea"]);
    assert_eq!(w.landed(), ["a"]);
}

#[test]
fn stop_and_retry_of_a_parent_reach_the_lanes_below_it() {
    let w = world(NO_GATES);
    w.vague("top", "", "Top");
    for (id, front) in [("a", "parent: top"), ("b", "parent: top"), ("other", "")] {
        w.task(id, front, "signal $T; await go; work");
    }
    w.start();
    ["a", "b", "other"].into_iter().for_each(|id| w.await_signal(id));
    assert_eq!(each(&w.json(&["stop", "top"])["tasks"], "id"), ["a", "b"]);
    assert_eq!(["a", "b", "other"].map(|id| w.lane(id)["state"].take()), ["held", "held", "running"]);
    w.signal("go");
    w.retry("top", &["a"], 0);
    assert_eq!(w.status("top"), "done");
    has(&w.say("dispatch a", 3), &["its status is done"]);
}
