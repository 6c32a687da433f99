//! What counts as a required check's pass.

use crate::support::*;

#[test]
fn a_required_check_that_never_reports_is_named_when_the_wait_is_over() {
    let (world, github) = green(IMPATIENT);
    github.state().protect("main", Classic::requiring(&["build", "silent"]));
    world.run(3);
    is_held_unmerged(&world, &github, "a", &["still waits for silent (not reported)"]);
    assert!(pull_of(&github, "a").is_draft);

    github.state().report(1, passed("silent"));
    configure(&world, &github, MERGES);
    world.retry("a", &[], 0);
    has_landed_once(&world, &github);
}

#[test]
fn a_cancelled_stale_or_unknown_conclusion_is_no_pass_and_spends_no_attempt() {
    let (world, github) = protected(IMPATIENT);
    github.state().protect("main", Classic::requiring(&["one", "two", "three"]));
    let checks = [("one", "CANCELLED"), ("two", "STALE"), ("three", UNKNOWN_CONCLUSION)];
    on_push(&github, move |_| checks.map(|(name, state)| Check::run(name, state)).into());
    world.run(3);
    has(&world.held("a").to_lowercase(), &["one (cancelled)", "two (stale)", "three (not_yet_invented)"]);
    assert_eq!((github.count(Call::MarkReady), github.count(Call::Merge), world.workers("a")), (0, 0, 1));
}

#[test]
fn a_green_run_does_not_outweigh_a_red_status_of_its_name() {
    let (world, github) = protected("until = 'merged'\nlimits.attempts = 1");
    on_push(&github, |_| vec![Check::status("build", "FAILURE").summary("SAID-NO"), passed("build")]);
    world.run(3);
    is_held_unmerged(&world, &github, "a", &["build failed", "SAID-NO"]);
}

#[test]
fn only_the_app_that_protection_names_can_pass_a_check() {
    let (world, github) = protected(MERGES);
    let checks = vec![Required { name: "build".into(), app: Some(42) }];
    github.state().protect("main", Classic { checks, ..Classic::default() });
    on_push(&github, |_| vec![passed("build"), Check::status("build", "SUCCESS")]);
    world.start();
    waits_for(&world, "a", &["build (not reported by the app"]);
    assert_eq!(github.count(Call::Merge), 0);
    github.state().report(1, passed("build").app(42));
    world.settle(0);
    has_landed_once(&world, &github);
}

#[test]
fn a_failed_check_goes_back_to_the_worker_with_its_log_even_from_the_second_page() {
    let (world, github) = protected(MERGES);
    on_push(&github, |trigger| {
        let build = Check::run("build", if trigger.pushes == 0 { "FAILURE" } else { "SUCCESS" }).log("LOGGED-ERROR");
        (0..120).map(|shard| passed(&format!("shard {shard}"))).chain([build]).collect()
    });
    world.run(0);
    has(&world.prompt("a", 2), &["build", "LOGGED-ERROR"]);
    assert_eq!((&world.lane("a")["attempts"], github.count(Call::CreatePull)), (&json!(2), 1));
    assert_eq!(github.state().git(&["show", "main:a.txt"]), "2");
}

#[test]
fn an_admins_token_sends_no_merge_past_a_red_check() {
    let (world, github) = protected("until = 'merged'\nlimits.attempts = 1");
    // Without drafts, nothing at all on the server would stop it.
    github.state().has_drafts = false;
    github.state().role = Role::Admin;
    on_push(&github, |_| vec![Check::run("build", "FAILURE")]);
    world.run(3);
    is_held_unmerged(&world, &github, "a", &["build failed"]);
}

#[test]
fn a_job_that_was_skipped_on_the_draft_needs_a_run_after_it_even_within_the_same_second() {
    let (world, github) = protected(MERGES);
    github.state().is_clock_stopped = true;
    on_push(&github, |_| vec![Check::run("build", "SKIPPED")]);
    world.start();
    waits_for(&world, "a", &["build (skipped on the draft"]);
    assert_eq!((pull_of(&github, "a").is_draft, github.count(Call::Merge)), (false, 0));
    github.state().report(1, passed("build"));
    world.settle(0);
    has_landed_once(&world, &github);
}

