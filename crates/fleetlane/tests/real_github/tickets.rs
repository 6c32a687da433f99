//! GitHub's issues, as tickets and as the source of tasks.

use crate::support::*;

/// The task `a` has the ticket `#1`, so its pull request is number 2.
fn with_ticket((world, github): (World, GitHub), script: &str) -> (World, GitHub) {
    github.state().open_issue("Add it", "");
    world.task("a", "ticket: '#1'", script);
    (world, github)
}

#[test]
fn a_ticket_is_claimed_before_the_brief_and_a_commit_message_closes_no_other() {
    let script = "signal running; await go; echo a >a.txt; git add -A; git commit -qm 'Fixes #2'";
    let (world, github) = with_ticket(green("until = 'merged'\nmerge = 'merge'"), script);
    github.state().open_issue("Another", "");
    world.start();
    world.await_signal("running");
    assert_eq!(github.state().issue(1).assignees, [USER]);
    world.signal("go");
    world.settle(0);
    let mut state = github.state();
    assert_eq!((state.issue(1).is_open(), state.issue(1).assignees.len(), state.issue(2).is_open()), (false, 0, true));
}

#[test]
fn a_ticket_that_is_closed_or_someone_elses_gets_no_brief() {
    let (world, github) = with_ticket(green(MERGES), "work");
    github.state().close(1, "completed");
    let taken = github.state().open_issue("Taken", "");
    github.state().issue(taken).assignees = vec!["colleague".into()];
    world.task("b", "ticket: '#2'", "work");
    world.run(3);
    has(&world.held("a"), &["#1 is closed"]);
    has(&world.held("b"), &["#2 is assigned to colleague"]);
    assert_eq!((world.started().len(), github.count(Call::Write)), (0, 0));
}

#[test]
fn a_claim_that_is_silently_ignored_gets_no_brief() {
    let (world, github) = with_ticket(green(MERGES), "work");
    github.once(Call::Assign, Fault::before(|state| state.role = Role::Read));
    world.run(3);
    has(&world.held("a"), &["#1"]);
    assert_eq!((world.started().len(), github.requests(Call::Assign)[0].status), (0, Some(201)));
}

#[test]
fn someone_elses_pull_request_for_the_ticket_is_a_collision() {
    let (world, github) = with_ticket(green(MERGES), "work");
    github.state().open_pull("theirs", "Fixes #1");
    world.run(3);
    has(&world.held("a"), &["colleague has an open pull request for #1: #2"]);
    assert_eq!((&world.lane("a")["collisions"][0]["kind"], world.started().len()), (&json!("branch-owner"), 0));
    world.say("decide a waive --why 'theirs is abandoned'", 0);
    world.settle(0);
    assert_eq!(landed(&github), ["a"]);
}

#[test]
fn an_extra_closing_keyword_holds_the_lane() {
    let (world, github) = with_ticket(protected(MERGES), "work");
    world.start();
    waits_for(&world, "a", &["build (not reported)"]);
    {
        let mut state = github.state();
        let other = state.open_issue("Another", "");
        state.issue(2).body.insert_str(0, &format!("Resolves acme/app#{other}\n\n"));
        state.report(2, passed("build"));
    }
    world.settle(3);
    is_held_unmerged(&world, &github, "a", &["would also close #3"]);
}

#[test]
fn on_another_base_than_the_default_the_keyword_is_flagged_and_the_ticket_closed_all_the_same() {
    let (world, github) = with_ticket(green(MERGES), "work");
    github.state().commit("trunk", "trunk.txt", "");
    github.state().default_branch = "trunk".into();
    world.run(0);
    has(&world.say("events", 0), &["main is not the default branch"]);
    assert_eq!((github.state().issue(1).is_open(), github.count(Call::UpdateIssue)), (false, 1));
}

#[test]
fn a_skip_comments_once_though_the_reply_is_lost() {
    let (world, github) = with_ticket(green(""), "work");
    world.run(0);
    github.times(2, Call::Comment, Fault::LoseReply);
    world.say("skip a --why NOT-WANTED", 0);
    world.fleetlane(&["run"], 0);
    let mut state = github.state();
    assert_eq!([1, 2].map(|number| state.issue(number).comments.len()), [1, 1]);
    assert_eq!([1, 2].map(|number| state.issue(number).is_open()), [true, false]);
    has(&state.issue(1).comments[0].body, &["NOT-WANTED"]);
}

#[test]
fn issues_arrive_as_drafts_with_their_edges_and_pull_requests_do_not() {
    let (world, github) = hosted("");
    {
        let mut state = github.state();
        let [parent, first, second] = ["Whole", "First", "Second"].map(|it| state.open_issue(it, "- [ ] It works."));
        (state.issue(first).parent, state.issue(second).parent) = (Some(parent), Some(parent));
        state.issue(second).blocked_by = vec![first];
        state.open_pull("theirs", "- [ ] It is no task.");
    }
    world.say("import issues", 0);
    let tasks = world.json(&["status"])["tasks"].take();
    assert_eq!(each(&tasks, "status"), ["draft"; 3]);
    let second = world.json(&["show", "issue-3"]);
    assert_eq!((&second["needs"], &second["parent"]), (&json!(["issue-2"]), &json!("issue-1")));
    assert_eq!(github.count(Call::Write), 0);
}
