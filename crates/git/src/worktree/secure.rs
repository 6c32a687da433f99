//! The one gate before a worktree is reused or removed: all its work must be reachable from a ref that stays.

use fleetlane_core::event::some_of;
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::outcome::Saved;
use fleetlane_core::paths::Pattern;

use super::{Stamp, Worktree};
use crate::branch::branch_ref;
use crate::command::Result;
use crate::status::Kind;

pub(super) const SAVE_SUBJECT: &str = "Save uncommitted work (fleetlane)";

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
        let mut status = self.git.status(true)?;
        let (work, _) = self.sort_out(std::mem::take(&mut status.entries), keep)?;
        let nested = work.iter().filter(|entry| matches!(entry.kind, Kind::Repository | Kind::DirtySubmodule));
        let mut nested: Vec<_> = nested.map(|entry| entry.path.display().to_string()).collect();
        nested.extend(self.unpublished_submodules()?);
        if !nested.is_empty() {
            return Ok(Secured::Refused(format!("{} has work in a repository of its own", some_of(&nested))));
        }

        let released = matches!(stamp, Some(Stamp::Released(_)));
        let lane = match lane {
            Some(task) if !released && self.merging().is_none() && self.return_to_branch(task, &status)? => Some(task),
            _ => None,
        };
        let mut head = status.head.clone();
        if !work.is_empty() {
            self.stage(&work)?;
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
            _ => None,
        };
        Ok(Secured::Safe { head, saved })
    }

    /// Lets go of the lane's branch, so that a person can check it out. `head` comes from `secure`.
    pub fn let_go(&self, head: Option<&Sha>) -> Result<()> {
        self.git.run(["update-ref", "--no-deref", "HEAD", head.map_or("HEAD", Sha::as_str)]).done()?;
        head.map_or(Ok(()), |head| self.set_stamp(&Stamp::Released(head.clone())))
    }

    /// The submodules with commits that exist only in this worktree's copy of them.
    fn unpublished_submodules(&self) -> Result<Vec<String>> {
        if !self.folder().join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        // The reflog tells commits that were made here from a pinned commit that is on no remote branch.
        let script = r#"made=$(git log --walk-reflogs --grep-reflog='^commit' --format=%H HEAD) &&
            local=$(git rev-list --max-count=1 --branches --glob=refs/stash* $made --not --remotes) &&
            { test -z "$local" || echo "$displaypath"; }"#;
        let git = self.git.elsewhere(self.folder(), None);
        let listing = git.run(["submodule", "--quiet", "foreach", "--recursive", script]).text()?;
        Ok(listing.lines().map(str::to_owned).collect())
    }
}
