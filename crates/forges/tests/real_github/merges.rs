use fleetlane_core::config::MergeMethod;
use fleetlane_core::forge::MergeAnswer::{self, Accepted, Enqueued, Refused};
use fleetlane_core::id::Sha;
use fleetlane_forges::{Answer, Host, Merge};
use fleetlane_github_double::{Call, Classic, Fault, GitHub, Method, Role, Rule};

use crate::{assert_denied, assert_unknown, facts, start_with_pull};

fn merge(host: &dyn Host, head: &str, enqueue: bool) -> Answer<MergeAnswer> {
    let (head, method) = (&Sha::new(head), MergeMethod::Squash);
    host.merge(&Merge { number: 1, head, method, title: "Add a", message: "Task: a", enqueue })
}

/// On a server with the asynchronous merge, and on one without. The test gets the head of the pull request.
fn on_both_servers(test: impl Fn(&GitHub, &dyn Host, &str)) {
    for lacks in [None, Some("pulls/merge-async")] {
        let (github, host) = start_with_pull();
        github.state().lacks.extend(lacks);
        let head = github.state().tip("work").unwrap();
        test(&github, &*host, &head);
    }
}

#[track_caller]
fn assert_refused(answer: Answer<MergeAnswer>, words: &str) {
    assert!(matches!(&answer, Ok(Refused(why)) if why.contains(words)), "{answer:?}");
}

#[test]
fn a_merge_has_its_method_and_message() {
    on_both_servers(|github, host, head| {
        github.state().transient_refusals = 1;
        assert_refused(merge(host, head, false), "Base branch was modified");
        assert_eq!(merge(host, head, false), Ok(Accepted));
        assert_eq!(github.state().pull(1).merged.as_ref().unwrap().method, Method::Squash);
        assert_eq!(github.state().git(&["log", "-1", "--format=%B", "main"]), "Add a\n\nTask: a");
    });
}

#[test]
fn no_other_head_merges_and_no_draft() {
    on_both_servers(|github, host, head| {
        let new = github.state().commit("work", "more.txt", "more");
        assert_refused(merge(host, head, false), "Head branch was modified");
        github.state().set_draft(1, true);
        assert_refused(merge(host, &new, false), "draft");
        assert!(github.state().pull(1).merged.is_none());
    });
}

#[test]
fn an_admin_is_not_let_past_the_protection_by_the_older_call() {
    let (github, host) = start_with_pull();
    github.state().lacks.insert("pulls/merge-async");
    github.state().role = Role::Admin;
    github.state().protect("main", Classic::requiring(&["build"]));
    let head = github.state().tip("work").unwrap();
    assert_refused(merge(&*host, &head, false), "blocked");
    assert_eq!(github.requests(Call::Named("pulls/merge-async"))[0].body["bypass_rules"], false);
    assert_eq!(github.count(Call::Named("pulls/merge")), 0);
}

#[test]
fn a_queue_takes_only_this_head_and_gives_it_back() {
    on_both_servers(|github, host, head| {
        github.state().rule("main", Rule::Queue);
        assert!(host.policy("main").unwrap().has_queue);
        assert_refused(merge(host, &"1".repeat(40), true), "Head branch was modified");
        for _ in 0..2 {
            assert_eq!(merge(host, head, true), Ok(Enqueued));
        }
        assert!(facts(host, 1).is_enqueued);
        host.dequeue(1).unwrap();
        host.dequeue(1).unwrap();
        assert!(!facts(host, 1).is_enqueued && github.count(Call::Dequeue) == 1);

        merge(host, head, true).unwrap();
        github.once(Call::Dequeue, Fault::before(|state| state.eject(1)));
        assert_eq!(host.dequeue(1), Ok(()));
    });
}

#[test]
fn a_pending_merge_is_ours_only_if_it_is_of_our_head() {
    let (github, host) = start_with_pull();
    let head = github.state().tip("work").unwrap();
    github.state().leave_merge_pending(1, &head);
    assert_refused(merge(&*host, &"1".repeat(40), false), "another head");
    assert_eq!(merge(&*host, &head, false), Ok(Accepted));
    assert!(github.state().pull(1).merged.is_none());
}

#[test]
fn a_merge_whose_reply_is_lost_is_unknown_and_not_sent_again() {
    for fault in [Fault::LoseReply, Fault::FailAfter(502)] {
        let (github, host) = start_with_pull();
        let head = github.state().tip("work").unwrap();
        github.once(Call::Merge, fault);
        assert_unknown(merge(&*host, &head, false));
        assert!(github.count(Call::Merge) == 1 && github.state().pull(1).merged.is_some());
    }
}

#[test]
fn a_reader_is_denied_the_merge() {
    on_both_servers(|github, host, head| {
        github.state().role = Role::Read;
        assert_denied(merge(host, head, false), "Give the token from GH_ENTERPRISE_TOKEN the right");
    });
}
