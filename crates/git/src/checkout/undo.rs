//! Taking back a move that was cut short, so that it can be judged and made again.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use fleetlane_core::id::Sha;

use super::Checkout;
use crate::change::Difference;
use crate::command::Result;
use crate::files::{remove_if_there, stays_within};

impl Checkout<'_> {
    /// Names the move that the files are in the middle of.
    pub(super) fn journal(&self) -> PathBuf {
        self.git_dir.join("fleetlane-moving")
    }

    /// The move's files were clean when it began. One that now holds anything but our own writing is left alone.
    pub fn undo_unfinished_move(&self) -> Result<()> {
        let Ok(journal) = fs::read_to_string(self.journal()) else { return Ok(()) };
        let head = self.git.run(["rev-parse", "HEAD"]).sha()?;
        if let Some((from, to)) = journal.split_once(' ').filter(|(from, _)| *from == head.as_str()) {
            let mut own = self.repo.differences(&head, &Sha::new(to))?;
            // An undo can be cut short too, and leaves the beginning of the old version.
            own.retain(|difference| [to, from].iter().any(|commit| self.is_beginning(&difference.path, commit)));
            if !own.is_empty() {
                self.repo.guarded(&[self.git_dir.join("index.lock")], || self.restore(&own))?;
            }
        }
        remove_if_there(&self.journal())
    }

    /// The index goes first: if someone else has it locked, no file is touched.
    fn restore(&self, own: &[Difference]) -> Result<()> {
        let root = &self.git.folder;
        let reset = self.git.run(["reset", "--quiet", "HEAD", "--pathspec-from-file=-", "--pathspec-file-nul"]);
        reset.paths(own.iter().map(|difference| difference.path.as_path())).done()?;
        let changed: BTreeSet<PathBuf> = self.git.status(false)?.entries.into_iter().map(|entry| entry.path).collect();
        let wrong = || own.iter().filter(|difference| difference.added || changed.contains(&difference.path));
        for Difference { path, .. } in wrong() {
            let parent = path.parent().unwrap_or(path);
            if !stays_within(root, parent) {
                continue;
            }
            let file = root.join(path);
            if file.is_symlink() || file.is_file() {
                remove_if_there(&file)?;
            }
            // Only empty folders go. One may stand where a file has to come back.
            for folder in path.ancestors().filter(|folder| !folder.as_os_str().is_empty()) {
                drop(fs::remove_dir(root.join(folder)));
            }
        }
        let missing = wrong().filter(|one| !one.added && root.join(&one.path).symlink_metadata().is_err());
        let checkout = self.git.run(["checkout-index", "--index", "-z", "--stdin"]);
        checkout.paths(missing.map(|difference| difference.path.as_path())).done()
    }

    /// Whether the file is missing, or is all or the beginning of its version in `commit`.
    fn is_beginning(&self, path: &Path, commit: &str) -> bool {
        let file = self.git.folder.join(path);
        let found = match fs::read_link(&file) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) if !file.is_file() => return true,
            Err(_) => match fs::read(&file) {
                Ok(content) => content,
                Err(_) => return false,
            },
        };
        let mut name = OsString::from(format!("{commit}:"));
        name.push(path);
        self.git.run(["cat-file", "--filters"]).args([name]).bytes().is_ok_and(|wanted| wanted.starts_with(&found))
    }
}
