//! One graph over several repositories.

use rustix::process::Signal;

use crate::inbox::Inbox;
use crate::support::*;

const API: &str = "base = 'trunk'\nchecks = ['test -f API.md']\n";

/// Home, and beside it `api`, which has a base and checks of its own.
fn two_repositories(changes: &str) -> World {
    let w = world(&format!("{changes}\nreviewers = []\nrepos.api.path = '../api'"));
    write(w.root.join("api/fleetlane.toml"), API);
    w.sh("cd ../api; git init -q -b trunk; echo api >API.md; git add -A; git commit -qm first");
    w
}

fn landed_in_api(w: &World) -> String {
    w.git("-C ../api log --first-parent --reverse '--format=%(trailers:key=Task,valueonly)' trunk | xargs")
}

#[test]
fn needs_cross_repositories_and_each_has_its_own_base_and_checks() {
    let w = two_repositories("");
    w.check("test ! -f API.md");
    w.task("server", "repo: api", "work");
    w.task("client", "needs: server", "test -f \"$W/api/server.txt\" && work");
    w.task("docs", "repo: api\nneeds: client", "test -f server.txt && work");
    w.add();
    assert_eq!(w.json(&["campaign", "start", "Ship it"])["campaign"]["repos"][0], "api");
    has(&w.say("run", 0), &["into api's trunk"]);
    assert_eq!((landed_in_api(&w), w.landed()), ("server docs".to_owned(), vec!["client".to_owned()]));
    assert_eq!(each(&w.lane("server")["receipts"], "command"), ["test -f API.md"]);
    has(&w.say("diff server", 0), &["+++ b/server.txt"]);

    w.say("clean --all --yes", 0);
    assert_eq!(w.git("-C ../api worktree list | wc -l"), "1");
    assert_eq!(w.git("-C ../api for-each-ref '--format=%(refname)'"), "refs/heads/trunk");
}

#[test]
fn the_same_path_in_two_repositories_is_no_collision() {
    let w = two_repositories("");
    let script = "signal $T; await here; await there; echo $T >same.txt";
    w.task("here", "writes: same.txt", script);
    w.task("there", "writes: same.txt\nrepo: api", script);
    w.run(0);
    assert_eq!(w.lane("there")["collisions"], serde_json::json!([]));
}

#[test]
fn uncommitted_instructions_hold_only_their_own_repositorys_lanes() {
    let w = two_repositories("");
    write(w.root.join("api/AGENTS.md"), "Use tabs.\n");
    w.task("here", "", "work");
    w.task("there", "repo: api", "work");
    w.run(3);
    has(&w.held("there"), &["in api", "AGENTS.md"]);
    assert_eq!(w.started(), ["here"]);
}

#[test]
fn a_plan_for_a_repository_gives_tasks_in_it() {
    let w = two_repositories(PLANNERS.split_once("[roles.shaper]").unwrap().0);
    write(w.root.join("api/fleetlane.toml"), format!("{API}{PLANNERS}"));
    w.say("plan --repo api 'Mend the thing'", 0);
    assert_eq!(w.json(&["show", "repair"])["repo"], "api");
    has(&w.say("plan --repo nowhere 'Mend the thing'", 2), &["[repos.nowhere]"]);
}

#[test]
fn a_new_conductor_adopts_a_worker_in_another_repository() {
    let w = two_repositories("");
    w.task("there", "repo: api", "signal up; await go; work");
    w.add();
    let conductor = w.spawn(&["run"]);
    w.await_signal("up");
    end(conductor, Signal::KILL);
    w.signal("go");
    w.say("run", 0);
    assert_eq!((landed_in_api(&w), w.workers("there")), ("there".to_owned(), 1));
}

#[test]
fn a_missing_or_misconfigured_repository_stops_only_its_own_tasks() {
    let cases = [
        ("mv ../api ../away", "mv ../away ../api", "the repository api is missing"),
        ("echo 'chekcs = []' >>../api/fleetlane.toml", "git -C ../api checkout -q .", "unknown key `chekcs`"),
    ];
    for (spoil, mend, cause) in cases {
        let w = two_repositories("");
        w.task("here", "", "work");
        w.task("one", "repo: api", "work");
        w.task("two", "repo: api", "work");
        w.add();
        w.sh(spoil);
        has(&w.say("run", 3), &[cause, "api"]);
        assert_eq!(w.landed(), ["here"]);
        has(&w.say("why one", 0), &[cause]);
        assert_eq!(w.subjects().len(), 1);

        w.sh(mend);
        w.say("run", 0);
    }
}

