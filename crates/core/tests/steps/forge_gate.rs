//! What the facts of a pull request allow.

use fleetlane_core::gate::pull::Snag;

use crate::bench::CheckState::{Failed, Passed, Pending, Skipped};
use crate::bench::*;

fn draft(keys: &str) -> Bench {
    let mut bench = Bench::with(&format!("{HOSTED}limits.attempts = 1\n{keys}"), "a");
    bench.run();
    bench
}

/// Where the lane stands once these checks have reported.
fn after(bench: &mut Bench, checks: impl IntoIterator<Item = Check>) -> String {
    bench.world.pull("a").checks = checks.into_iter().collect();
    bench.run_again();
    bench.standing("a")
}

fn build() -> Check {
    check("build", Passed)
}

fn ticketed() -> Bench {
    let mut bench = Bench::new(HOSTED);
    bench.claim("ticketed", |task| task.ticket = Some("#7".into()));
    bench.run();
    bench.world.pull("ticketed").checks = vec![build()];
    bench
}

#[test]
fn a_check_is_required_by_the_policy_the_configuration_or_the_forges_own_mark() {
    let mut bench = draft("required_checks = ['build', 'lint *', 'odd[1]']");
    assert_eq!(bench.lane("a").publication.required, ["build", "lint *", "odd[1]"]);
    assert_eq!(after(&mut bench, [build(), check("odd1", Passed)]), "lint * (not reported), odd[1] (not reported)");
    let known = [build(), check("odd[1]", Passed), check("lint a", Passed)];
    assert_eq!(after(&mut bench, known.clone().into_iter().chain([check("lint b", Pending)])), "lint b (pending)");
    let marked = Check { is_required: true, ..check("extra", Pending) };
    assert_eq!(after(&mut bench, known.clone().into_iter().chain([marked])), "extra (pending)");
    assert_eq!(after(&mut bench, known), "Merged");
}

#[test]
fn only_the_named_app_can_pass_a_check() {
    let mut bench = draft("");
    bench.world.policy.required[0].app = Some(1);
    let by = |app| [Check { app: Some(app), ..build() }];
    assert_eq!(after(&mut bench, by(2)), "build (not reported by the app that must report it)");
    assert_eq!(after(&mut bench, by(1)), "Merged");
}

#[test]
fn a_draft_does_not_wait_for_a_ready_check_and_the_merge_does() {
    let mut bench = draft("ready_checks = 'deploy'");
    assert_eq!((bench.standing("a").as_str(), bench.world.pull("a").is_draft), ("build (not reported)", true));
    assert_eq!(after(&mut bench, [build()]), "deploy (not reported)");
    assert!(!bench.world.pull("a").is_draft);
}

#[test]
fn a_skip_counts_only_if_it_was_asked_of_the_ready_pull_request() {
    const STALE: &str = "build (skipped on the draft, and not run since)";
    let mut bench = draft("");
    let ready_at = bench.after(10);
    let skip = |id: &str, asked_at| [Check { id: id.to_owned(), asked_at: Some(asked_at), ..check("build", Skipped) }];
    assert_eq!(after(&mut bench, skip("on the draft", ready_at)), STALE);
    assert!(!bench.world.pull("a").is_draft);
    assert_eq!(after(&mut bench, skip("of unknown time", ready_at)), STALE);

    bench.world.pull("a").ready_at = Some(ready_at);
    assert_eq!(after(&mut bench, skip("on the draft", ready_at)), STALE);
    assert_eq!(after(&mut bench, skip("earlier", Timestamp::UNIX_EPOCH)), STALE);
    assert_eq!(after(&mut bench, skip("since", ready_at)), "Merged");
}

#[test]
fn a_waiver_accepts_a_skip_from_the_draft() {
    let mut bench = draft("");
    after(&mut bench, [check("build", Skipped)]);
    bench.play_for(3700, |_, _| Usual);
    bench.decide("a", Choice::Waive);
    bench.run();
    assert_eq!(bench.standing("a"), "Merged");
}

#[test]
fn a_failed_required_check_fails_the_attempt() {
    let standing = after(&mut draft(""), [check("build", Failed), check("extra", Failed)]);
    assert_eq!(standing, "after 1 attempt, build failed on the forge");
}

#[test]
fn each_optional_check_that_has_not_passed_is_recorded_with_why_it_does_not_block() {
    let mut bench = draft("ignore_checks = 'noisy*'");
    let states = [("noisy one", Failed), ("red", Failed), ("slow", Pending), ("fine", Passed), ("off", Skipped)];
    let checks = states.map(|(name, state)| check(name, state)).into_iter().chain([build()]);
    assert_eq!(after(&mut bench, checks), "an optional check has failed: red");
    bench.decide("a", Choice::Waive);
    bench.run();
    let optional = bench.lane("a").publication.optional.iter().map(|it| format!("{}: {}", it.name, it.why));
    assert_eq!(
        optional.collect::<Vec<_>>(),
        [
            "noisy one: `ignore_checks` names it",
            "red: the operator waived it",
            "slow: neither the forge nor `required_checks` requires it"
        ]
    );
    assert_eq!(bench.standing("a"), "Merged");
}

#[test]
fn a_lane_with_no_check_of_any_kind_is_held_unless_that_is_written_out() {
    const HELD: &str = "no check is required, here or on the forge";
    for (keys, is_protected, standing) in [
        ("checks = []", false, HELD),
        ("checks = []", true, "build (not reported)"),
        ("checks = []\nrequired_checks = []", false, "Merged"),
        ("", false, "Merged"),
    ] {
        let mut bench = Bench::with(&format!("{HOSTED}{keys}"), "a");
        bench.world.policy.required.truncate(is_protected.into());
        bench.run();
        assert_eq!(bench.standing("a"), standing, "{keys}");
    }
}

#[test]
fn a_pull_request_must_close_its_own_issue_and_no_other() {
    let mut bench = ticketed();
    let mut closing = |issues: &[&str]| {
        bench.world.pull("ticketed").closes = issues.iter().map(|issue| (*issue).to_owned()).collect();
        bench.run_again();
        bench.standing("ticketed")
    };
    assert_eq!(closing(&[]), "the forge to link it to #7");
    assert_eq!(closing(&["#7", "#8"]), "its pull request would also close #8");
    assert_eq!(closing(&["#7"]), "Merged");
}

#[test]
fn no_link_is_awaited_where_the_forge_makes_none_or_after_a_waiver() {
    let mut bench = ticketed();
    bench.world.policy.default_branch = "trunk".into();
    bench.run_again();
    assert_eq!(bench.standing("ticketed"), "Merged");

    let mut bench = ticketed();
    bench.play_for(3700, |_, _| Usual);
    bench.decide("ticketed", Choice::Waive);
    bench.run();
    assert_eq!(bench.standing("ticketed"), "Merged");
}

#[test]
fn a_requests_worker_hears_of_it_once_and_the_merge_waits_for_its_author() {
    let mut bench = draft("");
    bench.world.pull("a").objections = vec![Objection { id: 1, by: "someone".into() }];
    assert_eq!(after(&mut bench, [build()]), "its worker has answered someone, whose request for changes stands");
    assert_eq!(bench.lane("a").counts.workers, 2);
}

#[test]
fn a_waiver_ends_only_a_hold_that_can_be_waived_and_every_hold_names_its_trigger() {
    assert!(Snag::Policy.can_be_waived() && !Snag::Approval.can_be_waived());
    assert_eq!(Snag::Retargeted.trigger("main"), "its pull request is for main again");
}
