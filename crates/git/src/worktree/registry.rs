//! The link between a worktree and its git directory: making, mending and ending it.

use std::fs;
use std::path::{Path, PathBuf};

use fleetlane_core::id::Sha;

use super::{Stamp, UNCLAIMED, Worktree};
use crate::Repo;
use crate::command::{At, Error, Result, path};
use crate::files::{entries, remove_if_there};

/// The folder that a `.git` file names.
pub(super) fn read_link(link: &Path) -> Option<PathBuf> {
    Some(link.parent()?.join(path(fs::read(link).ok()?.strip_prefix(b"gitdir: ")?.trim_ascii_end())))
}

pub(crate) fn git_dir_of(checkout: &Path) -> std::io::Result<PathBuf> {
    let link = checkout.join(".git");
    read_link(&link).unwrap_or(link).canonicalize()
}

/// The `.git` file that a worktree's git directory names.
fn registered_link(git_dir: &Path) -> Option<PathBuf> {
    Some(path(fs::read(git_dir.join("gitdir")).ok()?.trim_ascii_end()))
}

pub(super) fn write_link(link: &Path, git_dir: &Path) -> Result<()> {
    // Writing empties the file for a moment, which would fail the git of a job that is running there.
    if read_link(link).and_then(|named| named.canonicalize().ok()) == Some(git_dir.canonicalize().at(git_dir)?) {
        return Ok(());
    }
    fs::write(link, [b"gitdir: ", git_dir.as_os_str().as_encoded_bytes(), b"\n"].concat()).at(link)
}

/// The first of `base.ending-1`, `base.ending-2` and so on that is free.
fn unused(base: &Path, ending: &str) -> PathBuf {
    (1..)
        .map(|number| base.with_extension(format!("{ending}-{number}")))
        .find(|name| !name.exists())
        .unwrap_or_default()
}

