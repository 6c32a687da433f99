//! A base, a checkout or a machine that changes under the lanes.

use crate::support::{ONE_ATTEMPT, Steps, exit_code, has, text, world, write};

#[test]
fn a_dependent_is_held_if_its_need_was_taken_off_the_base_and_not_if_it_was_rebased() {
    for (rewrite, code) in [("reset -q --hard HEAD~1", 3), ("commit -q --amend --no-edit --date=2020-01-01T00:00", 0)] {
        let w = world("");
        w.task("a", "", "work");
        w.task("b", "needs: a", "work");
        w.add();
        w.fleetlane(&["run", "a"], 0);
        w.git(rewrite);
        let ran = w.fleetlane(&["run"], code);
        assert_eq!(ran.stdout.contains("no longer on main"), code == 3);
        assert_eq!(w.started().len(), if code == 3 { 1 } else { 2 });
    }
}

#[test]
fn only_a_retry_of_the_hold_for_a_missing_need_goes_without_it() {
    let w = world(ONE_ATTEMPT);
    w.task("a", "", "work");
    w.task("b", "needs: a", "[ $N != 1 ] && work");
    w.run(3);
    w.git("reset -q --hard HEAD~1");
    w.retry("b", &["--fresh"], 3);
    has(&w.held("b"), &["no longer on main"]);
    w.retry("b", &[], 0);
}

#[test]
fn a_commit_taken_off_the_base_does_not_come_back_through_a_conflict() {
    let w = world("");
    w.commit("oops.txt", "oops");
    w.task("a", "", r#"signal up; await go; echo "lane $N" >README.md; save"#);
    w.add();
    let run = w.spawn(&["run"]);
    w.await_signal("up");
    w.git("reset -q --hard HEAD~1");
    w.commit("README.md", "a person\n");
    w.signal("go");
    assert_eq!(exit_code(run), Some(0));
    assert_eq!(w.git("show main:README.md"), "lane 2");
    assert!(!w.files("main").contains(&"oops.txt".to_owned()));
}

#[test]
fn a_rename_on_the_base_cannot_carry_a_change_out_of_scope() {
    let w = world(ONE_ATTEMPT);
    w.commit("src/a.txt", "1\n2\n3\n4\n5\n");
    w.task("a", "writes: src", r#"signal up; await go; [ "$N" != 1 ] || echo 6 >>src/a.txt"#);
    w.add();
    let run = w.spawn(&["run"]);
    w.await_signal("up");
    w.sh("git mv src frozen; git commit -qm moved");
    w.signal("go");
    assert_eq!(exit_code(run), Some(3));
    has(text(&w.lane("a")["holds"][0]["reason"]), &["frozen/a.txt is outside the write set"]);
}

#[test]
fn an_outage_that_fails_the_base_too_spends_no_attempt_though_the_base_once_passed() {
    let w = world("");
    w.check(r#"test ! -e "$W/signals/down""#);
    w.task("a", "", "work");
    w.task("b", "needs: a", "signal down; work");
    has(&w.run(3).stdout, &["on main too"]);
    w.sh(r#"rm "$W/signals/down""#);
    w.fleetlane(&["run"], 0);
    assert_eq!((w.started(), w.landed()), (vec!["a".into(), "b".into()], vec!["a".into(), "b".into()]));
}

#[test]
fn a_commit_being_written_and_an_overlooked_edit_hold_the_landing_until_they_are_gone() {
    let obstacles = [
        (": >.git/index.lock", "index.lock", "rm .git/index.lock"),
        (
            "git update-index --skip-worktree README.md; echo mine >README.md",
            "your README.md",
            "git update-index --no-skip-worktree README.md; git checkout -q README.md",
        ),
    ];
    for (make, said, clear) in obstacles {
        let w = world("");
        w.task("a", "", "echo four >>README.md");
        w.sh(make);
        has(&w.run(3).stdout, &[said]);
        w.sh(clear);
        w.fleetlane(&["run"], 0);
        assert_eq!(w.started(), w.landed());
    }
}

#[test]
fn a_secret_that_was_found_is_remembered_where_its_variable_is_unset() {
    let mut w = world("pass_env = 'NPM_TOKEN'");
    w.env.insert("NPM_TOKEN".into(), "made-up-npm-token".into());
    w.task("a", "", r#"echo "$NPM_TOKEN" >a.txt"#);
    w.run(3);
    w.env.remove("NPM_TOKEN");
    w.fleetlane(&["retry", "a"], 0);
    has(&w.fleetlane(&["wait", "a"], 3).stdout, &["NPM_TOKEN"]);
}

#[test]
fn worktrees_are_never_made_inside_the_checkout() {
    let mut w = world("");
    w.env.insert("XDG_STATE_HOME".into(), w.repo.join("state").display().to_string());
    write(w.repo.join("state/there"), "");
    has(&w.fleetlane(&["run", "do anything"], 2).stderr, &["XDG_STATE_HOME"]);
}
