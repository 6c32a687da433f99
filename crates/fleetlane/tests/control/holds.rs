//! The operator's own holds, and their triggers.

use serde_json::Value;

use crate::inbox::Inbox;
use crate::support::*;

fn last_hold(w: &World, id: &str) -> Value {
    w.lane(id)["holds"].as_array().unwrap().last().unwrap().clone()
}

#[track_caller]
fn was_released(w: &World, id: &str, evidence: &[&str]) {
    let hold = last_hold(w, id);
    assert_eq!(hold["state"], "released");
    has(text(&hold["ended_by"]), evidence);
}

#[test]
fn a_task_without_a_lane_is_held_until_the_operator_releases_it() {
    let w = world(NO_GATES);
    w.task("a", "", "work");
    w.task("b", "", "work");
    w.add();
    has(&w.say("hold a --why 'Legal has to see it'", 0), &["Legal has to see it", "fleetlane decide a release"]);
    has(&w.say("why a", 0), &["Legal has to see it"]);
    has(w.say("run --dry-run", 0).split_once("Do b").unwrap().1, &["Legal has to see it"]);
    w.say("run", 3);
    w.say("resume", 0);
    w.say("run", 3);
    assert_eq!(w.started(), ["b"]);
    has(&w.held("a"), &["Legal has to see it"]);

    w.asked("a");
    w.paste("a release");
    w.settle(0);
    was_released(&w, "a", &["Test", "MY-WORDS"]);
}

#[test]
fn a_queued_lane_is_held_at_once_and_a_running_one_before_it_lands() {
    let w = world(&format!("{NO_GATES}limits.workers = 1"));
    w.task("a", "", "signal up; await go; work; fleetlane release done --note 'The hold is released.'");
    w.task("b", "", "work");
    w.start();
    w.await_signal("up");
    has(&w.say("hold a b --why 'Not today'", 0), &["it will be held"]);
    w.held("b");
    w.signal("go");
    w.settle(3);
    has(&w.held("a"), &["Not today"]);
    assert!(w.landed().is_empty());

    w.say("decide a release --why now", 0);
    w.say("wait a", 0);
    assert_eq!(w.started(), ["a"]);
}

#[test]
fn a_hold_for_a_merge_ends_with_that_merge_and_not_with_the_workers_word() {
    let w = world("reviewers = []\nlimits.attempts = 1");
    w.check("test ! -f b.txt -o -f \"$W/mended\"");
    w.task("a", "", "test -f b.txt && work");
    w.task("b", "", "work; fleetlane release done");
    w.add();
    w.say("hold a --until-merged b --why 'It quotes b'", 0);
    w.say("run", 3);
    assert_eq!((w.started(), w.subjects()), (vec!["b".to_owned()], vec!["b".into()]));

    write(w.root.join("mended"), "");
    w.say("retry b --gates-only", 0);
    w.settle(0);
    was_released(&w, "a", &["b merged", &text(&w.lane("b")["merge"]["commit"])[..7]]);
}

#[test]
fn a_merge_that_can_no_longer_come_leaves_a_question_and_releases_nothing() {
    let w = world(NO_GATES);
    w.task("a", "", "work");
    w.task("b", "", "work");
    w.add();
    w.say("hold a --until-merged b --why 'It quotes b'", 0);
    w.say("dispatch a", 0);
    w.say("cancel b", 0);
    w.say("run", 3);
    has(text(&w.asked("a")["question"]), &["b has ended without a merge"]);
    assert!(w.started().is_empty());
}

#[test]
fn run_stays_for_a_hold_that_a_time_ends() {
    let w = world(NO_GATES);
    w.task("a", "", "work");
    w.task("b", "", "work");
    w.add();
    w.say("hold a b --for 1h --why 'Cheaper at night'", 0);
    w.say("dispatch", 0);
    w.say("wait --timeout 100ms", 4);
    assert!(w.subjects().is_empty());
    w.say("hold a --for 1s --why 'Sooner, after all'", 0);
    w.say("run a", 0);
    was_released(&w, "a", &["it is 2"]);
    assert_eq!(w.started(), ["a"]);
}

