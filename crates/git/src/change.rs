//! The facts about a lane's change that the scope gate judges.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fleetlane_core::effect::Inspect;
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::outcome::Change;

use crate::branch::branch_ref;
use crate::command::{Error, Result, fields, lossy, path};
use crate::remote::base_ref;
use crate::{FindSecret, Replay, Repo};

/// One path that differs between two commits.
pub(crate) struct Difference {
    pub path: PathBuf,
    pub added: bool,
    /// What it becomes. Both are zeros if it is deleted.
    pub mode: String,
    pub object: Sha,
}

impl Difference {
    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }

    pub fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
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
        let is_published = |Difference { path, object, .. }: &Difference| {
            worktree.into_iter().chain([self.root()]).any(|checkout| self.is_published(&checkout.join(path), object))
        };
        let unpublished = differences.iter().filter(|one| one.is_submodule() && !is_published(one));
        let unpublished = unpublished.map(|one| one.path.to_string_lossy().into_owned()).collect();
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
            let (mode, object) = (mode.to_owned(), Sha::new(object));
            differences.push(Difference { path: path(name), added: letter == "A", mode, object });
        }
        Ok(differences)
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
