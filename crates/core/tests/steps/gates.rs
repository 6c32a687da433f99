//! Scope, checks and reviews.

use fleetlane_core::graph::Premise;
use fleetlane_core::inquiry::{Question, Wants};
use fleetlane_core::usage::Usage;

use crate::bench::*;

const BLOCKS: &str = r#"{"verdict": "pass", "findings": [
    {"severity": "minor", "text": "a nit"}, {"severity": "blocking", "text": "a bug"}]}"#;

fn reviewer(effect: &Effect) -> Option<&str> {
    if let Effect::Review(review) = effect { Some(&review.reviewer.name) } else { None }
}

fn on_its_head(effect: &Effect) -> bool {
    lane_check(effect).is_some_and(|commit| commit != "base")
}

#[test]
fn a_breach_of_scope_is_named_and_a_retry_records_the_new_scope() {
    let mut bench = Bench::new("limits.attempts = 1");
    bench.claim("a", |task| task.writes = vec!["docs".parse().unwrap()]);
    bench.run();
    assert_eq!(bench.standing("a"), "after 1 attempt, src/a is outside the write set");
    assert_eq!(bench.past(lane_check), [""; 0]);

    let mut gates = bench.lane("a").gates.clone();
    gates.scope.must_not_touch = std::mem::take(&mut gates.scope.writes);
    bench.observe(Observation::Retry(id("a"), gates.into(), Retry::GatesOnly, bench.decision(Choice::Retry)));
    bench.has_logged("the operator changed its scope from docs to any path except docs: why");
}

#[test]
fn a_receipt_tells_how_its_check_ended() {
    for (ending, summary) in [(Ending::Exited(3), "failed with status 3"), (Ending::TimedOut, "timed out")] {
        let mut bench = Bench::with("limits.attempts = 1", "a");
        bench.play(|effect, _| if on_its_head(effect) { This(ends(ending.clone())) } else { Usual });
        assert_eq!(bench.standing("a"), format!("after 1 attempt, `test` {summary}"));
    }
}

#[test]
fn a_rerun_begins_from_a_new_checkout_and_only_the_check_that_failed_is_flaky() {
    let (mut bench, mut once) = (Bench::with("checks = ['build', 'test']\nlimits.check_retries = 1", "a"), 0..1);
    bench.play(|effect, _| match effect {
        Effect::Check { command, .. } if command == "test" && once.next().is_some() => fails(),
        Effect::Review(_) => Nothing,
        _ => Usual,
    });
    let summaries: Vec<_> = bench.lane("a").receipts.iter().map(|receipt| receipt.summary()).collect();
    assert_eq!(summaries, ["`test` failed with status 1", "`build` passed", "`test` passed on a rerun (flaky)"]);
}

#[test]
fn a_check_is_rerun_only_as_often_as_allowed() {
    let mut bench = Bench::with("limits = { attempts = 1, check_retries = 2 }", "a");
    bench.play(|effect, _| if on_its_head(effect) { fails() } else { Usual });
    assert_eq!(bench.count(on_its_head), 3);
}

#[test]
fn a_change_that_breaks_setup_fails_as_if_it_broke_a_check() {
    let breaks = |effect: &Effect| matches!(effect, Effect::Checkout { commit, .. } if commit.as_str() != "base");
    let mut on_the_host = Bench::with("setup = 'install'\nlimits.attempts = 1", "a");
    on_the_host.play(|effect, _| if breaks(effect) { fails() } else { Usual });
    let mut contained = Bench::with("setup = 'install'\nlimits.attempts = 1", "a");
    contained.play(|effect, _| if on_its_head(effect) { This(ends(Ending::SetupFailed(1))) } else { Usual });
    for bench in [on_the_host, contained] {
        assert_eq!(bench.standing("a"), "after 1 attempt, `install` failed with status 1");
    }
}

#[test]
fn a_setup_that_fails_before_a_review_is_no_verdict() {
    let mut bench = Bench::with("checks = []\nsetup = 'install'", "a");
    bench.play(|effect, _| if matches!(effect, Effect::Checkout { .. }) { fails() } else { Usual });
    assert_eq!(bench.standing("a"), "no review from one: `setup` exited with status 1");
}

#[test]
fn checks_that_were_cut_short_begin_again_and_hold_the_lane_if_they_never_run() {
    let is_second = |effect: &Effect| matches!(effect, Effect::Check { command, .. } if command == "test");
    let mut bench = Bench::with("checks = ['build', 'test']", "a");
    bench.play(|effect, _| if is_second(effect) { This(ends(Ending::NotLaunched("no shell".into()))) } else { Usual });
    assert_eq!(bench.standing("a"), "the checks did not run: it could not start: no shell");
    assert_eq!((bench.count(is_second), bench.past(lane_check).len()), (3, 6));
}

