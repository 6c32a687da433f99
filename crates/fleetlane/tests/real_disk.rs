//! A full disk is an error, and not damage. `cargo xtask real disk` mounts a small one.
#![allow(clippy::unwrap_used)]

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fleetlane_testkit::{Ran, World, fleetlane_binary};

const PAGE: u64 = 4096;
const TASKS: [&str; 3] = ["a", "b", "c"];

/// The small disk, which one test has at a time.
struct Disk {
    folder: tempfile::TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Disk {
    /// A world that has `$D`, a folder on the disk, and that runs `script` to move in.
    fn with_world(script: &str) -> (Self, World) {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let mount = std::env::var("FLEETLANE_TEST_DISK").expect("run this test with `cargo xtask real disk`");
        let disk = Self { folder: tempfile::tempdir_in(mount).unwrap(), _turn: turn };
        let mut world = World::bare(fleetlane_binary().unwrap());
        world.env.insert("D".into(), disk.folder.path().to_str().unwrap().into());
        world.configure("setup = 'true'\nteardown = 'true'");
        world.sh(&format!("echo mine >notes.md; {script}"));
        // A worker may be run again after it has finished, and then has nothing to commit.
        world.task("a", "", "seq 9000 >README.md || exit; save; true");
        world.task("b", "", "seq 9000 >b.txt");
        world.task("c", "needs: [a]", "echo c >c.txt");
        (disk, world)
    }

    fn ballast(&self) -> PathBuf {
        self.folder.path().join("ballast")
    }

    fn fill(&self, pages_left: u64) {
        let mut ballast = File::create(self.ballast()).unwrap();
        while ballast.write_all(&[0; PAGE as usize]).is_ok() {}
        ballast.set_len(ballast.metadata().unwrap().len() - pages_left * PAGE).unwrap();
    }

    fn make_room(&self) {
        fs::remove_file(self.ballast()).unwrap();
    }
}

const ALL_ON_DISK: &str = r#"mv "$W/repo" "$D/repo"; ln -s "$D/repo" "$W/repo"; ln -s "$D" "$HOME/.local""#;
const WORKTREES_ON_DISK: &str = r#"ln -s "$D" "$HOME/.local""#;
const CHECKOUT_ON_DISK: &str =
    r#"git init -q --separate-git-dir "$W/apart.git"; mv "$W/repo" "$D/repo"; ln -s "$D/repo" "$W/repo""#;

#[track_caller]
fn assert_names_next_step(ran: &Ran) {
    match ran.code {
        Some(1) => assert!(ran.stderr.contains("error: ") && ran.stderr.contains("hint: "), "{ran:?}"),
        Some(3) => assert!(ran.stdout.contains("fleetlane retry"), "{ran:?}"),
        _ => panic!("{ran:?}"),
    }
}

/// Does what the output asks for: runs again, and retries the lanes that were held.
fn assert_recovers(world: &World) {
    if world.try_fleetlane(&["run"]).code != Some(0) {
        for task in TASKS.iter().filter(|task| world.lane(task)["state"] == "held") {
            world.fleetlane(&["retry", task], 0);
        }
        world.fleetlane(&["run"], 0);
    }
    let mut landed = world.landed();
    landed.sort();
    assert_eq!(landed, TASKS);
    assert_eq!(
        world.sh("git status --porcelain; cat notes.md; tail -qn1 README.md b.txt"),
        "?? notes.md\nmine\n9000\n9000"
    );
    world.fleetlane(&["clean"], 0);
    world.git("fsck --no-dangling");
}

/// Lets the disk run out later and later, until it no longer does.
fn run_out_at_every_stage(layout: &str, step: usize) {
    for pages_left in (0..).step_by(step) {
        let (disk, world) = Disk::with_world(layout);
        world.add();
        disk.fill(pages_left);
        let ran = world.try_fleetlane(&["run"]);
        println!("{pages_left} pages: {:?} {}", ran.code, ran.stderr.lines().next().unwrap_or_default());
        disk.make_room();
        if ran.code != Some(0) {
            assert_names_next_step(&ran);
        }
        assert_recovers(&world);
        if ran.code == Some(0) {
            return assert_ne!(pages_left, 0, "the disk made no difference");
        }
    }
}

#[test]
fn a_command_that_cannot_store_says_so_and_changes_nothing() {
    let (disk, world) = Disk::with_world(ALL_ON_DISK);
    world.json(&["status"]);
    disk.fill(0);
    let ran = world.fleetlane(&["add", world.root.join("tasks").to_str().unwrap()], 1);
    assert_names_next_step(&ran);
    assert!(ran.stderr.contains("disk"), "{ran:?}");
    disk.make_room();
    assert_eq!(world.json(&["status"])["tasks"], serde_json::json!([]));
    world.add();
    assert_recovers(&world);
}

#[test]
fn the_disk_with_everything_fills() {
    run_out_at_every_stage(ALL_ON_DISK, 47);
}

#[test]
fn the_disk_with_the_worktrees_fills() {
    run_out_at_every_stage(WORKTREES_ON_DISK, 11);
}

#[test]
fn the_disk_with_the_operators_files_fills() {
    run_out_at_every_stage(CHECKOUT_ON_DISK, 5);
}
