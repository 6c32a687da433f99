//! The pool's worktrees: making one, and recycling it.

mod fence;
mod furnish;
mod lane;
mod secure;

use std::fs;
use std::path::{Path, PathBuf};

pub use fence::Fence;
use fleetlane_core::id::Sha;
use fleetlane_core::paths::Pattern;
pub use lane::Staging;
pub use secure::Secured;

use crate::Repo;
use crate::command::{At, Error, Git, Result, path};
use crate::locks::remove_if_there;

/// Unfinished operations that a forced checkout does not end.
const LEFTOVER_STATE: &[&str] = &["rebase-merge", "rebase-apply", "sequencer", "BISECT_START", "BISECT_LOG"];

/// The owner of work that is found in a worktree after its lane has left.
const UNCLAIMED: &str = "worktree";

pub struct Worktree<'a> {
    repo: &'a Repo,
    git: Git,
    git_dir: PathBuf,
}

/// What a worktree may hold. It is written in its git directory, so that it holds across a crash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stamp {
    /// Only what Fleetlane put there, or what a gate left.
    Disposable,
    /// It was handed to a worker by the effect of this number.
    Working(String),
    /// Its work was saved, with HEAD at this commit. A person may have been there since.
    Released(Sha),
}

impl Repo {
    /// The worktree at `folder`, if there is a whole one of this repository.
    pub fn worktree(&self, folder: &Path) -> Option<Worktree<'_>> {
        self.linked(folder).filter(|worktree| worktree.stamp().is_some())
    }

    fn linked(&self, folder: &Path) -> Option<Worktree<'_>> {
        let link = fs::read(folder.join(".git")).ok()?;
        let git_dir = folder.join(path(link.strip_prefix(b"gitdir: ")?.trim_ascii_end())).canonicalize().ok()?;
        let ours = git_dir.parent()? == self.common_dir().join("worktrees").canonicalize().ok()?;
        ours.then(|| Worktree { repo: self, git: self.git.elsewhere(folder, Some(&git_dir)), git_dir })
    }

    /// Makes `folder` a worktree with `commit`, its `keep` paths, and nothing else. Any work in it is saved first.
    pub fn recycle(&self, folder: &Path, commit: &Sha, keep: &[Pattern]) -> Result<Worktree<'_>> {
        let (worktree, is_new) = match self.worktree(folder) {
            Some(worktree) => (worktree, false),
            None => (self.register(folder, commit)?, true),
        };
        worktree.clear_locks(None)?;
        if let Secured::Refused(why) = worktree.secure(UNCLAIMED, None, keep)? {
            return Err(Error::Unexpected(format!("{} cannot be reused: {why}", folder.display())));
        }
        worktree.set_stamp(&Stamp::Disposable)?;
        worktree.forget_furniture()?;
        LEFTOVER_STATE.iter().try_for_each(|state| remove_if_there(&worktree.git_dir.join(state)))?;
        worktree.git.run(["checkout", "--quiet", "--force", "--detach", commit.as_str()]).done()?;
        if !is_new {
            let spared = keep.iter().map(|pattern| format!("--exclude=/{pattern}"));
            worktree.git.run(["clean", "--quiet", "-ffdx"]).args(spared).done()?;
        }
        worktree.update_submodules()?;
        Ok(worktree)
    }

    /// Tells the worktrees in `pool` where the repository has moved to.
    pub fn repair_worktrees(&self, pool: &Path) -> Result<()> {
        for (git_dir, link) in self.registered_in(pool).into_iter().filter(|(_, link)| link.is_file()) {
            fs::write(&link, [b"gitdir: ", git_dir.as_os_str().as_encoded_bytes(), b"\n"].concat()).at(&link)?;
        }
        Ok(())
    }

    /// Makes a copy of a repository forget the worktrees in `pool`, which are the original's.
    pub fn disown_worktrees(&self, pool: &Path) -> Result<()> {
        self.registered_in(pool).iter().try_for_each(|(git_dir, _)| remove_if_there(git_dir))
    }

    /// The git directory and the `.git` file of each worktree in `pool`.
    fn registered_in(&self, pool: &Path) -> Vec<(PathBuf, PathBuf)> {
        let git_dirs =
            fs::read_dir(self.common_dir().join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
        let linked = git_dirs
            .filter_map(|git_dir| Some((path(fs::read(git_dir.join("gitdir")).ok()?.trim_ascii_end()), git_dir)));
        linked.filter(|(link, _)| link.starts_with(pool)).map(|(link, git_dir)| (git_dir, link)).collect()
    }

    /// Registers a worktree without files. Git's registration is not safe in parallel, but checking out is.
    fn register(&self, folder: &Path, commit: &Sha) -> Result<Worktree<'_>> {
        let _registry = self.registry();
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        if entries.into_iter().any(|entry| entry.file_name() != ".git" || entry.path().is_dir()) {
            // Git cannot say what these files are worth, so they are moved out of the way and never deleted.
            let mut names = (1..).map(|number| folder.with_extension(format!("damaged-{number}")));
            fs::rename(folder, names.find(|name| !name.exists()).unwrap_or_default()).at(folder)?;
        }
        remove_if_there(folder)?;
        // A registration that was cut short would make git refuse all others.
        let git_dir = self.common_dir().join("worktrees").join(folder.file_name().unwrap_or_default());
        let owner = fs::read(git_dir.join("gitdir")).map(|link| path(link.trim_ascii_end())).unwrap_or_default();
        if !owner.exists() && !git_dir.join("index").exists() {
            remove_if_there(&git_dir)?;
        }
        let add = self.git.run(["worktree", "add", "--quiet", "--force", "--force", "--no-checkout", "--detach"]);
        add.config("core.sparseCheckout=false").args([folder.as_os_str(), commit.as_str().as_ref()]).done()?;
        let worktree = self
            .linked(folder)
            .ok_or_else(|| Error::Unexpected(format!("git made no worktree at {}", folder.display())))?;
        worktree.set_stamp(&Stamp::Disposable)?;
        Ok(worktree)
    }
}

