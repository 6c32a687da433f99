//! What Fleetlane costs GitHub, and what a slow GitHub costs Fleetlane.

use crate::support::*;

fn polled_points(github: &GitHub) -> u32 {
    github.requests(Call::ReadPulls).iter().filter_map(|request| request.points).sum()
}

#[test]
fn looking_makes_no_request() {
    let (world, github) = green("");
    github.state().open_issue("Add it", "");
    world.task("a", "ticket: '#1'", "work");
    world.run(0);
    let before = github.count(Call::Any);
    for command in ["status", "status --json", "show a", "why a", "decisions", "ready", "graph", "events", "diff a"] {
        world.say(command, 0);
    }
    assert_eq!((github.count(Call::Any), before > 0), (before, true));
}

#[test]
fn a_request_that_hangs_delays_no_other_lane() {
    let (world, github) = green(MERGES);
    github.once(Call::CreatePull, Fault::Hold);
    world.task("b", "", "await go; work");
    world.start();
    until("the request that hangs", || github.count(Call::CreatePull) == 1);
    world.signal("go");
    world.fleetlane(&["wait", "b"], 0);
    assert_eq!((landed(&github), github.requests(Call::CreatePull)[0].status), (vec!["b".to_owned()], None));
    // The request would be sent again, had it merely timed out.
    assert_eq!(github.count(Call::CreatePull), 2);
    github.heal();
    world.settle(0);
    assert_eq!((landed(&github), github.state().pulls.len()), (vec!["b".to_owned(), "a".to_owned()], 2));
}

#[test]
fn one_poll_of_a_hundred_pull_requests_costs_a_few_points() {
    let (world, github) = hosted(MERGES);
    let ids: Vec<_> = (0..100).map(|index| format!("t{index}")).collect();
    ids.iter().for_each(|id| world.task(id, "", "work"));
    world.add();
    // Holds are the quick way to a hundred: the same poll reads them as reads the lanes' own.
    for id in &ids {
        let number = github.state().open_pull(id, "");
        world.fleetlane(&["hold", id, "--until-merged", &format!("#{number}"), "--why", "it comes first"], 0);
    }
    world.fleetlane(&["run"], 3);
    let (before, polls) = (github.state().usage.clone(), github.count(Call::ReadPulls));
    world.fleetlane(&["run"], 3);
    let after = github.state().usage.clone();
    let queries = &github.requests(Call::ReadPulls)[polls..];
    let read: usize = queries.iter().map(|query| text(&query.body["query"]).matches("pullRequest(").count()).sum();
    let (points, requests) = (after.points - before.points, after.requests - before.requests);
    println!("one poll of {read} pull requests: {} queries, {points} points, {requests} REST requests", queries.len());
    assert_eq!(read, 100);
    // Twice a minute, that is within a tenth of either allowance.
    assert!(120 * points.max(requests) <= after.hourly / 10, "{points} points, {requests} requests");
}

#[test]
fn polls_keep_to_a_tenth_of_whatever_the_allowance_is() {
    let (world, github) = protected(MERGES);
    github.state().usage.hourly = 50;
    world.start();
    until("a poll", || github.count(Call::ReadPulls) > 0);
    // Unpaced, this is the time in which it would poll most: just after a change.
    world.fleetlane(&["wait", "--timeout", "6s"], 4);
    assert!(polled_points(&github) <= 5, "{} points", polled_points(&github));
}
