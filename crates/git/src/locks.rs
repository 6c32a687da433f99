//! Git's lock files, which a killed git leaves behind and no later git will remove.
//!
//! Before git takes locks for us, a note lists them. A note that outlives its conductor shows which locks are ours.

use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::Repo;
use crate::command::{At, Result, fields, path};

/// A lock that is this much younger than the note was not taken by the git that the note is about.
const OURS_WITHIN: Duration = Duration::from_secs(30);
/// Time for a git that is alive to let go.
const GRACE: Duration = Duration::from_secs(1);

fn notes(common_dir: &Path) -> PathBuf {
    common_dir.join("fleetlane/git-locks")
}

/// Runs `action`, during which git may hold `locks`.
pub(crate) fn guarded<T>(common_dir: &Path, locks: &[PathBuf], action: impl FnOnce() -> Result<T>) -> Result<T> {
    let folder = notes(common_dir);
    fs::create_dir_all(&folder).at(&folder)?;
    let mut note = tempfile::NamedTempFile::new_in(&folder).at(&folder)?;
    let listing: Vec<&[u8]> = locks.iter().map(|lock| lock.as_os_str().as_bytes()).collect();
    note.write_all(&listing.join(&0)).at(&folder)?;
    action()
}

pub(crate) fn remove_if_there(path: &Path) -> Result<()> {
    let removed = if path.is_dir() && !path.is_symlink() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) }).at(path)
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

impl Repo {
    /// Removes the locks of gits that were killed with an earlier conductor. Call it only when all of those have ended.
    pub fn clear_stale_locks(&self) -> Result<()> {
        let notes: Vec<PathBuf> =
            fs::read_dir(notes(self.common_dir())).into_iter().flatten().flatten().map(|note| note.path()).collect();
        let mut suspects = Vec::new();
        for note in &notes {
            let written = modified(note);
            for lock in fields(&fs::read(note).at(note)?).map(path) {
                let taken = modified(&lock);
                let after = taken.zip(written).and_then(|(taken, written)| taken.duration_since(written).ok());
                suspects.extend(after.is_some_and(|after| after < OURS_WITHIN).then_some((lock, taken)));
            }
        }
        if !suspects.is_empty() {
            std::thread::sleep(GRACE);
        }
        let stale = suspects.iter().filter(|(lock, taken)| modified(lock) == *taken).map(|(lock, _)| lock);
        stale.chain(&notes).try_for_each(|path| remove_if_there(path))
    }
}
