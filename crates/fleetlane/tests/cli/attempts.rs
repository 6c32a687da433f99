//! How a worker's end is judged, and what spends an attempt.

use crate::support::*;

#[test]
fn leftovers_are_committed_but_nothing_from_setup_or_copy() {
    let w = world("setup = 'echo made >from-setup; echo made >>README.md'\ncopy = ['.env']");
    w.commit(".gitignore", ".env\n");
    w.commit("old.txt", "old");
    write(w.repo.join(".env"), "MODE=test");
    let left = "test -f .env && test -f from-setup && rm old.txt && mkdir new && echo a >'new/é b.txt'";
    w.task("left", "", left);
    w.run(0);
    assert_eq!(w.files("main"), [".gitignore", "README.md", "fleetlane.toml", "new/é b.txt"]);
    assert_eq!(w.git("show main:README.md"), "one\ntwo\nthree");
    assert_eq!(w.workers("left"), 1);
}

#[test]
fn what_setup_made_is_no_work() {
    let w = world("setup = 'echo made >from-setup'\nlimits.attempts = 1");
    w.task("a", "", "git add -A");
    w.run(3);
    has(&w.held("a"), &["nothing"]);
}

#[test]
fn a_workers_done_is_never_enough() {
    let w = world(ONE_ATTEMPT);
    w.task("empty", "", "fleetlane release done");
    w.task("undone", "", "work; git rm -q undone.txt; save; fleetlane release done");
    w.task("crashed", "", "echo kept >kept.txt; fleetlane release done; exit 7");
    w.task("killed", "", "echo kept >kept.txt; kill -9 $$");
    w.task("red", "", "work; fleetlane release done");
    w.check("test ! -f red.txt");
    w.run(3);

    for (id, why) in
        [("empty", "nothing"), ("undone", "nothing"), ("crashed", "status 7"), ("killed", "137"), ("red", "check")]
    {
        has(&w.held(id), &[why]);
        assert_eq!(w.status(id), "failed");
    }
    assert_eq!(w.git("show fleetlane/crashed:kept.txt fleetlane/killed:kept.txt"), "kept\nkept");
    assert!(w.landed().is_empty() && w.log("first").is_empty());
}

#[test]
fn a_workers_bad_news_is_believed() {
    let w = world("");
    let reports = [("partial", "partial"), ("failed", "failed"), ("blocked", "active")];
    for (report, _) in reports {
        w.task(report, "", "echo half >half.txt; fleetlane release $T --note \"NOTE-$T\"");
    }
    w.run(3);

    for (report, status) in reports {
        has(&w.held(report), &[&format!("NOTE-{report}")]);
        assert_eq!((w.status(report).as_str(), w.workers(report)), (status, 1));
        assert_eq!(w.git(&format!("show fleetlane/{report}:half.txt")), "half");
    }
    assert!(w.landed().is_empty() && w.log("check").is_empty());
}

