//! What the base demands, and what happens when that cannot be known.

use crate::support::*;

#[test]
fn requirements_of_rulesets_are_enforced_from_every_page() {
    let (world, github) = green(MERGES);
    github.state().rule("main", Rule::requiring(&["early"]));
    (0..100).for_each(|_| github.state().rule("main", Rule::Other("deletion")));
    github.state().rule("main", Rule::requiring(&["late"]));
    world.start();
    waits_for(&world, "a", &["early (not reported)", "late (not reported)"]);
    github.state().report(1, passed("early"));
    github.state().report(1, passed("late"));
    world.settle(0);
    has_landed_once(&world, &github);
}

#[test]
fn a_policy_that_cannot_be_read_is_never_taken_for_none() {
    for view in [PolicyView::Forbidden, PolicyView::AdminsOnly] {
        let (world, github) = green(MERGES);
        github.state().policy_view = view;
        world.run(3);
        is_held_unmerged(&world, &github, "a", &["what main requires cannot be read"]);
        has(&world.say("doctor", 3), &["required checks"]);
        world.say("decide a waive --why 'build is all that it requires'", 0);
        world.settle(0);
        has_landed_once(&world, &github);
    }
}

#[test]
fn where_the_plan_has_no_protection_the_declared_checks_gate() {
    let (world, github) = hosted("until = 'merged'\nchecks = []\nrequired_checks = ['ours']");
    github.state().policy_view = PolicyView::NotInPlan;
    world.task("a", "", "work");
    world.start();
    waits_for(&world, "a", &["ours (not reported)"]);
    github.state().report(1, passed("ours"));
    world.settle(0);
    has_landed_once(&world, &github);
}

#[test]
fn with_no_check_anywhere_it_takes_a_waiver() {
    for view in [PolicyView::NotInPlan, PolicyView::Readable] {
        let (world, github) = hosted("until = 'merged'\nchecks = []");
        github.state().policy_view = view;
        world.task("a", "", "work");
        world.run(3);
        is_held_unmerged(&world, &github, "a", &["no check is required"]);
        world.say("decide a waive --why 'it is prose'", 0);
        world.settle(0);
        has_landed_once(&world, &github);
    }
}

#[test]
fn without_drafts_nothing_is_opened_until_the_reviews_have_passed() {
    let (world, github) = green(MERGES);
    github.state().has_drafts = false;
    world.reviewer("second", "signal reviewing; await go; pass");
    world.start();
    world.await_signal("reviewing");
    assert_eq!(github.state().pulls.len(), 0);
    world.signal("go");
    world.settle(0);
    has_landed_once(&world, &github);
}

#[test]
fn the_method_is_one_that_the_repository_and_its_rules_all_allow() {
    let (world, github) = green(MERGES);
    github.state().methods = vec![Method::Merge, Method::Rebase];
    github.state().rule("main", Rule::Linear);
    world.run(0);
    assert_eq!((pull_of(&github, "a").merged.unwrap().method, github.count(Call::Merge)), (Method::Rebase, 1));
    assert_eq!(github.state().git(&["show", "main:a.txt"]), "1");
}

#[test]
fn a_named_method_that_is_not_allowed_holds_the_lane() {
    let (world, github) = green("until = 'merged'\nmerge = 'squash'");
    github.state().rule("main", Rule::Pull { approvals: 0, methods: vec![Method::Merge] });
    world.run(3);
    is_held_unmerged(&world, &github, "a", &["does not allow the method squash; it allows merge"]);
}

/// Two lanes from one base, of which the second to land must first be brought up to date.
fn both_land_up_to_date(world: &World, github: &GitHub) {
    world.task("a", "", "signal a; await b; work");
    world.task("b", "", "signal b; await a; work");
    world.run(0);
    let order = landed(github);
    let [first, second] = [0, 1].map(|index| pull_of(github, &order[index]));
    github.state().git(&["merge-base", "--is-ancestor", &first.merged.unwrap().commit, &second.head]);
    assert!(github.state().checks.iter().any(|check| check.sha == second.head));
    assert_eq!((world.started().len(), world.log("first").len()), (2, 2), "an update needs no worker and no review");
}

#[test]
fn where_branches_must_be_up_to_date_lanes_are_updated_even_for_an_admin() {
    let (world, github) = green(MERGES);
    github.state().role = Role::Admin;
    github.state().protect("main", Classic { strict: true, ..Classic::requiring(&["build"]) });
    both_land_up_to_date(&world, &github);
    assert_eq!(github.count(Call::Merge), 2);
}

#[test]
fn a_demand_to_be_up_to_date_that_only_admins_can_read_is_met_too() {
    let (world, github) = green(MERGES);
    github.state().protect("main", Classic { strict: true, ..Classic::requiring(&["build"]) });
    both_land_up_to_date(&world, &github);
}

#[test]
fn scope_is_judged_by_git_past_a_rename_and_past_3000_files() {
    let (world, github) = green("until = 'merged'\nlimits.attempts = 1");
    let many = "mkdir many; for n in $(seq 3000); do : >many/$n; done; echo x >zz-secret; save";
    world.task("a", "must_not_touch: README.md", "git mv README.md moved.md; save");
    world.task("b", "writes: many", many);
    world.run(3);
    has(&world.held("a"), &["README.md"]);
    has(&world.held("b"), &["zz-secret is outside the write set"]);
    assert_eq!(github.count(Call::Write), 0);
    assert_eq!(world.git("ls-remote origin 'refs/heads/fleetlane/*'"), "");
}
