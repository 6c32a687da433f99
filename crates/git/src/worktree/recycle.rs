//! Reusing a worktree, and removing one. Both pass the gate in `secure` first.

use std::path::{Path, PathBuf};

use fleetlane_core::id::Sha;
use fleetlane_core::paths::Pattern;

use super::syntax::ignore_rules;
use super::{Secured, Stamp, UNCLAIMED, Worktree};
use crate::Repo;
use crate::command::{Error, Result};
use crate::files::{entries, make_writable, remove_if_there};

impl Repo {
    /// Makes `folder` a worktree with `commit`, its `keep` paths, and nothing else. Any work in it is saved first.
    pub fn recycle(&self, folder: &Path, commit: &Sha, keep: &[Pattern]) -> Result<Worktree<'_>> {
        let Some(worktree) = self.mended_worktree(folder) else {
            let worktree = self.register(folder, commit)?;
            worktree.check_out(commit)?;
            return worktree.reset_submodules().map(|()| worktree);
        };
        if let Some(why) = worktree.give_up(keep)? {
            return Err(Error::Unexpected(format!("{} cannot be reused: {why}", folder.display())));
        }
        match worktree.refresh(commit, keep) {
            Ok(()) => Ok(worktree),
            // Whatever a job or a crash has broken here, the next try starts from nothing.
            Err(error) if !error.is_kill() => worktree.discard().and(Err(error)),
            Err(error) => Err(error),
        }
    }
}

impl Worktree<'_> {
    /// Deletes the worktree, or says why that would lose work.
    pub fn remove(self, keep: &[Pattern]) -> Result<Option<String>> {
        match self.give_up(keep)? {
            None => self.discard().map(|()| None),
            refusal => Ok(refusal),
        }
    }

    /// Saves all work and marks the rest as disposable, or says why that cannot be done.
    fn give_up(&self, keep: &[Pattern]) -> Result<Option<String>> {
        self.clear_locks(None)?;
        match self.secure(UNCLAIMED, None, keep)? {
            Secured::Refused(why) => Ok(Some(why)),
            Secured::Safe { .. } => self.set_stamp(&Stamp::Disposable).map(|()| None),
        }
    }

    fn refresh(&self, commit: &Sha, keep: &[Pattern]) -> Result<()> {
        self.forget_furniture()?;
        self.forget_operations()?;
        let index = self.git.index()?;
        self.remove_departed_submodules(&index.gitlinks, commit)?;
        if !index.overlooked.is_empty() {
            // Even a forced checkout would leave those files as they are.
            ["info/sparse-checkout", "index"].iter().try_for_each(|name| remove_if_there(&self.git_dir.join(name)))?;
        }
        self.check_out(commit)?;
        let spared: Vec<_> = ignore_rules(keep).map(|rule| format!("--exclude={rule}")).collect();
        let clean = || self.git.run(["clean", "--quiet", "-ffdx"]).args(&spared).done();
        clean().or_else(|_| {
            make_writable(self.folder());
            clean()
        })?;
        self.reset_submodules()
    }

    fn check_out(&self, commit: &Sha) -> Result<()> {
        let checkout = self.git.run(["checkout", "--quiet", "--force", "--detach", commit.as_str()]).may_ask();
        self.repo.guarded(&self.repo.packed_refs_locks(), || checkout.done())
    }

    /// The stamp goes last, so that a removal that is cut short is still known for what it is.
    fn discard(&self) -> Result<()> {
        let files: Vec<PathBuf> = entries(self.folder()).filter(|entry| !entry.ends_with(".git")).collect();
        files.iter().try_for_each(|entry| remove_if_there(entry))?;
        remove_if_there(self.folder())?;
        self.repo.unregister(&self.git_dir)
    }
}