#[test]
fn a_review_is_logged_by_its_most_telling_finding() {
    for (verdict, line) in [
        (BLOCKS, "one fails it: a bug"),
        (r#"{"verdict": "fail"}"#, "one fails it"),
        (
            r#"{"verdict": "pass", "findings": [{"severity": "minor", "text": ""}]}"#,
            "one passes it, with 1 minor finding",
        ),
    ] {
        let mut bench = Bench::with("", "a");
        bench.play(|effect, _| if reviewer(effect) == Some("one") { This(reviews(verdict)) } else { Usual });
        bench.has_logged(line);
    }
}

#[test]
fn a_review_without_a_verdict_is_tried_once_more_and_a_verdict_needs_a_clean_exit() {
    let crashed = JobEnd { verdict: Verdict::parse(r#"{"verdict": "pass"}"#), ..JobEnd::bare(Ending::Exited(2)) };
    for (outcome, why) in
        [(reviews(""), "it gave no valid verdict"), (Outcome::Ended(crashed.into()), "it exited with status 2")]
    {
        let mut bench = Bench::with("", "a");
        bench.play(|effect, _| if reviewer(effect) == Some("one") { This(outcome.clone()) } else { Usual });
        assert_eq!(bench.standing("a"), format!("no review from one: {why}"));
        assert_eq!(bench.past(reviewer), ["one", "two", "one"]);
    }
}

#[test]
fn a_ready_lane_says_what_proves_it() {
    let mut bench = Bench::with("", "a");
    bench.run();
    bench.has_logged("1 file in scope, 1 check, 2 reviews");
    let mut bench = Bench::with("reviewers = []", "a");
    bench.run();
    bench.has_logged("1 file in scope, 1 check, unreviewed");
}

#[test]
fn a_tasks_own_check_is_not_tried_on_the_base() {
    let mut bench = Bench::new("checks = []\nlimits.attempts = 1");
    bench.claim("a", |task| task.checks = vec!["own".into()]);
    bench.play(|effect, _| if lane_check(effect).is_some() { fails() } else { Usual });
    assert_eq!(bench.standing("a"), "after 1 attempt, `own` failed with status 1");
}

#[test]
fn a_premise_passes_only_on_a_passing_verdict() {
    let premise = |verdict| Premise::of("premise", Ok(Verdict::parse(verdict)));
    let passed = premise(r#"{"verdict": "pass"}"#);
    assert_eq!((passed.passes(), passed.doubt()), (true, None));
    assert_eq!((premise(BLOCKS).passes(), premise(BLOCKS).doubt()), (false, Some("a bug\na nit")));
    assert_eq!(premise("").doubt(), Some("its premise could not be checked: it gave no valid verdict"));
}

#[test]
fn setup_and_teardown_are_jobs_of_their_own_only_on_the_host() {
    let hooks = "setup = 'up'\nteardown = 'down'\nreviewers = []\n";
    let contained = "roles.builder = { agent = 'claude', runner = 'container', image = 'image' }";
    for (role, jobs) in [("", [Some("up"), Some("down")]), (contained, [None; 2])] {
        let bench = Bench::with(&format!("{hooks}{role}"), "a");
        let upkeep = &bench.lane("a").gates.upkeep;
        assert_eq!([upkeep.setup_job(), upkeep.teardown_job()].map(|job| job.map(String::as_str)), jobs);
    }
}

#[test]
fn a_check_that_reports_no_status_has_not_run() {
    let mut bench = Bench::with("", "a");
    bench.play(|effect, _| if lane_check(effect).is_some() { This(Outcome::Done) } else { Usual });
    assert!(bench.lane("a").is_held_for(&Cause::Fault));
}

#[test]
fn an_inquiry_is_asked_again_only_for_a_missing_verdict_and_each_try_is_paid_for() {
    let usage = Usage { output_tokens: 1, ..Usage::default() };
    let silent = JobEnd { usage, ..JobEnd::bare(Ending::SUCCESS) };
    let passes = JobEnd { verdict: Verdict::parse(r#"{"verdict": "pass"}"#), ..silent.clone() };
    let refused = JobEnd { ending: Ending::Provider("busy".into()), ..silent.clone() };
    for (wants, end, is_answered, tries) in [
        (Wants::Plan, &silent, true, 1),
        (Wants::Verdict, &passes, true, 1),
        (Wants::Verdict, &silent, false, 2),
        (Wants::Plan, &refused, false, 1),
    ] {
        let mut bench = Bench::new("");
        let role =
            fleetlane_core::lane::NamedRole { name: "shaper".into(), role: bench.config.reader("shaper").unwrap() };
        let ((topic, task, prompt, repo, pass_env, timeout), commit) = (Default::default(), commit(&bench.world.base));
        bench.observe(Observation::Ask(
            Question { topic, task, role, prompt, wants, repo, commit, pass_env, timeout }.into(),
        ));
        bench.play(|effect, _| effect.role().map_or(Usual, |_| This(Outcome::Ended(end.clone().into()))));
        let reply = bench.fleet.inquiries.values().next().unwrap().reply.as_ref().unwrap();
        assert_eq!((reply.is_ok(), bench.fleet.common.planning.output_tokens), (is_answered, tries));
    }
}
