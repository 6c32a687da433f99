//! A campaign bounds what is dispatched.

use crate::inbox::Inbox;
use crate::support::*;

#[test]
fn nothing_outside_a_campaign_is_dispatched_until_it_ends() {
    let w = world(NO_GATES);
    w.vague("login", "", "Login");
    w.task("form", "parent: login", "work");
    w.task("stray", "", "work");
    w.add();
    has(&w.say("campaign start 'Ship the login' login", 0), &["Ship the login", "fleetlane run"]);
    has(&w.say("campaign start 'Another one'", 3), &["fleetlane campaign end"]);
    for command in ["dispatch stray", "run stray"] {
        has(&w.say(command, 3), &["stray is not part of the campaign", "campaign add stray"]);
    }
    for command in ["why stray", "run --dry-run stray", "status"] {
        has(&w.say(command, 0), &["not part of the campaign"]);
    }
    lacks(&w.say("run --dry-run", 0), &["stray"]);
    w.say("run", 0);
    has(&w.say("run", 0), &["campaign"]);
    w.say("dispatch", 3);
    assert_eq!(w.started(), ["form"]);
    has(&w.say("campaign", 0), &["complete", "fleetlane campaign end"]);

    w.say("campaign end", 0);
    w.say("campaign end", 3);
    w.say("run", 0);
    assert_eq!(w.started(), ["form", "stray"]);
}

#[test]
fn new_scope_and_an_outside_need_are_one_decision_on_the_campaigns_record() {
    let w = world(NO_GATES);
    w.task("a", "needs: outside", "work");
    w.task("outside", "", "work");
    w.add();
    w.say("campaign start 'Ship a' a", 0);
    w.task("later", "", "work");
    w.run(3);
    assert!(w.started().is_empty());
    assert_eq!(w.subjects(), ["campaign"]);
    has(text(&w.asked("campaign")["evidence"]), &["outside: Do outside (a waits for it)", "later: Do later (new)"]);

    w.paste("campaign add");
    w.say("run", 0);
    let campaign = &w.json(&["campaign"])["campaign"];
    assert_eq!(each(&campaign["tasks"], "status"), ["done"; 3]);
    assert_eq!(each(&campaign["decisions"], "why"), ["Ship a", "MY-WORDS"]);
    assert_eq!(campaign["until"], "merged");
}

#[test]
fn a_campaign_narrows_a_run_that_is_under_way() {
    let w = world(NO_GATES);
    w.task("a", "", "signal up; await go; work");
    w.task("inside", "needs: a", "work");
    w.task("outside", "needs: a", "work");
    w.add();
    w.say("run --detach", 0);
    w.await_signal("up");
    w.say("campaign start 'Only these' a inside", 0);
    w.signal("go");
    w.say("run", 0);
    assert_eq!(w.started(), ["a", "inside"]);
}

#[test]
fn a_campaign_needs_a_goal_and_tasks() {
    let w = world(NO_GATES);
    has(&w.say("campaign", 0), &["There is no campaign"]);
    has(&w.say("campaign start 'Ship it'", 2), &["needs tasks"]);
    w.task("a", "", "work");
    w.add();
    has(&w.say("campaign start a", 2), &["is no goal"]);
    w.say("campaign start 'Ship it' typo", 2);
    has(&w.say("campaign add a --why x", 3), &["no campaign is under way"]);
}
