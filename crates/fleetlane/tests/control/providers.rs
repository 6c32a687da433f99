//! A provider that turns its agent away, and the fallback.

use crate::inbox::Inbox;
use crate::provider::*;
use crate::support::*;

const FALLBACK: &str = r#"
roles.builder = { agent = "claude", fallback = "spare" }
roles.spare = { agent = "command", command = ["sh", "-c", 'sh "$W/worker.sh"'] }
"#;

fn await_pause(w: &World) {
    until("status to tell of the pause", || {
        w.say("status", 0).lines().any(|line| line.starts_with("paused") && line.contains("until "))
    });
}

#[test]
fn a_limit_pauses_only_its_agent_and_the_same_conversation_goes_on_with_no_attempt_spent() {
    let other = r#"roles.other = { agent = "command", command = ["sh", "-c", 'sh "$W/worker.sh"'] }"#;
    let w = claude_world(&format!("{NO_GATES}{CLAUDE_WORKS}{other}"));
    provider(&w, "echo begun >draft.txt; refuse 429");
    w.task("a", "", "");
    w.task("b", "role: other", "work");
    w.start();
    await_pause(&w);
    w.say("wait b", 0);
    let tells = |why: String| why.contains("claude is paused until") && why.contains("fleetlane resume");
    until("why to tell of the pause", || tells(w.say("why a", 0)));
    assert!(w.subjects().is_empty());

    provider(&w, "");
    w.say("resume", 0);
    w.settle(0);
    assert_eq!(calls(&w).last().unwrap(), "a work talk-a");
    assert_eq!(w.lane("a")["attempts"], 1);
    assert_eq!(w.local("draft.txt"), "begun\n");
}

#[test]
fn a_pause_ends_by_itself_and_reviews_go_first() {
    let w = claude_world(&format!("{CLAUDE_WORKS}{CLAUDE_REVIEWS}"));
    let script = r#"case "$T $duty" in
        "a review") if once a; then await b-is-up; refuse 529; fi; echo "claude a reviewed" >>"$W/log" ;;
        "b work") if once b; then signal b-is-up; until grep -q paused "$W/spawned"; do sleep 0.02; done; refuse 429; fi ;;
    esac"#;
    provider(&w, script);
    w.task("a", "", "");
    w.task("b", "", "");
    w.add();
    assert_eq!(exit_code(w.spawn(&["run"])), Some(0));
    has(&w.read("spawned"), &["claude is turned away by its provider; its jobs pause until "]);
    assert_eq!(calls(&w)[3..], ["a review", "a reviewed", "b work talk-b", "b review"]);
}

#[test]
fn a_failed_login_stops_at_the_first_error_and_raises_one_decision() {
    let w = claude_world(&format!("{NO_GATES}{CLAUDE_WORKS}limits.workers = 1"));
    provider(&w, "refuse 401");
    ["a", "b", "c"].into_iter().for_each(|id| w.task(id, "", ""));
    has(&w.run(3).stdout, &["claude cannot log in"]);
    assert_eq!(calls(&w), ["a work"]);
    assert_eq!(w.subjects(), ["claude"]);
    let asked = w.asked("claude");
    assert_eq!(asked["tasks"], serde_json::json!(["a", "b", "c"]));
    has(text(&asked["evidence"]), &["API Error 401"]);
    assert_eq!(w.say("status", 0).matches("fleetlane resume").count(), 1);

    provider(&w, "");
    w.paste("resume");
    w.settle(0);
    assert_eq!(w.lane("a")["attempts"], 1);
}

#[test]
fn the_fallback_stands_in_for_a_failed_login_or_a_spent_quota_on_record() {
    for (status, why) in [(401, "claude cannot log in"), (402, "claude has spent its quota")] {
        let w = claude_world(&format!("{NO_GATES}{FALLBACK}"));
        provider(&w, &format!("refuse {status}"));
        w.task("a", "", "work");
        w.run(0);
        assert_eq!(w.started(), ["a"]);
        has(text(&w.lane("a")["fallback"]), &["spare stands in for builder", why]);
        has(&w.prompt("a", 2), &["GOAL-a"]);
    }
}

#[test]
fn the_fallback_stands_in_for_a_missing_program() {
    let mut w = world(&format!("{NO_GATES}{FALLBACK}"));
    w.without_agents();
    w.task("a", "", "work");
    has(&w.run(0).stdout, &["spare stands in for builder", "needs claude"]);
}

#[test]
fn the_fallback_stands_in_neither_for_a_rate_limit_nor_for_bad_work() {
    let w = claude_world(&format!("{NO_GATES}{FALLBACK}"));
    provider(&w, "refuse 429");
    w.task("a", "", "work");
    w.start();
    await_pause(&w);
    provider(&w, "refuse 400");
    w.say("resume", 0);
    w.settle(3);
    has(&w.held("a"), &["API Error 400"]);
    assert!(w.started().is_empty());
}

#[test]
fn no_fallback_ever_reviews() {
    let w = claude_world("reviewers = ['first']\nroles.first = { agent = 'claude', fallback = 'second' }");
    provider(&w, "refuse 401");
    w.task("a", "", "work");
    w.run(3);
    has(&w.held("a"), &["claude cannot log in"]);
    assert_eq!(calls(&w), ["a review"]);

    provider(&w, "");
    w.say("run", 0);
    assert!(w.log("second").is_empty());
    assert_eq!(w.started(), ["a"]);
}

#[test]
fn a_second_refusal_brings_a_longer_pause() {
    let w = claude_world(&format!("{NO_GATES}{CLAUDE_WORKS}"));
    provider(&w, "refuse 429");
    w.task("a", "", "");
    w.start();
    let length = |line: &str| {
        let event: serde_json::Value = serde_json::from_str(line).unwrap();
        let end = text(&event["text"]).split_once("pause until ")?.1.split_once(": ")?.0;
        let [end, at] = [end, text(&event["at"])].map(|time| time.parse::<jiff::Timestamp>().unwrap());
        Some(end.as_second() - at.as_second())
    };
    let pauses = || w.say("events --json", 0).lines().filter_map(length).collect::<Vec<_>>();
    until("a second pause", || pauses().len() >= 2);
    assert_eq!(pauses()[..2], [5, 10]);
}

#[test]
fn no_fallback_stands_in_for_a_reviewer_that_is_not_installed() {
    let mut w = world("reviewers = ['first']\nroles.first = { agent = 'claude', fallback = 'second' }");
    w.without_agents();
    w.task("a", "", "work");
    has(&w.run(2).stderr, &["the role first needs claude"]);
    assert!(w.lane("a").is_null());
}
