//! What people do to a lane's branch and pull request.

use crate::pulls::*;
use crate::support::*;

#[test]
fn by_default_a_person_merges_and_what_waits_for_that_goes_on_after_it() {
    let (world, gitea) = hosted("");
    world.task("a", "writes: a.txt", "work");
    world.task("b", "needs: a", "work");
    world.task("c", "writes: [a.txt, c.txt]", "work");
    has(&world.run(3).stdout, &["3 tasks will wait for a person's merge"]);
    let pull = gitea.again(&world.lane("a")["pull"]);
    assert_eq!(
        (&pull["draft"], &pull["merged"], &world.lane("a")["state"]),
        (&json!(false), &json!(false), &json!("ready"))
    );
    assert_eq!((world.started(), world.status("a")), (vec!["a".to_owned()], "active".to_owned()));
    has(&world.say("decisions", 0), &[text(&pull["html_url"])]);
    world.fleetlane(&["wait", "a"], 0);
    world.fleetlane(&["wait", "c"], 3);

    gitea.merge(&pull);
    world.fleetlane(&["wait", "a"], 0);
    assert_eq!(world.status("a"), "done");
    world.fleetlane(&["run", "b", "c"], 0);
    assert_eq!(world.lane("a")["merge"]["commit"], gitea.again(&pull)["merge_commit_sha"]);
    assert!(world.files(text(&world.lane("b")["base_sha"])).contains(&"a.txt".to_owned()));
}

#[test]
fn a_persons_commit_voids_the_evidence_and_is_never_overwritten() {
    let script = "if [ $N = 1 ]; then work; else git reset -q --hard $FLEETLANE_BASE; echo new >b.txt; save; fi";
    let (world, gitea) = started(MERGES, "", script);
    let first = gitea.awaited(&world, "a");
    let theirs = push_as_a_person(&world, &gitea, "fleetlane/a", "echo mine >mine.txt");
    gitea.report(&first, "build", "success");
    until("new reviews", || world.log("second").len() == 2);
    let second = gitea.awaited(&world, "a");
    assert_eq!((text(&second["head"]["sha"]), &world.log("first")[1].1), (theirs.as_str(), &theirs));

    gitea.report(&second, "build", "failure");
    until("a second worker", || world.workers("a") == 2);
    let third = gitea.pass(&world, "a");
    world.git(&format!("merge-base --is-ancestor {theirs} {}", text(&third["head"]["sha"])));
    world.settle(0);
    assert_eq!(landed(&world), ["a"]);
    has(&world.files("origin/main").join(" "), &["b.txt", "mine.txt"]);
}

#[test]
fn a_persons_commit_has_to_be_in_scope_too() {
    let (world, gitea) = started("until = 'merged'\nlimits.attempts = 1", "writes: a.txt", "work");
    gitea.awaited(&world, "a");
    push_as_a_person(&world, &gitea, "fleetlane/a", "git mv README.md b.md");
    world.settle(3);
    has(&world.held("a"), &["README.md is outside the write set"]);
}

#[test]
fn a_push_that_conflicts_with_the_workers_holds_the_lane() {
    let script = "[ $N = 1 ] || await go; echo $N >a.txt; save";
    let (world, gitea) = started(MERGES, "", script);
    gitea.report(&gitea.awaited(&world, "a"), "build", "failure");
    until("a second worker", || world.workers("a") == 2);
    let theirs = push_as_a_person(&world, &gitea, "fleetlane/a", "echo mine >a.txt");
    world.signal("go");
    world.settle(3);
    has(&world.held("a"), &["conflicts with its work in a.txt"]);
    has(&world.git("ls-remote origin refs/heads/fleetlane/a"), &[&theirs]);
    assert_eq!(world.git("show fleetlane/a:a.txt"), "2");
}

