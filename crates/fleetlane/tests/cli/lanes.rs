//! A lane's record, its gates, its base and branch, and the limits on lanes.

use serde_json::json;

use crate::support::*;

#[test]
fn the_record_holds_the_bounds_and_the_evidence() {
    let w = world("");
    w.task("a", "writes: a.txt\nmust_not_touch: README.md\nchecks: test -f a.txt", "work");
    let base = w.git("rev-parse main");
    w.run(0);

    let lane = w.lane("a");
    let fields = ["state", "branch", "base_sha", "owner", "attempts", "until", "reviewers", "holds", "collisions"];
    assert_eq!(
        json!(fields.map(|field| &lane[field])),
        json!(["merged", "fleetlane/a", base, "builder", 1, "merged", ["first", "second"], [], []])
    );
    assert_eq!(lane["scope"]["writes"], json!(["a.txt"]));
    assert_eq!(lane["scope"]["must_not_touch"], json!(["README.md"]));
    assert_eq!(lane["checks"], json!([r#"sh "$W/check.sh""#, "test -f a.txt"]));
    assert_eq!(json!(each(&lane["receipts"], "command")), lane["checks"]);
    assert_eq!(lane["merge"]["commit"], w.git("rev-parse main"));
    assert!(text(&lane["merge"]["merged_at"]).parse::<jiff::Timestamp>().is_ok());

    assert_eq!(w.git("branch --format='%(refname:short)'"), "main");
    assert_ne!(w.git(&format!("for-each-ref --points-at {} refs/fleetlane/", text(&lane["head_sha"]))), "");
}

#[test]
fn gates_are_fixed_at_the_claim_and_retry_adopts_new_ones() {
    let w = world("checks = ['test ! -f a.txt']\nlimits.attempts = 1");
    w.task("a", "", "signal began; await go; work");
    w.start();
    w.await_signal("began");
    w.configure("checks = ['true']\nreviewers = ['second']\nlimits.attempts = 5");
    w.signal("go");

    w.fleetlane(&["run"], 3);
    has(&w.held("a"), &["test ! -f a.txt"]);
    assert_eq!(w.workers("a"), 1);

    w.retry("a", &["--gates-only"], 0);
    assert_eq!(each(&w.lane("a")["reviews"], "role"), ["second"]);
}

#[test]
fn editing_a_task_does_not_widen_its_lane_until_retry() {
    let w = world(ONE_ATTEMPT);
    let script = "signal began; await go; echo >extra.txt; work";
    w.task("a", "writes: a.txt", script);
    w.start();
    w.await_signal("began");
    w.task("a", "writes: [a.txt, extra.txt]", script);
    w.add();
    w.signal("go");
    w.settle(3);
    has(&w.held("a"), &["extra.txt"]);

    w.retry("a", &["--gates-only"], 0);
    assert_eq!(w.landed(), ["a"]);
}

#[test]
fn an_unreadable_configuration_stops_only_new_claims() {
    let w = world("limits.workers = 1");
    w.task("a", "", "signal began; await go; work");
    w.task("claimed", "", "work");
    w.task("later", "needs: a", "work");
    w.start();
    w.await_signal("began");
    write(w.repo.join("fleetlane.toml"), "checks = [");
    w.signal("go");

    w.fleetlane(&["status"], 0);
    let ran = w.try_fleetlane(&["run"]);
    assert!(matches!(ran.code, Some(2 | 3)), "{ran:?}");
    has(&(ran.stdout + &ran.stderr), &["fleetlane.toml"]);
    assert_eq!(sorted(w.landed()), ["a", "claimed"]);
    assert!(w.lane("later").is_null());

    w.git("checkout fleetlane.toml");
    w.fleetlane(&["run"], 0);
    assert_eq!(w.status("later"), "done");
}

#[test]
fn a_lane_can_be_stopped_and_skipped_without_a_configuration() {
    let w = world("");
    w.task("a", "", "work; signal began; await never");
    w.start();
    w.await_signal("began");
    w.sh("rm fleetlane.toml");
    w.fleetlane(&["stop", "a"], 0);
    w.fleetlane(&["skip", "a"], 0);
    assert_eq!(w.status("a"), "cancelled");
}

#[test]
fn the_configuration_in_a_lanes_worktree_is_never_read() {
    let mut w = world("");
    let loosen = r#"sed 's/^checks.*/checks = []/; s/^reviewers.*/reviewers = []/' fleetlane.toml >new
        mv new fleetlane.toml; work; signal began; await go"#;
    w.task("a", "writes: [a.txt, fleetlane.toml]", loosen);
    w.task("b", "", "work");
    w.add();
    w.fleetlane(&["dispatch", "a"], 0);
    w.await_signal("began");

    let worktree = text(&w.lane("a")["worktree"]).into();
    let home = std::mem::replace(&mut w.repo, worktree);
    has(&w.local("fleetlane.toml"), &["checks = []", "reviewers = []"]);
    w.fleetlane(&["run", "b"], 0);
    w.repo = home;
    w.signal("go");
    w.settle(0);

    for id in ["a", "b"] {
        assert!(!w.checked(id).is_empty());
        assert_eq!(each(&w.lane(id)["reviews"], "verdict"), ["pass", "pass"]);
    }
}

#[test]
fn a_lane_starts_at_the_base_whatever_is_checked_out() {
    let w = world("");
    let base = w.git("rev-parse main");
    w.git("switch -qc mine");
    w.commit("mine.txt", "mine");
    // A tag of the base's name must not be taken for it.
    w.git("tag main mine");
    write(w.repo.join("README.md"), "unsaved");
    w.task("a", "", r#"echo "$(git rev-parse HEAD) $FLEETLANE_BASE $(git branch --show-current)" >"$W/start"; work"#);
    w.run(0);

    assert_eq!(w.read("start"), format!("{base} {base} fleetlane/a\n"));
    assert_eq!(w.files("refs/heads/main"), ["README.md", "a.txt", "fleetlane.toml"]);
    assert_eq!(w.git("status --short --branch"), "## mine\n M README.md");
}

#[test]
fn a_queued_lane_takes_its_base_when_its_worker_starts() {
    let w = world("limits.workers = 1");
    w.task("a", "", "signal began; await go; work");
    w.task("b", "", "test -f later.txt && work");
    w.start();
    w.await_signal("began");
    w.commit("later.txt", "later");
    w.signal("go");
    w.settle(0);
    assert_eq!(w.workers("b"), 1);
}

#[test]
fn someone_elses_branch_holds_the_lane_and_is_never_touched() {
    let w = world("");
    w.git("switch -qc fleetlane/a");
    w.commit("theirs.txt", "theirs");
    w.sh("git switch -q main; git branch fleetlane/b");
    let branches = || w.git("for-each-ref refs/heads/fleetlane/");
    let before = branches();
    w.task("a", "", "work");
    w.task("b", "", "work");
    w.run(3);

    has(&w.held("a"), &["fleetlane/a"]);
    has(&w.held("b"), &["fleetlane/b"]);
    w.retry("a", &[], 3);
    w.retry("a", &["--fresh"], 3);
    w.fleetlane(&["retry", "a", "--gates-only"], 3);
    w.fleetlane(&["skip", "b"], 0);
    w.fleetlane(&["clean"], 0);
    assert_eq!(branches(), before);
    assert!(w.started().is_empty());

    w.git("branch -m fleetlane/a theirs");
    w.retry("a", &[], 0);
    assert_eq!(w.files("main"), ["README.md", "a.txt", "fleetlane.toml"]);
    assert_eq!(w.lane("a")["attempts"], 1);
}

#[test]
fn running_jobs_keep_to_their_limits_and_have_slots_of_their_own() {
    let w = world("limits = { workers = 2, checks = 1, reviews = 1 }");
    let counted = |kind: &str, script: &str| {
        format!(
            r#"mkdir "$W/slot-$FLEETLANE_SLOT" || echo "clash $T {kind}" >>"$W/log"
            echo "+ {kind}" >>"$W/jobs"; {script}; echo "- {kind}" >>"$W/jobs"; rmdir "$W/slot-$FLEETLANE_SLOT""#
        )
    };
    for id in ["a", "b", "c", "d"] {
        w.task(id, "", &counted("worker", "signal $T; await a; await b; work"));
    }
    w.check(&counted("check", "git status"));
    w.reviewer("first", &counted("review", "git status; pass"));
    w.reviewer("second", &counted("review", "git status; pass"));
    w.run(0);

    let jobs = w.read("jobs");
    let peak = |kind: &str| {
        let running = jobs.lines().filter(|line| line.ends_with(kind)).scan(0, |running, line| {
            *running += if line.starts_with('+') { 1 } else { -1 };
            Some(*running)
        });
        running.max().unwrap()
    };
    assert_eq!(["worker", "check", "review"].map(peak), [2, 1, 1]);
    assert_eq!(w.log("clash"), []);
}

#[test]
fn a_lane_under_the_gates_frees_its_worker_but_workers_cannot_outrun_the_gates() {
    let w = world("limits = { workers = 1, lanes = 2 }");
    for id in ["a", "b", "c"] {
        w.task(id, "", "work");
    }
    w.check("signal checking-$T; await go");
    w.start();
    w.await_signal("checking-a");
    w.await_signal("checking-b");
    assert_eq!([&w.lane("a")["state"], &w.lane("c")["state"]], ["pr-draft", "queued"]);
    w.signal("go");
    w.settle(0);
    assert_eq!(w.landed().len(), 3);
}
