//! The facts about a lane's change that the scope gate judges.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use fleetlane_core::effect::Inspect;
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::outcome::Change;

use crate::branch::branch_ref;
use crate::command::{Error, Result, fields, lossy, path};
use crate::remote::base_ref;
use crate::{Replay, Repo};

const MARKER: &str = "^(<{7,}|>{7,}|[|]{7,})( |\r?$)";
/// This also underlines headings, so it counts only in a file that has had a conflict.
const DIVIDER: &str = "^={7}\r?$";

/// Names the secret that is in some text.
pub type FindSecret<'a> = &'a dyn Fn(&[u8]) -> Option<String>;

/// One path that differs between two commits.
pub(crate) struct Difference {
    pub path: PathBuf,
    pub added: bool,
    /// The commit that it becomes, if it is a submodule.
    pub submodule: Option<Sha>,
}

impl Repo {
    /// `worktree` is the lane's own, if it has one. `secrets` is there if any are known.
    pub fn inspect(&self, lane: &Inspect, worktree: Option<&Path>, secrets: Option<FindSecret>) -> Result<Change> {
        let head = self.tip(&lane.task.branch())?;
        // A worker may have merged a newer base in, or undone the one that it was given.
        let fork = self.git.run(["merge-base", head.sha.as_str(), &base_ref(&lane.base)]);
        // A hosted forge merges all that its base lacks, even commits that were taken off that.
        let fork = fork.args(lane.base.remote.is_none().then_some(lane.base_sha.as_str())).optional()?;
        let base = fork.map(|fork| self.commit(&fork)).transpose()?.flatten();
        let base = base
            .ok_or_else(|| Error::Unexpected(format!("{} shares no history with {}", lane.task.branch(), lane.base)))?;

        let differences = self.differences(&base.sha, &head.sha)?;
        let mut unpublished = Vec::new();
        for Difference { path, submodule, .. } in &differences {
            let Some(commit) = submodule else { continue };
            if !worktree
                .into_iter()
                .chain([self.root()])
                .any(|checkout| self.is_published(&checkout.join(path), commit))
            {
                unpublished.push(path.to_string_lossy().into_owned());
            }
        }
        let same_patch = match &lane.reviewed {
            Some((old_base, old_head)) => {
                matches!(self.replay(old_base, old_head, &base.sha)?, Replay::Tree(tree) if tree == head.tree)
            }
            None => false,
        };
        let secret = match (&lane.leak, secrets) {
            // This process may not know the value that an earlier one found.
            (Some((variable, commit)), _) if self.contains(&head.sha, commit).unwrap_or(false) => {
                Some(variable.clone())
            }
            (_, Some(find)) => self.secret_in(&base.sha, &head.sha, find)?,
            (_, None) => None,
        };
        let is_uprooted = lane.base.remote.is_some()
            && !self.contains(&base.sha, &lane.base_sha)?
            && self.contains(&head.sha, &lane.base_sha)?;
        Ok(Change {
            is_uprooted,
            paths: differences.iter().map(|difference| difference.path.to_string_lossy().into_owned()).collect(),
            foreign_commits: self.foreign_commits(&lane.task, &base.sha, &head.sha)?,
            marked: self.marked(&base.sha, &head.sha, &lane.conflicted)?,
            secret,
            unpublished,
            same_patch,
            head,
            base,
        })
    }

