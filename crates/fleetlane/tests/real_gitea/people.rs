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
    has(&world.git("log -1 --format=%B origin/main"), &["Co-authored-by: A person <person@example.invalid>"]);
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

/// The task `a`, with its pull request ready and green.
fn opened(front: &str) -> (World, Gitea, serde_json::Value) {
    let (world, gitea) = hosted("");
    world.task("a", front, "work");
    world.run(0);
    let pull = gitea.again(&world.lane("a")["pull"]);
    (world, gitea, pull)
}

#[test]
fn a_commit_that_a_person_takes_off_the_branch_stays_off() {
    let (world, gitea, pull) = opened("");
    let own = text(&pull["head"]["sha"]);
    let runs_until_at = |head: &str| {
        until("the forge to show the push", || gitea.again(&pull)["head"]["sha"] == head);
        world.fleetlane(&["run"], 0);
        assert_eq!((text(&world.lane("a")["head_sha"]), text(&gitea.again(&pull)["head"]["sha"])), (head, head));
    };
    runs_until_at(&push_as_a_person(&world, &gitea, "fleetlane/a", "echo key >oops.txt"));
    world.git(&format!("push -qf origin {own}:refs/heads/fleetlane/a"));
    runs_until_at(own);
}

#[test]
fn a_commit_that_a_person_takes_off_does_not_come_back_with_the_workers_next() {
    let script = "[ $N = 1 ] || { signal running; await go; }; echo $N >a.txt; save";
    let (world, gitea) = started(MERGES, "", script);
    let own = gitea.awaited(&world, "a")["head"]["sha"].take();
    push_as_a_person(&world, &gitea, "fleetlane/a", "echo key >oops.txt");
    until("new reviews", || world.log("second").len() == 2);
    gitea.report(&gitea.awaited(&world, "a"), "build", "failure");
    world.await_signal("running");
    world.git(&format!("push -qf origin {}:refs/heads/fleetlane/a", text(&own)));
    world.signal("go");
    until("the next reviews", || world.log("second").len() == 3);
    gitea.pass(&world, "a");
    world.settle(0);
    assert_eq!((landed(&world), world.git("show origin/main:a.txt")), (vec!["a".to_owned()], "2".to_owned()));
    assert!(!world.files("origin/main").contains(&"oops.txt".to_owned()));
}

#[test]
fn what_is_taken_off_the_base_never_comes_back_with_a_lane() {
    for changes in ["", MERGES] {
        let (world, gitea) = hosted(changes);
        push_as_a_person(&world, &gitea, "main", "echo key >leak.txt");
        gitea.protect(&["build"], json!({"enable_push": true, "enable_force_push": true}));
        world.task("a", "", "work");
        world.start();
        let pull = gitea.awaited(&world, "a");
        if changes.is_empty() {
            gitea.report(&pull, "build", "success");
            world.settle(0);
        }
        world.git("push -qf origin main");
        gitea.report(&pull, "build", "success");
        until("the forge to show it", || gitea.again(&pull)["base"]["sha"] == world.git("rev-parse main").as_str());
        world.fleetlane(&["run"], 3);
        has(&world.held("a"), &["main was rewritten"]);
        assert_eq!((world.workers("a"), landed(&world).len()), (1, 0));

        world.say("retry a --fresh", 0);
        gitea.pass(&world, "a");
        world.settle(0);
        assert!(!world.files(text(&world.lane("a")["head_sha"])).contains(&"leak.txt".to_owned()));
    }
}

#[test]
fn a_skip_that_comes_after_a_persons_merge_records_the_merge() {
    let (world, gitea, pull) = opened("");
    gitea.merge(&pull);
    has(&world.say("skip a", 0), &["merged"]);
    assert_eq!(world.status("a"), "done");
    assert_eq!(gitea.get("issues/1/comments"), json!([]));
}

#[test]
fn what_the_forge_could_not_be_told_shows_and_is_sent_by_the_next_run() {
    let (mut world, gitea, pull) = opened("");
    let token = world.env.insert("GITEA_TOKEN".into(), "wrong".into()).unwrap();
    for _ in 0..2 {
        has(&world.fleetlane(&["run"], 0).stdout, &["#1 was green, and cannot be read", "401"]);
    }
    world.say("skip a", 0);
    has(&world.say("status", 0), &["#1 may still be open", "401"]);
    world.env.insert("GITEA_TOKEN".into(), token);
    world.fleetlane(&["run"], 0);
    assert_eq!(gitea.again(&pull)["state"], "closed");
    assert!(!world.say("status", 0).contains("may still be open"));
}

#[test]
fn a_draft_that_a_person_has_marked_ready_gets_no_unreviewed_commit() {
    let script = "[ $N = 1 ] || { signal running; await go; echo >broken; }; echo $N >a.txt; save";
    let (world, gitea) = started("checks = 'test ! -e broken'", "", script);
    let pull = gitea.awaited(&world, "a");
    gitea.report(&pull, "build", "failure");
    world.await_signal("running");
    gitea.api("PATCH", "pulls/1", json!({"title": "Do a"}));
    world.signal("go");
    world.settle(3);
    has(&world.git("ls-remote origin refs/heads/fleetlane/a"), &[text(&pull["head"]["sha"])]);
    has(text(&gitea.again(&pull)["body"]), &["It has not passed its gates yet"]);
}

#[test]
fn a_green_pull_request_says_that_its_lane_is_stopped_and_a_deleted_one_is_replaced() {
    let (world, gitea, pull) = opened("");
    world.say("stop a", 0);
    has(text(&gitea.again(&pull)["body"]), &["This lane is held:** stopped by the operator"]);
    gitea.api("DELETE", "issues/1", json!({}));
    world.say("retry a", 0);
    world.settle(3);
    has(&world.held("a"), &["no longer has #1"]);
    world.say("retry a", 0);
    world.settle(0);
    assert_eq!(world.lane("a")["pull"]["number"], 2);
}

#[test]
fn a_merge_with_git_is_noticed() {
    let (world, gitea, pull) = opened("");
    world.git("push -q origin fleetlane/a:main");
    until("the forge to show it", || gitea.again(&pull)["base"]["sha"] == pull["head"]["sha"]);
    has(&world.fleetlane(&["run"], 3).stdout, &["main has its change", "decide a done"]);
    world.say("decide a done --why seen", 0);
    assert_eq!(world.lane("a")["merge"]["commit"], pull["head"]["sha"]);
    until("its pull request to end", || gitea.again(&pull)["state"] == "closed");
}

#[test]
fn someone_elses_trailer_is_no_merge() {
    let (world, gitea) = started(MERGES, "", "work");
    gitea.awaited(&world, "a");
    world.sh("echo x >x.txt; git add x.txt; git commit -qm 'Other' -m 'Task: a'; git push -q origin main");
    let pull = gitea.pass(&world, "a");
    world.settle(0);
    assert_eq!(gitea.again(&pull)["merged"], true);
}

#[test]
fn a_token_in_the_remotes_url_is_never_shown() {
    let (world, gitea) = hosted("");
    let (scheme, rest) = gitea.remote().split_once("://").map(|(a, b)| (a.to_owned(), b.to_owned())).unwrap();
    let host = rest.rsplit('@').next().unwrap();
    world.git(&format!("remote set-url origin {scheme}://0ld-t0ken@{host}"));
    world.git("config credential.helper ''");
    world.task("a", "", "work");
    let said = world.run(3).stdout + &world.say("events", 0) + &world.say("show a --json", 0);
    has(&said, &["could not read Password"]);
    assert!(!said.contains("0ld-t0ken"), "{said}");
}