#[test]
fn a_hold_ends_when_the_base_moves_or_a_command_passes_and_each_only_by_its_own() {
    let w = world(NO_GATES);
    w.task("a", "", "work");
    w.task("b", "", "work");
    w.add();
    w.say("hold a --until-base-moves --why 'After the rename'", 0);
    w.say("hold b --until-passes 'cat ../flag' --why 'The service is down'", 0);
    w.say("run", 3);
    assert!(w.started().is_empty());

    w.commit("renamed", "");
    let tip = w.git("rev-parse --short=7 main");
    w.say("run", 3);
    assert_eq!(w.started(), ["a"]);
    was_released(&w, "a", &["main has moved", &tip]);

    write(w.root.join("flag"), "service is up");
    w.say("run", 0);
    was_released(&w, "b", &["`cat ../flag` passed: service is up"]);
}

#[test]
fn a_hold_on_a_parent_covers_its_children_and_outlasts_a_stop() {
    let w = world(NO_GATES);
    w.vague("epic", "", "The epic");
    w.task("a", "parent: epic", "work");
    w.task("b", "parent: epic", "work");
    w.add();
    w.say("hold epic --why 'Not this week'", 0);
    w.say("run", 3);
    assert_eq!(w.subjects(), ["epic"]);
    w.say("retry epic", 3);
    w.say("stop --all", 0);
    w.say("retry a b", 0);
    w.settle(3);
    assert!(w.started().is_empty());
    w.say("decide epic release --why 'Next week is here'", 0);
    w.say("run", 0);
}

#[test]
fn a_hold_that_could_never_end_is_refused() {
    let w = world(NO_GATES);
    w.task("a", "", "work");
    w.task("b", "needs: a", "work");
    w.task("c", "", "work");
    w.add();
    has(&w.say("hold a --until-merged b --why x", 3), &["b cannot merge before a"]);
    w.say("hold a --until-merged c --why x", 0);
    w.say("hold c --until-merged a --why x", 3);
    has(&w.say("hold c --until '2001-01-01 09:00' --why x", 2), &["has passed"]);
    w.say("hold c --for 1h --until-base-moves --why x", 2);
    w.say("hold c --until-passes ' ' --why x", 2);
    w.say("hold c --why ' '", 2);
    has(&w.say("decide c release --why x", 3), &["no hold of yours"]);
    w.say("run", 0);
    has(&w.say("hold a --why x", 3), &["a is done"]);
}

#[test]
fn a_parents_hold_ends_without_ending_a_childs_own() {
    let w = world(NO_GATES);
    w.vague("epic", "", "The epic");
    ["a", "b"].into_iter().for_each(|id| w.task(id, "parent: epic", "work"));
    w.add();
    w.say("hold a --why 'Legal must sign'", 0);
    w.say("hold epic --for 1s --why 'In a moment'", 0);
    w.say("run", 3);
    w.say("hold epic --why 'Once more'", 0);
    w.say("decide epic release --why 'Go on'", 0);
    has(&w.say("retry a", 3), &["Legal must sign", "decide a release"]);
    w.say("run", 3);
    assert_eq!(w.started(), ["b"]);
}

#[test]
fn a_parents_hold_covers_a_later_child_and_spares_one_that_is_released() {
    let w = world(NO_GATES);
    w.vague("epic", "", "The epic");
    w.task("a", "parent: epic", "work");
    w.add();
    w.say("hold epic --why 'Not this week'", 0);
    w.say("decide a release --why 'But this one'", 0);
    w.task("b", "parent: epic", "work");
    w.run(3);
    assert_eq!(w.started(), ["a"]);
    has(&w.held("b"), &["Not this week"]);
}

#[test]
fn a_circle_of_needs_and_holds_is_refused_or_becomes_a_question() {
    let w = world(NO_GATES);
    ["a", "c", "d"].into_iter().for_each(|id| w.task(id, "", "work"));
    w.task("b", "needs: c", "work");
    w.add();
    w.say("hold a --until-merged b --why x", 0);
    has(&w.say("hold c --until-merged a --why x", 3), &["a cannot merge before c"]);
    w.say("edit b --needs a", 0);
    w.say("run", 3);
    has(text(&w.asked("a")["evidence"]), &["b cannot merge before a"]);
}

#[test]
fn a_condition_that_fails_says_how_and_a_release_before_it_passes_cancels_the_hold() {
    let w = world(NO_GATES);
    w.task("a", "", "work");
    w.add();
    w.say("hold a --until-passes ./no-such-script --why x", 0);
    has(&w.say("run", 3), &["not found"]);
    has(text(&w.asked("a")["evidence"]), &["not found"]);
    w.paste("a release");
    w.settle(0);
    assert_eq!(last_hold(&w, "a")["state"], "cancelled");
}
