//! The merge, the queue, and the proof of either.

use crate::support::*;

#[test]
fn a_lane_lands_and_the_real_gh_reads_it_back() {
    let (world, github) = green(MERGES);
    github.state().open_issue("Add it", "");
    world.task("a", "ticket: '#1'", "work");
    world.run(0);
    has_landed_once(&world, &github);

    let fields = "state,isDraft,headRefName,headRefOid,baseRefName,mergeCommit,mergedAt,url,body,statusCheckRollup";
    let (seen, lane): (Value, _) =
        (github.gh(&["pr", "view", "2", "--json", fields]).parse().unwrap(), world.lane("a"));
    assert_eq!([&seen["state"], &seen["headRefName"], &seen["baseRefName"]], ["MERGED", "fleetlane/a", "main"]);
    assert_eq!([&seen["headRefOid"], &seen["url"]], [&lane["head_sha"], &lane["merge"]["url"]]);
    assert_eq!(
        [&seen["mergeCommit"]["oid"], &seen["mergedAt"]],
        [&lane["merge"]["commit"], &lane["merge"]["merged_at"]]
    );
    assert_eq!((&seen["isDraft"], &seen["statusCheckRollup"][0]["conclusion"]), (&json!(false), &json!("SUCCESS")));
    has(text(&seen["body"]), &["Closes #1", "## What", "## Why", "## How to verify", "## Risks", "## Reviews"]);
    let closed = github.gh(&["issue", "list", "--state=closed", "--json=number,assignees"]);
    assert_eq!(closed.parse::<Value>().unwrap(), json!([{ "number": 1, "assignees": [] }]));

    assert_eq!(github.requests(Call::CreatePull)[0].body["draft"], true);
    assert_eq!(github.requests(Call::Merge)[0].body["sha"], lane["head_sha"]);
    assert_eq!(lane["merge"]["commit"], json!(github.state().tip("main")));
    assert_eq!(github.state().tip("fleetlane/a"), None);
}

fn older(github: &GitHub) {
    github.state().lacks.extend(["pulls/merge-async", "PullRequest.stack", "PullRequest.stackEntry"]);
}

#[test]
fn a_passing_refusal_is_read_again_before_each_retry() {
    let (world, github) = green(MERGES);
    older(&github);
    github.state().transient_refusals = 2;
    world.run(0);
    has_landed_once(&world, &github);
    let steps = github.requests(Call::Any).into_iter().filter_map(|request| match request.status {
        Some(status) if request.is(Call::Named("pulls/merge")) => Some(status.to_string()),
        _ => request.is(Call::ReadPulls).then(|| "read".to_owned()),
    });
    let mut steps: Vec<_> = steps.collect();
    steps.dedup();
    assert_eq!(steps, ["read", "405", "read", "405", "read", "200", "read"]);
}

#[test]
fn refusals_are_retried_a_bounded_number_of_times() {
    let (world, github) = green(MERGES);
    github.state().transient_refusals = 100;
    world.run(3);
    has(&world.held("a"), &["refuses to merge", "Base branch was modified"]);
    assert_eq!((github.count(Call::Merge), world.workers("a")), (6, 1));
}

#[test]
fn a_pending_merge_of_another_head_is_not_taken_for_ours() {
    let (world, github) = green(MERGES);
    github.once(Call::Merge, Fault::before(|state| state.leave_merge_pending(1, &"1".repeat(40))));
    world.start();
    waits_for(&world, "a", &["refuses to merge"]);
    github.state().delays_merges = false;
    world.settle(0);
    has_landed_once(&world, &github);
    assert_eq!(github.requests(Call::Merge)[0].status, Some(409));
}

#[test]
fn a_pending_merge_of_our_head_is_awaited() {
    let (world, github) = green(MERGES);
    github.once(Call::Merge, Fault::before(|state| state.leave_merge_pending(1, &state.pulls[&1].head.clone())));
    world.start();
    until("the conflict", || github.requests(Call::Merge).iter().any(|request| request.status == Some(409)));
    github.state().delays_merges = false;
    world.settle(0);
    assert_eq!((world.status("a").as_str(), github.count(Call::Merge)), ("done", 1));
}

#[test]
fn an_open_pull_requests_test_merge_is_no_proof() {
    let (world, github) = green(MERGES);
    github.state().delays_merges = true;
    world.task("b", "needs: a", "work");
    world.run(3);
    has(&world.held("a"), &["does not show #1 as merged"]);
    assert!(github.state().test_merge(1).is_some());
    assert_eq!((&world.lane("a")["merge"], world.workers("b"), github.count(Call::Merge)), (&Value::Null, 0, 1));
}

