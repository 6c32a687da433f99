//! The operator's checkout of the base follows a merge, and loses nothing.

use crate::support::*;

#[test]
fn the_checkout_follows_and_the_operators_files_stay_as_they_are() {
    let w = world("");
    for path in ["staged", "edited", "gone", "removed-by-lane"] {
        w.commit(path, "old\n");
    }
    w.commit(".gitignore", "ignored\n");
    w.sh("echo one >staged; echo new >added; git add staged added; echo two >staged
        echo mine | tee edited untracked ignored; rm gone");
    let state = || w.sh("git status --short --ignored; git diff; git diff --cached; cat untracked ignored");
    let before = state();
    w.task("a", "", "echo lane >README.md; rm removed-by-lane; work");
    w.run(0);

    assert_eq!(state(), before);
    assert_eq!([w.local("README.md"), w.local("a.txt")], ["lane\n", "a\n"]);
    assert!(!w.repo.join("removed-by-lane").exists());
}

#[test]
fn a_file_in_the_way_holds_only_its_lane_until_it_is_not() {
    let w = world("checks = []\nreviewers = []");
    for path in ["edited.txt", "staged.txt", "deleted.txt"] {
        w.commit(path, "old\n");
    }
    w.commit(".gitignore", "ignored.txt\n");
    w.sh("mkdir folder.txt; echo mine | tee edited.txt staged.txt deleted.txt untracked.txt ignored.txt folder.txt/in file
        git add staged.txt");
    let lanes = [
        ("edited", "work"),
        ("staged", "work"),
        ("untracked", "work"),
        ("folder", "work"),
        ("deleted", "rm deleted.txt"),
        ("ignored", "echo lane >ignored.txt; git add -f ignored.txt"),
        ("file", "mkdir file; echo lane >file/in"),
    ];
    for (id, script) in lanes.into_iter().chain([("free", "work")]) {
        w.task(id, "", script);
    }
    let state = || w.sh("git status --short; cat edited.txt staged.txt deleted.txt untracked.txt ignored.txt file");
    let before = state();
    w.run(3);

    assert_eq!(w.landed(), ["free"]);
    assert_eq!(state(), before);
    for (id, _) in lanes {
        has(&w.held(id), &[id]);
    }
    w.sh("git reset -q --hard; git clean -qfdx");
    w.fleetlane(&["run"], 0);
    assert_eq!((w.landed().len(), w.started().len()), (8, 8));
    assert_eq!(w.git("status --short"), "");
}

#[test]
fn a_file_that_was_only_touched_is_not_in_the_way() {
    let w = world("");
    w.sh("touch -t 200101010000 README.md");
    w.task("a", "", "echo lane >README.md");
    w.run(0);
    assert_eq!(w.local("README.md"), "lane\n");
}

#[test]
fn a_rebase_or_merge_in_progress_holds_the_lane_until_it_is_over() {
    for operation in ["rebase", "merge", "cherry-pick"] {
        let w = world("");
        w.git("switch -qc side");
        w.commit("README.md", "side\n");
        w.git("switch -q main");
        w.commit("README.md", "main\n");
        w.sh(&format!("! git {operation} side"));
        let state = || w.sh("git rev-parse main HEAD; git status --short; cat README.md");
        let before = state();
        w.task("a", "", "work");
        w.run(3);
        has(&w.held("a"), &[operation]);
        assert_eq!(state(), before);

        w.git(&format!("{operation} --abort"));
        w.fleetlane(&["run"], 0);
        assert_eq!((w.local("a.txt").as_str(), w.workers("a")), ("a\n", 1));
    }
}

#[test]
fn the_base_checked_out_in_another_worktree_follows_too() {
    let w = world("");
    w.sh("git switch -qc mine; git worktree add -q ../other main; echo mine >../other/b.txt");
    w.task("a", "", "work");
    w.task("b", "", "work");
    w.run(3);
    assert_eq!([w.read("other/a.txt"), w.read("other/b.txt")], ["a\n", "mine\n"]);
    assert_eq!(w.git("-C ../other status --short"), "?? b.txt");
    assert!(!w.repo.join("a.txt").exists());
}

#[test]
fn a_repository_that_has_become_bare_is_no_checkout() {
    let w = world("");
    w.say("status", 0);
    w.git("config core.bare true");
    has(&w.say("run", 2), &["is not in a git checkout"]);
}