    pub(crate) fn differences(&self, from: &Sha, to: &Sha) -> Result<Vec<Difference>> {
        let args = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from.as_str(), to.as_str()];
        let output = self.git.run(args).bytes()?;
        let (mut fields, mut differences) = (fields(&output), Vec::new());
        while let (Some(record), Some(name)) = (fields.next(), fields.next()) {
            let record = lossy(record);
            let [_, mode, _, object, letter] = record.split(' ').collect::<Vec<_>>()[..] else {
                return Err(Error::Unexpected(format!("git diff-tree printed {record}")));
            };
            let submodule = (mode == "160000").then(|| Sha::new(object));
            differences.push(Difference { path: path(name), added: letter == "A", submodule });
        }
        Ok(differences)
    }

    /// The files that have more conflict markers in `head` than in `base`.
    fn marked(&self, base: &Sha, head: &Sha, conflicted: &BTreeSet<String>) -> Result<Vec<String>> {
        let search = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--text", "-G", MARKER];
        let touched = self.git.run(search).args([base.as_str(), head.as_str()]).bytes()?;
        let suspects = fields(&touched).map(|file| (file, MARKER));
        let mut marked = BTreeSet::new();
        for (file, marker) in suspects.chain(conflicted.iter().map(|file| (file.as_bytes(), DIVIDER))) {
            let markers = |commit: &Sha| -> Result<u64> {
                let count = ["grep", "--no-color", "--text", "--count", "-h", "-E", marker, commit.as_str(), "--"];
                let counted = self.git.run(count).args([path(file)]).optional()?;
                Ok(counted.map_or(0, |count| count.parse().unwrap_or(u64::MAX)))
            };
            if markers(head)? > markers(base)? {
                marked.insert(lossy(file));
            }
        }
        Ok(marked.into_iter().collect())
    }

    /// Searches the messages, paths and added lines of every commit: a later one that deletes a secret does not unsay it.
    fn secret_in(&self, base: &Sha, head: &Sha, find: FindSecret) -> Result<Option<String>> {
        const PIECE: u64 = 1 << 20;
        let options =
            ["--patch", "--unified=0", "--text", "--no-textconv", "--no-ext-diff", "--no-color", "--remerge-diff"];
        let call = self.git.run(["log", "--format=%w(0,1,1)%B", "--no-show-signature"]).args(options);
        let call = call.args([&format!("{base}..{head}"), "--"]);
        let mut git = call
            .command()
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(Error::NotRun)?;
        let (mut found, mut line) = (None, Vec::new());
        if let Some(mut patches) = git.stdout.take().map(BufReader::new) {
            while found.is_none()
                && patches.by_ref().take(PIECE).read_until(b'\n', &mut line).map_err(Error::NotRun)? > 0
            {
                found = if line.starts_with(b"-") || line.starts_with(b"@@") { None } else { find(&line) };
                // An endless line is searched in pieces that overlap, and keep its first character.
                let kept =
                    if line.ends_with(b"\n") { 0..line.len() } else { 1..line.len().saturating_sub(8192).max(1) };
                line.drain(kept);
            }
        }
        let output = git.wait_with_output().map_err(Error::NotRun)?;
        if found.is_some() || output.status.success() { Ok(found) } else { Err(call.failure(&output)) }
    }

    /// The lane's commits that are on another lane's branch too, and that were not made on this one.
    fn foreign_commits(&self, task: &TaskId, base: &Sha, head: &Sha) -> Result<Vec<Sha>> {
        let range = format!("{base}..{head}");
        let others = ["--not", &format!("--exclude={}", task.branch()), "--branches=fleetlane/*", "--"];
        let (all, own) =
            (self.git.run(["rev-list", &range, "--"]).text()?, self.git.run(["rev-list", &range]).args(others).text()?);
        if all.len() == own.len() {
            return Ok(Vec::new());
        }
        // Sharing alone does not show who took from whom. The branch's log does.
        let log = self
            .git
            .run(["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", &branch_ref(task), "--"])
            .text()?;
        let made_here = log
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(_, how)| how.starts_with("commit") || how.starts_with("revert") || how.contains("Merge made by"));
        let own: BTreeSet<&str> = own.lines().chain(made_here.map(|(commit, _)| commit)).collect();
        Ok(all.lines().filter(|commit| !own.contains(commit)).map(Sha::new).collect())
    }

    /// Whether the submodule checked out in `folder` has seen `commit` on a remote. No answer counts as no.
    fn is_published(&self, folder: &Path, commit: &Sha) -> bool {
        let git = self.git.elsewhere(folder, Some(&folder.join(".git")));
        let beyond = git.run(["rev-list", "--max-count=1", commit.as_str(), "--not", "--remotes", "--"]).text();
        beyond.is_ok_and(|commits| commits.is_empty())
    }
}
