//! Tasks without criteria, and drafts.

use crate::support::*;

#[test]
fn a_task_without_criteria_is_handed_back_and_the_rest_go_ahead() {
    let w = world(NO_GATES);
    w.vague("vague", "", "Make it better");
    w.task("clear", "", "work");
    has(&w.add().stdout, &["no acceptance criteria", "fleetlane plan --rework vague"]);
    w.say("run", 0);
    has(&w.say("queue vague", 0), &["no acceptance criteria", "--as-is"]);
    has(&w.say("run vague", 3), &["fleetlane plan --rework vague"]);
    assert_eq!((w.status("vague"), w.started()), ("draft".into(), vec!["clear".into()]));

    w.say("queue vague --as-is", 0);
    w.say("run", 0);
    has(&w.prompt("vague", 1), &["1. Make it better"]);
}

#[test]
fn the_title_is_the_criterion_as_is_and_for_words() {
    let w = world("");
    w.vague("vague", "", "Make it better");
    w.say("add ../tasks --as-is", 0);
    w.say("add 'Make it faster' --id words", 0);
    assert_eq!(w.ready(), ["vague", "words"]);
    assert_eq!(w.json(&["show", "vague"])["criteria"][0], "Make it better");
    assert_eq!(w.json(&["show", "words"])["criteria"][0], "Make it faster");
    assert_eq!(each(&w.json(&["add", "../tasks"])["tasks"], "result"), ["unchanged"]);
}

#[test]
fn queue_takes_the_drafts_below_a_task_or_all_of_them() {
    let w = world("");
    w.vague("top", "", "Top");
    w.task("part", "parent: top", "");
    w.task("other", "", "");
    has(&w.say("add ../tasks --draft", 0), &["Next: fleetlane queue"]);
    w.say("queue other missing", 2);
    assert!(w.ready().is_empty());
    w.say("queue top", 0);
    assert_eq!(w.ready(), ["part"]);
    w.say("queue --all", 0);
    assert_eq!(w.ready().len(), 2);
    has(&w.say("queue --all", 0), &["no drafts"]);
}

#[test]
fn a_run_with_only_drafts_says_how_to_queue_them() {
    let w = world("");
    w.say("add --draft 'Only a draft'", 0);
    has(&w.say("run", 0), &["1 draft", "fleetlane queue --all"]);
}
