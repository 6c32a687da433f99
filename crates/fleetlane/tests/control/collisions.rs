//! Lanes that meet: in their diffs, over a contract or an approach, or with someone else's branch.

use crate::inbox::Inbox;
use crate::support::*;

/// Each as its kind, its safe action and its state.
fn collisions(w: &World, id: &str) -> Vec<String> {
    let all = w.lane(id)["collisions"].as_array().unwrap().clone();
    all.iter().map(|it| ["kind", "safe_action", "state"].map(|field| text(&it[field])).join(" ")).collect()
}

#[test]
fn lanes_without_write_sets_run_together_and_order_resolves_an_overlap() {
    let w = world("reviewers = []");
    w.task("a", "", "await b-is-up; printf 'ONE\\ntwo\\nthree\\n' >README.md");
    w.task("b", "", "signal b-is-up; await go; printf 'one\\ntwo\\nTHREE\\n' >README.md");
    w.task("c", "", "work");
    w.start();
    w.say("wait a", 0);
    w.signal("go");
    w.settle(0);
    assert_eq!(w.local("README.md"), "ONE\ntwo\nTHREE\n");
    assert_eq!(collisions(&w, "b"), ["write-set isolate resolved"]);
    assert!(collisions(&w, "c").is_empty());
    has(w.say("show b", 0).split_once("Collisions").unwrap().1, &["write-set", "with a", "README.md", "resolved"]);
}

#[test]
fn both_lanes_record_an_overlap_while_it_is_open() {
    let w = world("reviewers = ['first']");
    w.reviewer("first", "await go; pass");
    w.task("a", "", "printf 'ONE\\ntwo\\nthree\\n' >README.md");
    w.task("b", "", "printf 'one\\ntwo\\nTHREE\\n' >README.md");
    w.start();
    for id in ["a", "b"] {
        until("the collision", || collisions(&w, id) == ["write-set isolate open"]);
    }
    assert!(w.subjects().is_empty());
    w.signal("go");
    w.settle(0);
    assert_eq!([collisions(&w, "a"), collisions(&w, "b")].concat(), ["write-set isolate resolved"; 2]);
}

#[test]
fn a_contract_holds_its_lanes_until_one_is_chosen_and_the_follower_hears_why() {
    let w = world(NO_GATES);
    w.task("a", "contracts: user-schema", "test -f b.txt && work");
    w.task("b", "contracts: [User-Schema]", "work");
    w.add();
    has(&w.say("run --dry-run", 0), &["it would collide with b over the contract user-schema"]);
    w.say("run", 3);
    w.say("resume", 0);
    w.try_fleetlane(&["retry", "a"]);
    w.say("run", 3);
    assert!(w.started().is_empty());
    assert_eq!([collisions(&w, "a"), collisions(&w, "b")].concat(), ["semantic hold open"; 2]);
    assert_eq!(w.subjects(), ["collision"]);
    has(text(&w.asked("collision")["evidence"]), &["GOAL-a", "GOAL-b"]);

    w.paste("b choose");
    w.settle(0);
    assert_eq!(w.landed(), ["b", "a"]);
    has(&w.prompt("a", 1), &["the way of the task b holds: MY-WORDS"]);
    assert_eq!(collisions(&w, "a"), ["semantic hold resolved"]);
}

#[test]
fn a_contract_is_no_collision_where_one_task_needs_the_other() {
    let w = world(NO_GATES);
    w.task("a", "contracts: api", "work");
    w.task("between", "needs: a", "work");
    w.task("b", "contracts: api\nneeds: between", "work");
    w.run(0);
    assert!(collisions(&w, "b").is_empty());
}

#[test]
fn a_late_rival_keeps_a_running_lane_from_landing_and_finished_work_hears_the_choice() {
    let w = world(NO_GATES);
    w.task("a", "contracts: api", "signal up; await go; echo $N >a.txt");
    w.start();
    w.await_signal("up");
    w.task("b", "contracts: api", "work");
    w.start();
    w.signal("go");
    w.settle(3);
    assert!(w.landed().is_empty());
    has(text(&w.asked("collision")["recommendation"]), &["a choose"]);

    w.paste("b choose");
    w.settle(0);
    assert_eq!(w.landed(), ["b", "a"]);
    has(&w.prompt("a", 2), &["MY-WORDS"]);
}

#[test]
fn dropping_one_side_of_an_approach_collision_frees_the_other() {
    let w = world(NO_GATES);
    w.task("disk", "", "work");
    w.task("redis", "", "work");
    w.add();
    w.say("collide disk disk --why x", 2);
    has(&w.say("collide disk redis --why 'Only one cache is wanted'", 0), &["Only one cache is wanted"]);
    w.say("run", 3);
    assert_eq!(collisions(&w, "disk"), ["approach hold open"]);
    w.paste("cancel");
    w.say("wait disk", 0);
    assert_eq!(w.started(), ["disk"]);
}

#[test]
fn someone_elses_branch_is_a_collision_that_only_a_decision_ends() {
    let w = world(NO_GATES);
    w.git("branch fleetlane/a");
    w.task("a", "", "work");
    w.run(3);
    assert_eq!(collisions(&w, "a"), ["branch-owner hold open"]);
    w.git("branch -m fleetlane/a mine");
    w.say("run", 3);
    assert!(w.started().is_empty());

    w.asked("a");
    w.paste("retry");
    w.settle(0);
    assert_eq!(collisions(&w, "a"), ["branch-owner hold resolved"]);
    assert_eq!(each(&w.lane("a")["decisions"], "choice"), ["retry"]);
}

#[test]
fn a_chosen_task_that_never_lands_leaves_the_choice_open_again() {
    let w = world(NO_GATES);
    w.task("a", "contracts: schema", "exit 1");
    ["b", "c"].into_iter().for_each(|id| w.task(id, "contracts: schema", "work"));
    w.run(3);
    w.say("decide a choose --why 'UUID keys'", 0);
    w.settle(3);
    w.say("skip a --why 'A bad idea'", 0);
    w.say("run", 3);
    assert!(w.landed().is_empty());
    assert_eq!(w.asked("collision")["tasks"], serde_json::json!(["b", "c"]));
}
