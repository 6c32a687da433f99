//! What a checkout has beyond its commit: `copy`, submodules, and the contents of LFS files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use fleetlane_core::id::Sha;
use walkdir::{DirEntry, WalkDir};

use super::super::Worktree;
use super::{Content, Enclosure};
use crate::command::{Result, fields, lossy, path};
use crate::files::stays_within;

impl Worktree<'_> {
    pub(super) fn lfs_files(&self) -> Result<Vec<PathBuf>> {
        if !self.repo.common_dir().join("lfs").is_dir() {
            return Ok(Vec::new());
        }
        let listed = self.git.run(["--no-literal-pathspecs", "ls-files", "-z", "--", ":(attr:filter=lfs)"]).bytes()?;
        Ok(fields(&listed).map(path).collect())
    }

    /// Those that are defined as in `base`. The host has fetched them with the operator's keys, so a lane must not
    /// choose where from.
    pub(super) fn trusted_submodules(&self, base: &Sha) -> Result<Vec<PathBuf>> {
        if !self.folder().join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let read = |source: &str| -> Result<BTreeSet<String>> {
            let (_, found) =
                self.git.run(["config", "-z", source, "--get-regexp", r"^submodule\..*\.(path|url)$"]).answer()?;
            Ok(fields(&found).map(lossy).collect())
        };
        let (now, then) = (read("--file=.gitmodules")?, read(&format!("--blob={base}:.gitmodules"))?);
        let name = |entry: &String| {
            entry.split('\n').next().and_then(|key| key.rsplit_once('.')).map(|(name, _)| name.to_owned())
        };
        let changed: BTreeSet<_> = now.symmetric_difference(&then).map(name).collect();
        let is_trusted = |path: &PathBuf| {
            let mut entries = now.iter().filter(|entry| entry.ends_with(&format!(".path\n{}", path.display())));
            entries.all(|entry| !changed.contains(&name(entry)))
        };
        Ok(self.git.index()?.gitlinks.into_iter().filter(is_trusted).collect())
    }

    /// The files at or below these paths. No link is followed.
    pub(super) fn enclose(&self, paths: impl IntoIterator<Item = PathBuf>) -> Vec<Enclosure> {
        let inside = paths.into_iter().filter(|path| path.parent().is_some_and(|it| stays_within(self.folder(), it)));
        let found = inside.flat_map(|path| {
            let walk = WalkDir::new(self.folder().join(path)).follow_root_links(false).into_iter();
            walk.filter_entry(|entry| entry.file_name() != ".git").flatten()
        });
        let enclose = |entry: DirEntry| {
            let path = entry.path().strip_prefix(self.folder()).ok()?.to_owned();
            let is_file = entry.file_type().is_file() || entry.path_is_symlink();
            is_file.then(|| Enclosure { path, content: Content::Copy(entry.into_path()) })
        };
        found.filter_map(enclose).collect()
    }
}
