use fleetlane_core::forge::{Objection, PullState, Spent};
use fleetlane_core::id::Sha;
use fleetlane_github_double::{Call, Check, Classic, Fault, GitHub, Method, OUTSIDER};

use crate::{assert_unknown, facts, start, start_with_pull};

fn open_pulls(github: &GitHub, count: usize) -> Vec<u64> {
    let mut state = github.state();
    (0..count).map(|index| state.open_pull(&format!("work-{index}"), "")).collect()
}

#[test]
fn a_pull_request_is_followed_from_open_to_merged() {
    let (github, host) = start();
    github.state().open_issue("Wanted", "");
    let number = github.state().open_pull("work", "Closes #1");
    let pull = facts(&*host, number);
    assert_eq!((&pull.state, pull.is_draft, pull.ready_at, pull.may_conflict), (&PullState::Open, false, None, false));
    assert_eq!((&*pull.base, pull.closes), ("main", vec!["#1".to_owned()]));
    assert_eq!(pull.base_tip, github.state().tip("main").map(|it| Sha::new(&it)));
    assert_eq!(pull.url, github.state().page(number));

    github.state().pull(number).is_computing = true;
    assert!(facts(&*host, number).may_conflict);

    let commit = Some(Sha::new(&github.state().merge(number, Method::Squash)));
    let at = github.state().pull(number).merged.as_ref().map(|merged| merged.at);
    assert_eq!(facts(&*host, number).state, PullState::Merged { commit, at });
    github.state().hides_merge_commits = true;
    assert_eq!(facts(&*host, number).state, PullState::Merged { commit: None, at });
}

#[test]
fn only_the_last_word_of_people_who_may_write_counts() {
    let (github, host) = start_with_pull();
    github.state().protect("main", Classic { code_owners: true, ..Classic::default() });
    github.state().review(1, OUTSIDER, "CHANGES_REQUESTED", "No", &[]);
    github.state().review(1, "colleague", "CHANGES_REQUESTED", "Not yet", &[("old.rs", 1, "Settled")]);
    github.state().review(1, "colleague", "APPROVED", "", &[]);
    let pull = facts(&*host, 1);
    assert_eq!((pull.approvals, pull.lacks_approval, pull.objections), (1, true, vec![]));

    let comments = vec![("src/a.rs", 3, "Off by one"); 120];
    let id = github.state().review(1, "code-owner", "CHANGES_REQUESTED", "See below", &comments);
    let objection = Objection { id, by: "code-owner".into() };
    assert_eq!(host.remarks(1, &objection).unwrap(), format!("See below{}", "\n\nsrc/a.rs:3: Off by one".repeat(120)));
    assert_eq!(facts(&*host, 1).objections, [objection]);
}

#[test]
fn a_stacked_pull_request_names_the_open_ones_below_it() {
    let (github, host) = start();
    let numbers = open_pulls(&github, 4);
    github.state().stacks.push(numbers.clone());
    github.state().merge(1, Method::Squash);
    let below: Vec<_> = host.pulls(&numbers).unwrap().into_values().map(|pull| pull.unwrap().stacked_on).collect();
    assert_eq!(below, [vec![], vec![], vec![2], vec![2, 3]]);
}

#[test]
fn a_server_without_stacks_is_asked_about_them_once() {
    let (github, host) = start_with_pull();
    github.state().lacks.extend(["PullRequest.stack", "PullRequest.stackEntry"]);
    assert_eq!(facts(&*host, 1), facts(&*host, 1));
    assert_eq!((github.count(Call::Named("PullRequest.stackEntry")), github.count(Call::Any)), (1, 3));
}

#[test]
fn a_hundred_pull_requests_cost_four_points_or_eight_with_stacks() {
    let (github, host) = start();
    let numbers = open_pulls(&github, 100);
    assert_eq!(host.pulls(&numbers).unwrap().values().flatten().count(), 100);
    host.stock().unwrap();
    assert_eq!(host.take_spent(), Spent { points: 4, hourly: Some(5000) });

    github.state().stacks.push(vec![1, 2]);
    host.pulls(&[2]).unwrap();
    host.take_spent();
    let before = github.state().usage.points;
    host.pulls(&numbers).unwrap();
    assert_eq!((host.take_spent().points, github.state().usage.points - before), (8, 8));
}

#[test]
fn a_batch_that_times_out_is_halved_and_a_dead_server_is_soon_left_alone() {
    let (github, host) = start();
    let numbers = open_pulls(&github, 8);
    github.times(2, Call::ReadPulls, Fault::Page(502));
    assert_eq!(host.pulls(&numbers).unwrap().values().flatten().count(), 8);
    assert_eq!(github.count(Call::ReadPulls), 5);

    github.times(4, Call::ReadPulls, Fault::Page(504));
    let pulls = host.pulls(&numbers).unwrap();
    assert!(pulls[&1].is_err() && pulls.values().flatten().count() == 7);

    let before = github.count(Call::ReadPulls);
    github.always(Call::ReadPulls, Fault::Page(502));
    assert_unknown(host.pulls(&numbers));
    assert_eq!(github.count(Call::ReadPulls) - before, 5);
}

#[test]
fn a_gap_in_one_pull_request_spoils_only_that_one() {
    let (github, host) = start();
    open_pulls(&github, 3);
    github.state().report(1, Check::run("build", "FAILURE").hidden());
    github.state().report(2, Check::run("build", "FAILURE"));
    // The rollup itself becomes null, just as if nothing had reported.
    github.once(Call::ReadPulls, Fault::FieldError("PullRequest.statusCheckRollup", "FORBIDDEN"));
    assert!(host.pulls(&[2]).unwrap()[&2].is_err());

    let pulls = host.pulls(&[1, 2, 99]).unwrap();
    assert!(pulls[&1].as_ref().is_err_and(|why| why.contains("may not see")), "{pulls:?}");
    assert!(pulls[&2].is_ok() && pulls[&99].is_err());

    github.once(Call::ReadPulls, Fault::FieldError("CheckRun.isRequired", "FORBIDDEN"));
    let pulls = host.pulls(&[2, 3]).unwrap();
    assert!(pulls[&2].is_err() && pulls[&3].is_ok());
}

#[test]
fn a_state_or_a_head_that_is_not_understood_is_no_fact() {
    let (github, host) = start_with_pull();
    github.once(Call::ReadPulls, Fault::Tamper(|it| it["data"]["repository"]["p1"]["state"] = "LOCKED".into()));
    github.once(Call::ReadPulls, Fault::Tamper(|it| it["data"]["repository"]["p1"]["headRefOid"] = "--all".into()));
    github.once(Call::ReadPulls, Fault::Tamper(|it| it["data"]["repository"]["p1"]["news"] = true.into()));
    assert_eq!([(); 3].map(|()| host.pulls(&[1]).unwrap()[&1].is_ok()), [false, false, true]);
}
