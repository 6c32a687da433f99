//! A container has no Git LFS, so its commits hold the contents of large files. Here they are made again, with pointers.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;

use fleetlane_core::config::{Size, too_large};
use fleetlane_core::id::Sha;

use super::super::Worktree;
use super::State;
use super::examine::{BLOCK, weigh};
use crate::command::{Error, Result, lossy};

/// Blobs and commits, each with the one that takes its place.
type Replacements = BTreeMap<Sha, Sha>;

impl Worktree<'_> {
    /// The same commits always give the same new ones, so it is safe to repeat.
    pub(super) fn restore_pointers(&self, state: &mut State, sent: &State, limit: Size) -> Result<()> {
        if !(self.repo.has_lfs_filter()? && self.may_track_large_files(state)?) {
            return Ok(());
        }
        let (new, old) = (state.commits().map(|it| format!("{it}\n")), sent.commits().map(|it| format!("^{it}\n")));
        let commits = self.git.run(["rev-list", "--reverse", "--topo-order", "--stdin"]);
        let mut replacements = Replacements::new();
        for commit in commits.input(new.chain(old).collect::<String>()).text()?.lines().map(Sha::new) {
            // Only the last commits have been weighed so far.
            let changes = ["diff-tree", "-r", "-t", "--diff-filter=d", sent.files.as_str(), commit.as_str()];
            if weigh(self.git.run(changes), BLOCK, limit.0)?.is_none() {
                return Err(Error::Unexpected(format!("the job's commit {commit} is refused: {}", too_large(limit))));
            }
            let tree = self.tree_with_pointers(&commit, &sent.files, &mut replacements)?;
            replacements.insert(commit.clone(), self.recommit(&commit, &tree, &replacements)?);
        }
        for commit in state.commits_mut() {
            *commit = replacements.get(commit).unwrap_or(commit).clone();
        }
        Ok(())
    }

    /// Without any contents here, the job may still have added the first such file.
    fn may_track_large_files(&self, state: &State) -> Result<bool> {
        let grep = self.git.run(["--no-literal-pathspecs", "grep", "--quiet", "--text", "-F", "filter=lfs"]);
        let grep = grep.args([state.files.as_str(), state.tip.as_str(), "--", ":(glob)**/.gitattributes"]);
        Ok(self.repo.lfs_objects()?.is_some() || grep.answer()?.0)
    }

    /// The commit's own attributes choose among the files that are not as in `sent`.
    fn tree_with_pointers(&self, commit: &Sha, sent: &Sha, replacements: &mut Replacements) -> Result<Sha> {
        let mut changed = self.repo.differences(sent, commit)?;
        changed.retain(|difference| difference.is_file());
        let index = self.git_dir.join("fleetlane-index");
        let git = |args: &[&str]| self.git.run(args).env("GIT_INDEX_FILE", &index);
        git(&["read-tree", commit.as_str()]).done()?;
        let filters = git(&["check-attr", "--cached", "-z", "--stdin", "filter"]);
        let filters = filters.paths(changed.iter().map(|difference| difference.path.as_path())).bytes()?;
        // For each path in turn: the path, the attribute's name, and its value.
        let filters = filters.split(|&byte| byte == 0).skip(2).step_by(3);

        let mut entries = Vec::new();
        for (file, _) in changed.iter().zip(filters).filter(|(_, filter)| *filter == b"lfs") {
            if !replacements.contains_key(&file.object) {
                replacements.insert(file.object.clone(), self.repo.lfs_pointer(&file.object)?);
            }
            entries.extend(format!("{} {}\t", file.mode, replacements[&file.object]).bytes());
            entries.extend(file.path.as_os_str().as_bytes().iter().chain(b"\0"));
        }
        if entries.is_empty() {
            return self.repo.tree_of(commit);
        }
        git(&["update-index", "-z", "--index-info"]).input(entries).done()?;
        git(&["write-tree"]).sha()
    }

    /// Its author, its times and its message stay byte for byte.
    fn recommit(&self, commit: &Sha, tree: &Sha, replacements: &Replacements) -> Result<Sha> {
        let old = self.git.run(["cat-file", "commit", commit.as_str()]).bytes()?;
        let mut lines = old.split_inclusive(|&byte| byte == b'\n').skip(1).peekable();
        let mut new = format!("tree {tree}\n").into_bytes();
        while let Some(line) = lines.next_if(|line| line.starts_with(b"parent ")) {
            let parent = Sha::new(lossy(&line["parent ".len()..]).trim_end());
            new.extend(format!("parent {}\n", replacements.get(&parent).unwrap_or(&parent)).bytes());
        }
        if old.starts_with(&new) {
            return Ok(commit.clone());
        }
        // A signature would no longer hold. Its further lines are indented.
        let mut is_signature = false;
        while let Some(line) = lines.next_if(|line| *line != b"\n") {
            is_signature = line.starts_with(b"gpgsig") || (is_signature && line.starts_with(b" "));
            new.extend(if is_signature { &[] } else { line });
        }
        new.extend(lines.flatten());
        self.git.run(["hash-object", "-w", "-t", "commit", "--stdin"]).input(new).sha()
    }
}
