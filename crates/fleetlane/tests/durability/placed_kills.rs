//! Kills at the worst moments. A filter or a hook holds git still at the chosen one.

use std::fs::File;
use std::process::Child;

use fleetlane_testkit::{World, write_script};
use rustix::process::Signal;

use crate::processes::{self, Process, kill_everything};
use crate::support::*;

/// Shell that stops its caller the first time that `condition` holds, until the signal `go`.
fn trap(condition: &str) -> String {
    format!(
        r#". "$W/helpers.sh"
if {condition} && mkdir "$W/sprung" 2>/dev/null; then echo $PPID >"$W/trapped"; signal trapped; await go; fi"#
    )
}

/// Traps git as it writes (`smudge`) or reads (`clean`) the file `m.trap`.
fn trap_filter(world: &World, direction: &str, condition: &str) {
    write_script(world.root.join("filter"), &format!("{}\nexec cat", trap(condition)));
    world.git(&format!(r#"config filter.trap.{direction} 'exec "$W/filter"'"#));
    world.commit(".gitattributes", "*.trap filter=trap\n");
}

fn run_into_trap(world: &World) -> Child {
    world.add();
    let conductor = world.spawn(&["run"]);
    world.await_signal("trapped");
    conductor
}

fn cut_power(world: &World) {
    let mut conductor = run_into_trap(world);
    kill_everything(world);
    conductor.wait().unwrap();
}

/// One task changes, adds, deletes and retypes files on both sides of `m.trap`.
fn landing_world() -> World {
    let world = solo_world("");
    world.sh(
        "for name in a.txt b.sh c.txt d m.trap y.txt z.txt; do echo old >$name; done; git add .; git commit -qm old",
    );
    let change = "for name in a.txt e.txt m.trap x.txt; do echo new >$name; done; echo more >>y.txt
        chmod +x b.sh; rm c.txt d z.txt; mkdir -p d/deep; echo new >d/deep/f; ln -s a.txt link";
    world.task("a", "", change);
    world
}

fn landing_trapped_in_files() -> World {
    let world = landing_world();
    trap_filter(&world, "smudge", r#"[ "$(pwd -P)" = "$W/repo" ]"#);
    start_own_work(&world);
    world
}

fn landing_trapped_in_hook(state: &str) -> World {
    let world = landing_world();
    start_own_work(&world);
    let condition = format!("[ $1 = {state} ] && grep -q refs/heads/main");
    write_script(world.repo.join(".git/hooks/reference-transaction"), &trap(&condition));
    world
}

#[track_caller]
fn assert_lands(world: &World) {
    world.fleetlane(&["run"], 0);
    assert_eq!(world.landed(), ["a"]);
    assert_eq!(world.sh("cat a.txt m.trap d/deep/f y.txt | xargs"), "new new new old more");
    assert_own_work_intact(world);
    assert_sound(world);
}

#[test]
fn a_checkout_that_was_half_updated_is_completed() {
    let world = landing_trapped_in_files();
    cut_power(&world);
    assert_eq!(world.sh("cat a.txt y.txt | xargs"), "new old");
    assert_lands(&world);
}

#[test]
fn an_edit_to_a_half_updated_checkout_is_not_overwritten() {
    let world = landing_trapped_in_files();
    cut_power(&world);
    world.sh("echo mine >a.txt");
    world.fleetlane(&["run"], 3);
    assert_eq!(world.git("status --porcelain"), "M a.txt\nMM draft.md\n?? notes.md");
    assert_eq!(world.sh("cat a.txt"), "mine");
    world.git("checkout a.txt");
    assert_lands(&world);
}

#[test]
fn a_landing_survives_the_death_of_its_git_alone() {
    let world = landing_trapped_in_files();
    let mut conductor = run_into_trap(&world);
    Process::new(world.read("trapped")).signal(Signal::KILL);
    world.signal("go");
    assert_eq!(exit_code(&mut conductor), Some(0), "{}", world.read("spawned"));
    assert_lands(&world);
}

#[test]
fn a_landing_that_cannot_write_a_file_leaves_the_checkout_as_it_was() {
    let world = landing_world();
    write_script(world.root.join("filter"), r#"[ "$(pwd -P)" = "$W/repo" ] || exec cat; grep old"#);
    world.sh(r#"git config filter.picky.smudge '"$W/filter"'; git config filter.picky.clean cat"#);
    world.git("config filter.picky.required true");
    world.commit(".gitattributes", "*.trap filter=picky\n");
    start_own_work(&world);
    world.run(3);
    assert_own_work_intact(&world);
    world.git("config filter.picky.smudge cat");
    world.fleetlane(&["retry", "a"], 0);
    assert_lands(&world);
}

#[test]
fn ctrl_c_lets_a_landing_finish() {
    let world = landing_trapped_in_files();
    let mut conductor = run_into_trap(&world);
    Process::new(conductor.id()).signal_group(Signal::INT);
    world.signal("go");
    assert_eq!(exit_code(&mut conductor), Some(130));
    assert_eq!(world.landed(), ["a"]);
    assert_own_work_intact(&world);
}

#[test]
fn a_kill_just_before_or_after_the_base_moves_lands_once() {
    for state in ["prepared", "committed"] {
        let world = landing_trapped_in_hook(state);
        cut_power(&world);
        assert_lands(&world);
    }
}

#[test]
fn a_git_that_outlives_its_conductor_keeps_the_next_one_waiting() {
    for world in [landing_trapped_in_files(), landing_trapped_in_hook("prepared")] {
        let mut conductor = run_into_trap(&world);
        conductor.kill().unwrap();
        conductor.wait().unwrap();
        assert!(File::open(data(&world).join("git.lock")).unwrap().try_lock().is_err());
        world.signal("go");
        assert_lands(&world);
    }
}

#[test]
fn a_worktree_that_was_half_checked_out_is_made_again() {
    let world = landing_world();
    trap_filter(&world, "smudge", "true");
    start_own_work(&world);
    cut_power(&world);
    assert_lands(&world);
    assert_eq!(world.git("diff --name-only main^ main").lines().count(), 11);
}

#[test]
fn a_worktree_that_was_half_registered_blocks_nothing() {
    let mut world = landing_world();
    start_own_work(&world);
    // No hook runs that early, so a stand-in for git leaves what git has written by then.
    let half = r#"half=$W/repo/.git/worktrees/fleetlane-1
case "$*" in *"worktree add"*) if [ ! -d "$W/sprung" ]; then
    mkdir -p "$half"; : >"$half/commondir"; echo initializing >"$half/locked"; echo "$W/gone/.git" >"$half/gitdir"
fi ;; esac"#;
    let git = world.sh("command -v git");
    let script = format!("{half}\n{}\nexec '{git}' \"$@\"", trap(r#"[ -d "$half" ]"#));
    world.stand_in("git", &script);
    cut_power(&world);
    world.fleetlane(&["stop", "--all"], 0);
    world.fleetlane(&["retry", "a"], 0);
    assert_lands(&world);
}

#[test]
fn a_kill_while_work_is_being_saved_loses_none() {
    let world = solo_world("");
    trap_filter(&world, "clean", "true");
    world.task("a", "", "echo precious >m.trap; echo also >z.txt; signal written; await never");
    world.add();
    let mut conductor = world.spawn(&["run"]);
    world.await_signal("written");
    let mut stop = world.spawn(&["stop", "a"]);
    world.await_signal("trapped");
    kill_everything(&world);
    conductor.wait().unwrap();
    stop.wait().unwrap();
    world.fleetlane(&["run"], 3);
    assert_eq!(world.git("show fleetlane/a:m.trap fleetlane/a:z.txt"), "precious\nalso");
    assert_eq!(kept_worktrees(&world).len(), 0);
    assert_sound(&world);
}

#[test]
fn a_teardown_that_lost_its_supervisor_is_run_again() {
    let world = solo_world(r#"teardown = 'sh "$W/teardown"'"#);
    write_script(world.root.join("teardown"), &format!("{}\nsignal torn-down", trap("true")));
    world.task("a", "", "work");
    cut_power(&world);
    world.fleetlane(&["run"], 0);
    assert_eq!(world.landed(), ["a"]);
    assert_eq!(kept_worktrees(&world), [] as [serde_json::Value; 0]);
    assert!(world.root.join("signals/torn-down").exists());
}

#[test]
fn a_kill_while_the_base_is_merged_into_a_lane_costs_nothing() {
    let world = solo_world("");
    trap_filter(&world, "smudge", "true");
    let script = r#"echo "attempt $N" >README.md; save; signal worked; await moved"#;
    world.task("a", "", script);
    world.add();
    let mut conductor = world.spawn(&["run"]);
    world.await_signal("worked");
    world.sh("for name in README.md b.txt m.trap z.txt; do echo base >$name; done; git add .; git commit -qm base");
    world.signal("moved");
    world.await_signal("trapped");
    kill_everything(&world);
    conductor.wait().unwrap();
    world.fleetlane(&["run"], 0);
    assert_eq!(world.git("diff --name-only main^ main"), "README.md");
    assert_eq!(world.lane("a")["attempts"], 1);
    assert_sound(&world);
}

#[test]
fn the_locks_of_a_workers_killed_git_are_cleared() {
    let world = solo_world("");
    // Git takes the lock on all packed refs to delete any ref, as every commit does in its newer versions.
    let hook = trap(r#"[ $1 = prepared ] && [ -e "$W/repo/.git/packed-refs.lock" ] && [ -n "${FLEETLANE_JOB-}" ]"#);
    write_script(world.repo.join(".git/hooks/reference-transaction"), &hook);
    world.task("a", "", "git update-ref refs/worktree/mark HEAD; git update-ref -d refs/worktree/mark; work");
    cut_power(&world);
    world.fleetlane(&["run"], 0);
    assert_eq!(world.git("branch --format='%(refname:short)'"), "main");
    assert_sound(&world);
    processes::assert_none_left(&world);
}
