use fleetlane_core::forge::PullState;
use fleetlane_forges::NewPull;
use fleetlane_github_double::{Call, Fault, Method};

use crate::{assert_denied, assert_unknown, facts, start, start_with_pull};

const DRAFT: NewPull = NewPull { branch: "fleetlane/a", base: "main", title: "Add a", body: "Why", is_draft: true };

#[test]
fn a_draft_is_opened_changed_and_made_ready_as_gh_reads_it() {
    let (github, host) = start();
    let head = github.state().commit(DRAFT.branch, "a.txt", "a");
    assert!(host.find_pull(DRAFT.branch).unwrap().is_none());
    let opened = host.open_pull(&NewPull { title: &"é".repeat(300), ..DRAFT }).unwrap().unwrap();
    assert_eq!((opened.number, opened.is_draft, opened.head.as_str(), &*opened.body), (1, true, &*head, "Why"));

    host.set_body(1, "Why, and \"how\"").unwrap();
    host.mark_ready(1).unwrap();
    host.mark_ready(1).unwrap();
    assert_eq!(github.count(Call::MarkReady), 1);
    let found = host.find_pull(DRAFT.branch).unwrap().unwrap();
    assert_eq!((found.url, found.is_draft, &*found.body), (opened.url, false, "Why, and \"how\""));
    let seen = github.gh(&["pr", "view", "1", "--json", "isDraft,body", "--jq", "[.isDraft, .body] | @tsv"]);
    assert_eq!(seen.trim(), "false\tWhy, and \"how\"");
}

#[test]
fn a_repository_without_drafts_opens_none() {
    let (github, host) = start();
    assert_denied(host.open_pull(&DRAFT), "422");
    github.state().commit(DRAFT.branch, "a.txt", "a");
    github.state().has_drafts = false;
    assert!(host.open_pull(&DRAFT).unwrap().is_none());
    assert!(!host.open_pull(&NewPull { is_draft: false, ..DRAFT }).unwrap().unwrap().is_draft);
}

#[test]
fn after_a_lost_reply_nothing_is_sent_again_and_the_pull_request_is_found() {
    let (github, host) = start();
    github.state().commit(DRAFT.branch, "a.txt", "a");
    github.once(Call::CreatePull, Fault::LoseReply);
    assert_unknown(host.open_pull(&DRAFT));
    assert_eq!(github.count(Call::CreatePull), 1);
    assert_eq!(host.find_pull(DRAFT.branch).unwrap().unwrap().number, 1);
    assert_unknown(host.open_pull(&DRAFT));
}

#[test]
fn the_open_one_is_found_before_the_newest_and_a_forks_never() {
    let (github, host) = start_with_pull();
    let newer = github.state().open_pull("work", "");
    let forked = github.state().open_pull("work", "");
    github.state().pull(forked).is_from_fork = true;
    host.close_pull(newer).unwrap();
    assert_eq!(host.find_pull("work").unwrap().unwrap().number, 1);
    host.close_pull(1).unwrap();
    let found = host.find_pull("work").unwrap().unwrap();
    assert_eq!((found.number, found.state), (newer, PullState::Closed));
    assert!(host.find_pull("work\") { id } #").unwrap().is_none());
}

#[test]
fn a_merged_pull_request_is_not_closed() {
    let (github, host) = start_with_pull();
    github.state().merge(1, Method::Squash);
    host.close_pull(1).unwrap();
    assert!(matches!(facts(&*host, 1).state, PullState::Merged { .. }));
    assert_eq!(github.count(Call::Write), 0);
}
