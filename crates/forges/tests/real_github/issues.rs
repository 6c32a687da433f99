use fleetlane_core::forge::{Issue, Selection};
use fleetlane_forges::{Answer, Host};
use fleetlane_github_double::{Call, Method, USER};

use crate::{assert_denied, start, start_with_pull};

fn select(host: &dyn Host, numbers: &[u64], labels: &[&str], milestone: Option<&str>) -> Answer<Vec<Issue>> {
    let labels = labels.iter().map(|label| label.to_string()).collect();
    host.issues(&Selection { numbers: numbers.to_vec(), labels, milestone: milestone.map(Into::into) })
}

#[test]
fn a_ticket_is_claimed_released_and_closed_and_others_stay_assigned() {
    let (github, host) = start();
    github.state().open_issue("Wanted", "");
    github.state().issue(1).assignees.push("colleague".into());
    host.claim_issue(1).unwrap();
    let ticket = host.issue(1).unwrap();
    assert!(ticket.is_open && ticket.user == USER);
    assert_eq!(ticket.assignees, ["colleague", USER]);

    host.release_issue(1).unwrap();
    host.close_issue(1).unwrap();
    let ticket = host.issue(1).unwrap();
    assert!(!ticket.is_open && ticket.assignees == ["colleague"]);
    assert_eq!(github.gh(&["issue", "view", "1", "--json", "stateReason", "--jq", ".stateReason"]).trim(), "COMPLETED");

    github.state().close(1, "not_planned");
    host.close_issue(1).unwrap();
    assert_eq!(github.count(Call::UpdateIssue), 1);
}

#[test]
fn a_pull_request_or_a_missing_number_is_no_ticket() {
    let (_github, host) = start_with_pull();
    assert_denied(host.issue(1), "is a pull request");
    assert_denied(host.close_issue(1), "is a pull request");
    assert_denied(host.issue(2), "Check that it exists");
}

#[test]
fn a_ticket_and_the_stock_name_all_open_pull_requests() {
    let (github, host) = start();
    let mut state = github.state();
    state.open_issue("Wanted", "");
    for index in 0..52 {
        state.open_pull(&format!("work-{index}"), "Fixes #1");
    }
    state.merge(2, Method::Squash);
    state.reopen(1);
    for index in 0..50 {
        state.git(&["branch", &format!("idle-{index}"), "main"]);
    }
    drop(state);
    let (pulls, stock) = (host.issue(1).unwrap().pulls, host.stock().unwrap());
    assert_eq!((pulls.len(), stock.open_issues, stock.branches.len()), (51, 1, 103));
    assert_eq!((pulls[0].number, &*pulls[0].author, &*pulls[0].branch), (3, "colleague", "work-1"));
    assert!(pulls == stock.pulls && pulls[0].closes == ["#1"]);
}

#[test]
fn a_comment_is_made_once_however_many_come_before_it() {
    let (github, host) = start_with_pull();
    let mut state = github.state();
    for _ in 0..120 {
        state.comment(1, "colleague", "Any news?");
    }
    drop(state);
    for text in ["Skipped:\nnot needed\n", "Skipped:\r\nnot needed", "Skipped"] {
        host.comment(1, text).unwrap();
    }
    assert_eq!(github.count(Call::Comment), 2);
}

#[test]
fn issues_by_number_come_in_any_state_with_their_edges() {
    let (github, host) = start_with_pull();
    let mut state = github.state();
    let [parent, child, blocker] = ["Parent", "Child", "Blocker"].map(|title| state.open_issue(title, "Text"));
    state.issue(child).parent = Some(parent);
    state.issue(child).blocked_by = vec![blocker];
    state.close(blocker, "duplicate");
    state.close(parent, "completed");
    drop(state);
    let issues = select(&*host, &[1, parent, child, blocker], &[], None).unwrap();
    let kinds: Vec<_> = issues.iter().map(|it| (it.is_pull, it.is_open, it.is_dropped)).collect();
    assert_eq!(kinds, [(true, false, false), (false, false, false), (false, true, false), (false, false, true)]);
    assert_eq!((&*issues[2].title, &*issues[2].body, &*issues[2].author), ("Child", "Text", "reporter"));
    assert!(
        issues[1].children == ["#3"] && issues[2].parent.as_deref() == Some("#2") && issues[2].blocked_by == ["#4"]
    );
    assert_denied(select(&*host, &[child, 99], &[], None), "99");

    github.state().lacks.extend(["Issue.parent", "Issue.subIssues"]);
    let older = select(&*host, &[child], &[], None).unwrap();
    assert_eq!(older, [Issue { parent: None, ..issues[2].clone() }]);
    github.state().lacks.insert("Issue.blockedBy");
    assert_eq!(select(&*host, &[], &[], None).unwrap(), [Issue { blocked_by: Vec::new(), ..older[0].clone() }]);
}

#[test]
fn a_selection_needs_all_its_labels_and_its_milestone() {
    let (github, host) = start();
    let mut state = github.state();
    state.milestones = vec!["2".into(), "Spring".into()];
    for (labels, milestone) in [("bug", Some(1)), ("bug easy", Some(2)), ("easy", Some(2)), ("bug easy", None)] {
        let number = state.open_issue("Wanted", "");
        state.issue(number).labels = labels.split(' ').map(Into::into).collect();
        state.issue(number).milestone = milestone;
    }
    drop(state);
    let numbers = |labels: &[&str], milestone| -> Vec<_> {
        select(&*host, &[], labels, milestone).unwrap().iter().map(|issue| issue.number).collect()
    };
    assert_eq!(numbers(&["Bug", "EASY"], None), [2, 4]);
    assert_eq!(numbers(&["bug"], Some("spring")), [2]);
    assert_eq!((numbers(&[], Some("2")), numbers(&[], Some("1"))), (vec![1], vec![1]));
    assert_denied(select(&*host, &[], &["bug", "bugs"], None), "no label \"bugs\"");
    assert_denied(select(&*host, &[], &[], Some("Autumn")), "no milestone \"Autumn\"");
}

#[test]
fn a_thousand_issues_cost_few_points() {
    let (github, host) = start();
    let mut state = github.state();
    for _ in 0..1000 {
        let number = state.open_issue("Wanted", "");
        state.issue(number).parent = (2..=151).contains(&number).then_some(1);
    }
    drop(state);
    let issues = select(&*host, &[], &[], None).unwrap();
    assert_eq!((issues.len(), issues[0].children.len()), (1000, 150));
    assert_eq!(github.state().usage.points, 22);
}
