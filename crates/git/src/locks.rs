//! Git's lock files, which a killed git leaves behind and no later git will remove.
//!
//! Before git takes locks for us, a note lists them. When that git has been killed, the note shows which are ours.

use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::Repo;
use crate::command::{At, Error, Result, fields, path};
use crate::files::{entries, remove_if_there};

/// A lock that is this much younger than the note was not taken by the git that the note is about.
const OURS_WITHIN: Duration = Duration::from_secs(30);
/// Time for a git that is alive to let go.
const GRACE: Duration = Duration::from_secs(1);
/// The same, for locks that every git in the repository takes.
const SHARED_GRACE: Duration = Duration::from_secs(5);
const LOOK_AGAIN: Duration = Duration::from_millis(20);

/// Git takes these to delete any ref, even the `AUTO_MERGE` that a commit or a checkout clears away.
const PACKED_REFS: [&str; 2] = ["packed-refs.new", "packed-refs.lock"];

impl Repo {
    fn notes(&self) -> PathBuf {
        self.common_dir().join("fleetlane/git-locks")
    }

    pub(crate) fn packed_refs_locks(&self) -> [PathBuf; 2] {
        PACKED_REFS.map(|name| self.common_dir().join(name))
    }

    /// Runs `action`, during which git may hold `locks`.
    pub(crate) fn guarded<T>(&self, locks: &[PathBuf], action: impl FnOnce() -> Result<T>) -> Result<T> {
        let folder = self.notes();
        fs::create_dir_all(&folder).at(&folder)?;
        let mut note = tempfile::NamedTempFile::new_in(&folder).at(&folder)?;
        // Relative, so that a copy of the repository never takes the original's locks for its own.
        let relative = locks.iter().filter_map(|lock| lock.strip_prefix(self.common_dir()).ok());
        let listing: Vec<&[u8]> = relative.map(|lock| lock.as_os_str().as_bytes()).collect();
        note.write_all(&listing.join(&0)).at(&folder)?;
        let result = action();
        if result.as_ref().is_err_and(Error::is_kill) {
            self.clear_noted(&[note.path().to_owned()])?;
        }
        result
    }

    /// Removes the locks of gits that were killed with an earlier conductor. Call it only when all of those have ended.
    pub fn clear_stale_locks(&self) -> Result<()> {
        let notes: Vec<PathBuf> = entries(&self.notes()).collect();
        self.clear_noted(&notes)?;
        notes.iter().try_for_each(|note| remove_if_there(note))
    }

    /// Removes what the git of a job that was killed may have left in the way of all others.
    pub fn clear_shared_locks(&self) -> Result<()> {
        self.remove_unchanged(self.packed_refs_locks().into())
    }

    fn clear_noted(&self, notes: &[PathBuf]) -> Result<()> {
        let mut suspects = Vec::new();
        for note in notes {
            let (written, listing) = (modified(note), fs::read(note).at(note)?);
            let is_ours = |lock: &PathBuf| {
                let after = modified(lock).zip(written).and_then(|(taken, written)| taken.duration_since(written).ok());
                after.is_some_and(|after| after < OURS_WITHIN)
            };
            suspects.extend(fields(&listing).map(|lock| self.common_dir().join(path(lock))).filter(is_ours));
        }
        self.remove_unchanged(suspects)
    }

    /// Watches these locks for a while, and removes those that nobody touches.
    fn remove_unchanged(&self, locks: Vec<PathBuf>) -> Result<()> {
        let shared = self.packed_refs_locks();
        let mut suspects: Vec<_> = locks.into_iter().filter_map(|lock| Some((modified(&lock)?, lock))).collect();
        let is_unchanged = |(taken, lock): &(SystemTime, PathBuf)| modified(lock) == Some(*taken);
        let began = Instant::now();
        while suspects
            .iter()
            .any(|(_, lock)| began.elapsed() < if shared.contains(lock) { SHARED_GRACE } else { GRACE })
        {
            std::thread::sleep(LOOK_AGAIN);
            suspects.retain(is_unchanged);
        }
        // Two threads may have watched one lock, and the slower must not remove its successor.
        let _registry = self.registry();
        suspects.iter().filter(|suspect| is_unchanged(suspect)).try_for_each(|(_, lock)| remove_if_there(lock))
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}
