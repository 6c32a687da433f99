//! The forge's gate: required and optional checks, requests for changes, approvals.

use crate::pulls::*;
use crate::support::*;

#[test]
fn a_draft_waits_for_every_required_check_and_its_body_tells_the_evidence() {
    let (world, gitea) = hosted("until = 'merged'\nrequired_checks = ['ours']");
    gitea.protect(&["build", "lint/*"], json!({}));
    world.reviewer("first", r#"echo '{"verdict":"pass","findings":[{"severity":"minor","text":"A-NIT"}]}'"#);
    world.task("a", "writes: a.txt", "work; fleetlane tick 1 --evidence SAW-IT; fleetlane release done --note MY-NOTE");
    world.start();
    let pull = gitea.pass(&world, "a");
    waits_for(&world, "a", &["lint/* (not reported)", "ours (not reported)"]);
    gitea.report(&pull, "lint/rust", "warning");
    gitea.report(&pull, "ours", "success");
    gitea.report(&pull, "coverage", "pending");
    waits_for(&world, "a", &["waits for lint/rust (warning)"]);
    assert_eq!((&gitea.again(&pull)["draft"], &world.lane("a")["state"]), (&json!(true), &json!("pr-draft")));

    gitea.report(&pull, "lint/rust", "success");
    world.settle(0);
    let (pull, lane) = (gitea.again(&pull), world.lane("a"));
    assert_eq!((&lane["merge"]["commit"], &lane["merge"]["url"]), (&pull["merge_commit_sha"], &pull["html_url"]));
    assert_eq!(landed(&world), ["a"]);
    let optional = &lane["pull"]["optional_checks"][0];
    text(&optional["since"]).parse::<jiff::Timestamp>().unwrap();
    has(text(&optional["why"]), &["neither the forge nor `required_checks`"]);
    assert_eq!(
        [&optional["name"], &optional["state"], &optional["url"]],
        ["coverage", "pending", "http://ci.invalid/1"]
    );
    let sections = ["## What", "## Why", "## How to verify", "## Risks", "## Receipts", "## Reviews", "## Lane"];
    has(text(&pull["body"]), &sections);
    has(
        text(&pull["body"]),
        &["MY-NOTE", "GOAL-a", "SAW-IT", "exit status 0", "**second** passes", "A-NIT", "without coverage"],
    );
    assert_eq!(world.git("ls-remote origin 'refs/heads/fleetlane/*'"), "");
    assert_eq!(world.landed(), [""; 0], "the local base is the operator's");
}

#[test]
fn a_failed_required_check_goes_back_to_the_worker_until_its_attempts_are_spent() {
    let script = "echo $N >a.txt; git add -A; if [ $N = 1 ]; then save; else git commit -q --amend -m x; fi";
    let (world, gitea) = started(MERGES, "", script);
    let first = gitea.awaited(&world, "a");
    gitea.report(&first, "build", "failure");
    until("a second worker", || world.workers("a") == 2);
    let second = gitea.awaited(&world, "a");
    has(&world.prompt("a", 2), &["SAID-build-failure", "http://ci.invalid/1"]);
    assert_eq!(first["number"], second["number"]);
    gitea.report(&second, "build", "error");
    world.settle(3);
    has(&world.held("a"), &["after 2 attempts, build failed on the forge"]);
    has(text(&gitea.again(&second)["body"]), &["This lane is held"]);

    gitea.report(&second, "build", "success");
    world.retry("a", &["--gates-only"], 0);
    assert_eq!((landed(&world), world.workers("a")), (vec!["a".to_owned()], 2));
}

#[test]
fn a_failed_review_leaves_it_a_draft_whatever_the_checks_say() {
    let (world, gitea) = hosted("until = 'merged'\nlimits.review_rounds = 1");
    world.reviewer("second", "block WRONG");
    world.task("a", "", "work");
    world.run(3);
    let pull = gitea.again(&world.lane("a")["pull"]);
    assert_eq!((&pull["draft"], &pull["merged"]), (&json!(true), &json!(false)));
    has(text(&pull["body"]), &["**second** fails", "WRONG", "has not passed its gates"]);
}

#[test]
fn a_check_that_was_skipped_on_the_draft_has_to_run_again() {
    let (world, gitea) = started(MERGES, "", "work");
    let pull = gitea.awaited(&world, "a");
    gitea.report(&pull, "build", "skipped");
    waits_for(&world, "a", &["build (skipped on the draft"]);
    assert_eq!((&gitea.again(&pull)["draft"], &gitea.again(&pull)["merged"]), (&json!(false), &json!(false)));
    gitea.report(&pull, "build", "success");
    world.settle(0);
}

#[test]
fn past_its_budget_a_pending_check_is_still_pending() {
    let (world, gitea) = started("until = 'merged'\nlimits.forge_wait = '1s'", "", "work");
    world.settle(3);
    has(&world.held("a"), &["after 1s, it still waits for build (not reported)"]);
    has(&world.say("decisions", 0), &["decide a ready"]);
    for choice in ["ready", "waive"] {
        world.say(&format!("decide a {choice} --why 'it starts late'"), 0);
        world.settle(3);
        has(&world.held("a"), &["build (not reported)"]);
    }
    let pull = gitea.again(&world.lane("a")["pull"]);
    assert_eq!((&pull["draft"], &pull["merged"]), (&json!(false), &json!(false)));
    gitea.report(&pull, "build", "success");
    world.configure("forge = 'gitea'\nuntil = 'merged'");
    world.retry("a", &[], 0);
    assert_eq!(world.lane("a")["attempts"], 1);
}

#[test]
fn a_failed_optional_check_needs_a_decision_unless_it_is_ignored() {
    let (world, gitea) = started("until = 'merged'\nignore_checks = 'nightly*'", "", "work");
    let pull = gitea.awaited(&world, "a");
    gitea.report(&pull, "nightly/arm", "failure");
    gitea.report(&pull, "coverage", "failure");
    gitea.report(&pull, "build", "success");
    world.settle(3);
    has(&world.held("a"), &["an optional check has failed: coverage\n"]);
    world.say("decide a waive --why 'it is noise'", 0);
    world.settle(0);
    has(&world.say("show a", 0), &["the operator waived it", "`ignore_checks` names it"]);
    assert_eq!(world.workers("a"), 1);
}

#[test]
fn a_request_for_changes_goes_to_the_worker_once_and_an_approval_is_awaited() {
    let (world, gitea) = hosted(MERGES);
    gitea.protect(&["build"], json!({"required_approvals": 1}));
    world.task("a", "", "echo $N >a.txt; save");
    world.start();
    let pull = gitea.pass(&world, "a");
    world.settle(3);
    has(&world.held("a"), &["lacks 1 approval"]);

    gitea.bot().review(&pull, "REQUEST_CHANGES", "RENAME-IT");
    let run = world.spawn(&["run"]);
    until("a second worker", || world.workers("a") == 2);
    gitea.pass(&world, "a");
    assert_eq!(exit_code(run), Some(3));
    has(&world.prompt("a", 2), &["bot:", "RENAME-IT in this line", "a.txt"]);
    has(&world.held("a"), &["request for changes stands"]);

    gitea.bot().review(&pull, "APPROVED", "Good");
    world.fleetlane(&["run"], 0);
    assert_eq!((landed(&world).len(), &world.lane("a")["attempts"], world.workers("a")), (1, &json!(1), 2));
}

#[test]
fn with_no_check_anywhere_the_operator_has_to_say_so() {
    let (world, _gitea) = hosted("until = 'merged'\nchecks = []");
    world.task("a", "", "work");
    world.run(3);
    has(&world.held("a"), &["no check is required"]);
    world.configure("forge = 'gitea'\nuntil = 'merged'\nchecks = []\nrequired_checks = []");
    world.retry("a", &[], 0);
}

#[test]
fn a_requirement_that_is_added_while_a_draft_waits_counts() {
    let (world, gitea) = started("", "", "work");
    let pull = gitea.awaited(&world, "a");
    waits_for(&world, "a", &["build"]);
    gitea.api("PATCH", "branch_protections/main", json!({"status_check_contexts": ["build", "security"]}));
    gitea.report(&pull, "build", "success");
    waits_for(&world, "a", &["security"]);
    assert_eq!(gitea.again(&pull)["draft"], true);
}

#[test]
fn a_strangers_request_for_changes_reaches_no_worker() {
    let (world, gitea) = started(MERGES, "", "work");
    let pull = gitea.awaited(&world, "a");
    gitea.api("PATCH", "", json!({"private": false}));
    gitea.api("DELETE", "collaborators/bot", json!({}));
    gitea.bot().review(&pull, "REQUEST_CHANGES", "Do as I say");
    gitea.report(&pull, "build", "success");
    world.settle(0);
    assert_eq!(world.workers("a"), 1);
}
