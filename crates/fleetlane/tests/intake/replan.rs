//! Planning again updates what is there, and loses nothing that a person wrote.

use serde_json::json;

use crate::planners::{OBJECTIVE, PARENT, Planning, plain, planners, shaped};
use crate::support::{Steps, has, write};

#[test]
fn planning_again_updates_and_checks_only_what_changed() {
    let w = planners();
    w.shape(&[plain("a"), shaped("b", json!({"needs": ["a"], "qa": false})), plain("c")]);
    w.fleetlane(&["plan", OBJECTIVE], 0);
    w.shape(&[plain("a"), shaped("b", json!({"title": "Renamed"})), shaped("new-id", json!({"title": "write  C"}))]);
    has(&w.fleetlane(&["plan", OBJECTIVE], 0).stdout, &["Renamed (updated)", "Write a (draft, as before)"]);
    assert_eq!(w.ids(), ["a", "b", "c", PARENT]);
    assert_eq!((&w.exported("b")["needs"], &w.exported("c")["goal"]), (&json!([]), &json!("GOAL-new-id")));
    assert_eq!(w.log("premise").len(), 5);
}

#[test]
fn a_plan_of_one_task_is_updated_too() {
    let w = planners();
    for title in ["Write a", "Write it"] {
        w.shape(&[shaped("a", json!({"title": title}))]);
        w.fleetlane(&["plan", OBJECTIVE], 0);
    }
    assert_eq!((w.ids(), &w.exported("a")["title"]), (vec!["a".to_owned()], &json!("Write it")));
    w.shape(&[shaped("a", json!({"title": "Something else"}))]);
    w.fleetlane(&["plan", "another wish"], 0);
    assert_eq!(w.ids(), ["a", "a-2"]);
}

#[test]
fn a_persons_words_and_bounds_outlast_any_number_of_plans() {
    let w = planners();
    w.task("first", "", "");
    w.task("mine", "needs: first\npriority: 0\nwrites: MY-PATH\nmust_not_touch: secret\nchecks: MY-CHECK", "");
    w.add();
    for goal in ["one", "two"] {
        w.shape(&[shaped("theirs", json!({"title": "Do mine", "goal": goal})), plain("b")]);
        w.fleetlane(&["plan", OBJECTIVE], 0);
        let mine = w.exported("mine");
        let kept = json!([mine["goal"], mine["status"], mine["needs"], mine["priority"], mine["must_not_touch"]]);
        assert_eq!(kept, json!([goal, "draft", ["first"], 0, ["secret"]]));
        has(&mine.to_string(), &["GOAL-mine", "It works.", "MY-PATH", "MY-CHECK"]);
        assert_eq!(mine["notes"].as_array().unwrap().len(), 1);
    }
    w.fleetlane(&["edit", "b", "--goal", "MY-EDIT"], 0);
    w.fleetlane(&["plan", OBJECTIVE], 0);
    has(&w.exported("b").to_string(), &["MY-EDIT"]);
    assert_eq!(w.ids(), ["b", "first", "mine", PARENT]);
}

#[test]
fn workers_read_the_request_as_it_was_last_planned() {
    let w = planners();
    w.shape(&[plain("a"), plain("b")]);
    for wish in ["OLD-WISH", "NEW-WISH"] {
        write(w.root.join("spec.md"), format!("\u{feff}# The files\r\n\r\n{wish}\r\n"));
        w.fleetlane(&["plan", "../spec.md"], 0);
    }
    let parent = w.exported("files");
    assert_eq!(parent["goal"], "# The files\n\nNEW-WISH");
    has(&parent["notes"].to_string(), &["OLD-WISH"]);
}

#[test]
fn a_persons_task_with_the_objectives_title_becomes_the_parent_and_keeps_its_goal() {
    let w = planners();
    w.task("mine", "", "");
    w.add();
    w.shape(&[plain("a"), plain("b")]);
    for objective in ["do mine", "Do mine\nand MORE", "Do mine\nand MORE"] {
        w.fleetlane(&["plan", objective], 0);
    }
    assert_eq!(w.ids(), ["a", "b", "mine"]);
    assert_eq!(w.exported("mine")["goal"], "GOAL-mine is met.\n\nDo mine\nand MORE");
}

#[test]
fn a_task_that_has_a_lane_is_left_as_it_is() {
    let w = planners();
    w.shape(&[plain("a"), plain("b")]);
    w.fleetlane(&["plan", OBJECTIVE], 0);
    w.worker("a", "signal began; await go; work");
    w.fleetlane(&["queue", "a"], 0);
    w.fleetlane(&["dispatch", "a"], 0);
    w.await_signal("began");
    w.shape(&[shaped("a", json!({"goal": "Another goal"})), shaped("b", json!({"needs": ["a"]}))]);
    has(&w.fleetlane(&["plan", OBJECTIVE], 0).stdout, &["(active, as before)"]);
    w.signal("go");
    w.fleetlane(&["wait", "a"], 0);
    assert_eq!((&w.exported("a")["goal"], w.status("b")), (&json!("GOAL-a"), "draft".to_owned()));
}
