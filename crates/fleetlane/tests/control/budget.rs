//! What is spent, and `limits.budget`.

use crate::inbox::Inbox;
use crate::provider::*;
use crate::support::*;

fn with_budget(budget: &str) -> String {
    format!("{NO_GATES}{CLAUDE_WORKS}limits.workers = 1\nlimits.budget = {budget}")
}

#[test]
fn a_reached_budget_starts_nothing_more_until_it_is_raised() {
    for (budget, raised) in [("'$2'", "'$10'"), ("'2k tokens'", "'1M tokens'")] {
        let w = claude_world(&with_budget(budget));
        ["a", "b", "c", "d"].into_iter().for_each(|id| w.task(id, "", ""));
        w.run(3);
        w.say("retry c", 0);
        w.say("run", 3);
        assert_eq!(w.landed(), ["a", "b"]);
        assert_eq!(calls(&w).len(), 2);
        assert_eq!(w.asked("budget")["tasks"], serde_json::json!(["c", "d"]));

        w.configure(&with_budget(raised));
        w.paste("raise limits.budget");
        assert_eq!(w.landed().len(), 4);
    }
}

#[test]
fn a_renewed_budget_is_allowed_once_more_and_no_further() {
    let w = claude_world(&with_budget("'$1'"));
    ["a", "b", "c"].into_iter().for_each(|id| w.task(id, "", ""));
    w.run(3);
    has(&w.say("resume", 0), &["budget", "--new-budget"]);
    w.paste("--new-budget");
    w.settle(3);
    assert_eq!(w.landed(), ["a", "b"]);
    has(&w.say("decisions --all", 0), &["renewed the budget: MY-WORDS"]);
}

#[test]
fn a_review_is_not_started_beyond_the_budget_and_the_work_is_not_paid_for_twice() {
    let config = |budget| format!("{CLAUDE_WORKS}{CLAUDE_REVIEWS}limits.budget = '{budget}'");
    let w = claude_world(&config("$1"));
    w.task("a", "", "");
    w.run(3);
    has(&w.held("a"), &["the budget of $1 is reached"]);
    w.configure(&config("$5"));
    w.say("run", 0);
    assert_eq!(calls(&w), ["a work", "a review"]);
}

#[test]
fn cost_and_tokens_are_kept_for_each_job_lane_and_campaign() {
    let w = claude_world(&format!("{CLAUDE_WORKS}{CLAUDE_REVIEWS}"));
    w.task("a", "", "");
    w.task("b", "", "");
    w.add();
    w.say("campaign start 'Both of them'", 0);
    has(&w.say("run", 0), &["$4.00"]);
    let lane = w.lane("a");
    assert_eq!(each(&each(&lane["jobs"], "usage").into(), "cost_usd"), [1.0, 1.0]);
    assert_eq!(lane["usage"]["input_tokens"], 1800);
    assert_eq!(w.json(&["campaign"])["campaign"]["usage"]["cost_usd"], 4.0);
}

#[test]
fn a_budget_that_cannot_be_read_is_named_with_its_line_and_nothing_starts() {
    let w = claude_world(&with_budget("'$1'"));
    w.task("a", "", "");
    w.add();
    for budget in ["'plenty'", "50", "'$-5'"] {
        w.configure(&with_budget(budget));
        has(&w.say("run", 2), &["fleetlane.toml, line ", "\"$50\" or \"20M tokens\""]);
    }
    assert!(calls(&w).is_empty());
}

#[test]
fn run_says_when_a_key_will_be_billed_and_never_shows_it() {
    let mut w = claude_world(&format!("{NO_GATES}{CLAUDE_WORKS}"));
    w.task("a", "", "");
    w.task("b", "", "");
    w.add();
    lacks(&w.say("run a", 0), &["billed"]);
    w.env.insert("ANTHROPIC_API_KEY".to_owned(), "sk-made-up-0000000000".to_owned());
    has(&w.say("run --dry-run", 0), &["ANTHROPIC_API_KEY is set"]);
    let said = w.say("run b", 0);
    has(&said, &["ANTHROPIC_API_KEY is set", "subscription"]);
    lacks(&said, &["sk-made-up"]);
}
