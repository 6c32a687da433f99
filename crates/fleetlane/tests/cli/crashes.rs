//! A conductor that is killed or interrupted.

use rustix::process::Signal;

use crate::support::*;

#[test]
fn a_new_conductor_adopts_the_job_at_every_stage() {
    let w = world("");
    w.task("a", "", "signal worker; await go-worker; work");
    w.task("b", "needs: a", "work");
    w.check(r#"stage=check; [ -n "$T" ] || stage=train; signal $stage; await go-$stage"#);
    w.reviewer("first", "signal review; await go-review; pass");
    w.add();
    let mut previous = None;
    for stage in ["worker", "check", "review", "train"] {
        let run = w.spawn(&["run"]);
        previous.inspect(|previous| w.signal(&format!("go-{previous}")));
        w.await_signal(stage);
        end(run, Signal::KILL);
        w.commit(stage, "moves the base");
        previous = Some(stage);
    }
    w.signal("go-train");
    w.fleetlane(&["run"], 0);

    assert_eq!(w.landed(), ["a", "b"]);
    assert_eq!(w.started(), ["a", "b"]);
    assert_eq!([w.checked("a").len(), w.log("first").len(), w.log("second").len()], [1, 2, 2]);
    assert_eq!(w.lane("a")["attempts"], 1);
}

#[test]
fn what_a_worker_did_while_there_was_no_conductor_counts() {
    let w = world("");
    w.task("good", "", "signal $T; await go; echo left >good.txt");
    w.task("stuck", "", "signal $T; await go; work; fleetlane release blocked --note NO-KEY");
    w.add();
    let run = w.spawn(&["run"]);
    w.await_signal("good");
    w.await_signal("stuck");
    end(run, Signal::KILL);
    w.signal("go");
    until("the workers to end", || w.log("worker").iter().all(|(_, pid)| !is_alive(pid)));
    has(&w.fleetlane(&["status"], 0).stdout, &["fleetlane run"]);

    w.fleetlane(&["run"], 3);
    assert_eq!(w.landed(), ["good"]);
    has(&w.held("stuck"), &["NO-KEY"]);
    assert_eq!(w.started().len(), 2);
}

#[test]
fn a_kill_in_the_middle_of_a_landing_merges_once_and_the_checkout_follows() {
    for phase in ["prepared", "committed"] {
        let w = world("");
        let hook = format!(
            r#". "$W/helpers.sh"; if grep -q ' refs/heads/main$' && [ $1 = {phase} ]; then signal landing; await go; fi"#
        );
        write_script(w.repo.join(".git/hooks/reference-transaction"), &hook);
        write(w.repo.join("notes"), "mine");
        w.task("a", "", "echo lane >README.md; work");
        w.add();
        let run = w.spawn(&["run"]);
        w.await_signal("landing");
        end(run, Signal::KILL);
        w.signal("go");

        w.fleetlane(&["run"], 0);
        assert_eq!(w.landed(), ["a"], "{phase}");
        assert_eq!(w.lane("a")["merge"]["commit"], w.git("rev-parse main"));
        assert_eq!((w.git("status --short"), w.local("README.md")), ("?? notes".into(), "lane\n".into()));
    }
}

/// Stands in for git. After the conductor's call number `$FATAL`, it waits for the test to kill the conductor.
const COUNTING_GIT: &str = r#"[ -z "${FLEETLANE_JOB-}" ] && [ -n "${FATAL-}" ] || exec "$REAL_GIT" "$@"
. "$W/helpers.sh"
"$REAL_GIT" "$@"; status=$?
echo >>"$W/calls-$FATAL"
if [ "$(grep -c '' "$W/calls-$FATAL")" -ge "$FATAL" ]; then signal "due-$FATAL"; await "killed-$FATAL"; fi
exit $status"#;

#[test]
fn a_conductor_killed_again_and_again_between_effect_and_record_loses_and_repeats_nothing() {
    let mut w = world("");
    w.task("a", "", "echo $N >>a.txt; test $N = 2");
    w.task("b", "needs: a", "echo b >b.txt");
    w.add();
    let git = w.without_agents().join("git");
    w.env.insert("REAL_GIT".to_owned(), git.read_link().unwrap().to_str().unwrap().to_owned());
    std::fs::remove_file(&git).unwrap();
    write_script(git, COUNTING_GIT);

    // Each conductor lives one call longer than the last, so every effect is completed in the end.
    let mut kills = 0;
    let code = loop {
        let fatal = kills + 1;
        w.env.insert("FATAL".to_owned(), fatal.to_string());
        let mut run = w.spawn(&["run"]);
        let is_due = || w.root.join(format!("signals/due-{fatal}")).exists();
        until("the fatal call", || is_due() || run.try_wait().unwrap().is_some());
        if !is_due() {
            break exit_code(run);
        }
        run.kill().unwrap();
        run.wait().unwrap();
        w.signal(&format!("killed-{fatal}"));
        kills += 1;
    };
    w.env.remove("FATAL");

    assert_eq!(code, Some(0), "{}", w.read("spawned"));
    assert!(kills > 10, "{kills}");
    assert_eq!(w.started(), ["a", "a", "b"]);
    assert_eq!(w.landed(), ["a", "b"]);
    assert_eq!((w.local("a.txt").as_str(), w.git("status --short").as_str()), ("1\n2\n", ""));
}

#[test]
fn ctrl_c_leaves_workers_running_and_says_how_to_go_on() {
    let w = world("");
    w.task("a", "", "signal began; await go; work");
    w.add();
    let run = w.spawn(&["run"]);
    w.await_signal("began");
    assert_ne!(end(run, Signal::INT), Some(0));

    has(&w.read("spawned"), &["fleetlane run", "fleetlane stop"]);
    assert_eq!(w.json(&["status"])["halted"], true);
    assert!(is_alive(&w.log("worker")[0].1));
    w.signal("go");
    w.fleetlane(&["run"], 0);
    assert_eq!(w.started(), ["a"]);
}

#[test]
fn a_run_that_follows_takes_over_from_a_killed_conductor() {
    let w = world("");
    w.task("a", "", "signal a; await go; work");
    w.task("b", "", "signal b; await go; work");
    w.add();
    let first = w.spawn(&["run", "a"]);
    w.await_signal("a");
    let second = w.spawn(&["run"]);
    w.await_signal("b");
    end(first, Signal::KILL);
    w.signal("go");
    assert_eq!(exit_code(second), Some(0));
    assert_eq!(sorted(w.landed()), ["a", "b"]);
    assert_eq!(w.started(), ["a", "b"]);
}