#[test]
fn a_timeout_ends_the_worker_and_its_children_and_keeps_the_work() {
    let w = world("limits = { attempts = 1, timeout = '1s' }");
    w.task("a", "", r#"work; await never & echo $! >"$W/pid"; mv "$W/pid" "$W/child"; wait"#);
    w.run(3);
    // On a busy machine the time may run out before the worker has got that far.
    while !w.root.join("child").exists() {
        w.retry("a", &[], 3);
    }
    has(&w.held("a"), &["time"]);
    assert_eq!(w.git("show fleetlane/a:a.txt"), "a");
    until("the child to end", || !is_alive(&w.read("child")));
}

#[test]
fn a_rejecting_commit_hook_fails_the_attempt_and_the_work_is_kept() {
    let w = world("");
    write_script(
        w.repo.join(".git/hooks/pre-commit"),
        "if git grep -q --cached UNTIDY; then echo HOOK-SAYS-NO; exit 1; fi",
    );
    w.task("mends", "", "if [ $N = 1 ]; then echo UNTIDY >m.txt; else grep UNTIDY m.txt && echo tidy >m.txt; fi");
    w.task("stubborn", "", "echo UNTIDY >s.txt");
    w.run(3);

    has(&w.prompt("mends", 2), &["HOOK-SAYS-NO"]);
    assert_eq!(w.landed(), ["mends"]);
    has(&w.held("stubborn"), &["HOOK-SAYS-NO"]);
    assert_eq!(w.git("show fleetlane/stubborn:s.txt"), "UNTIDY");

    // Saving the work was no way round the hook.
    w.worker("stubborn", "true");
    w.retry("stubborn", &[], 3);
    assert_eq!(w.landed(), ["mends"]);
}

#[test]
fn the_repositorys_hooks_run_on_a_workers_own_commits_wherever_they_are_kept() {
    for folder in [".git/hooks", "../hooks"] {
        let w = world("");
        write_script(w.repo.join(folder).join("commit-msg"), r#"echo HOOKED >>"$1""#);
        if folder == "../hooks" {
            w.git(r#"config core.hooksPath "$W/hooks""#);
        }
        w.task("a", "", "work");
        w.run(0);
        has(&w.git(&format!("log -1 {}", text(&w.lane("a")["head_sha"]))), &["HOOKED"]);
    }
}

#[test]
fn the_second_attempt_continues_the_branch_with_the_evidence() {
    let w = world("");
    w.check("if [ -f bug ]; then echo ON-STDOUT; echo ON-STDERR >&2; exit 1; fi");
    w.task("red", "", "if [ $N = 1 ]; then echo >bug; work; else git rm -q bug; fi");
    w.task("stray", "writes: stray.txt", "if [ $N = 1 ]; then echo >far-away; work; else rm far-away; fi");
    w.task("exit", "", "if [ $N = 1 ]; then echo >exit.txt; echo LAST-WORDS; exit 1; fi");
    w.run(0);

    has(&w.prompt("red", 2), &["ON-STDOUT", "ON-STDERR", "GOAL-red", "2 of 2"]);
    has(&w.prompt("stray", 2), &["far-away"]);
    has(&w.prompt("exit", 2), &["LAST-WORDS"]);
    assert_eq!(w.files("main"), ["README.md", "exit.txt", "fleetlane.toml", "red.txt", "stray.txt"]);
    assert_eq!(w.lane("red")["attempts"], 2);
}

#[test]
fn after_two_attempts_the_lane_is_held_and_others_go_on() {
    let w = world("limits = { workers = 1, lanes = 1 }");
    w.task("bad", "priority: 0", "echo $N >>tries; exit 1");
    w.task("good", "", "work");
    has(&w.run(3).stdout, &["fleetlane retry bad"]);

    assert_eq!(w.started(), ["bad", "bad", "good"]);
    assert_eq!(w.landed(), ["good"]);
    assert_eq!(w.status("bad"), "failed");
    assert_eq!(w.git("show fleetlane/bad:tries"), "1\n2");
    w.fleetlane(&["run"], 3);
    assert_eq!(w.workers("bad"), 2);
}

#[test]
fn a_launch_failure_has_its_own_bound_and_spends_no_attempt() {
    let w = world("roles.builder = { agent = 'command', command = ['{root}/../agent'] }\nlimits.attempts = 1");
    write_script(w.root.join("agent"), "");
    write(w.root.join("agent"), "#!/no/such/interpreter\n");
    w.task("a", "", "");
    w.run(3);
    has(&w.held("a"), &["agent"]);
    assert_eq!(w.lane("a")["attempts"], 0);
    assert_eq!(w.status("a"), "active");

    write_script(w.root.join("agent"), "echo a >a.txt");
    w.retry("a", &[], 0);
    assert_eq!(w.lane("a")["attempts"], 1);
}

#[test]
fn a_failing_setup_starts_no_worker_and_spends_no_attempt() {
    let w = world("setup = 'echo NO-NETWORK; exit 1'");
    w.task("a", "", "work");
    w.run(3);
    has(&w.held("a"), &["NO-NETWORK"]);
    assert_eq!(w.lane("a")["attempts"], 0);
    assert!(w.started().is_empty());
}

#[test]
fn work_on_a_detached_head_is_not_lost() {
    let w = world(ONE_ATTEMPT);
    w.task("a", "", r#"git switch -q --detach; work; git rev-parse HEAD >"$W/commit""#);
    w.add();
    w.try_fleetlane(&["run"]);
    w.fleetlane(&["clean"], 0);
    assert_ne!(w.git(&format!("for-each-ref --contains {}", w.read("commit"))), "");
}
