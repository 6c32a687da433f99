//! What the topics share.

use std::fs;
use std::path::{Path, PathBuf};

use fleetlane_testkit::World;
use serde_json::Value;

pub use crate::common::{bare_world, exit_code, world as gated_world};

/// No gates, and one worktree that every lane reuses.
pub const SOLO: &str = "checks = []\nreviewers = []\nlimits.workers = 1\nlimits.lanes = 1\n";

pub fn solo_world(changes: &str) -> World {
    gated_world(&format!("{SOLO}{changes}"))
}

/// Ends a worker's script so that its lane is held.
pub const GIVE_UP: &str = "fleetlane release blocked --note help";

/// Fleetlane's folder in the repository.
pub fn data(world: &World) -> PathBuf {
    PathBuf::from(world.git("rev-parse --path-format=absolute --git-common-dir")).join("fleetlane")
}

pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut found: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    found.sort();
    found
}

pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let below = |path: PathBuf| if path.is_dir() && !path.is_symlink() { files_below(&path) } else { vec![path] };
    children(folder).into_iter().flat_map(below).collect()
}

/// All that is in the pools of worktrees.
pub fn worktrees(world: &World) -> Vec<PathBuf> {
    children(&world.root.join("home/.local/state/fleetlane")).iter().flat_map(|pool| children(pool)).collect()
}

#[track_caller]
pub fn only_worktree(world: &World) -> PathBuf {
    let [worktree] = worktrees(world).try_into().unwrap();
    worktree
}

pub fn kept_worktrees(world: &World) -> Vec<Value> {
    world.json(&["status"])["kept_worktrees"].as_array().unwrap().clone()
}

/// Whether a branch, or a ref of Fleetlane's, leads to a commit that added this text.
pub fn is_reachable(world: &World, text: &str) -> bool {
    !world.git(&format!("log --branches --glob=refs/fleetlane -m --format=%H -S'{text}'")).is_empty()
}

/// The repository passes git's own check, and no lock is left in it.
#[track_caller]
pub fn assert_sound(world: &World) {
    world.git("fsck --no-dangling");
    let data = data(world);
    let is_lock = |file: &PathBuf| file.extension().is_some_and(|ending| ending == "lock") && !file.starts_with(&data);
    let locks: Vec<_> = files_below(data.parent().unwrap()).into_iter().filter(is_lock).collect();
    assert_eq!(locks, [] as [PathBuf; 0]);
}

/// Gives the operator staged, unstaged, untracked and ignored work.
pub fn start_own_work(world: &World) {
    world.sh("echo '*.private' >.gitignore; echo draft >draft.md; git add -A; git commit -qm 'by a person'
        echo staged >>draft.md; git add draft.md; echo unstaged >>draft.md
        echo untracked >notes.md; echo ignored >diary.private");
}

/// The checkout differs from its branch by the operator's own work, and by nothing else.
#[track_caller]
pub fn assert_own_work_intact(world: &World) {
    assert_eq!(world.git("status --porcelain --ignored"), "MM draft.md\n?? notes.md\n!! diary.private");
    let contents = world.sh("git show :draft.md; cat draft.md notes.md diary.private");
    assert_eq!(contents, "draft\nstaged\ndraft\nstaged\nunstaged\nuntracked\nignored");
}
