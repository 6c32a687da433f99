//! A worktree on a lane's branch: before its worker, and after.

use std::fs;
use std::path::Path;

use fleetlane_core::effect::Base;
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::outcome::{Commit, Merged, Uncommitted};
use fleetlane_core::paths::Pattern;

use super::secure::SAVE_SUBJECT;
use super::{Secured, Worktree};
use crate::branch::branch_ref;
use crate::command::{At, Error, Result, fields, path};
use crate::files::remove_if_there;
use crate::status::{Entry, Kind, Status};

/// In the git directory while we merge the base in. Found later, it shows that the merge was cut short.
pub(super) const MERGING: &str = "fleetlane-merging";

pub enum Staging {
    /// Nothing was left uncommitted.
    Clean(Sha),
    /// The index is ready for `git commit`.
    Staged,
    Stuck(Uncommitted),
}

impl Worktree<'_> {
    /// Puts HEAD on the lane's branch, which must be at the commit that is checked out.
    pub fn attach(&self, task: &TaskId) -> Result<()> {
        self.git.run(["symbolic-ref", "HEAD", &branch_ref(task)]).done()
    }

    /// Turns a commit that only saved uncommitted work back into that, so that it still has to pass the commit hooks.
    pub fn unsave(&self) -> Result<()> {
        if self.merging().is_none() && self.is_save("HEAD")? {
            let reset = self.git.run(["reset", "--quiet", "--soft", "HEAD^"]);
            self.repo.guarded(&self.repo.packed_refs_locks(), || reset.done())?;
        }
        Ok(())
    }

    /// Whether this commit only saved uncommitted work.
    pub(super) fn is_save(&self, commit: &str) -> Result<bool> {
        Ok(self
            .git
            .run(["rev-list", "--ignore-missing", "--max-count=1", "--no-commit-header", "--format=%s", commit, "--"])
            .text()?
            == SAVE_SUBJECT)
    }

    pub(super) fn merging(&self) -> Option<Sha> {
        fs::read_to_string(self.git_dir.join("MERGE_HEAD")).ok()?.lines().next().map(Sha::new)
    }

    /// Merges the tip of `base` in, over the lane's `old` base. Conflicts are left as they are, for the worker.
    pub fn merge_base(&self, task: &TaskId, base: &Base, old: Option<&Sha>, keep: &[Pattern]) -> Result<Merged> {
        let journal = self.git_dir.join(MERGING);
        let merged = self.repo.guarded(&self.repo.packed_refs_locks(), || {
            if journal.exists() {
                self.undo_merge(task, keep)?;
            }
            match self.merging() {
                Some(tip) => Ok(Merged { base: tip, conflicts: self.conflicts()? }),
                None => fs::write(&journal, "").at(&journal).and_then(|()| self.merge(base, old)),
            }
        })?;
        remove_if_there(&journal)?;
        // Submodules that stayed at their old commits would be committed as a change back.
        match self.update_submodules() {
            Err(error) if merged.conflicts.is_empty() => Err(error),
            _ => Ok(merged),
        }
    }

    fn merge(&self, base: &Base, old: Option<&Sha>) -> Result<Merged> {
        let Commit { sha: mut tip, tree } = self.repo.base_tip(base)?;
        if let Some(old) = old
            && !self.repo.contains(&tip, old)?
        {
            // The base was rewritten. Merged as it is, it would leave the lane with the commits that were taken off it.
            tip = self.repo.commit_tree(&tree, &[old, &tip], &format!("Follow the rewritten {base}"), false)?;
        }
        let (_, furniture) = self.sort_out(self.git.status(false)?.entries, &[])?;
        if !furniture.is_empty() {
            let restore = ["checkout", "--quiet", "HEAD", "--pathspec-from-file=-", "--pathspec-file-nul"];
            self.git.run(restore).paths(furniture.iter().map(|entry| entry.path.as_path())).done()?;
        }
        let options =
            ["--quiet", "--ff", "--commit", "--no-squash", "--no-autostash", "--no-gpg-sign", "--no-verify-signatures"];
        let merge = self.git.run(["merge", "--strategy=ort", "--message", &format!("Merge {base}")]).args(options);
        // With rerere, git would pick a resolution from memory.
        let merged = merge.config("rerere.enabled=false").args([tip.as_str()]).done();
        let conflicts = self.conflicts()?;
        match merged {
            Err(error) if conflicts.is_empty() || error.is_kill() => Err(error),
            _ => Ok(Merged { base: tip, conflicts }),
        }
    }

    fn conflicts(&self) -> Result<Vec<String>> {
        let unmerged = self.git.status(false)?.entries.into_iter().filter(|entry| entry.kind == Kind::Unmerged);
        Ok(unmerged.map(|entry| entry.path.to_string_lossy().into_owned()).collect())
    }

    /// Half a merge cannot be told from a person's edits since, so all of it is saved before it goes.
    fn undo_merge(&self, task: &TaskId, keep: &[Pattern]) -> Result<()> {
        if let Secured::Refused(why) = self.secure(task.as_str(), None, keep)? {
            return Err(Error::Unexpected(format!("an unfinished merge cannot be undone: {why}")));
        }
        self.git.run(["reset", "--quiet", "--hard"]).done()
    }

    /// Whether the files hold part of a merge, ours or a worker's.
    pub(super) fn is_in_merge(&self) -> bool {
        self.merging().is_some() || self.git_dir.join(MERGING).exists()
    }

    /// Stages all that the worker left uncommitted.
    pub fn stage_leftovers(&self, task: &TaskId, keep: &[Pattern]) -> Result<Staging> {
        let status = self.git.status(true)?;
        let (true, Some(head)) = (self.return_to_branch(task, &status)?, status.head) else {
            return Ok(Staging::Stuck(Uncommitted::Astray));
        };
        let (work, furniture) = self.sort_out(status.entries, keep)?;
        if work.is_empty() && self.merging().is_none() {
            return Ok(Staging::Clean(head));
        }
        let paths = self.untouched_conflicts(&work)?;
        if !paths.is_empty() {
            return Ok(Staging::Stuck(Uncommitted::Unresolved { paths }));
        }
        self.stage(&work, &furniture)?;
        let (unchanged, _) =
            self.git.run(["diff-index", "--quiet", "--cached", "--ignore-submodules=none", "HEAD", "--"]).answer()?;
        Ok(if unchanged && self.merging().is_none() { Staging::Clean(head) } else { Staging::Staged })
    }

    pub(super) fn stage(&self, work: &[Entry], furniture: &[Entry]) -> Result<()> {
        let staged = || furniture.iter().filter(|entry| entry.kind == Kind::Staged).map(|entry| entry.path.as_path());
        // In a merge, the change may be the other side's.
        if staged().next().is_some() && self.merging().is_none() {
            let reset = self.git.run(["reset", "--quiet", "HEAD", "--pathspec-from-file=-", "--pathspec-file-nul"]);
            reset.paths(staged()).done()?;
        }
        // Staged entries are done already, and updating a `git rm --cached` would undo it.
        let paths = work.iter().filter(|entry| entry.kind != Kind::Staged).map(|entry| entry.path.as_path());
        self.git.run(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]).paths(paths).done()
    }

    /// The conflicted files that are still as the merge left them. Staging one could pick a side.
    fn untouched_conflicts(&self, work: &[Entry]) -> Result<Vec<String>> {
        let mut unmerged: Vec<&Path> =
            work.iter().filter(|entry| entry.kind == Kind::Unmerged).map(|entry| entry.path.as_path()).collect();
        if !unmerged.is_empty()
            && self.git.run(["rev-parse", "--quiet", "--verify", "AUTO_MERGE"]).optional()?.is_some()
        {
            let edited = self.git.run(["diff", "--name-only", "-z", "--no-renames", "AUTO_MERGE", "--"]).bytes()?;
            let edited: Vec<_> = fields(&edited).map(path).collect();
            unmerged.retain(|conflict| !edited.iter().any(|path| path == conflict));
        }
        Ok(unmerged.iter().map(|path| path.to_string_lossy().into_owned()).collect())
    }

    /// Whether HEAD is on the lane's branch. One that has merely gone ahead of it, detached or by another name, is put back.
    pub(super) fn return_to_branch(&self, task: &TaskId, status: &Status) -> Result<bool> {
        let rebasing = ["rebase-merge", "rebase-apply"].iter().any(|state| self.git_dir.join(state).exists());
        let Some(head) = status.head.as_ref().filter(|_| !rebasing) else { return Ok(false) };
        if status.branch == Some(task.branch()) {
            return Ok(true);
        }
        let branch = branch_ref(task);
        let change = match self.repo.resolve([&branch])? {
            [Some(tip)] if !self.repo.contains(head, &tip)? => return Ok(false),
            [Some(tip)] => format!("update {branch} {head} {tip}"),
            [None] => format!("create {branch} {head}"),
        };
        self.repo.update_own_refs(&[change])?;
        self.attach(task).map(|()| true)
    }
}
