//! The operator's decisions on a held lane.

use crate::support::*;

fn held_by_a_review() -> World {
    let w = world("limits.review_rounds = 1");
    w.reviewer("second", r#"if [ "$T" = a ]; then block MISTAKEN; else pass; fi"#);
    w.task("a", "", "work");
    w.task("b", "needs: a", "work");
    assert!(w.run(3).stdout.contains("fleetlane decide a overrule"));
    w
}

#[test]
fn an_overruled_finding_lands_on_record_without_another_worker_or_review() {
    let w = held_by_a_review();
    w.fleetlane(&["decide", "a", "overrule", "--why", " "], 2);
    w.fleetlane(&["decide", "a", "overrule", "--why", "It is intended"], 0);
    w.fleetlane(&["wait", "b"], 0);
    assert_eq!(w.landed(), ["a", "b"]);
    assert_eq!((w.started().len(), w.log("second").len()), (2, 2));
    let lane = w.lane("a");
    let decision = &lane["decisions"][0];
    assert_eq!([&decision["choice"], &decision["by"], &decision["why"]], ["overrule", "Test", "It is intended"]);
    assert!(decision["at"].is_string());
    assert!(lane["reviews"].as_array().unwrap().iter().any(|review| review["verdict"] == "fail"));
    assert!(w.fleetlane(&["show", "a"], 0).stdout.contains("with a review overruled"));
}

#[test]
fn an_overruling_covers_only_the_change_that_was_reviewed() {
    let w = held_by_a_review();
    w.sh("git switch -q fleetlane/a; echo more >>a.txt; git commit -qam more; git switch -q main");
    w.fleetlane(&["decide", "a", "overrule", "--why", "It is intended"], 0);
    w.fleetlane(&["wait", "a"], 3);
    assert!(w.landed().is_empty());
    assert_eq!(w.log("second").len(), 2);
}

#[test]
fn a_failed_check_cannot_be_overruled() {
    let w = world("limits.attempts = 1");
    w.check("test ! -f a.txt");
    w.task("a", "", "work");
    w.run(3);
    w.fleetlane(&["decide", "a", "overrule", "--why", "I am in a hurry"], 3);
    assert_eq!(w.lane("a")["state"], "held");
}

#[test]
fn a_task_marked_done_merges_nothing_keeps_its_work_and_releases_its_dependents() {
    let w = held_by_a_review();
    w.fleetlane(&["decide", "a", "done", "--why", "Done by hand"], 0);
    w.fleetlane(&["wait", "a", "b"], 0);
    assert_eq!(w.landed(), ["b"]);
    assert_eq!(w.json(&["show", "a"])["status"], "done");
    assert!(w.lane("a")["merge"].is_null());
    assert_eq!(w.git("show fleetlane/a:a.txt"), "a");
    assert!(w.fleetlane(&["status"], 0).stdout.contains("1 merged · 1 done"));
}

#[test]
fn a_task_without_a_lane_can_be_marked_done_once() {
    let w = world("");
    w.task("a", "", "");
    w.task("b", "needs: a", "");
    w.add();
    has(&w.say("decide a overrule --why none", 3), &["nothing stands against a"]);
    w.say("decide a done --why 'Done by hand'", 0);
    has(&w.say("decide a done --why again", 3), &["a is done"]);
    has(&w.say("show a", 0), &["by a decision of Test: Done by hand"]);
    assert_eq!(w.ready(), ["b"]);
}