#[test]
fn a_closed_pull_request_holds_the_lane_and_a_retry_opens_another() {
    let (world, gitea) = started(MERGES, "", "work");
    world.task("b", "needs: a", "work");
    world.add();
    let first = gitea.awaited(&world, "a");
    gitea.api("PATCH", &format!("pulls/{}", first["number"]), json!({"state": "closed"}));
    world.settle(3);
    has(&world.held("a"), &["someone has closed #1 without a merge"]);
    assert_eq!(world.ready().len(), 0);
    world.fleetlane(&["retry", "a"], 0);
    assert_eq!(gitea.pass(&world, "a")["number"], 2);
    world.settle(0);
}

#[test]
fn a_merge_while_a_worker_runs_ends_it_and_keeps_its_work() {
    let script = "echo $N >a.txt; save; [ $N = 1 ] || { echo draft >left.txt; signal running; await never; }";
    let (world, gitea) = hosted("required_checks = 'build'");
    world.task("a", "", script);
    world.start();
    let pull = gitea.awaited(&world, "a");
    gitea.report(&pull, "build", "failure");
    world.await_signal("running");
    gitea.api("PATCH", &format!("pulls/{}", pull["number"]), json!({"title": "Do a"}));
    gitea.merge(&pull);
    world.fleetlane(&["run"], 0);
    assert_eq!((world.status("a").as_str(), world.git("show fleetlane/a:a.txt").as_str()), ("done", "2"));
    let saved = world.git("for-each-ref '--format=%(refname)' refs/fleetlane/saved/a");
    assert_eq!(world.git(&format!("show {saved}:left.txt")), "draft");
}

#[test]
fn another_base_holds_the_lane_until_it_is_set_back() {
    let (world, gitea) = started(MERGES, "", "work");
    world.git("push -q origin main:other");
    let pull = gitea.awaited(&world, "a");
    let path = format!("pulls/{}", pull["number"]);
    until("the branch to be known", || gitea.try_api("PATCH", &path, json!({"base": "other"})).0 == 201);
    gitea.report(&pull, "build", "success");
    world.settle(3);
    has(&world.held("a"), &["is now for other"]);
    gitea.api("PATCH", &path, json!({"base": "main"}));
    world.fleetlane(&["run"], 0);
    assert_eq!(landed(&world), ["a"]);
}

#[test]
fn someone_elses_branch_on_the_remote_is_never_touched() {
    let (world, _gitea) = hosted(MERGES);
    world.git("push -q origin main:refs/heads/fleetlane/a");
    world.task("a", "", "work");
    world.task("b", "", "signal running; await go; work");
    world.start();
    world.await_signal("running");
    world.git("push -q origin main:refs/heads/fleetlane/b");
    world.signal("go");
    world.settle(3);
    for id in ["a", "b"] {
        has(&world.held(id), &["Fleetlane did not create it"]);
        assert_eq!(world.lane(id)["collisions"][0]["kind"], "branch-owner");
        has(&world.git(&format!("ls-remote origin refs/heads/fleetlane/{id}")), &[&world.git("rev-parse main")]);
    }
    assert_eq!(world.started(), ["b"]);
}

#[test]
fn a_hold_waits_for_anyones_pull_request() {
    let (world, gitea) = hosted(MERGES);
    world.git("push -q origin main:other");
    push_as_a_person(&world, &gitea, "other", "echo theirs >theirs.txt");
    let pull = gitea.bot().api("POST", "pulls", json!({"title": "Theirs", "head": "other", "base": "main"}));
    world.task("a", "", "test -e theirs.txt && work");
    world.add();
    world.say(&format!("hold a --until-merged {} --why 'it builds on that'", text(&pull["html_url"])), 0);
    has(&world.say("hold a --until-merged 'no such' --why x", 2), &["no task or pull request"]);
    world.fleetlane(&["run"], 3);
    assert_eq!(world.started().len(), 0);
    gitea.merge(&pull);
    world.fleetlane(&["run"], 0);
    has(text(&world.lane("a")["holds"][0]["ended_by"]), &["#1 merged as"]);
}
