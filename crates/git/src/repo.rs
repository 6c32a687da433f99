//! A repository, seen from the operator's checkout.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use fleetlane_core::effect::Base;
use fleetlane_core::id::Sha;
use fleetlane_core::outcome::Commit;

use crate::command::{Error, Git, Result, lossy, path};
use crate::reader::Reader;

#[derive(Clone, Debug)]
pub struct Repo {
    pub(crate) git: Git,
    common_dir: PathBuf,
    /// Git cannot list worktrees while one is half registered.
    registry: Arc<Mutex<()>>,
    names: Arc<Reader>,
    files: Arc<Reader>,
    /// The last fetch that succeeded, and when it began.
    pub(crate) fetched: Arc<Mutex<Option<(Base, Instant)>>>,
    pub(crate) lfs_storage: Arc<OnceLock<PathBuf>>,
}

impl Repo {
    /// The repository whose checkout holds `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        let git = Git { folder: folder.to_owned(), git_dir: None, tether: None };
        let output = git.run(["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"]).bytes()?;
        match output.split(|&byte| byte == b'\n').collect::<Vec<_>>()[..] {
            [root, common_dir, b""] => Ok(Self::at(path(root), path(common_dir))),
            _ => Err(Error::Unexpected(format!("git names no usable folders: {}", lossy(&output)))),
        }
    }

    /// The checkout at `root`, without asking git. Both paths must be as `discover` would give them.
    pub fn at(root: PathBuf, common_dir: PathBuf) -> Self {
        Self {
            git: Git { folder: root, git_dir: None, tether: None },
            common_dir,
            registry: Arc::default(),
            names: Reader::new(&["--batch-check=%(objectname)"]).into(),
            files: Reader::new(&["--batch=%(objecttype) %(objectsize)", "--follow-symlinks"]).into(),
            fetched: Arc::default(),
            lfs_storage: Arc::default(),
        }
    }

    /// Makes a repository in `folder` with one commit of all that is there, under an identity of its own.
    pub fn create(folder: &Path, branch: &str, name: &str, email: &str) -> Result<Self> {
        let git = Git { folder: folder.to_owned(), git_dir: None, tether: None };
        git.run(["init", "--quiet", "--template=", "--initial-branch", branch]).done()?;
        for (key, value) in
            [("user.name", name), ("user.email", email), ("commit.gpgSign", "false"), ("core.hooksPath", "/dev/null")]
        {
            git.run(["config", key, value]).done()?;
        }
        git.run(["add", "--all", "--force"]).done()?;
        git.run(["commit", "--quiet", "--message", "Begin"]).done()?;
        Self::discover(folder)
    }

    /// Ties every git from now on to a locked file that is open for appending: whoever gets its lock next knows that they have all ended.
    pub fn tethered(mut self, lock: File) -> Self {
        self.git.tether = Some(Arc::new(lock));
        self
    }

    pub fn tethered_like(mut self, other: &Self) -> Self {
        self.git.tether.clone_from(&other.git.tether);
        self
    }

    /// The operator's checkout.
    pub fn root(&self) -> &Path {
        &self.git.folder
    }

    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    pub(crate) fn registry(&self) -> MutexGuard<'_, ()> {
        self.registry.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Git's major and minor version.
    pub fn git_version(&self) -> Result<(u32, u32)> {
        let text = self.git.run(["version"]).text()?;
        let mut numbers = text.split([' ', '.']).filter_map(|part| part.parse().ok());
        numbers.next().zip(numbers.next()).ok_or(Error::Unexpected(text))
    }

    /// The name and the address of whoever commits here. It fails if git does not know.
    pub fn committer(&self) -> Result<(String, String)> {
        let identity = self.git.run(["var", "GIT_COMMITTER_IDENT"]).text()?;
        let mut parts = identity.split(['<', '>']).map(|part| part.trim().to_owned());
        parts.next().zip(parts.next()).ok_or(Error::Unexpected(identity.clone()))
    }

    pub fn current_branch(&self) -> Result<Option<String>> {
        self.symbolic("HEAD", "refs/heads/")
    }

    /// The branch that `origin` calls its default.
    pub fn remote_default_branch(&self) -> Result<Option<String>> {
        self.symbolic("refs/remotes/origin/HEAD", "refs/remotes/origin/")
    }

    fn symbolic(&self, name: &str, prefix: &str) -> Result<Option<String>> {
        let target = self.git.run(["symbolic-ref", "--quiet", name]).optional()?;
        Ok(target.and_then(|target| target.strip_prefix(prefix).map(str::to_owned)))
    }

    /// The object that each name stands for, if any.
    pub(crate) fn resolve<const N: usize>(&self, names: [&str; N]) -> Result<[Option<Sha>; N]> {
        let found = self.resolve_all(&names.map(str::to_owned))?;
        found.try_into().map_err(|_| Error::Unexpected(format!("git cannot look up {names:?}")))
    }

    pub(crate) fn resolve_all(&self, names: &[String]) -> Result<Vec<Option<Sha>>> {
        names.iter().map(|name| Ok(self.names.ask(&self.git, name)?.map(|(object, _)| Sha::new(&object)))).collect()
    }

    /// The tip of each branch that exists.
    pub fn tips(&self, branches: &[String]) -> Result<Vec<Option<Sha>>> {
        self.resolve_all(&branches.iter().map(|branch| format!("refs/heads/{branch}")).collect::<Vec<_>>())
    }

    pub fn has_branch(&self, branch: &str) -> Result<bool> {
        Ok(self.resolve([&format!("refs/heads/{branch}")])? != [None])
    }

    pub fn tip(&self, branch: &str) -> Result<Commit> {
        self.commit(&format!("refs/heads/{branch}"))?
            .ok_or_else(|| Error::Unexpected(format!("the branch {branch} does not exist")))
    }

    /// Nothing, before the first commit.
    pub fn head(&self) -> Result<Option<Sha>> {
        Ok(self.commit("HEAD")?.map(|commit| commit.sha))
    }

    /// The tree is that of the commit, and not of the name, which may move meanwhile.
    pub(crate) fn commit(&self, name: &str) -> Result<Option<Commit>> {
        let [Some(sha)] = self.resolve([&format!("{name}^{{commit}}")])? else { return Ok(None) };
        Ok(Some(Commit { tree: self.tree_of(&sha)?, sha }))
    }

    pub(crate) fn tree_of(&self, commit: &Sha) -> Result<Sha> {
        let [tree] = self.resolve([&format!("{commit}^{{tree}}")])?;
        tree.ok_or_else(|| Error::Unexpected(format!("git cannot read the commit {commit}")))
    }

    pub fn contains(&self, tip: &Sha, commit: &Sha) -> Result<bool> {
        Ok(tip == commit || self.git.run(["merge-base", "--is-ancestor", commit.as_str(), tip.as_str()]).answer()?.0)
    }

    /// The text of those of `paths` that are files in `commit`.
    pub fn read_files(&self, commit: &Sha, paths: &[String]) -> Result<Vec<(String, String)>> {
        let mut files = Vec::new();
        for path in paths {
            let found = self.files.ask(&self.git, &format!("{commit}:{path}"))?.filter(|(kind, _)| kind == "blob");
            files.extend(found.map(|(_, content)| (path.clone(), lossy(&content))));
        }
        Ok(files)
    }

    /// Starts `git diff`, for the caller to read as it comes.
    pub fn diff(&self, base: &Sha, head: &Sha, stat: bool) -> Result<std::process::Child> {
        let format = if stat { "--stat" } else { "--patch" };
        let call = self.git.run(["diff", "--no-ext-diff", format, "--no-color", &format!("{base}...{head}"), "--"]);
        call.command().stdout(std::process::Stdio::piped()).spawn().map_err(Error::NotRun)
    }
}
