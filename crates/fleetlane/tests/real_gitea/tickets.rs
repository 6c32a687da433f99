//! The forge's issues as tickets.

use crate::pulls::*;
use crate::support::*;

#[test]
fn a_ticket_is_claimed_before_the_brief_and_closed_by_its_last_task_alone() {
    let (world, gitea) = hosted(MERGES);
    let (ticket, other) = (gitea.issue("Both", ""), gitea.issue("Another", ""));
    world.task("a", "ticket: '#1'", "signal running; await go; echo a >a.txt; git add -A; git commit -qm 'Fixes #2'");
    write(
        world.root.join("tasks/b.md"),
        "---\nticket: '#1'\nneeds: a\n---\n# Fix #2\n## Goal\nCloses #2\n## Acceptance\n- Resolves #2\n",
    );
    world.configure("forge = 'gitea'\nuntil = 'merged'\nmerge = 'merge'");
    world.start();
    world.await_signal("running");
    let issue = |number: u64| gitea.get(&format!("issues/{number}"));
    assert_eq!(each(&issue(ticket)["assignees"], "login"), ["admin"]);
    world.signal("go");
    world.settle(0);
    has(text(&gitea.again(&world.lane("a")["pull"])["body"]), &["Part of #1"]);
    assert_eq!(issue(ticket)["state"], "open");

    world.fleetlane(&["run"], 0);
    has(text(&gitea.again(&world.lane("b")["pull"])["body"]), &["Closes #1", "Closes issue #2"]);
    assert_eq!([&issue(ticket)["state"], &issue(other)["state"]], ["closed", "open"]);
    assert!(issue(ticket)["assignees"].as_array().is_none_or(Vec::is_empty));
}

#[test]
fn children_are_part_of_their_parents_ticket_which_is_closed_after_the_last() {
    let (world, gitea) = hosted(MERGES);
    world.vague("epic", &format!("ticket: '#{}'", gitea.issue("Both", "")), "The epic");
    world.task("a", "parent: epic", "work");
    world.task("b", "parent: epic\nneeds: a", "work");
    world.run(0);
    for task in ["a", "b"] {
        has(text(&gitea.again(&world.lane(task)["pull"])["body"]), &["Part of #1"]);
    }
    assert_eq!(gitea.get("issues/1")["state"], "closed");
}

#[test]
fn a_ticket_that_is_closed_or_someone_elses_gets_no_brief() {
    let (world, gitea) = hosted(MERGES);
    for (id, change) in [("closed", json!({"state": "closed"})), ("taken", json!({"assignees": ["bot"]}))] {
        let number = gitea.issue(id, "");
        gitea.api("PATCH", &format!("issues/{number}"), change);
        world.task(id, &format!("ticket: '#{number}'"), "work");
    }
    world.run(3);
    has(&world.held("closed"), &["#1 is closed"]);
    has(&world.held("taken"), &["#2 is assigned to bot"]);
    assert_eq!(world.started().len(), 0);
}

#[test]
fn someone_elses_pull_request_for_the_ticket_is_a_collision_that_only_a_decision_ends() {
    let (world, gitea) = hosted(MERGES);
    gitea.issue("Add it", "");
    world.git("push -q origin main:other");
    push_as_a_person(&world, &gitea, "other", "echo theirs >theirs.txt");
    gitea.bot().api("POST", "pulls", json!({"title": "Theirs", "body": "Fixes #1", "head": "other", "base": "main"}));
    world.task("a", "ticket: '#1'", "work");
    world.run(3);
    has(&world.held("a"), &["bot has an open pull request for #1: #2"]);
    let collision = &world.lane("a")["collisions"][0];
    assert_eq!([&collision["kind"], &collision["state"]], ["branch-owner", "open"]);
    gitea.api("PATCH", "pulls/2", json!({"state": "closed"}));
    world.fleetlane(&["run"], 3);
    assert_eq!(world.started().len(), 0);
    gitea.api("PATCH", "pulls/2", json!({"state": "open"}));
    world.say("decide a waive --why 'theirs is abandoned'", 0);
    world.settle(0);
}

#[test]
fn a_rival_that_comes_later_keeps_the_pull_request_a_draft() {
    let (world, gitea) = hosted("required_checks = 'build'");
    world.task("a", &format!("ticket: {}", gitea.issue("Add it", "")), "work");
    world.start();
    let pull = gitea.awaited(&world, "a");
    world.git("push -q origin main:other");
    push_as_a_person(&world, &gitea, "other", "echo theirs >theirs.txt");
    gitea.bot().api("POST", "pulls", json!({"title": "Theirs", "body": "Fixes #1", "head": "other", "base": "main"}));
    gitea.report(&pull, "build", "success");
    world.settle(3);
    has(&world.held("a"), &["bot has an open pull request"]);
    assert_eq!(gitea.again(&pull)["draft"], true);
}

#[test]
fn a_keyword_that_a_person_adds_holds_the_lane_and_their_words_stay() {
    let (world, gitea) = started(MERGES, "", "work");
    let pull = gitea.awaited(&world, "a");
    let body = format!("Fixes #{}\n\n{}", gitea.issue("Another", ""), text(&pull["body"]));
    gitea.api("PATCH", "pulls/1", json!({"body": body}));
    gitea.report(&pull, "build", "success");
    world.settle(3);
    has(&world.held("a"), &["would also close #2"]);
    world.say("decide a waive --why 'it does fix that'", 0);
    world.settle(0);
    has(text(&gitea.again(&pull)["body"]), &["Fixes #2\n", "set a gate aside"]);
}

#[test]
fn a_skip_comments_on_the_ticket_and_closes_the_pull_request() {
    let (world, gitea) = hosted("");
    world.task("a", &format!("ticket: '#{}'", gitea.issue("Add it", "")), "work");
    world.run(0);
    world.say("skip a --why 'NOT-WANTED'", 0);
    has(text(&gitea.get("issues/1/comments")[0]["body"]), &["NOT-WANTED"]);
    assert_eq!([&gitea.get("issues/1")["state"], &gitea.get("pulls/2")["state"]], ["open", "closed"]);
    assert_eq!(world.git("show fleetlane/a:a.txt"), "a");
}

#[test]
fn a_pull_request_stops_closing_a_ticket_that_gains_a_task() {
    let (world, gitea) = hosted("");
    let ticket = format!("ticket: '#{}'", gitea.issue("Add it", ""));
    world.task("a", &ticket, "work");
    world.run(0);
    has(text(&gitea.get("pulls/2")["body"]), &["Closes #1"]);
    world.task("b", &format!("{ticket}\nneeds: a"), "work");
    world.run(3);
    has(text(&gitea.get("pulls/2")["body"]), &["Part of #1"]);
    assert_eq!(world.lane("a")["state"], "ready");
}
