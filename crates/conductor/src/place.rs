//! Where this repository's worktrees are, and what happens to them when it is moved or copied.

use std::fs;
use std::path::{Path, PathBuf};

use fleetlane_core::id::WorktreeId;
use fleetlane_git::Repo;
use fleetlane_store::Txn;
use serde::{Deserialize, Serialize};

use crate::data::Data;
use crate::{Error, Result};

const KEY: &str = "place";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Place {
    pub root: PathBuf,
    common_dir: PathBuf,
    pub pool: PathBuf,
}

/// Fleetlane's folder in the user's state directory.
pub(crate) fn state_folder() -> Result<PathBuf> {
    let set = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let state = set.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    let folder = state
        .ok_or_else(|| Error::usage("there is no home directory", "set HOME or XDG_STATE_HOME"))?
        .join("fleetlane");
    fs::create_dir_all(&folder).and_then(|()| folder.canonicalize()).map_err(|error| Error::file(&folder, error))
}

/// A new folder below `parent` whose name begins with `name`, for its owner alone.
pub(crate) fn new_folder(parent: &Path, name: &str) -> Result<PathBuf> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let made = tempfile::Builder::new().prefix(&format!("{name}-")).permissions(private).tempdir_in(parent);
    Ok(made.map_err(|error| Error::file(parent, error))?.keep())
}

impl Place {
    pub fn stored(txn: &Txn) -> Result<Option<Self>> {
        Ok(txn.meta(KEY)?)
    }

    pub fn worktree(&self, id: WorktreeId) -> PathBuf {
        self.pool.join(format!("fleetlane-{id}"))
    }

    /// Finds or makes the pool. Only the conductor calls it, before it starts anything.
    pub fn settle(txn: &Txn, repo: &Repo) -> Result<Self> {
        let old = Self::stored(txn)?;
        let pool = match &old {
            Some(old) if old.common_dir == repo.common_dir() => old.pool.clone(),
            Some(old) if !Data::of(&old.common_dir).has_a_store() => {
                repo.repair_worktrees(&old.pool)?;
                old.pool.clone()
            }
            // A copy: the pool is still the original's.
            Some(old) => {
                repo.disown_worktrees(&old.pool)?;
                Self::new_pool(repo)?
            }
            None => {
                // The jobs of a store that was deleted have the numbers that this one is about to use.
                let data = Data::of(repo.common_dir());
                if data.join("jobs").exists() {
                    fs::rename(data.join("jobs"), new_folder(&data.join(""), "old-jobs")?)?;
                }
                Self::new_pool(repo)?
            }
        };
        let place = Self { root: repo.root().to_owned(), common_dir: repo.common_dir().to_owned(), pool };
        if old.as_ref() != Some(&place) {
            txn.set_meta(KEY, &place)?;
        }
        Ok(place)
    }

    fn new_pool(repo: &Repo) -> Result<PathBuf> {
        // Build tools stumble over spaces and quotes in their paths.
        let name = repo.root().file_name().unwrap_or_default().to_string_lossy();
        let plain: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect();
        new_folder(&state_folder()?, if plain.is_empty() { "repository" } else { &plain })
    }
}
