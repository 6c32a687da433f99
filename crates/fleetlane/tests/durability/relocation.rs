//! A repository that is moved or copied, even while its workers run.

use fleetlane_testkit::World;

use crate::processes;
use crate::submodules::add_submodule;
use crate::support::*;

/// Leaves a worker with uncommitted work waiting for `go`, and nobody conducting.
fn start_worker(world: &World) {
    world.task("a", "", "echo $N >loose-$N; [ $N != 1 ] || { signal working; await go; }");
    world.add();
    let mut conductor = world.spawn(&["run"]);
    world.await_signal("working");
    conductor.kill().unwrap();
    conductor.wait().unwrap();
}

fn relocate(world: &mut World, how: &str) {
    world.sh(&format!(r#"mkdir "$W/deeper"; {how} "$W/repo" "$W/deeper/there""#));
    world.repo = world.root.join("deeper/there");
}

#[test]
fn a_moved_repository_goes_on_with_its_worktrees_and_their_submodules() {
    let mut world = solo_world("");
    add_submodule(&world);
    world.task("a", "", "work");
    world.run(0);
    let worktree = only_worktree(&world);
    relocate(&mut world, "mv");
    world.task("b", "", "git -C lib status && work");
    world.run(0);
    assert_eq!(only_worktree(&world), worktree);
    assert_sound(&world);
}

#[test]
fn a_worker_is_still_heard_after_a_move() {
    let mut world = solo_world("");
    start_worker(&world);
    relocate(&mut world, "mv");
    world.signal("go");
    world.fleetlane(&["run"], 0);
    assert_eq!((world.git("show main:loose-1"), world.started().len()), ("1".into(), 1));
}

#[test]
fn a_worker_can_still_be_stopped_after_a_move() {
    let mut world = solo_world("");
    start_worker(&world);
    relocate(&mut world, "mv");
    world.fleetlane(&["stop", "a"], 0);
    assert_eq!(world.git("show fleetlane/a:loose-1"), "1");
    processes::assert_none_left(&world);
}

#[test]
fn a_copy_leaves_the_originals_worker_and_worktree_alone() {
    let mut world = solo_world("");
    start_worker(&world);
    let (worker, original) = (processes::worker(&world, "a"), world.repo.clone());
    relocate(&mut world, "cp -a");
    world.fleetlane(&["run"], 0);
    world.fleetlane(&["clean"], 0);
    assert_eq!(world.git("diff --name-only main^ main"), "loose-2");
    assert!(worker.is_alive());

    world.repo = original;
    world.signal("go");
    world.fleetlane(&["run"], 0);
    assert_eq!(world.git("diff --name-only main^ main"), "loose-1");
    assert_sound(&world);
}

#[test]
fn a_copy_does_not_land_in_the_originals_checkout() {
    let mut world = solo_world("");
    world.sh(r#"git switch -qc other; git worktree add -q "$W/linked" main"#);
    relocate(&mut world, "cp -a");
    world.task("a", "", "work");
    world.run(0);
    assert_eq!(world.landed(), ["a"]);
    assert_eq!(world.sh(r#"cd "$W/linked"; git status --porcelain; ls"#), "README.md\nfleetlane.toml");
}