impl Repo {
    /// The worktree at `folder`, if there is a whole one of this repository.
    pub fn worktree(&self, folder: &Path) -> Option<Worktree<'_>> {
        self.linked(folder).filter(|worktree| worktree.stamp().is_some())
    }

    /// The same, after a `.git` file that a job deleted or overwrote has been put back.
    pub fn mended_worktree(&self, folder: &Path) -> Option<Worktree<'_>> {
        self.worktree(folder).or_else(|| {
            let (git_dir, link) = self.registered_in(folder).pop()?;
            // This fails for a `.git` that has become a repository of its own, which must stay.
            drop(fs::remove_file(&link));
            write_link(&link, &git_dir).ok()?;
            self.worktree(folder)
        })
    }

    fn linked(&self, folder: &Path) -> Option<Worktree<'_>> {
        let git_dir = read_link(&folder.join(".git"))?.canonicalize().ok()?;
        let ours = git_dir.parent()? == self.common_dir().join("worktrees").canonicalize().ok()?;
        ours.then(|| self.worktree_at(folder, git_dir))
    }

    fn worktree_at(&self, folder: &Path, git_dir: PathBuf) -> Worktree<'_> {
        Worktree { repo: self, git: self.git.elsewhere(folder, Some(&git_dir)), git_dir }
    }

    /// Tells the worktrees in `pool` where the repository has moved to.
    pub fn repair_worktrees(&self, pool: &Path) -> Result<()> {
        for (git_dir, link) in self.registered_in(pool).into_iter().filter(|(_, link)| link.is_file()) {
            let folder = link.parent().unwrap_or(pool);
            let owner = read_link(&link).and_then(|owner| registered_link(&owner));
            if owner.as_ref() == Some(&link) && self.linked(folder).is_none() {
                // The folder went to another repository while this one was away.
                self.forget_worktree(folder)?;
            } else {
                write_link(&link, &git_dir)?;
                self.worktree_at(folder, git_dir).relink_submodules()?;
            }
        }
        Ok(())
    }

    /// Makes a copy of a repository forget the worktrees in `pool`, which are the original's.
    pub fn disown_worktrees(&self, pool: &Path) -> Result<()> {
        self.registered_in(pool).iter().try_for_each(|(git_dir, _)| self.unregister(git_dir))
    }

    /// Forgets a worktree whose files are gone. What only its git directory had is kept.
    pub fn forget_worktree(&self, folder: &Path) -> Result<()> {
        for (git_dir, _) in self.registered_in(folder) {
            let stamp = self.worktree_at(folder, git_dir.clone()).stamp();
            if let Some(stamp @ (Stamp::Working(_) | Stamp::Released(_))) = stamp {
                let name = git_dir.file_name().unwrap_or_default();
                if let [Some(head)] = self.resolve([&format!("worktrees/{}/HEAD", name.display())])?
                    && stamp != Stamp::Released(head.clone())
                {
                    self.keep(UNCLAIMED, &head)?;
                }
                let modules = git_dir.join("modules");
                if modules.exists() {
                    let rescued = unused(&self.common_dir().join("fleetlane").join(name), "submodules");
                    fs::rename(&modules, rescued).at(&modules)?;
                }
            }
            self.unregister(&git_dir)?;
        }
        Ok(())
    }

    /// Takes a git directory away in one step: git fails on one that is half there.
    pub(super) fn unregister(&self, git_dir: &Path) -> Result<()> {
        let _registry = self.registry();
        let bin = self.common_dir().join("fleetlane/discarded");
        remove_if_there(&bin)?;
        fs::rename(git_dir, &bin).at(git_dir)?;
        remove_if_there(&bin)
    }

    /// The git directory and the `.git` file of each worktree in or at `folder`.
    fn registered_in(&self, folder: &Path) -> Vec<(PathBuf, PathBuf)> {
        let linked = entries(&self.common_dir().join("worktrees"))
            .filter_map(|git_dir| Some((registered_link(&git_dir)?, git_dir)));
        linked.filter(|(link, _)| link.starts_with(folder)).map(|(link, git_dir)| (git_dir, link)).collect()
    }

    /// Registers a worktree without files. Git's registration is not safe in parallel, but checking out is.
    pub(super) fn register(&self, folder: &Path, commit: &Sha) -> Result<Worktree<'_>> {
        if entries(folder).any(|entry| !entry.ends_with(".git") || entry.is_dir()) {
            // Git cannot say what these files are worth, so they are moved out of the way and never deleted.
            fs::rename(folder, unused(folder, "damaged")).at(folder)?;
        }
        remove_if_there(folder)?;
        self.forget_worktree(folder)?;
        // Half a registration makes git refuse all others, so until it is stamped it counts as a lock.
        let git_dir = self.common_dir().join("worktrees").join(folder.file_name().unwrap_or_default());
        self.guarded((!git_dir.exists()).then_some(git_dir).as_slice(), || {
            let _registry = self.registry();
            let add = self.git.run(["worktree", "add", "--quiet", "--no-checkout", "--detach"]);
            let add = add.config("core.sparseCheckout=false").config("worktree.useRelativePaths=false");
            add.args([folder.as_os_str(), commit.as_str().as_ref()]).done()?;
            let worktree = self
                .linked(folder)
                .ok_or_else(|| Error::Unexpected(format!("git made no worktree at {}", folder.display())))?;
            worktree.set_stamp(&Stamp::Disposable).map(|()| worktree)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_written_only_if_it_is_wrong() {
        let world = fleetlane_testkit::World::bare("false");
        let (link, git_dir) = (world.root.join("link"), world.repo.join(".git"));
        fs::write(&link, "gitdir: repo/.git\n").unwrap();
        write_link(&link, &git_dir).unwrap();
        assert_eq!(fs::read_to_string(&link).unwrap(), "gitdir: repo/.git\n");

        fs::write(&link, "gitdir: moved/.git\n").unwrap();
        write_link(&link, &git_dir).unwrap();
        assert_eq!(read_link(&link), Some(git_dir));
    }
}
