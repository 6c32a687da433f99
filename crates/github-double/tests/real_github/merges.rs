use fleetlane_github_double::{Check, Classic, GitHub, Role};
use serde_json::{Value, json};

use crate::rest;

#[test]
fn each_method_leaves_its_own_history_and_gh_reads_it_back() {
    for (method, commits) in [("squash", "3"), ("rebase", "4"), ("merge", "5")] {
        let github = GitHub::start();
        let issue = github.state().open_issue("Wanted", "");
        github.state().open_pull("topic", &format!("Closes #{issue}"));
        github.state().commit("topic", "more.txt", "more");
        github.state().commit("main", "other.txt", "other");

        let (status, merged) = rest(&github, "PUT", "/pulls/2/merge", json!({ "merge_method": method }));
        assert_eq!((status, &merged["sha"]), (200, &json!(github.state().tip("main"))));
        assert_eq!(github.state().git(&["rev-list", "--count", "main"]), commits);
        assert_eq!(
            github.state().git(&["ls-tree", "--name-only", "main"]),
            "README.md\nmore.txt\nother.txt\ntopic.txt"
        );
        let seen: Value = github.gh(&["pr", "view", "2", "--json", "state,mergeCommit"]).parse().unwrap();
        assert_eq!(seen, json!({ "state": "MERGED", "mergeCommit": { "oid": merged["sha"] } }));
        // The query of `gh issue view` breaks a rule of GraphQL that only GitHub overlooks.
        assert_eq!(github.gh(&["issue", "list", "--state=closed", "--json=number", "--jq=.[].number"]), "1\n");
    }
}

#[test]
fn protection_stops_a_writer_and_not_an_admin() {
    let github = GitHub::start();
    let number = github.state().open_pull("topic", "");
    github.state().protect("main", Classic::requiring(&["build"]));
    github.state().report(number, Check::run("build", "FAILURE"));
    assert_eq!(rest(&github, "PUT", "/pulls/1/merge", json!({})).0, 405);
    github.state().role = Role::Admin;
    assert_eq!(rest(&github, "PUT", "/pulls/1/merge", json!({ "sha": "0".repeat(40) })).0, 409);
    assert_eq!(rest(&github, "PUT", "/pulls/1/merge", json!({})).0, 200);
}

#[test]
fn an_asynchronous_merge_is_accepted_first_and_judged_later() {
    let github = GitHub::start();
    github.state().open_pull("topic", "");
    github.state().commit("main", "topic.txt", "in conflict");
    github.state().delays_merges = true;
    let (status, pending) = rest(&github, "PUT", "/pulls/1/merge-async", json!({}));
    assert_eq!(status, 202);
    assert_eq!(rest(&github, "PUT", "/pulls/1/merge-async", json!({})), (409, pending.clone()));
    github.state().delays_merges = false;
    let result = format!("/pulls/1/merge-async/{}", pending["details"]["uuid"].as_str().unwrap());
    assert_eq!(rest(&github, "GET", &result, Value::Null).1["status"], "failed");
}
