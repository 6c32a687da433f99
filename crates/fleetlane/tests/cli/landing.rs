//! Trains, and a base that moves.

use std::collections::BTreeSet;

use crate::support::*;

/// Makes all these tasks ready while the first train's check hangs. Trains then run `check`.
fn one_train(ids: &[&str], check: &str) -> World {
    let w = world("reviewers = ['first']\nlimits = { checks = 1, reviews = 8 }");
    for id in ids {
        w.task(id, "", "if [ $N = 1 ]; then work; else fleetlane release failed; fi");
    }
    w.reviewer("first", "await moved; pass");
    w.check(&format!(r#"[ -n "$T" ] || await go; {check} && git rev-parse HEAD^{{tree}} >>"$W/green""#));
    w.start();
    until("every review", || w.log("first").len() == ids.len());
    w.commit("later.txt", "later");
    w.signal("moved");
    ids.iter().for_each(|id| w.reach(id, "train"));
    w.signal("go");
    w
}

/// The trees that Fleetlane has moved main to, and that no check had passed.
fn unproven(w: &World) -> Vec<String> {
    let (moves, green) = (w.git("reflog --format='%T %gs' main"), w.read("green"));
    let trees: Vec<_> = moves.lines().filter(|line| !line.contains(" commit")).map(|line| &line[..40]).collect();
    assert!(!trees.is_empty());
    trees.into_iter().filter(|tree| !green.contains(tree)).map(str::to_owned).collect()
}

#[test]
fn ready_lanes_share_one_run_of_the_checks() {
    let ids = ["a", "b", "c", "d", "e"];
    let w = one_train(&ids, "true");
    w.settle(0);
    assert_eq!(sorted(w.landed()), ids);
    assert!(w.checked("train").len() <= 3, "{:?}", w.log("check"));
    assert!(unproven(&w).is_empty());
    for id in ids {
        let commit = text(&w.lane(id)["merge"]["commit"]).to_owned();
        assert_eq!(w.git(&format!("show --format=%s --name-only {commit}")), format!("Do {id}\n\n{id}.txt"));
    }
}

#[test]
fn a_red_train_is_split_until_the_culprit_is_found() {
    let w = one_train(&["a", "b", "c", "d", "e"], "! ls later.txt c.txt");
    w.settle(3);
    assert_eq!(sorted(w.landed()), ["a", "b", "d", "e"]);
    assert_eq!(sorted(w.started()), ["a", "b", "c", "c", "d", "e"]);
    assert!(unproven(&w).is_empty());
}

#[test]
fn of_two_lanes_that_fail_only_together_one_lands() {
    let w = one_train(&["a", "b"], "! ls a.txt b.txt");
    w.settle(3);
    assert_eq!((w.landed().len(), w.started().len()), (1, 3));
    assert!(unproven(&w).is_empty());
}

#[test]
fn a_trains_checks_go_first_in_the_queue() {
    let w = world("limits.checks = 1");
    w.task("ready", "", "work");
    w.task("busy", "", "await reviewing; work");
    w.task("next", "", "await checking; work");
    w.reviewer("first", "signal reviewing; await moved; pass");
    w.check(r#"if [ "$T" = busy ]; then signal checking; await go; fi"#);
    w.start();
    w.reach("next", "checks");
    w.commit("later.txt", "later");
    w.signal("moved");
    until("the train to form", || text(&w.json(&["show", "ready"])["standing"]["detail"]).starts_with("checking"));
    w.signal("go");
    w.settle(0);

    let order: Vec<_> = w.log("check").into_iter().map(|(task, _)| task).take(3).collect();
    assert_eq!(order, ["ready", "busy", "train"]);
}

#[test]
fn a_tasks_own_checks_run_on_the_train_too() {
    let w = world("");
    let script = "if [ $N = 1 ]; then signal began; await moved; work; else fleetlane release failed; fi";
    w.task("a", "checks: test ! -f later.txt", script);
    w.start();
    w.await_signal("began");
    w.commit("later.txt", "later");
    w.signal("moved");
    w.settle(3);
    has(&w.prompt("a", 2), &["test ! -f later.txt"]);
    assert!(w.landed().is_empty());
}

/// Commits to main during each of the first `times` trains of the task `a`. Returns how often that was.
fn overtake(w: &World, times: usize) -> usize {
    w.task("a", "", "signal began; await moved; work");
    w.check(r#"[ -n "$T" ] || await "go-$FLEETLANE_HEAD"; git rev-parse HEAD^{tree} >>"$W/green""#);
    w.add();
    let mut run = w.spawn(&["run"]);
    w.await_signal("began");
    w.commit("person-0", "");
    w.signal("moved");
    let mut trains = BTreeSet::new();
    until("the run to end", || {
        if let Some(train) = w.checked("train").into_iter().find(|train| trains.insert(train.clone())) {
            if trains.len() <= times {
                w.commit(&format!("person-{}", trains.len()), "");
            }
            w.signal(&format!("go-{train}"));
        }
        run.try_wait().unwrap().is_some()
    });
    run.wait().unwrap();
    trains.len().min(times)
}

#[test]
fn a_train_is_rebuilt_on_a_base_that_moved_and_overwrites_nobody() {
    let w = world("");
    overtake(&w, 2);
    assert_eq!(w.files("main"), ["README.md", "a.txt", "fleetlane.toml", "person-0", "person-1", "person-2"]);
    assert!(unproven(&w).is_empty());
    assert_eq!([w.workers("a"), w.log("first").len()], [1, 1]);
}

#[test]
fn a_base_that_never_rests_holds_the_lane() {
    let w = world("");
    let times = overtake(&w, 30);
    has(&w.held("a"), &["main", "moved"]);
    assert_eq!(w.files("main").iter().filter(|file| file.starts_with("person")).count(), times + 1);

    w.check("true");
    w.retry("a", &[], 0);
    assert_eq!(w.workers("a"), 1);
}

#[test]
fn a_commit_taken_off_the_base_does_not_come_back_with_a_lane() {
    for method in ["squash", "merge"] {
        let w = world(&format!("merge = '{method}'"));
        w.commit("regretted.txt", "");
        let regretted = w.git("rev-parse main");
        w.task("a", "writes: a.txt", "signal began; await go; work");
        w.start();
        w.await_signal("began");
        w.git("reset -q --hard main~");
        w.signal("go");
        w.settle(0);
        assert_eq!(w.landed(), ["a"], "{method}");
        assert!(!w.files("main").contains(&"regretted.txt".to_owned()), "{method}");
        lacks(&w.git("rev-list main"), &[&regretted]);
    }
}

#[test]
fn squash_lands_one_commit_and_merge_keeps_the_lanes_own() {
    for method in ["squash", "merge"] {
        let w = world(&format!("merge = '{method}'"));
        let base = w.git("rev-parse main");
        w.task("a", "", "work; echo more >>a.txt; save");
        w.run(0);
        let head = text(&w.lane("a")["head_sha"]).to_owned();
        let parents = if method == "merge" { format!("{base} {head}") } else { base };
        assert_eq!(w.git("log -1 --format=%P main"), parents);
        assert_eq!(w.landed(), ["a"]);
    }
}

#[test]
fn a_lane_lands_on_the_configured_base() {
    let w = world("base = 'release/next'");
    w.git("branch release/next");
    w.task("a", "", "work");
    w.run(0);
    assert_eq!(w.git("diff --name-only main release/next"), "a.txt");
    assert!(w.landed().is_empty());
}

#[test]
fn the_last_lane_does_not_wait_for_the_trains_ahead_of_it() {
    let w = world("reviewers = []\nlimits.checks = 4");
    ["a", "b", "c"].iter().for_each(|id| w.task(id, "", "await $T; work"));
    w.check(r#"[ -n "$T" ] || await go"#);
    w.start();
    until("every worker", || w.started().len() == 3);
    w.commit("later.txt", "later");
    for (id, trains) in [("a", 1), ("b", 2), ("c", 3)] {
        w.signal(id);
        until("its train", || w.checked("train").len() == trains);
    }
    w.signal("go");
    w.settle(0);
}
