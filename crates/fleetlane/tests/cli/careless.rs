//! Workers and checks that do ordinary things with surprising results.

use crate::support::{ONE_ATTEMPT, exit_code, has, text, world, write_script};

#[test]
fn a_worker_gets_only_its_own_stash_entries() {
    let w = world(ONE_ATTEMPT);
    w.sh("echo mine >README.md; git stash -q");
    let careless =
        "git stash; git stash pop; git -C . stash drop; git stash apply --index 'stash@{0}'; git stash drop 0";
    let stashes = |own, other| format!("echo $T >$T.txt; git stash -u; signal {own}; await {other}");
    w.task("a", "", &format!("{careless}; {}; git stash pop; signal a-popped", stashes("a-stashed", "b-stashed")));
    w.task("b", "", &format!("await a-stashed; {}; git stash pop 'stash@{{0}}'", stashes("b-stashed", "a-popped")));
    w.run(0);
    assert_eq!(
        (w.git("show stash:README.md"), w.git("show main:README.md")),
        ("mine".into(), "one\ntwo\nthree".into())
    );
    for id in ["a", "b"] {
        assert_eq!(w.git(&format!("show --format= --name-only refs/fleetlane/heads/{id}")), format!("{id}.txt"));
    }
}

#[test]
fn a_worker_cannot_copy_its_branch_over_the_base() {
    let w = world(ONE_ATTEMPT);
    w.git("switch -qc elsewhere");
    w.check("test ! -f a.txt");
    w.task("a", "", "work; git branch -C main; git branch --force --copy main; git branch --contains HEAD");
    w.run(3);
    assert_eq!(w.git("rev-parse main"), w.git("rev-parse elsewhere"));
    has(text(&w.lane("a")["holds"][0]["reason"]), &["check.sh"]);
}

#[test]
fn a_worker_can_fetch_from_a_remote_that_has_a_new_tag() {
    let w = world(ONE_ATTEMPT);
    w.sh(r#"git clone -q --bare . "$W/origin"; git -C "$W/origin" tag v1; git remote add origin "$W/origin""#);
    w.task("a", "", "git fetch origin && work");
    w.run(0);
}

#[test]
fn a_check_that_mends_files_as_it_fails_does_not_pass_on_a_rerun() {
    let w = world("limits = { attempts = 1, check_retries = 1 }");
    w.check("if grep -qs ugly a.txt; then echo neat >a.txt; exit 1; fi");
    w.task("a", "", "echo ugly >a.txt");
    w.run(3);
    assert!(w.landed().is_empty());
}

#[test]
fn a_new_file_in_a_kept_folder_that_is_tracked_is_work() {
    let w = world("keep = 'build'");
    w.commit("build/old.sh", "");
    w.task("a", "", "touch build/added.sh; save; touch build/left.sh");
    w.run(0);
    has(&w.files("main").join(" "), &["build/added.sh", "build/left.sh"]);
}

#[test]
fn an_edit_to_a_file_that_setup_made_is_saved_and_does_not_land() {
    let w = world("setup = 'echo generated >lock'");
    w.task("a", "", "work; echo edited >lock");
    w.run(0);
    assert!(!w.files("main").contains(&"lock".to_owned()));
    let saved = w.git("for-each-ref '--format=%(refname)' refs/fleetlane/saved/a");
    assert_eq!(w.git(&format!("show {saved}:lock")), "edited");
}

#[test]
fn the_inner_markers_of_a_conflict_never_land() {
    for style in ["merge", "diff3"] {
        let w = world(ONE_ATTEMPT);
        w.git(&format!("config merge.conflictStyle {style}"));
        let half_resolve = r#"grep -v '^[<>]' README.md >"$W/kept"; cat "$W/kept" >README.md"#;
        w.task(
            "a",
            "",
            &format!(r#"signal up; await go; if [ "$N" = 1 ]; then echo lane >README.md; else {half_resolve}; fi"#),
        );
        w.add();
        let run = w.spawn(&["run"]);
        w.await_signal("up");
        w.commit("README.md", "a person\n");
        w.signal("go");
        assert_eq!(exit_code(run), Some(3));
        has(text(&w.lane("a")["holds"][0]["reason"]), &["README.md has conflict markers"]);
    }
}

#[test]
fn work_that_a_commit_hook_rejected_meets_it_again_on_a_retry_of_the_gates() {
    let w = world(ONE_ATTEMPT);
    write_script(w.repo.join(".git/hooks/pre-commit"), r#"test -e "$W/signals/content""#);
    w.task("a", "", "echo a >a.txt");
    w.run(3);
    w.fleetlane(&["retry", "a", "--gates-only"], 0);
    w.fleetlane(&["wait", "a"], 3);
    w.signal("content");
    w.fleetlane(&["retry", "a", "--gates-only"], 0);
    w.fleetlane(&["wait", "a"], 0);
    assert_eq!(w.started(), ["a"]);
}

#[test]
fn a_worker_that_strays_onto_an_unborn_branch_is_sent_back() {
    let w = world("");
    w.task(
        "a",
        "",
        r#"if [ "$N" = 1 ]; then git checkout -q --orphan new; else git checkout -q fleetlane/a; work; fi"#,
    );
    w.run(0);
    has(&w.prompt("a", 2), &["off the lane's branch"]);
}
