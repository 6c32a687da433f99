use fleetlane_core::forge::CheckState::{self, Failed, Other, Passed, Pending, Skipped};
use fleetlane_forges::Host;
use fleetlane_github_double::{ACTIONS, Call, Check, Classic, Fault, TOKEN, UNKNOWN_CONCLUSION};

use crate::{facts, start_with_pull};

fn states(host: &dyn Host, name: &str) -> Vec<CheckState> {
    facts(host, 1).checks.into_iter().filter(|check| check.name == name).map(|check| check.state).collect()
}

#[test]
fn only_success_and_neutral_pass() {
    let (github, host) = start_with_pull();
    let other = |word: &str| Other(word.to_lowercase());
    let runs = [
        ("SUCCESS", Passed),
        ("NEUTRAL", Passed),
        ("SKIPPED", Skipped),
        ("FAILURE", Failed),
        ("TIMED_OUT", Failed),
        ("QUEUED", Pending),
        ("WAITING", Pending),
    ];
    let odd =
        ["CANCELLED", "STALE", "ACTION_REQUIRED", "STARTUP_FAILURE", UNKNOWN_CONCLUSION].map(|it| (it, other(it)));
    for (word, state) in runs.into_iter().chain(odd) {
        github.state().report(1, Check::run("run", word));
        assert_eq!(states(&*host, "run"), [state]);
    }
    for (word, state) in [("SUCCESS", Passed), ("ERROR", Failed), ("FAILURE", Failed), ("EXPECTED", Pending)] {
        github.state().report(1, Check::status("status", word));
        assert_eq!(states(&*host, "status"), [state]);
    }
}

#[test]
fn a_rerun_replaces_its_run_and_keeps_the_time_of_its_event() {
    let (github, host) = start_with_pull();
    github.state().protect("main", Classic::requiring(&["build"]));
    github.state().set_draft(1, true);
    github.state().report(1, Check::run("build", "SKIPPED").summary("Not\nfor drafts"));
    let first = facts(&*host, 1).checks.remove(0);
    assert_eq!((first.app, first.is_required, &*first.summary), (Some(ACTIONS), true, "Not for drafts"));

    github.state().set_draft(1, false);
    github.state().rerun(1, "build", "QUEUED");
    let pull = facts(&*host, 1);
    let [rerun] = &pull.checks[..] else { panic!("{pull:?}") };
    assert_eq!((&rerun.state, rerun.asked_at), (&Pending, first.asked_at));
    assert!(rerun.id != first.id && rerun.asked_at < pull.ready_at);

    github.state().report(1, Check::run("build", "SKIPPED"));
    assert!(facts(&*host, 1).checks[0].asked_at > pull.ready_at);
}

#[test]
fn one_name_from_another_app_or_workflow_or_as_a_status_is_another_check() {
    let (github, host) = start_with_pull();
    let red = || Check::run("build", "FAILURE");
    for check in
        [Check::status("build", "FAILURE"), red().app(7), red().workflow("Nightly"), Check::run("build", "SUCCESS")]
    {
        github.state().report(1, check);
    }
    let states = states(&*host, "build");
    assert_eq!((states.len(), states.iter().filter(|state| **state == Failed).count()), (4, 3));
}

#[test]
fn two_jobs_of_one_name_in_one_workflow_both_count_until_it_runs_again() {
    const JOBS: Call = Call::Named("actions/list-jobs-for-workflow-run");
    let (github, host) = start_with_pull();
    github.state().report(1, Check::run("build", "FAILURE"));
    assert_eq!((states(&*host, "build"), github.count(JOBS)), (vec![Failed], 0));
    github.state().report_twin(1, "build", "SUCCESS");
    assert_eq!(states(&*host, "build"), [Failed, Passed]);
    github.state().rerun(1, "build", "QUEUED");
    assert_eq!(states(&*host, "build"), [Failed, Pending]);

    github.once(JOBS, Fault::Refuse(403, "Resource not accessible by personal access token"));
    assert_eq!(states(&*host, "build"), [Failed, Passed, Failed, Pending]);
    github.once(JOBS, Fault::Page(500));
    assert!(host.pulls(&[1]).unwrap()[&1].is_err());

    github.state().report(1, Check::run("build", "SUCCESS"));
    assert_eq!(states(&*host, "build"), [Passed]);
}

#[test]
fn checks_on_further_pages_count_and_a_lost_page_leaves_nothing() {
    let (github, host) = start_with_pull();
    let mut state = github.state();
    for index in 0..230 {
        state.report(1, Check::run(&format!("job {index}"), "SUCCESS"));
    }
    state.rerun(1, "job 0", "FAILURE");
    drop(state);
    assert_eq!((facts(&*host, 1).checks.len(), states(&*host, "job 0")), (230, vec![Failed]));
    github.once(Call::Named("Repository.object"), Fault::Page(500));
    assert!(host.pulls(&[1]).unwrap()[&1].is_err());
}

#[test]
fn the_rollup_of_an_older_commit_gives_no_checks() {
    let (github, host) = start_with_pull();
    github.state().report(1, Check::run("build", "SUCCESS"));
    let old = github.state().tip("work");
    let new = github.state().commit("work", "more.txt", "more");
    github.state().pull(1).lagging_at = old;
    let pull = facts(&*host, 1);
    assert_eq!((pull.head.as_str(), pull.checks), (&*new, vec![]));
}

#[test]
fn a_status_on_the_test_merge_governs_if_that_merge_is_of_the_head() {
    let (github, host) = start_with_pull();
    github.state().report(1, Check::status("build", "SUCCESS"));
    github.state().report(1, Check::run("lint", "SUCCESS"));
    let merge = github.state().test_merge(1).unwrap();
    github.state().report_on(&merge, Check::status("build", "FAILURE"));
    assert_eq!((states(&*host, "build"), states(&*host, "lint")), (vec![Failed], vec![Passed]));

    let of_another_head = |reply: &mut serde_json::Value| {
        reply["data"]["repository"]["p1"]["potentialMergeCommit"]["parents"]["nodes"][1]["oid"] = "1".repeat(40).into();
    };
    github.once(Call::ReadPulls, Fault::Tamper(of_another_head));
    assert_eq!(states(&*host, "build"), [Passed]);
}

#[test]
fn a_log_is_the_end_of_the_jobs_or_else_what_the_run_says() {
    let (github, host) = start_with_pull();
    let long = format!("{}\nused {TOKEN}\nthe end", "é".repeat(2_000_000));
    github.state().report(1, Check::run("a", "FAILURE").log(&long));
    github.state().report(1, Check::run("b", "FAILURE").app(7).summary("Two tests failed"));
    github.state().report(1, Check::run("c", "FAILURE"));
    github.state().report(1, Check::status("d", "FAILURE"));
    let logs: Vec<_> = facts(&*host, 1).checks.iter().map(|check| host.log(check).unwrap()).collect();
    assert!((16_000..=16_384).contains(&logs[0].len()) && logs[0].starts_with('é'));
    assert!(logs[0].ends_with("é\nused ***\nthe end"));
    assert_eq!(logs[1..], ["Two tests failed", "", ""]);
}