#[test]
fn a_repository_that_goes_missing_during_a_run_loses_nothing() {
    let w = two_repositories("");
    w.task("there", "repo: api", "if [ $N = 1 ]; then work; echo loose >loose.txt; signal up; await go; fi");
    w.task("here", "", "await go; work");
    w.start();
    w.await_signal("up");
    w.sh("mv ../api ../away");
    w.signal("go");
    w.settle(3);
    assert_eq!(w.landed(), ["here"]);
    has(&w.held("there"), &["the repository api is missing"]);
    has(&w.say("retry there", 2), &["put it back"]);

    w.sh("mv ../away ../api");
    w.paste("retry there");
    w.settle(0);
    assert_eq!(w.git("-C ../api show trunk:there.txt trunk:loose.txt"), "there\nloose");
    assert!(w.subjects().is_empty());
}

#[test]
fn a_task_for_an_unknown_repository_names_the_table_to_add() {
    let w = two_repositories("");
    w.task("lost", "repo: apy", "work");
    has(&w.say("add ../tasks", 2), &["there is no repository apy", "[repos.apy]"]);
}

#[test]
fn the_lanes_that_one_missing_repository_holds_are_one_question() {
    let w = two_repositories("");
    ["one", "two"].into_iter().for_each(|id| w.task(id, "repo: api", "work"));
    w.add();
    w.say("pause", 0);
    w.say("dispatch", 0);
    w.sh("mv ../api ../away");
    w.say("resume", 0);
    w.settle(3);
    assert_eq!(w.subjects(), ["fault"]);
    has(text(&w.asked("fault")["question"]), &["the repository api is missing"]);

    w.sh("mv ../away ../api");
    w.paste("retry");
    w.settle(0);
}

#[test]
fn one_id_in_two_trackers_is_two_tickets() {
    let w =
        two_repositories("tracker = { state = ['cat'], close = ['sh', '-c', 'echo closed - >$0'], assignee = 'us' }");
    let tracker = "[tracker]\nstate = ['cat']\nclose = ['sh', '-c', 'echo closed - >$0']\nassignee = 'us'\n";
    write(w.root.join("api/fleetlane.toml"), format!("{API}{tracker}"));
    w.sh("echo open us >12; echo open alice >../api/12");
    w.task("here", "ticket: 12", "work");
    w.task("there", "ticket: 12\nrepo: api", "work");
    w.add();
    w.say("queue there --distinct", 0);
    w.say("run", 3);
    has(&w.held("there"), &["api:12 is assigned to alice"]);
    assert_eq!(w.sh("cat 12 ../api/12 | xargs").trim(), "closed - open alice");
}

#[test]
fn a_child_inherits_a_ticket_only_from_its_own_tracker() {
    let tracker = "tracker = { state = ['cat'], close = ['sh', '-c', 'echo closed - >$0'] }";
    for (own, tickets) in [(tracker, "open us open us"), ("", "closed - open us")] {
        let w = two_repositories(tracker);
        write(w.root.join("api/fleetlane.toml"), format!("{API}{own}"));
        w.sh("echo open us | tee 7 >../api/7");
        w.vague("epic", "ticket: 7", "The epic");
        w.task("there", "parent: epic\nrepo: api", "work");
        w.run(0);
        assert_eq!(w.sh("cat 7 ../api/7 | xargs").trim(), tickets);
    }
}

#[test]
fn a_repository_that_comes_back_takes_no_worktree_from_another() {
    let w = two_repositories("");
    w.task("first", "repo: api", "work");
    w.run(0);
    w.sh("mv ../api ../moved");
    w.configure("reviewers = []\nrepos.api.path = '../moved'");
    w.say("clean", 0);
    w.task("here", "", "signal up; await there; work; git rev-parse --git-common-dir >\"$W/where\"");
    w.start();
    w.await_signal("up");
    w.task("there", "repo: api", "signal there; work");
    w.run(0);
    assert!(!w.read("where").contains("moved"), "{}", w.read("where"));
}

#[test]
fn cleaning_the_other_repository_leaves_homes_lanes_their_branches() {
    let w = two_repositories("");
    w.task("s", "repo: api", "work; [ $FLEETLANE_ATTEMPT != 1 ] || fleetlane release blocked --note 'Which?'");
    w.run(3);
    w.sh(&format!("cd ../api; echo 'reviewers = []' >>fleetlane.toml; '{}' clean --all --yes", w.binary.display()));
    w.say("retry s --fresh", 0);
    w.settle(0);
    assert_eq!(landed_in_api(&w), "s");
}

#[test]
fn a_lanes_record_names_its_repository_and_its_ticket() {
    let w = two_repositories("");
    w.task("a", "repo: api\nticket: T-1", "work");
    w.run(0);
    let lane = w.lane("a");
    assert_eq!([&lane["repo"], &lane["ticket"]], ["api", "T-1"]);
}

#[test]
fn another_repository_is_new_scope_for_a_campaign() {
    let w = two_repositories("");
    w.task("a", "", "work");
    w.add();
    w.say("campaign start 'Ship it' a", 0);
    w.task("a", "repo: api", "work");
    w.add();
    has(&w.say("dispatch a", 3), &["a is for api, which is not part of the campaign"]);
    w.say("campaign add a --why 'It has moved'", 0);
    w.say("run", 0);
    assert_eq!(landed_in_api(&w), "a");
}