impl Worktree<'_> {
    pub fn folder(&self) -> &Path {
        &self.git.folder
    }

    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The folders outside the worktree that a commit writes to.
    pub fn shared_folders(&self) -> Vec<PathBuf> {
        let shared = ["objects", "refs", "logs", "reftable", "lfs"].map(|name| self.repo.common_dir().join(name));
        shared.into_iter().filter(|folder| folder.is_dir()).chain([self.git_dir.clone()]).collect()
    }

    pub fn stamp(&self) -> Option<Stamp> {
        let text = fs::read_to_string(self.git_dir.join("fleetlane-stamp")).ok()?;
        Some(match text.split_once(' ') {
            Some(("disposable", _)) => Stamp::Disposable,
            Some(("released", commit)) => Stamp::Released(Sha::new(commit)),
            Some((_, effect)) => Stamp::Working(effect.to_owned()),
            None => Stamp::Working(String::new()),
        })
    }

    pub fn set_stamp(&self, stamp: &Stamp) -> Result<()> {
        let text = match stamp {
            Stamp::Disposable => "disposable ".to_owned(),
            Stamp::Working(effect) => format!("working {effect}"),
            Stamp::Released(commit) => format!("released {commit}"),
        };
        let (path, draft) = (self.git_dir.join("fleetlane-stamp"), self.git_dir.join("fleetlane-stamp.new"));
        if self.stamp().as_ref() == Some(stamp) {
            return Ok(());
        }
        fs::write(&draft, text).and_then(|()| fs::rename(&draft, &path)).at(&path)
    }

    /// Removes the locks of a git that was killed here. Call it only while no job runs in the worktree.
    pub fn clear_locks(&self, branch: Option<&str>) -> Result<()> {
        let own = fs::read_dir(&self.git_dir).at(&self.git_dir)?.flatten().map(|entry| entry.path());
        let own = own.filter(|path| path.extension().is_some_and(|ending| ending == "lock"));
        let branch = branch.map(|branch| self.repo.common_dir().join(format!("refs/heads/{branch}.lock")));
        own.chain(branch).try_for_each(|lock| remove_if_there(&lock))
    }

    fn update_submodules(&self) -> Result<()> {
        if !self.folder().join(".gitmodules").exists() {
            return Ok(());
        }
        // `git submodule` works only from inside, and passes its options on to the submodules' own gits.
        let git = self.git.elsewhere(self.folder(), None);
        git.run(["submodule", "--quiet", "update", "--init", "--recursive", "--force", "--checkout"]).done()?;
        git.run(["submodule", "--quiet", "foreach", "--recursive", "git clean --quiet -ffdx"]).done()
    }

    /// Deletes the worktree, or says why that would lose work.
    pub fn remove(self, keep: &[Pattern]) -> Result<Option<String>> {
        if let Secured::Refused(why) = self.secure(UNCLAIMED, None, keep)? {
            return Ok(Some(why));
        }
        self.set_stamp(&Stamp::Disposable)?;
        // The link to git goes last, so that a removal that is cut short is still known for what it is.
        let entries = fs::read_dir(self.folder()).at(self.folder())?.flatten();
        entries.filter(|entry| entry.file_name() != ".git").try_for_each(|entry| remove_if_there(&entry.path()))?;
        let _registry = self.repo.registry();
        remove_if_there(&self.git_dir)?;
        remove_if_there(self.folder()).map(|()| None)
    }
}
