//! `plan --rework`: of tasks that cannot start, and of those that did not finish.

use serde_json::json;

use crate::planners::{OBJECTIVE, Planning, plain, planners, shaped, snapshot};
use crate::support::{REPORT, Steps, World, has, sorted, write};

/// Reworks a task, and runs the command that the plan names and then the tasks.
#[track_caller]
fn rework_and_run(w: &World, id: &str) {
    assert_eq!(w.json(&["plan", "--rework", id])["next_action"], format!("fleetlane queue {id}"));
    w.fleetlane(&["queue", id], 0);
    w.fleetlane(&["run"], 0);
    assert_eq!(w.status(id), "done");
}

#[test]
fn one_task_replaces_a_vague_one() {
    let w = planners();
    write(w.root.join("tasks/vague.md"), "# Make it nice\n\nMY-WORDS\n");
    w.add();
    w.shape(&[shaped("a", json!({"writes": ["vague.txt"]}))]);
    w.fleetlane(&["plan", "--rework", "vague", "keep it SMALL"], 0);
    has(&w.prompt("vague", "shaper"), &["MY-WORDS", "keep it SMALL"]);
    rework_and_run(&w, "vague");
    assert_eq!(w.ids(), ["vague"]);
    has(&w.prompt("vague", 1), &["GOAL-a", "MY-WORDS"]);
    has(&w.fleetlane(&["plan", "--rework", "vague"], 3).stderr, &["vague is done"]);
}

#[test]
fn an_imported_task_is_split_and_a_later_import_leaves_that() {
    let w = planners();
    write(w.root.join("beads"), json!({"id": "bd-1", "title": "Big", "priority": 0, "notes": "THE-NOTE"}).to_string());
    w.fleetlane(&["import", "beads", "../beads"], 0);
    w.shape(&[plain("a"), plain("b")]);
    rework_and_run(&w, "bd-1");
    has(&w.prompt("bd-1", "shaper"), &["THE-NOTE"]);
    assert_eq!(w.exported("a")["priority"], 0);
    w.fleetlane(&["import", "beads", "../beads", "--queue", "--as-is"], 0);
    assert_eq!(w.status("bd-1"), "done");
}

#[test]
fn a_task_whose_premise_failed_is_finished_by_the_tasks_that_it_is_split_into() {
    let w = planners();
    w.shape(&[plain("wrong")]);
    w.reviewer("premise", "if [ $T = wrong ]; then block UNTRUE; else pass; fi");
    w.fleetlane(&["plan", OBJECTIVE], 0);
    w.shape(&[plain("a"), plain("b")]);
    rework_and_run(&w, "wrong");
    assert_eq!(sorted(w.started()), ["a", "b"]);
}

#[test]
fn a_partial_or_failed_task_gets_children_and_is_then_signed_off() {
    let partial = "work; fleetlane release partial --note THE-CAUSE";
    for (ending, status) in [(partial, "partial"), ("work; echo THE-CAUSE; exit 1", "failed")] {
        let w = planners();
        w.task("big", "must_not_touch: secret", &format!("echo THE-LOG; {ending}"));
        w.run(3);
        assert_eq!(w.status("big"), status);
        let head = w.git("rev-parse fleetlane/big");
        w.worker("big", REPORT);
        w.shape(&[plain("rest")]);
        rework_and_run(&w, "big");
        has(&w.prompt("big", "shaper"), &["GOAL-big", "THE-LOG", "THE-CAUSE", &head]);
        assert_eq!((w.landed(), &w.lane("big")["state"]), (vec!["rest".to_owned()], &json!("reported")));
        assert_eq!(w.exported("rest")["must_not_touch"], json!(["secret"]));
        assert_ne!(w.git(&format!("for-each-ref --contains {head}")), "", "its work is kept");
    }
}

#[test]
fn a_failed_qa_task_is_repaired_from_its_note_and_tried_again() {
    let w = planners();
    w.task("a", "qa: true", "work");
    let fail = "echo THE-LOG; fleetlane release failed --note 'IT CRASHES'";
    w.worker("a-qa", &format!("if [ -f repair.txt ]; then {REPORT}; else {fail}; fi"));
    has(&w.run(3).stdout, &["plan --rework a-qa"]);
    w.shape(&[plain("repair")]);
    rework_and_run(&w, "a-qa");
    let prompt = w.prompt("a-qa", "shaper");
    snapshot("rework_prompt", &prompt[prompt.find("## The task").unwrap()..prompt.find("## How").unwrap()]);
    assert_eq!(w.started(), ["a", "a-qa", "repair", "a-qa"]);
}

#[test]
fn a_task_that_is_under_way_is_not_reworked() {
    let w = planners();
    w.task("a", "", "await never");
    w.start();
    has(&w.fleetlane(&["plan", "--rework", "a"], 3).stderr, &["fleetlane stop a"]);
    assert_eq!(w.shapers(), 0);
}
