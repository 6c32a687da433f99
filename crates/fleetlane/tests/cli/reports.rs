//! QA and sign-off: lanes that change no code, and end with a report.

use crate::support::*;

#[test]
fn a_qa_follow_up_checks_the_merged_work_and_lands_nothing() {
    let w = world("");
    w.task("a", "qa: true", "work");
    w.worker("a-qa", &format!("test -f a.txt && {REPORT}"));
    w.run(0);
    let shown = w.json(&["show", "a-qa"]);
    assert_eq!([&shown["needs"][0], &shown["status"], &shown["lane"]["state"]], ["a", "done", "reported"]);
    assert_eq!(w.git("rev-parse main"), w.lane("a")["merge"]["commit"]);
    assert_eq!(w.log("first").len(), 1);
    assert_eq!(w.git("branch --list 'fleetlane/*'"), "");
    has(&w.say("show a-qa", 0), &["1. It works.", "✓ I saw it work"]);
}

#[test]
fn a_run_of_one_task_includes_its_follow_up_and_nothing_else() {
    let w = world(NO_GATES);
    w.task("a", "qa: true", "work");
    w.task("b", "needs: a", "work");
    w.worker("a-qa", REPORT);
    w.add();
    w.say("run a", 0);
    assert_eq!(w.started(), ["a", "a-qa"]);
}

#[test]
fn done_counts_only_with_evidence_for_every_criterion() {
    let w = world(NO_GATES);
    w.vague("look", "workflow: qa", "Look\n## Acceptance\n- One\n- Two");
    w.worker("look", &format!("[ $N = 1 ] || fleetlane tick 2 --evidence too; {REPORT} >\"$W/said.$N\""));
    w.run(3);
    has(&w.held("look"), &["without evidence for criterion 2"]);
    has(&w.read("said.1"), &["does not count yet", "criterion 2"]);
    w.retry("look", &[], 0);
}

#[test]
fn a_report_lane_that_changes_code_or_says_nothing_does_not_pass() {
    let w = world("");
    w.task("mends", "workflow: qa", &format!("echo mended >README.md; {REPORT}"));
    w.task("silent", "workflow: qa", "fleetlane tick 1 --evidence seen");
    w.run(3);
    has(&w.held("mends"), &["README.md"]);
    has(&w.prompt("mends", 2), &["may change no file", "README.md"]);
    w.held("silent");
    has(&w.prompt("silent", 2), &["without a report"]);
    assert!(w.landed().is_empty());
}

#[test]
fn a_failed_report_is_planned_from_its_note_and_checked_again_after_the_repair() {
    let w = world(&format!("{NO_GATES}{PLANNERS}"));
    let script = format!("if [ -f repair.txt ]; then {REPORT}; else fleetlane release failed --note 'MONTH-13'; fi");
    w.task("look", "workflow: qa", &script);
    has(&w.run(3).stdout, &["MONTH-13", "fleetlane plan --rework look"]);
    let planned = w.json(&["plan", "--rework", "look"]);
    has(&w.read("prompts/shaper"), &["MONTH-13"]);
    w.say(text(&planned["next_action"]).strip_prefix("fleetlane ").unwrap(), 0);
    w.say("run", 0);
    assert_eq!(w.started(), ["look", "repair", "look"]);
    assert_eq!(w.lane("look")["state"], "reported");
}

#[test]
fn a_queued_child_ends_a_held_lane_whose_task_is_then_signed_off() {
    let w = world(NO_GATES);
    w.task("big", "", &format!("if [ $N = 1 ]; then work; await go; exit 1; fi; test -f part.txt && {REPORT}"));
    w.start();
    has(&w.say("add 'Do a part' --id part --parent big", 3), &["big is under way", "fleetlane stop big"]);
    w.signal("go");
    w.settle(3);

    w.say("add 'Do a part' --id part --parent big --draft", 0);
    w.held("big");
    w.say("queue part", 0);
    assert_eq!(w.status("big"), "queued");
    w.say("run", 0);
    assert_eq!((w.landed(), &w.lane("big")["state"]), (vec!["part".into()], &"reported".into()));
    has(&w.prompt("big", 2), &["done in parts"]);
}

#[test]
fn a_retried_report_starts_from_the_new_base_without_its_old_evidence() {
    let w = world(NO_GATES);
    let script = "if [ -f fix.txt ]; then fleetlane release done
        else fleetlane tick 1 --evidence old; fleetlane release failed --note broken; fi";
    w.task("look", "workflow: qa", script);
    w.run(3);
    w.commit("fix.txt", "");
    w.retry("look", &[], 3);
    assert_eq!(w.lane("look")["base_sha"], w.git("rev-parse main"));
    has(&w.held("look"), &["without evidence for criterion 1"]);
}
