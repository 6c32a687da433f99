//! Work comes back whole, and a worker's commands and merges are as on the host.

use fleetlane_testkit::{World, write};

use crate::support::{Contained, PASS};
use crate::{WORKER, containers, resume, world};

#[test]
fn all_of_a_failed_workers_work_comes_back_and_its_successor_has_it() {
    let w = world("");
    let first = r#"work; echo stashed >s.txt; git stash -qu
        git checkout -qb side; echo aside >side.txt; save; git checkout -q -
        rm README.md; ln -s a.txt link; printf '\020\021\000' >'ü "odd" name'; echo : >run; chmod +x run
        git init -q nested; echo inner >nested/file; echo LAST-WORDS >&2; exit 7"#;
    let second = r#"case $prompt in *LAST-WORDS*) ;; *) exit 1 ;; esac; test -x run -a -L link -a ! -e README.md"#;
    w.task("a", &format!("if [ $N = 1 ]; then {first}; fi; {second}"));
    w.run(0);
    assert_eq!(w.lane("a")["attempts"], 2);
    assert_eq!(w.show("main", "ü \"odd\" name"), "\u{10}\u{11}\0");
    for text in ["stashed", "aside", "inner"] {
        assert_ne!(
            w.git(&format!("log --glob=refs/fleetlane/saved -m --format=%H -S{text} -- s.txt side.txt nested")),
            ""
        );
    }
    assert!(w.events().contains("refs/fleetlane/saved/a/") && w.git("branch --list side").is_empty());
    w.git("fsck --no-dangling");
}

#[test]
fn a_workers_commands_answer_as_on_the_host() {
    let w = world("");
    let script = r#"fleetlane pull | grep -c GOAL-a
        fleetlane tick 9 --evidence x; echo "tick $?"
        fleetlane status; echo "status $?"
        fleetlane __conduct; echo "inner $?"
        fleetlane tick 1 --evidence "it's \$HOME" --json
        fleetlane release blocked --note 'two
lines'"#;
    w.task("a", script);
    w.run(3);
    let log = w.logs("a");
    for words in ["1\n", "no criterion 9", "tick 2", "status 3", "inner 3", "\"ticked\""] {
        assert!(log.contains(words), "{words}\n{log}");
    }
    w.assert_held("a", "reports blocked: two", 1);
    assert!(w.json(&["show", "a"]).to_string().contains("it's $HOME"));
}

#[test]
fn a_plan_its_lane_and_its_qa_all_run_inside() {
    let plan = r#"{"answer": null, "tasks": [{"id": "a", "title": "Write a", "goal": "g", "criteria": ["c"], "writes": ["a.txt"]}]}"#;
    let w = world("");
    let role = |name: &str| format!("[roles.{name}]\n{WORKER}agent = 'command'\ncommand = ['sh', '{name}.sh']\n");
    w.reconfigure(WORKER, &["shaper", "premise"].map(role).concat());
    w.commit("shaper.sh", &format!("test -d /tmp/fleetlane && echo '{plan}'"));
    w.commit("premise.sh", PASS);
    w.commit("workers/a", "work");
    w.fleetlane(&["plan", "write some files"], 0);
    w.fleetlane(&["queue", "--all"], 0);
    World::task(&w, "look", "needs: a\nworkflow: qa", "");
    w.commit("workers/look", "test -e a.txt && fleetlane tick 1 --evidence seen && fleetlane release done");
    w.run(0);
    assert_eq!((w.landed(), &w.lane("look")["state"]), (vec!["a".to_owned()], &"reported".into()));
}

/// The base gets `theirs` while the first worker waits.
fn conflict(first: &str, theirs: &str, later: &str) -> Contained {
    let w = world("limits.attempts = 1\nsetup = 'echo by-setup >>notes; ! grep -a ======= README.md'");
    w.commit("notes", "mine\n");
    w.task("a", &format!("if [ $N = 1 ]; then {first}; save; pause; else {later}; fi"));
    w.dispatch();
    w.await_pause("a", 1);
    w.commit("README.md", theirs);
    resume(&w);
    w
}

#[test]
fn a_merge_is_finished_inside() {
    let finish = "git status --short | grep -q '^UU' && git show :1:README.md && git merge-base HEAD MERGE_HEAD && echo both >README.md && save";
    let w = conflict("echo ours >README.md", "theirs\n", finish);
    w.fleetlane(&["run"], 0);
    assert_eq!([w.show("main", "README.md"), w.show("main", "notes")], ["both", "mine"]);
}

#[test]
fn a_conflict_that_the_worker_leaves_alone_picks_no_side() {
    let w = conflict(r"printf 'ours\000' >README.md", "theirs\0", "true");
    w.fleetlane(&["run"], 3);
    assert!(w.landed().is_empty() && w.lane("a")["holds"].to_string().contains("README.md"), "{:#}", w.lane("a"));
}

#[test]
fn a_conflict_of_the_workers_own_making_picks_no_side() {
    let w = world("limits.attempts = 1");
    w.task("a", r"printf '1\000' >README.md; git stash -q; printf '2\000' >README.md; save; git stash pop; true");
    w.run(3);
    assert!(w.landed().is_empty() && w.lane("a")["holds"].to_string().contains("README.md"), "{:#}", w.lane("a"));
}

#[test]
fn a_lane_that_breaks_setup_is_told_and_can_mend_it() {
    let w = world("setup = 'test ! -e broken'\nchecks = 'true'");
    w.task("a", "if [ $N = 1 ]; then echo >broken; work; else echo \"$prompt\" | grep 'test ! -e broken' && git rm broken && save; fi");
    w.run(0);
    assert_eq!(w.git("diff --name-only main^ main"), "a.txt");
}

#[test]
fn a_persons_edit_in_the_worktree_meanwhile_is_kept() {
    let w = world("");
    w.task("a", "work; pause");
    w.dispatch();
    w.await_pause("a", 1);
    write(format!("{}/README.md", w.lane("a")["worktree"].as_str().unwrap()), "by hand");
    resume(&w);
    w.fleetlane(&["run"], 0);
    assert_ne!(w.git("log --glob=refs/fleetlane/saved --format=%H -S'by hand'"), "");
    assert_eq!(containers(&w), "");
}

#[test]
fn a_submodule_is_there_and_an_edit_to_it_is_put_aside() {
    let w = world("checks = 'grep -qx library lib/file'");
    w.sh("git init -q ../lib; cd ../lib; echo library >file; git add file; git commit -qm one
        cd ../repo; git submodule -q add \"$W/lib\" lib; git commit -qm 'by a person'");
    w.task("a", "echo '# a note' >>.gitmodules; grep -q library lib/file && echo edited >>lib/file && work");
    w.run(0);
    assert_eq!(w.git("diff --name-only main^ main"), ".gitmodules\na.txt");
    assert_ne!(w.git("log --glob=refs/fleetlane/saved --format=%H -Sedited -- lib/file"), "");
}