#[test]
fn a_rerun_of_the_drafts_event_that_skips_again_is_no_run_after_it() {
    let (world, github) = protected(MERGES);
    on_push(&github, |_| vec![Check::run("build", "SKIPPED")]);
    world.start();
    waits_for(&world, "a", &["build (skipped on the draft"]);
    github.state().rerun(1, "build", "IN_PROGRESS");
    waits_for(&world, "a", &["build (pending)"]);
    github.state().check(1, "build").state = "SKIPPED".into();
    waits_for(&world, "a", &["build (skipped on the draft"]);
    // One that skips for a reason of its own does pass.
    github.state().report(1, Check::run("build", "SKIPPED"));
    world.settle(0);
    has_landed_once(&world, &github);
}

#[test]
fn a_red_status_on_the_test_merge_outweighs_a_green_head() {
    let (world, github) = protected("until = 'merged'\nlimits.attempts = 1");
    github.state().role = Role::Admin;
    world.start();
    waits_for(&world, "a", &["build (not reported)"]);
    {
        let mut state = github.state();
        let test_merge = state.test_merge(1).unwrap();
        state.report_on(&test_merge, Check::status("build", "FAILURE"));
        state.report(1, passed("build"));
    }
    world.settle(3);
    is_held_unmerged(&world, &github, "a", &["build failed"]);
}

#[test]
fn the_operator_may_accept_a_skip_from_the_draft() {
    let (world, github) = protected("until = 'merged'\nlimits.forge_wait = '3s'");
    on_push(&github, |_| vec![Check::run("build", "SKIPPED")]);
    world.run(3);
    is_held_unmerged(&world, &github, "a", &["build (skipped on the draft"]);
    world.say("decide a waive --why 'it does not apply'", 0);
    world.settle(0);
    has_landed_once(&world, &github);
}

#[test]
fn where_ci_starts_only_on_ready_that_is_offered_and_the_merge_is_still_gated() {
    let (world, github) = protected("until = 'merged'\nlimits.forge_wait = '3s'");
    github.state().ci(|it| Vec::from_iter((it.event == Event::Ready).then(|| Check::run("build", "IN_PROGRESS"))));
    world.run(3);
    has(&world.say("decisions", 0), &["decide a ready"]);
    world.say("decide a ready --why 'it starts late'", 0);
    world.settle(3);
    is_held_unmerged(&world, &github, "a", &["build (pending)"]);
    github.state().check(1, "build").state = "SUCCESS".into();
    world.fleetlane(&["run"], 0);
    has_landed_once(&world, &github);
}

#[test]
fn a_check_that_is_declared_to_start_on_ready_needs_no_decision() {
    let (world, github) = protected("until = 'merged'\nready_checks = ['build']");
    github.state().ci(|trigger| Vec::from_iter((trigger.event == Event::Ready).then(|| passed("build"))));
    world.run(0);
    has_landed_once(&world, &github);
}

#[test]
fn a_null_among_the_checks_makes_them_all_unknown() {
    let (world, github) = protected(IMPATIENT);
    on_push(&github, |_| vec![passed("build"), Check::status("build", "FAILURE").hidden()]);
    world.run(3);
    is_held_unmerged(&world, &github, "a", &["the token may not see"]);
    assert_eq!((github.count(Call::MarkReady), world.workers("a")), (0, 1));
}

#[test]
fn errors_beside_the_data_make_it_unknown() {
    let (world, github) = green(MERGES);
    // What is left reads like a green pull request that closes nothing.
    github.always(Call::ReadPulls, Fault::FieldError("PullRequest.closingIssuesReferences", "INTERNAL"));
    world.start();
    waits_for(&world, "a", &["Something went wrong"]);
    assert_eq!((github.count(Call::MarkReady), github.count(Call::Merge)), (0, 0));
    github.heal();
    world.settle(0);
    has_landed_once(&world, &github);
}
