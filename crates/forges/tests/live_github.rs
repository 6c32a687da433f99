//! One pull request's way on the real GitHub. It opens an issue, and merges a commit into the default branch.
//!
//! `FLEETLANE_LIVE_REPO=owner/scratch cargo test -p fleetlane-forges --test live_github -- --ignored`
//!
//! The repository needs a first commit, and no rule that stops a merge. `gh` must be installed: it makes the branch and
//! the issue. The token is found as Fleetlane finds it. `FLEETLANE_LIVE_HOST` names another server than github.com.
#![allow(clippy::unwrap_used)]

use std::process::Command;
use std::time::Duration;

use fleetlane_core::forge::{Address, CheckState, Kind, MergeAnswer, Protection, PullState, Selection};
use fleetlane_forges::{Merge, NewPull, connect};

/// GitHub shows a write only after a while, and has no bell for it.
fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let found = (0..30).find_map(|round| {
        std::thread::sleep(Duration::from_secs(round.min(2)));
        look()
    });
    found.unwrap_or_else(|| panic!("GitHub never showed {what}"))
}

#[test]
#[ignore = "needs a token, and writes to the repository in FLEETLANE_LIVE_REPO"]
fn an_issue_becomes_a_merged_pull_request() {
    let repo = std::env::var("FLEETLANE_LIVE_REPO").expect("FLEETLANE_LIVE_REPO must name a scratch repository");
    let server = std::env::var("FLEETLANE_LIVE_HOST").unwrap_or_else(|_| "github.com".into());
    let address = Address { kind: Kind::GitHub, url: format!("https://{server}"), repo: repo.clone() };
    let host = connect(&address).unwrap_or_else(|trouble| panic!("{trouble}"));
    let api = |method: &str, path: &str, fields: &[&str], wanted: &str| {
        let mut gh = Command::new("gh");
        gh.args(["api", "--hostname", &server, "-X", method, format!("repos/{repo}/{path}").trim_end_matches('/')]);
        let output = gh.args(fields.iter().flat_map(|field| ["-f", field])).args(["--jq", wanted]).output();
        let output = output.expect("gh must be installed");
        assert!(output.status.success(), "{method} {path}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    let access = host.access().unwrap();
    assert!(access.may_push && access.has_issues, "{access:?}");
    let base = api("GET", "", &[], ".default_branch");
    let policy = host.policy(&base).unwrap();
    assert!(!matches!(policy.protection, Protection::Unreadable(_)), "{policy:?}");

    let name = format!("live-{}", jiff::Timestamp::now().as_second());
    let (branch, tip) = (format!("fleetlane/{name}"), api("GET", &format!("git/ref/heads/{base}"), &[], ".object.sha"));
    api("POST", "git/refs", &[&format!("ref=refs/heads/{branch}"), &format!("sha={tip}")], ".ref");
    let file = ["message=Add a file", "content=bGl2ZQo=", &format!("branch={branch}")];
    let head = api("PUT", &format!("contents/{name}.txt"), &file, ".commit.sha");
    api("POST", &format!("statuses/{head}"), &["context=live", "state=success"], ".id");
    let issue: u64 = api("POST", "issues", &[&format!("title={name}")], ".number").parse().unwrap();
    assert_eq!(host.issues(&Selection { numbers: vec![issue], ..Selection::default() }).unwrap()[0].title, name);
    host.claim_issue(issue).unwrap();
    eventually("the claim", || host.issue(issue).unwrap().assignees.contains(&access.user).then_some(()));

    let body = format!("Closes #{issue}");
    let open =
        |is_draft| host.open_pull(&NewPull { branch: &branch, base: &base, title: &name, body: &body, is_draft });
    let opened = open(true).unwrap().or_else(|| open(false).unwrap()).unwrap();
    let number = opened.number;
    assert_eq!(eventually("the pull request", || host.find_pull(&branch).unwrap()).number, number);
    host.set_body(number, &format!("{body}\n\nA live test.")).unwrap();
    host.comment(number, "A live test.").unwrap();
    host.mark_ready(number).unwrap();
    let facts = || host.pulls(&[number]).unwrap().remove(&number).unwrap().unwrap();
    let pull =
        eventually("it ready", || Some(facts()).filter(|it| !it.is_draft && !it.may_conflict && !it.closes.is_empty()));
    assert_eq!((pull.head.as_str(), pull.ready_at.is_some()), (&*head, opened.is_draft));
    assert_eq!(pull.closes, [format!("#{issue}")]);
    assert!(pull.checks.iter().any(|check| check.name == "live" && check.state == CheckState::Passed), "{pull:?}");
    assert!(host.stock().unwrap().pulls.iter().any(|pull| pull.number == number));

    let (method, enqueue) = (policy.methods[0], policy.has_queue);
    let merge = |head| host.merge(&Merge { number, head, method, title: &name, message: "A live test.", enqueue });
    let wrong = pull.base_tip.clone().unwrap();
    assert!(matches!(merge(&wrong), Ok(MergeAnswer::Refused(_))));
    assert!(matches!(merge(&pull.head), Ok(MergeAnswer::Accepted | MergeAnswer::Enqueued)));
    eventually("the merge", || {
        matches!(facts().state, PullState::Merged { commit: Some(_), at: Some(_) }).then_some(())
    });

    host.close_issue(issue).unwrap();
    host.release_issue(issue).unwrap();
    eventually("the release", || Some(host.issue(issue).unwrap()).filter(|it| !it.is_open && it.assignees.is_empty()));
    assert!(host.take_spent().points > 0);
}
