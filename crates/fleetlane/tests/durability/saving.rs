//! Before a worktree is reused or removed, all its work is reachable from a ref that stays.

use fleetlane_testkit::World;

use crate::support::*;

/// Runs a worker that makes a mess and gives up, and then another lane in the same pool.
fn after_mess(mess: &str) -> World {
    let world = solo_world("");
    world.sh("git switch -qc other HEAD^; echo theirs >README.md; git commit -qam theirs; git switch -q main");
    world.task("a", "priority: 0", &format!("{mess}\n{GIVE_UP}"));
    world.task("b", "", "work");
    world.run(3);
    assert_eq!(world.landed(), ["b"]);
    assert_eq!(world.git("diff --name-only main^ main"), "b.txt");
    world
}

/// Each of `texts` outlives every worktree, and git's collection of garbage.
#[track_caller]
fn assert_saved(world: &World, texts: &[&str]) {
    world.fleetlane(&["clean"], 0);
    assert_eq!(worktrees(world).len(), 0);
    world.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    for text in texts {
        assert!(is_reachable(world, text), "{text} was lost");
    }
    assert_sound(world);
}

#[test]
fn a_stopped_lanes_work_is_on_its_branch_and_comes_back_uncommitted() {
    let world = solo_world("");
    let script = r#"if [ $N = 2 ]; then git status --porcelain >"$W/status"; exit; fi
        work; echo edited >README.md; echo staged >staged.txt; git add staged.txt; mkdir deep; echo untracked >deep/new.txt
        signal working; await never"#;
    world.task("a", "", script);
    world.add();
    world.fleetlane(&["dispatch"], 0);
    world.await_signal("working");
    world.fleetlane(&["stop", "a"], 0);
    world.git("switch -q fleetlane/a");
    assert_eq!(world.sh("cat a.txt README.md staged.txt deep/new.txt | xargs"), "a edited staged untracked");
    world.git("switch -q main");
    world.fleetlane(&["clean"], 0);
    world.fleetlane(&["retry", "a"], 0);
    world.fleetlane(&["run"], 0);
    assert_eq!(world.read("status").lines().count(), 3);
    assert_eq!(world.git("show main:deep/new.txt"), "untracked");
}

#[test]
fn a_detached_head_ahead_of_the_branch_joins_it() {
    let world = after_mess("git checkout -q --detach; echo committed >one; save; echo loose >two");
    assert_eq!(world.git("show fleetlane/a:one fleetlane/a:two"), "committed\nloose");
}

#[test]
fn a_detached_head_that_left_the_branch_is_saved_beside_it() {
    let world =
        after_mess("echo on-branch >one; save; git checkout -q HEAD^; echo astray >two; save; echo loose >three");
    assert_saved(&world, &["on-branch", "astray", "loose"]);
}

#[test]
fn work_on_another_branch_is_saved_without_moving_that() {
    let world = after_mess("git checkout -q other; echo misplaced >one; save");
    assert_eq!(world.git("log -1 --format=%s other"), "theirs");
    assert_saved(&world, &["misplaced"]);
}

#[test]
fn a_merge_in_progress_is_saved_and_its_markers_stay_off_the_branch() {
    let world = after_mess("echo ours >README.md; save; git merge other; echo half-resolved >notes");
    assert_eq!(world.git("show fleetlane/a:README.md"), "ours");
    assert_saved(&world, &["half-resolved"]);
}

#[test]
fn a_rebase_in_progress_is_saved_with_what_it_stashed() {
    let mess =
        "echo ours >README.md; work; echo stashed >a.txt; git rebase --autostash other; echo half-done >>README.md";
    assert_saved(&after_mess(mess), &["ours", "stashed", "half-done"]);
}

#[test]
fn the_branch_of_a_lane_that_was_held_in_a_rebase_can_be_checked_out() {
    let world = solo_world("");
    world.task("a", "", &format!("work; git rebase --exec false HEAD^; {GIVE_UP}"));
    world.run(3);
    world.git("switch -q fleetlane/a");
    assert_eq!(world.sh("cat a.txt"), "a");
}

#[test]
fn edits_that_git_was_told_to_overlook_are_saved() {
    let mess = "git update-index --assume-unchanged README.md; echo assumed >README.md
        git update-index --skip-worktree fleetlane.toml; echo '# skipped' >>fleetlane.toml";
    assert_saved(&after_mess(mess), &["assumed", "skipped"]);
}

#[test]
fn a_deleted_or_damaged_link_to_git_is_mended() {
    for damage in ["rm .git", "echo nonsense >.git"] {
        let world =
            after_mess(&format!("git checkout -q --detach; echo committed >one; save; echo loose >two; {damage}"));
        assert_eq!(world.git("show fleetlane/a:one fleetlane/a:two"), "committed\nloose");
    }
}

#[test]
fn a_worktree_that_became_a_repository_of_its_own_is_never_deleted() {
    let world = after_mess("git checkout -q HEAD^; echo astray >one; save; rm .git; git init -q; echo own >two; save");
    world.fleetlane(&["clean"], 3);
    world.worker("a", "work");
    world.fleetlane(&["retry", "a"], 0);
    world.fleetlane(&["run"], 0);
    world.fleetlane(&["clean"], 0);
    assert_eq!(world.git(&format!("-C '{}' show HEAD:two", only_worktree(&world).display())), "own");
    assert!(is_reachable(&world, "astray"));
}

#[test]
fn a_worktree_that_was_deleted_whole_leaves_its_commits_and_frees_its_branch() {
    let world = solo_world("");
    world.task("a", "", r#"work; rm -rf "$PWD""#);
    world.run(3);
    world.sh("git switch -q fleetlane/a; git switch -q main");
    world.fleetlane(&["retry", "a", "--gates-only"], 0);
    world.fleetlane(&["run"], 0);
    assert_eq!(world.landed(), ["a"]);
}

#[test]
fn a_nested_repository_keeps_its_worktree_and_says_why() {
    let nest = "git init -q nested; (cd nested; echo inner >file; save)";
    for mess in [nest.to_owned(), format!("{nest}; save")] {
        let world = after_mess(&mess);
        let said = world.fleetlane(&["clean"], 3).stdout;
        assert!(said.contains("nested"), "{said}");
        assert_eq!(world.git(&format!("-C '{}/nested' show HEAD:file", only_worktree(&world).display())), "inner");
    }
}

#[test]
fn a_persons_work_in_an_idle_worktree_is_saved_before_reuse_and_before_removal() {
    let world = solo_world("");
    world.task("a", "", "work");
    world.run(0);
    let by_hand = |script: &str| world.sh(&format!("cd '{}'; {script}", only_worktree(&world).display()));
    by_hand("echo by-hand >README.md; git commit -qam mine; echo scribble >notes");
    world.task("b", "", "work");
    world.run(0);
    assert_eq!(world.git("diff --name-only main^ main"), "b.txt");
    by_hand("echo afterthought >notes");
    assert_saved(&world, &["by-hand", "scribble", "afterthought"]);
}

#[test]
fn a_fresh_start_and_a_skip_both_keep_the_old_work() {
    let world = solo_world("");
    world.task("a", "", &format!("echo try-$N >one; {GIVE_UP}"));
    world.run(3);
    world.fleetlane(&["retry", "a", "--fresh"], 0);
    world.fleetlane(&["run"], 3);
    world.fleetlane(&["skip", "a"], 0);
    assert_saved(&world, &["try-1", "try-2"]);
}
