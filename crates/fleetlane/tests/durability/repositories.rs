//! Ordinary repositories, in all their shapes.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use fleetlane_testkit::{World, write_script};

use crate::support::*;

/// Two lanes land side by side, through every gate and inside their fences, and the checkout follows.
#[track_caller]
fn assert_works(world: &World) {
    world.task("a", "", "work; ! git tag stray");
    world.task("b", "", "echo b >b.txt");
    world.run(0);
    assert_eq!(world.sh("cat a.txt b.txt; git status --porcelain; git tag"), "a\nb");
    assert_eq!(world.git("log --format=%B | grep -c '^Task: [ab]$'"), "2");
    world.fleetlane(&["clean"], 0);
    assert_sound(world);
}

/// Makes a new home by running `script` in the old one.
fn rehouse(world: &mut World, script: &str, folder: &str) {
    world.sh(script);
    world.repo = world.root.join(folder);
}

#[test]
fn any_branch_can_be_the_base() {
    let world = bare_world();
    world.sh("git branch -m release/été; git branch main");
    world.configure("base = 'release/été'");
    assert_works(&world);
    assert_eq!(world.landed(), [""; 0]);
}

#[test]
fn paths_may_hold_spaces_quotes_accents_and_wildcards() {
    let mut world = gated_world("");
    let name = r#"it's a "dépôt" [1] $x*"#;
    world.env.insert("NAME".into(), name.into());
    world.env.insert("XDG_STATE_HOME".into(), format!("{}/state of {name}", world.root.display()));
    rehouse(&mut world, r#"mv "$W/repo" "$W/$NAME""#, name);
    assert_works(&world);
}

#[test]
fn any_file_name_lands() {
    let world = gated_world("");
    let script = r#"for name in "$(printf 'caf\351')" "$(printf 'two\nlines')" -rf ':(top)*' 'é "x"'; do echo odd >"./$name"; done"#;
    world.task("a", "", script);
    world.run(0);
    for name in [&b"caf\xe9"[..], b"two\nlines", b"-rf", b":(top)*", "é \"x\"".as_bytes()] {
        assert_eq!(std::fs::read(world.repo.join(OsStr::from_bytes(name))).unwrap(), b"odd\n");
    }
    assert_eq!(world.git("status --porcelain"), "");
}

#[test]
fn a_shallow_clone_works() {
    let mut world = gated_world("");
    rehouse(&mut world, r#"git clone -q --depth 1 "file://$W/repo" "$W/shallow""#, "shallow");
    assert_works(&world);
}

#[test]
fn a_sparse_checkout_stays_sparse_and_lanes_see_everything() {
    let world = gated_world("");
    world.commit("far/old", "old");
    world.git("sparse-checkout set near");
    world.check("[ -f far/old ]");
    world.task("far", "", "[ -f far/old ] && echo new >far/new && echo changed >far/old");
    assert_works(&world);
    assert_eq!(world.git("show main:far/new main:far/old"), "new\nchanged");
    assert!(!world.repo.join("far").exists());
}

#[test]
fn a_linked_worktree_can_be_home() {
    let mut world = gated_world("");
    rehouse(&mut world, r#"git switch -qc other; git worktree add -q "$W/linked" main"#, "linked");
    assert_works(&world);
    assert_eq!(world.sh(r#"cd "$W/repo"; git status --porcelain; ls"#), "README.md\nfleetlane.toml");
}

#[test]
fn a_worktree_of_a_bare_repository_can_be_home() {
    let mut world = gated_world("");
    let script = r#"git clone -q --bare . "$W/bare.git"; git -C "$W/bare.git" worktree add -q "$W/linked" main"#;
    rehouse(&mut world, script, "linked");
    assert_works(&world);
}

#[test]
fn a_checkout_whose_git_directory_is_elsewhere_follows() {
    let mut world = gated_world("");
    rehouse(&mut world, r#"git clone -q --separate-git-dir "$W/apart.git" . "$W/apart""#, "apart");
    assert_works(&world);
}

#[test]
fn the_users_taste_in_git_settings_changes_nothing() {
    let world = gated_world("");
    world.sh("for setting in color.ui=always status.showUntrackedFiles=no diff.noprefix=true diff.external=false \
            log.showSignature=true merge.ff=only core.autocrlf=input core.logAllRefUpdates=false core.splitIndex=true \
            clean.requireForce=true commit.verbose=true worktree.useRelativePaths=true; do
            git config --global ${setting%=*} ${setting#*=}
        done");
    assert_works(&world);
}

#[test]
fn a_commit_hook_that_rejects_leftovers_loses_none_and_lands_none() {
    let world = solo_world("");
    write_script(world.repo.join(".git/hooks/pre-commit"), "echo untidy; exit 1");
    world.task("a", "", "echo draft >draft");
    world.run(3);
    assert!(world.prompt("a", 2).contains("untidy"));
    assert_eq!((world.landed().len(), world.git("show fleetlane/a:draft")), (0, "draft".into()));
}
