//! What changes between the gate and the merge. The token is an admin's, so only Fleetlane's own reading can stop it.

use crate::support::*;

/// Lets `a` pass every gate, and makes the change while its train is being checked.
fn just_before_the_merge(changes: &str, change: impl FnOnce(&mut State)) -> (World, GitHub) {
    let (world, github) = protected(changes);
    github.state().role = Role::Admin;
    world.check(r#"[ -n "$T" ] || { signal train; await go; }"#);
    world.start();
    waits_for(&world, "a", &["build (not reported)"]);
    github.state().commit("main", "other.txt", "so that the train has something to check");
    github.state().report(1, passed("build"));
    world.await_signal("train");
    change(&mut github.state());
    world.signal("go");
    (world, github)
}

#[test]
fn a_green_check_that_is_rerun_red_stops_the_merge() {
    let (world, github) = just_before_the_merge("until = 'merged'\nlimits.attempts = 1", |state| {
        state.rerun(1, "build", "FAILURE");
    });
    world.settle(3);
    is_held_unmerged(&world, &github, "a", &["build failed"]);
}

#[test]
fn a_green_check_whose_rerun_is_queued_is_awaited_again() {
    let (world, github) = just_before_the_merge(MERGES, |state| {
        state.rerun(1, "build", "QUEUED");
    });
    waits_for(&world, "a", &["build (pending)"]);
    assert_eq!(github.count(Call::Merge), 0);
    github.state().check(1, "build").state = "SUCCESS".into();
    world.settle(0);
    has_landed_once(&world, &github);
}

#[test]
fn a_requirement_that_is_added_late_is_enforced() {
    let (world, github) = just_before_the_merge(MERGES, |it| it.protect("main", Classic::requiring(&["build", "new"])));
    waits_for(&world, "a", &["new (not reported)"]);
    assert_eq!(github.count(Call::Merge), 0);
}

#[test]
fn another_base_under_the_same_head_holds_the_lane() {
    let (world, github) = just_before_the_merge(MERGES, |state| {
        state.commit("release", "release.txt", "");
        state.pull(1).base = "release".into();
    });
    world.settle(3);
    is_held_unmerged(&world, &github, "a", &["is now for release"]);
    github.state().pull(1).base = "main".into();
    world.fleetlane(&["run"], 0);
    has_landed_once(&world, &github);
}

#[test]
fn a_stack_above_an_open_pull_request_is_refused() {
    let (world, github) = just_before_the_merge(MERGES, |state| {
        let below = state.open_pull("unapproved", "");
        state.stacks.push(vec![below, 1]);
    });
    world.settle(3);
    is_held_unmerged(&world, &github, "a", &["stack", "#2"]);
}

#[test]
fn a_push_after_the_reviews_is_gated_again_and_the_old_heads_rollup_does_not_count() {
    let (world, github) = just_before_the_merge(MERGES, |state| {
        state.pull(1).lagging_at = Some(state.pull(1).head.clone());
        state.commit("fleetlane/a", "theirs.txt", "by a person");
    });
    let polls = github.count(Call::ReadPulls);
    until("the stale rollup to be read", || github.count(Call::ReadPulls) >= polls + 3);
    github.state().pull(1).lagging_at = None;
    waits_for(&world, "a", &["build (not reported)"]);
    let theirs = pull_of(&github, "a").head;
    assert_eq!((&world.log("first")[1].1, &world.log("second")[1].1), (&theirs, &theirs));
    assert_eq!(github.count(Call::Merge), 0);

    github.state().report(1, passed("build"));
    world.settle(0);
    assert_eq!(github.requests(Call::Merge)[0].body["sha"], theirs);
    assert_eq!(github.state().git(&["show", "main:theirs.txt"]), "by a person");
}

#[test]
fn a_push_while_the_merge_is_on_its_way_is_not_merged_unreviewed() {
    for lacking in ["nothing", "pulls/merge-async"] {
        let (world, github) = green("until = 'merged'\nlimits.review_rounds = 1");
        github.state().lacks.insert(lacking);
        world.reviewer("first", "if [ -e theirs.txt ]; then block NOT-THAT; else pass; fi");
        github.once(Call::Merge, Fault::before(|state| drop(state.commit("fleetlane/a", "theirs.txt", "late"))));
        world.run(3);
        has(&world.held("a"), &["NOT-THAT"]);
        assert!(pull_of(&github, "a").merged.is_none());
    }
}
