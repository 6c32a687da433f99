//! What `copy` and `setup` put in a worktree. It is not the worker's work, so it is never committed.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use fleetlane_core::paths::{Matcher, Pattern};

use super::Worktree;
use crate::command::{At, Error, Result, fields, lossy, path};
use crate::files::{remove_if_there, stays_within};
use crate::status::{Entry, Kind};

/// For each path: the contents that `setup` gave a tracked file, or nothing for an untracked file or folder.
type Furniture = BTreeMap<PathBuf, Option<String>>;

fn matcher(patterns: &[Pattern]) -> Result<Matcher<'_>> {
    Matcher::new(patterns).map_err(|error| Error::Unexpected(error.to_string()))
}

impl Worktree<'_> {
    /// The untracked files that `patterns` match in the operator's checkout.
    pub(super) fn copied(&self, patterns: &[Pattern]) -> Result<Vec<PathBuf>> {
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        let wanted = matcher(patterns)?;
        let folders = patterns.iter().map(|pattern| match pattern.has_wildcards() {
            true => pattern.literal_prefix().rsplit_once('/').map_or(".", |(folder, _)| folder),
            false => pattern.as_str(),
        });
        let untracked = self.repo.git.run(["ls-files", "-z", "--others", "--"]).args(folders).bytes()?;
        Ok(fields(&untracked).filter(|file| !file.ends_with(b"/") && wanted.matches(&lossy(file))).map(path).collect())
    }

    pub fn copy_in(&self, patterns: &[Pattern]) -> Result<()> {
        for file in self.copied(patterns)? {
            let (from, to) = (self.repo.root().join(&file), self.folder().join(&file));
            // A lane's own file stays, and a lane's link must not lead the copy out of the worktree.
            if to.symlink_metadata().is_ok() || !stays_within(self.folder(), &file) {
                continue;
            }
            fs::create_dir_all(to.parent().unwrap_or(&to)).at(&to)?;
            match fs::read_link(&from) {
                Ok(target) if !from.is_file() => std::os::unix::fs::symlink(target, &to).at(&to)?,
                _ => drop(fs::copy(&from, &to).at(&from)?),
            }
        }
        Ok(())
    }

    /// Records all that differs from HEAD now, before a worker has been here.
    ///
    /// Ignored files are among them, as the worker may change what is ignored.
    pub fn note_furniture(&self) -> Result<()> {
        let mut listing = Vec::new();
        for entry in self.git.status_with_ignored()?.entries {
            let untracked = matches!(entry.kind, Kind::Untracked | Kind::Repository | Kind::Ignored);
            let contents = if untracked { "-".to_owned() } else { self.contents(&entry.path)? };
            listing.extend([contents.as_bytes(), b"\0", entry.path.as_os_str().as_bytes(), b"\0"].concat());
        }
        fs::write(self.furniture_file(), listing).at(&self.furniture_file())
    }

    pub(super) fn forget_furniture(&self) -> Result<()> {
        remove_if_there(&self.furniture_file())
    }

    /// Splits a status into the worker's work and the rest.
    pub(super) fn sort_out(&self, entries: Vec<Entry>, keep: &[Pattern]) -> Result<(Vec<Entry>, Vec<Entry>)> {
        let keep = if entries.is_empty() { Vec::new() } else { self.caches_among(keep)? };
        let (furniture, caches) = (self.furniture(), matcher(&keep)?);
        let holds_furniture =
            |path: &Path| furniture.get(path) == Some(&None) || caches.matches(&path.to_string_lossy());
        let (mut work, mut rest) = (Vec::new(), Vec::new());
        for entry in entries {
            let untracked = matches!(entry.kind, Kind::Untracked | Kind::Repository);
            let is_furniture = match furniture.get(&entry.path) {
                Some(None) => untracked,
                Some(Some(contents)) => entry.kind != Kind::Unmerged && *contents == self.contents(&entry.path)?,
                None => untracked && entry.path.ancestors().any(holds_furniture),
            };
            if is_furniture { &mut rest } else { &mut work }.push(entry);
        }
        Ok((work, rest))
    }

    /// `keep` without the folders that have tracked files. A new file in one of those is work, unless it is ignored.
    pub(super) fn caches_among(&self, keep: &[Pattern]) -> Result<Vec<Pattern>> {
        let folders: Vec<_> = keep.iter().filter(|pattern| !pattern.has_wildcards()).map(Pattern::as_str).collect();
        let tracked = if folders.is_empty() {
            Vec::new()
        } else {
            self.git.run(["ls-files", "-z", "--"]).args(folders).bytes()?
        };
        Ok(keep.iter().filter(|pattern| !fields(&tracked).any(|file| pattern.names(&lossy(file)))).cloned().collect())
    }

    /// The files among `rest` that `setup` made, and that someone has written to since.
    pub(super) fn edited_furniture<'e>(&self, rest: &'e [Entry]) -> Vec<&'e Path> {
        let written = |file: &Path| fs::symlink_metadata(file).and_then(|file| file.modified()).ok();
        let (furniture, noted) = (self.furniture(), written(&self.furniture_file()));
        let made = rest.iter().filter(|entry| entry.kind == Kind::Untracked && furniture.contains_key(&entry.path));
        made.map(|entry| entry.path.as_path()).filter(|path| written(&self.folder().join(path)) > noted).collect()
    }

    fn furniture_file(&self) -> PathBuf {
        self.git_dir.join("fleetlane-furniture")
    }

    pub(super) fn furniture(&self) -> Furniture {
        let listing = fs::read(self.furniture_file()).unwrap_or_default();
        let mut fields = fields(&listing);
        let pairs = std::iter::from_fn(|| fields.next().zip(fields.next()));
        pairs.map(|(contents, name)| (path(name), (contents != b"-").then(|| lossy(contents)))).collect()
    }

    fn contents(&self, path: &Path) -> Result<String> {
        if !self.folder().join(path).is_file() {
            return Ok("none".to_owned());
        }
        self.git.run(["hash-object", "--no-filters", "--"]).args([path]).text()
    }
}
