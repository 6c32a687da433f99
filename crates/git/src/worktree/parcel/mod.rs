//! Code for a job that cannot see the repository, and its work on the way back.
//!
//! Out go the commits since the base, and nothing older. Back come new objects, which are examined before the
//! repository gets any. The shell that runs at the other end needs only git.

mod examine;
mod files;
mod furniture;
mod pointers;
mod receive;
mod send;
mod settings;

use std::fs;
use std::path::Path;

pub use files::{Content, Enclosure};
use fleetlane_core::id::Sha;
use fleetlane_core::paths::Pattern;
pub use receive::Received;
pub use send::{Order, Parcel};

use super::Worktree;
use super::secure::SAVE_SUBJECT;
use crate::command::{At, Result};
use crate::status::Kind;

/// In the job's folder: the `State` in which the worktree was sent.
const SENT: &str = "sent";
/// Other branches and stash entries of a job's.
const MOST_ASIDE: usize = 32;

/// A worktree, told by commits. `pack.sh` writes the same lines.
#[derive(Clone, Debug, Default)]
struct State {
    head: Sha,
    /// Of the lane's branch.
    tip: Sha,
    is_attached: bool,
    /// Its tree has all files as they are, committed or not.
    files: Sha,
    merging: Option<Sha>,
    /// Lines of `git ls-files --unmerged`.
    conflicts: Vec<String>,
    aside: Vec<Sha>,
}

impl State {
    fn commits(&self) -> impl Iterator<Item = &Sha> {
        [&self.head, &self.tip, &self.files].into_iter().chain(&self.merging).chain(&self.aside)
    }

    fn commits_mut(&mut self) -> impl Iterator<Item = &mut Sha> {
        [&mut self.head, &mut self.tip, &mut self.files].into_iter().chain(&mut self.merging).chain(&mut self.aside)
    }

    fn write(&self) -> String {
        let mut text = format!("head {}\ntip {}\nfiles {}\n", self.head, self.tip, self.files);
        text.extend(self.is_attached.then(|| "attached yes\n".to_owned()));
        text.extend(self.merging.iter().map(|commit| format!("merging {commit}\n")));
        text.extend(self.conflicts.iter().map(|entry| format!("conflict {entry}\n")));
        text
    }

    fn conflicting_blobs(&self) -> impl Iterator<Item = &str> {
        self.conflicts.iter().filter(|entry| !entry.starts_with("160000")).filter_map(|entry| entry.split(' ').nth(1))
    }

    /// The input of `git update-index --index-info` for its conflicts. A path must leave before its stages can enter.
    fn unmerging(&self) -> String {
        let none = "0".repeat(self.head.as_str().len());
        let paths = self.conflicts.iter().filter_map(|entry| entry.split_once('\t'));
        let removals = paths.map(|(_, path)| format!("0 {none}\t{path}\n"));
        removals.chain(self.conflicts.iter().map(|entry| format!("{entry}\n"))).collect()
    }

    /// Only whole ids pass, so that nothing here can be taken for an option or a name.
    fn read(text: &str) -> Option<Self> {
        let mut state = Self::default();
        for line in text.lines() {
            let (key, value) = line.split_once(' ')?;
            match (key, is_id(value).then(|| Sha::new(value))) {
                ("head", Some(commit)) => state.head = commit,
                ("tip", Some(commit)) => state.tip = commit,
                ("files", Some(commit)) => state.files = commit,
                ("merging", Some(commit)) => state.merging = Some(commit),
                ("aside", Some(commit)) => state.aside.push(commit),
                ("attached", _) => state.is_attached = true,
                ("conflict", _) if is_conflict(value) => state.conflicts.push(value.to_owned()),
                _ => return None,
            }
        }
        let is_whole = state.commits().all(|commit| !commit.as_str().is_empty());
        (is_whole && state.aside.len() <= MOST_ASIDE).then_some(state)
    }
}

fn is_id(word: &str) -> bool {
    matches!(word.len(), 40 | 64) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Git itself refuses a path that leads out of the worktree, or into `.git`.
fn is_conflict(entry: &str) -> bool {
    let words: Vec<_> = entry.split_once('\t').iter().flat_map(|(facts, _)| facts.split(' ')).collect();
    matches!(words[..], ["100644" | "100755" | "120000" | "160000", id, "1" | "2" | "3"] if is_id(id))
}

impl Worktree<'_> {
    /// Without a branch, the worktree is a gate's, and so is clean.
    fn state(&self, branch: Option<&str>, keep: &[Pattern]) -> Result<State> {
        let Some(branch) = branch else {
            let head = self.git.run(["rev-parse", "--verify", "HEAD"]).sha()?;
            return Ok(State { tip: head.clone(), files: head.clone(), head, ..State::default() });
        };
        let status = self.git.status(true)?;
        let is_attached = status.branch.as_deref() == Some(branch);
        let tip = match &status.head {
            Some(head) if is_attached => head.clone(),
            _ => self.repo.tip(branch)?.sha,
        };
        let head = status.head.unwrap_or(tip.clone());
        let (work, _) = self.sort_out(status.entries, keep)?;
        let mut state =
            State { files: head.clone(), head, tip, is_attached, merging: self.merging(), ..State::default() };
        if work.iter().any(|entry| entry.kind == Kind::Unmerged) {
            let unmerged = self.git.run(["ls-files", "--unmerged"]).config("core.quotePath=true").text()?;
            state.conflicts = unmerged.lines().map(str::to_owned).collect();
        }
        if !work.is_empty() {
            let paths = work.iter().filter(|entry| entry.kind != Kind::Staged).map(|entry| entry.path.as_path());
            state.files = self.repo.commit_tree(&self.tree_with(paths)?, &[&state.head], SAVE_SUBJECT, false)?;
        }
        Ok(state)
    }

    /// On a copy of the index, which must keep its conflicts.
    fn tree_with<'p>(&self, paths: impl Iterator<Item = &'p Path>) -> Result<Sha> {
        let copy = self.git_dir.join("fleetlane-index");
        fs::copy(self.git_dir.join("index"), &copy).at(&copy)?;
        let git = |args: &[&str]| self.git.run(args).env("GIT_INDEX_FILE", &copy);
        git(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]).paths(paths).done()?;
        git(&["write-tree"]).sha()
    }
}
