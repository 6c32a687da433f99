//! The one gate before a worktree is reused or removed: all its work must be reachable from a ref that stays.

use std::fs;
use std::path::{Path, PathBuf};

use fleetlane_core::event::some_of;
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::outcome::Saved;
use fleetlane_core::paths::Pattern;

use super::{Stamp, Worktree};
use crate::branch::branch_ref;
use crate::command::Result;
use crate::status::Kind;

pub(super) const SAVE_SUBJECT: &str = "Save uncommitted work (fleetlane)";

/// Where an unfinished operation names the changes that it has put aside.
const AUTOSTASHES: &[&str] = &["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];

pub enum Secured {
    /// Nothing would be lost now. `head` is the commit that holds the worktree's files.
    Safe {
        head: Option<Sha>,
        saved: Option<Saved>,
    },
    Refused(String),
}

impl Worktree<'_> {
    /// Saves the worktree's work: on the branch of `lane` where it follows from that, and otherwise under a
    /// ref named for `owner`.
    pub fn secure(&self, owner: &str, lane: Option<&TaskId>, keep: &[Pattern]) -> Result<Secured> {
        let stamp = self.stamp();
        if stamp == Some(Stamp::Disposable) {
            return Ok(Secured::Safe { head: None, saved: None });
        }
        let index = self.git.index()?;
        self.stop_overlooking(&index.overlooked)?;
        let mut status = self.git.status(true)?;
        let (work, furniture) = self.sort_out(std::mem::take(&mut status.entries), keep)?;
        let nested = work.iter().filter(|entry| matches!(entry.kind, Kind::Repository | Kind::DirtySubmodule));
        let mut nested: Vec<_> = nested.map(|entry| entry.path.display().to_string()).collect();
        nested.extend(self.unpublished_repositories(&index.gitlinks));
        nested.sort();
        nested.dedup();
        if !nested.is_empty() {
            return Ok(Secured::Refused(format!("{} has work in a repository of its own", some_of(&nested))));
        }

        for stash in AUTOSTASHES.iter().filter_map(|name| fs::read_to_string(self.git_dir.join(name)).ok()) {
            stash.split_whitespace().try_for_each(|commit| self.repo.keep(owner, &Sha::new(commit)).map(drop))?;
        }
        let released = matches!(stamp, Some(Stamp::Released(_)));
        let earlier = lane.filter(|_| released).map(|task| self.saved_earlier(task)).transpose()?.flatten();
        let lane = match lane {
            Some(task) if !released && !self.is_in_merge() && self.return_to_branch(task, &status)? => Some(task),
            _ => None,
        };
        let mut head = status.head.clone();
        if !work.is_empty() {
            self.stage(&work, &furniture)?;
            let tree = self.git.run(["write-tree"]).sha()?;
            let merging = self.merging();
            let parents: Vec<&Sha> = head.iter().chain(&merging).collect();
            head = Some(self.repo.commit_tree(&tree, &parents, SAVE_SUBJECT, false)?);
        }
        let saved = match (lane, &head, &status.head) {
            (Some(task), Some(new), Some(old)) if new != old => {
                self.repo.update_own_refs(&[format!("update {} {new} {old}", branch_ref(task))])?;
                Some(Saved::OnBranch(new.clone()))
            }
            // This is a repeat, and the first time got as far as the commit.
            (Some(_), Some(head), _) => self.is_save(head.as_str())?.then(|| Saved::OnBranch(head.clone())),
            (_, Some(head), _)
                if !work.is_empty() || (status.branch.is_none() && stamp != Some(Stamp::Released(head.clone()))) =>
            {
                Some(Saved::Aside { reference: self.repo.keep(owner, head)? })
            }
            _ => earlier,
        };
        let edited = if released { Vec::new() } else { self.edited_furniture(&furniture) };
        let aside = (!edited.is_empty()).then(|| self.save_aside(owner, head.as_ref(), &edited)).transpose()?;
        Ok(Secured::Safe { head, saved: saved.or(aside) })
    }

    /// Keeps untracked files that must not be on the lane's branch, in a commit of their own.
    fn save_aside(&self, owner: &str, head: Option<&Sha>, files: &[&Path]) -> Result<Saved> {
        let update = |how| self.git.run(["update-index", how, "-z", "--stdin"]).paths(files.iter().copied()).done();
        update("--add")?;
        let tree = self.git.run(["write-tree"]).sha();
        update("--force-remove")?;
        let commit = self.repo.commit_tree(&tree?, head.as_slice(), SAVE_SUBJECT, false)?;
        Ok(Saved::Aside { reference: self.repo.keep(owner, &commit)? })
    }

    /// What a release of this worktree has put on the lane's branch already.
    pub fn saved_earlier(&self, task: &TaskId) -> Result<Option<Saved>> {
        let (Some(Stamp::Released(head)), [tip]) = (self.stamp(), self.repo.resolve([&branch_ref(task)])?) else {
            return Ok(None);
        };
        Ok((tip.as_ref() == Some(&head) && self.is_save(head.as_str())?).then_some(Saved::OnBranch(head)))
    }

    /// Lets go of the lane's branch, so that a person can check it out. `head` comes from `secure`.
    pub fn let_go(&self, head: Option<&Sha>) -> Result<()> {
        self.git.run(["update-ref", "--no-deref", "HEAD", head.map_or("HEAD", Sha::as_str)]).done()?;
        self.forget_operations()?;
        head.map_or(Ok(()), |head| self.set_stamp(&Stamp::Released(head.clone())))
    }

    /// Makes edits to these files visible again. One that is missing was left out of the checkout, and not deleted.
    fn stop_overlooking(&self, files: &[PathBuf]) -> Result<()> {
        let present = || files.iter().map(PathBuf::as_path).filter(|file| self.folder().join(file).exists());
        if present().next().is_none() {
            return Ok(());
        }
        ["--no-assume-unchanged", "--no-skip-worktree"]
            .iter()
            .try_for_each(|flag| self.git.run(["update-index", flag, "-z", "--stdin"]).paths(present()).done())
    }
}
