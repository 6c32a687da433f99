use fleetlane_github_double::{Call, Check, Classic, Fault, GitHub, Method, Role, Rule};
use serde_json::{Value, json};

use crate::{query, rest, send};

#[track_caller]
fn objects(github: &GitHub, words: &str) {
    let violations = github.take_violations();
    assert!(matches!(&violations[..], [only] if only.contains(words)), "{violations:?}");
}

#[test]
fn a_wrong_query_is_caught() {
    let github = GitHub::start();
    for (selection, words) in [
        ("pullRequest(number: 1) { isReady }", "isReady"),
        (r#"pullRequest(number: "one") { id }"#, "Int"),
        ("issues { nodes { id } }", "`first` or `last`"),
        ("issues(first: 101) { nodes { id } }", "at most 100"),
        ("stargazerCount", "the double lacks Repository.stargazerCount"),
    ] {
        assert!(query(&github, selection)["errors"].is_array(), "{selection}");
        objects(&github, words);
    }
}

#[test]
fn a_wrong_request_is_caught() {
    let github = GitHub::start();
    github.state().open_pull("topic", "");
    for (method, path, body, words) in [
        ("PATCH", "/pulls/1", json!({ "draft": false }), "draft"),
        ("POST", "/pulls", json!({ "head": "topic" }), "base"),
        ("PUT", "/pulls/1/merge", json!({ "merge_method": "octopus" }), "octopus"),
        ("GET", "/pulls?state=merged", Value::Null, "`state`"),
        ("GET", "/pulls?branch=topic", Value::Null, "no parameter `branch`"),
        ("GET", "/pulls/1/ready", Value::Null, "no such route"),
        ("GET", "/forks", Value::Null, "the double lacks the route repos/list-forks"),
    ] {
        assert!(rest(&github, method, path, body).0 >= 400, "{method} {path}");
        objects(&github, words);
    }
}

#[test]
fn a_wrong_reply_is_caught() {
    let github = GitHub::start();
    let number = github.state().open_pull("topic", "");
    github.once(Call::Any, Fault::Miswrite(|pull| pull["head"]["sha"] = Value::Null));
    rest(&github, "GET", "/pulls/1", Value::Null);
    objects(&github, "/head/sha");

    github.state().report(number, Check::status("build", "GREEN"));
    query(
        &github,
        "pullRequest(number: 1) { statusCheckRollup { contexts(first: 1) { nodes { ... on StatusContext { state } } } } }",
    );
    objects(&github, "StatusState");
}

#[test]
#[should_panic(expected = "the GitHub double objects")]
fn a_violation_fails_the_test_that_ignores_it() {
    rest(&GitHub::start(), "GET", "/nothing", Value::Null);
}

#[test]
fn every_reading_route_fits_its_description() {
    let github = GitHub::start();
    let (run, review) = {
        let mut state = github.state();
        let (pull, parent, child) = (state.open_pull("a/b", ""), state.open_issue("A", ""), state.open_issue("B", "b"));
        (state.role, state.milestones, state.stacks) = (Role::Admin, vec!["First".into()], vec![vec![pull]]);
        for number in [pull, child] {
            let issue = state.issue(number);
            (issue.labels, issue.milestone, issue.assignees) = (vec!["bug".into()], Some(1), vec!["someone".into()]);
        }
        state.issue(child).parent = Some(parent);
        state.issue(child).blocked_by = vec![parent];
        state.comment(child, "someone", "Hello");
        state.protect("main", Classic { approvals: 1, ..Classic::requiring(&["build"]) });
        let methods = Rule::Pull { approvals: 1, methods: vec![Method::Squash] };
        for rule in [Rule::requiring(&["lint"]), methods, Rule::Queue, Rule::Linear, Rule::Other("deletion")] {
            state.rule("main", rule);
        }
        let review = state.review(pull, "someone", "CHANGES_REQUESTED", "No", &[("a.txt", 1, "Here")]);
        (state.report(pull, Check::run("build", "FAILURE")), review)
    };
    let paths = format!(
        " /branches /branches/a/b /branches/main /branches/main/protection /rules/branches/main /pulls /pulls/1 \
         /pulls/1/reviews /pulls/1/reviews/{review} /pulls/1/reviews/{review}/comments /pulls/1/comments /issues \
         /issues/1 /issues/3 /issues/3/comments /issues/3/parent /issues/2/sub_issues /issues/3/dependencies/blocked_by \
         /labels /labels/bug /milestones /milestones/1 /check-runs/{run}"
    );
    for path in paths.split(' ') {
        let (status, body) = rest(&github, "GET", path, Value::Null);
        assert!(status == 200 && body != json!([]), "{path}: {status} {body}");
    }
    assert_eq!(send(&github, "GET", "/api/v3/user", &Value::Null).0, 200);
    assert_eq!(github.take_violations(), [""; 0]);
}

#[test]
fn a_query_costs_a_point_for_every_hundred_connections_that_it_could_read() {
    let github = GitHub::start();
    let deep = "pullRequests(first: 100) { nodes { reviews(first: 50) { nodes { comments(first: 10) { nodes { body } } } } } }";
    assert_eq!(query(&github, deep)["data"]["rateLimit"]["cost"], 51);
    assert_eq!(query(&github, "name")["data"]["rateLimit"]["cost"], 1);
    assert_eq!(github.state().usage.points, 52);
}
