//! The pool's worktrees, and what is written down about each.

mod fence;
mod furnish;
mod lane;
mod parcel;
mod recycle;
mod registry;
mod secure;
mod submodules;
mod syntax;

use std::fs;
use std::path::{Path, PathBuf};

pub use fence::Fence;
use fleetlane_core::id::Sha;
pub use lane::Staging;
pub use parcel::{Content, Enclosure, Order, Parcel, Received};
pub(crate) use registry::git_dir_of;
pub use secure::Secured;
use walkdir::WalkDir;

use crate::Repo;
use crate::command::{At, Git, Result};
use crate::files::remove_if_there;

/// Unfinished operations that a forced checkout does not end, and that keep their branch from being checked out.
const OPERATIONS: &[&str] =
    &["rebase-merge", "rebase-apply", "sequencer", "BISECT_START", "BISECT_LOG", "MERGE_AUTOSTASH", lane::MERGING];

/// The owner of work that is found in a worktree after its lane has left.
const UNCLAIMED: &str = "worktree";

pub struct Worktree<'a> {
    repo: &'a Repo,
    git: Git,
    git_dir: PathBuf,
}

/// What a worktree may hold. It is written in its git directory, so that it holds across a crash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stamp {
    /// Only what Fleetlane put there, or what a gate left.
    Disposable,
    /// It was handed to a worker by the effect of this number.
    Working(String),
    /// Its work was saved, with HEAD at this commit. A person may have been there since.
    Released(Sha),
}

impl Worktree<'_> {
    pub fn folder(&self) -> &Path {
        &self.git.folder
    }

    /// The folders outside the worktree that a commit writes to.
    pub fn shared_folders(&self) -> Vec<PathBuf> {
        let shared = ["objects", "refs", "logs", "reftable", "lfs"].map(|name| self.repo.common_dir().join(name));
        shared.into_iter().filter(|folder| folder.is_dir()).chain([self.git_dir.clone()]).collect()
    }

    pub fn stamp(&self) -> Option<Stamp> {
        let text = fs::read_to_string(self.git_dir.join("fleetlane-stamp")).ok()?;
        Some(match text.split_once(' ') {
            Some(("disposable", _)) => Stamp::Disposable,
            Some(("released", commit)) => Stamp::Released(Sha::new(commit)),
            Some((_, effect)) => Stamp::Working(effect.to_owned()),
            None => Stamp::Working(String::new()),
        })
    }

    pub fn set_stamp(&self, stamp: &Stamp) -> Result<()> {
        let text = match stamp {
            Stamp::Disposable => "disposable ".to_owned(),
            Stamp::Working(effect) => format!("working {effect}"),
            Stamp::Released(commit) => format!("released {commit}"),
        };
        let (path, draft) = (self.git_dir.join("fleetlane-stamp"), self.git_dir.join("fleetlane-stamp.new"));
        if self.stamp().as_ref() == Some(stamp) {
            return Ok(());
        }
        fs::write(&draft, text).and_then(|()| fs::rename(&draft, &path)).at(&path)
    }

    /// Removes the locks of a git that was killed here. Call it only while no job runs in the worktree.
    pub fn clear_locks(&self, branch: Option<&str>) -> Result<()> {
        let own =
            WalkDir::new(&self.git_dir).into_iter().filter_entry(|entry| entry.file_name() != "objects").flatten();
        let own = own.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
        let own = own.filter(|path| path.extension().is_some_and(|ending| ending == "lock"));
        let branch = branch.map(|branch| self.repo.common_dir().join(format!("refs/heads/{branch}.lock")));
        own.chain(branch).try_for_each(|lock| remove_if_there(&lock))
    }

    fn forget_operations(&self) -> Result<()> {
        OPERATIONS.iter().try_for_each(|state| remove_if_there(&self.git_dir.join(state)))
    }
}