#[test]
fn merged_without_a_commit_is_no_proof_until_the_commit_shows() {
    let (world, github) = green(MERGES);
    github.state().hides_merge_commits = true;
    world.run(3);
    has(&world.held("a"), &["does not show #1 as merged"]);
    assert_eq!((&world.lane("a")["merge"], world.status("a").as_str()), (&Value::Null, "active"));
    github.state().hides_merge_commits = false;
    world.fleetlane(&["run"], 0);
    has_landed_once(&world, &github);
    assert_eq!(github.count(Call::Merge), 1);
}

fn await_the_queue(world: &World, github: &GitHub) {
    until("the queue", || github.state().pulls.get(&1).is_some_and(|pull| pull.is_enqueued));
    waits_for(world, "a", &["merge queue"]);
}

#[test]
fn enqueued_is_not_merged_and_an_ejection_releases_nothing() {
    let (world, github) = green(MERGES);
    github.state().rule("main", Rule::Queue);
    world.task("b", "needs: a", "work");
    world.add();
    let run = world.spawn(&["run"]);
    await_the_queue(&world, &github);
    assert_eq!((world.status("a").as_str(), world.ready().len()), ("active", 0));
    github.state().eject(1);
    assert_eq!(exit_code(run), Some(3));
    has(&world.held("a"), &["left the merge queue without a merge"]);
    assert_eq!((world.workers("b"), world.ready().len(), github.count(Call::Merge)), (0, 0, 1));

    world.fleetlane(&["retry", "a"], 0);
    await_the_queue(&world, &github);
    let commit = github.state().land(1);
    world.fleetlane(&["wait", "a"], 0);
    assert_eq!(world.lane("a")["merge"]["commit"], commit);
}

#[test]
fn an_older_servers_classic_queue_is_used_and_stop_leaves_it() {
    let (world, github) = green(MERGES);
    older(&github);
    github.state().protect("main", Classic { queue: true, ..Classic::requiring(&["build"]) });
    world.start();
    await_the_queue(&world, &github);
    world.fleetlane(&["stop", "a"], 0);
    world.settle(3);
    assert_eq!((pull_of(&github, "a").is_enqueued, github.count(Call::Dequeue)), (false, 1));
}

#[test]
fn a_queue_takes_the_place_of_the_train() {
    let (world, github) = protected(MERGES);
    github.state().rule("main", Rule::Queue);
    world.start();
    waits_for(&world, "a", &["build (not reported)"]);
    github.state().commit("main", "other.txt", "so that a train would have something to check");
    github.state().report(1, passed("build"));
    await_the_queue(&world, &github);
    assert!(world.checked("train").is_empty());
}

#[test]
fn a_train_is_checked_again_with_a_lane_that_has_merged_alone() {
    let (world, github) = protected(MERGES);
    world.task("b", "", "[ $N = 1 ] || exec fleetlane release failed; await alone; work");
    world.check(r#"if [ -z "$T" ] && [ -e b.txt ]; then signal train; await merged; fi; ! ls a.txt b.txt"#);
    github.state().transient_refusals = 4;
    world.start();
    waits_for(&world, "a", &["build (not reported)"]);
    let first_head = world.lane("a")["head_sha"].take();
    github.state().commit("main", "other.txt", "so that both are behind");
    github.state().report(1, passed("build"));
    until("its update", || world.lane("a")["head_sha"] != first_head);
    waits_for(&world, "a", &["build (not reported)"]);
    has(&world.say("events a", 0), &["refuses to merge", "goes alone"]);

    world.signal("alone");
    waits_for(&world, "b", &["build (not reported)"]);
    github.state().report(2, passed("build"));
    world.await_signal("train");
    github.state().report(1, passed("build"));
    until("its merge", || world.status("a") == "done");
    world.signal("merged");
    world.settle(3);
    assert_eq!(landed(&github), ["a"]);
}

#[test]
fn a_car_whose_merge_was_stuck_is_checked_with_what_has_merged_meanwhile() {
    let (world, github) = green(MERGES);
    world.task("b", "", "[ $N = 1 ] || exec fleetlane release failed; await stuck; work");
    world.check("! ls a.txt b.txt");
    world.worker("a", "[ $N = 1 ] || exec fleetlane release failed; work");
    github.always(Call::Merge, Fault::Page(502));
    world.start();
    until("four tries", || github.count(Call::Merge) >= 4);
    world.signal("stuck");
    until("the other's try", || {
        world.lane("b")["state"] == "ready" && world.json(&["show", "b"])["standing"]["stage"] != "train"
    });
    github.heal();
    world.settle(3);
    assert_eq!(landed(&github).len(), 1);
}
