//! Approvals, requests for changes, and a person's merge.

use crate::support::*;

#[test]
fn missing_approvals_hold_the_lane_and_an_outsiders_does_not_count() {
    let (world, github) = green(MERGES);
    github.state().rule("main", Rule::Pull { approvals: 2, methods: vec![Method::Squash] });
    world.run(3);
    is_held_unmerged(&world, &github, "a", &["lacks 2 approvals"]);
    github.state().review(1, "maintainer", "APPROVED", "", &[]);
    github.state().review(1, OUTSIDER, "APPROVED", "", &[]);
    world.fleetlane(&["run"], 3);
    is_held_unmerged(&world, &github, "a", &["approval"]);
    github.state().review(1, "colleague", "APPROVED", "", &[]);
    world.fleetlane(&["run"], 0);
    has_landed_once(&world, &github);
}

#[test]
fn a_code_owners_approval_is_awaited_though_the_token_cannot_read_the_demand() {
    let (world, github) = green(MERGES);
    github.state().protect("main", Classic { code_owners: true, ..Classic::requiring(&["build"]) });
    world.run(3);
    is_held_unmerged(&world, &github, "a", &["lacks 1 approval"]);
    github.state().review(1, "code-owner", "APPROVED", "", &[]);
    world.fleetlane(&["run"], 0);
    has_landed_once(&world, &github);
}

#[test]
fn a_writers_request_for_changes_goes_to_the_worker_and_spends_no_attempt() {
    let (world, github) = green("");
    world.run(0);
    github.state().review(1, OUTSIDER, "CHANGES_REQUESTED", "FROM-OUTSIDE", &[]);
    github.state().review(1, "maintainer", "CHANGES_REQUESTED", "RENAME-IT", &[("a.txt", 1, "THIS-LINE")]);
    world.fleetlane(&["run"], 3);
    has(&world.prompt("a", 2), &["maintainer", "RENAME-IT", "a.txt:1", "THIS-LINE"]);
    lacks(&world.prompt("a", 2), &["FROM-OUTSIDE"]);
    has(&world.held("a"), &["request for changes stands"]);

    github.state().review(1, "maintainer", "APPROVED", "", &[]);
    world.fleetlane(&["run"], 0);
    let lane = world.lane("a");
    assert_eq!((&lane["state"], &lane["attempts"], world.workers("a")), (&json!("ready"), &json!(1), 2));
    assert_eq!(github.state().git(&["show", "fleetlane/a:a.txt"]), "2");
}

#[test]
fn by_default_a_person_merges_and_the_records_follow() {
    let (world, github) = green("");
    github.state().deletes_merged_branches = true;
    world.run(0);
    assert_eq!((pull_of(&github, "a").is_draft, &world.lane("a")["state"]), (false, &json!("ready")));
    let commit = github.state().merge(1, Method::Rebase);
    world.fleetlane(&["run"], 0);
    assert_eq!((&world.lane("a")["merge"]["commit"], github.count(Call::Merge)), (&json!(commit), 0));
}

#[test]
fn a_forks_pull_request_from_a_branch_of_the_same_name_is_left_alone() {
    let (world, github) = green(MERGES);
    let theirs = github.state().open_pull("elsewhere", "THEIR-WORDS");
    {
        let mut state = github.state();
        let pull = state.pull(theirs);
        (pull.is_from_fork, pull.branch) = (true, "fleetlane/a".into());
    }
    world.run(0);
    let mut state = github.state();
    assert!(state.issue(theirs).is_open() && state.pull(2).merged.is_some());
    assert_eq!(state.issue(theirs).body, "THEIR-WORDS");
}
