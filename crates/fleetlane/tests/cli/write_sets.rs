//! Lanes whose write sets can match one path take turns.

use crate::support::*;

#[test]
fn overlapping_write_sets_are_serialized_and_recorded() {
    let w = world(NO_GATES);
    w.task("a", "writes: ['src/**', a.txt]", "await go; work");
    w.task("b", "writes: ['**/new.rs', b.txt]", "work");
    w.start();
    let lane = w.lane("b");
    let collision = &lane["collisions"][0];
    assert_eq!(lane["state"], "queued");
    assert_eq!(
        [&collision["kind"], &collision["safe_action"], &collision["state"]],
        ["write-set", "serialize", "open"]
    );
    assert_eq!(collision["lanes"], serde_json::json!(["a", "b"]));
    has(&w.say("status", 0), &["waits for a: both may write src/"]);

    w.signal("go");
    w.settle(0);
    assert_eq!(w.lane("b")["base_sha"], w.lane("a")["merge"]["commit"]);
    for id in ["a", "b"] {
        assert_eq!(each(&w.lane(id)["collisions"], "state"), ["resolved"]);
    }
}

#[test]
fn disjoint_shared_and_undeclared_write_sets_run_side_by_side() {
    let w = world(&format!("shared = ['lock']\n{NO_GATES}"));
    for (id, front) in [("a", "writes: [a.txt, lock]"), ("b", "writes: [b.txt, lock]"), ("c", "")] {
        w.task(id, front, "signal $T; await a; await b; await c; work");
    }
    w.run(0);
    for id in ["a", "b", "c"] {
        assert!(each(&w.lane(id)["collisions"], "kind").is_empty());
    }
}

#[test]
fn a_held_lane_lets_the_next_start_and_then_waits_its_turn() {
    let w = world(NO_GATES);
    w.task("a", "writes: '*.txt'", "test $N = 2 && work");
    w.task("b", "writes: '*.txt'", "signal began; await go; work");
    w.start();
    w.await_signal("began");
    w.held("a");

    has(&w.say("retry a", 0), &["waits for b"]);
    assert_eq!(w.lane("a")["state"], "queued");
    w.signal("go");
    w.settle(0);
    assert_eq!(w.landed(), ["b", "a"]);
}
