//! A repository, seen from the operator's checkout.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use fleetlane_core::effect::Base;
use fleetlane_core::id::Sha;
use fleetlane_core::outcome::Commit;

use crate::command::{Error, Git, Result, lossy, path};

#[derive(Clone, Debug)]
pub struct Repo {
    pub(crate) git: Git,
    common_dir: PathBuf,
    /// Git cannot list worktrees while one is half registered.
    registry: Arc<Mutex<()>>,
    /// The last fetch that succeeded, and when it began.
    pub(crate) fetched: Arc<Mutex<Option<(Base, Instant)>>>,
}

impl Repo {
    /// The repository whose checkout holds `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        let git = Git { folder: folder.to_owned(), git_dir: None, tether: None };
        let output = git.run(["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"]).bytes()?;
        match output.split(|&byte| byte == b'\n').collect::<Vec<_>>()[..] {
            [root, common_dir, b""] => Ok(Self {
                git: git.elsewhere(&path(root), None),
                common_dir: path(common_dir),
                registry: Arc::default(),
                fetched: Arc::default(),
            }),
            _ => Err(Error::Unexpected(format!("git names no usable folders: {}", lossy(&output)))),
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

    /// The object that each name stands for, if any, in one process.
    pub(crate) fn resolve<const N: usize>(&self, names: [&str; N]) -> Result<[Option<Sha>; N]> {
        let found = self.resolve_all(&names.map(str::to_owned))?;
        found.try_into().map_err(|_| Error::Unexpected(format!("git cannot look up {names:?}")))
    }

    pub(crate) fn resolve_all(&self, names: &[String]) -> Result<Vec<Option<Sha>>> {
        let output = self.git.run(["cat-file", "--batch-check=%(objectname)"]).input(names.join("\n")).text()?;
        Ok(output.lines().map(|line| (!line.contains(' ')).then(|| Sha::new(line))).collect())
    }

    /// The tip of each branch that exists.
    pub fn tips(&self, branches: &[String]) -> Result<Vec<Option<Sha>>> {
        self.resolve_all(&branches.iter().map(|branch| format!("refs/heads/{branch}")).collect::<Vec<_>>())
    }

    pub fn has_branch(&self, branch: &str) -> Result<bool> {
        Ok(self.git.run(["show-ref", "--verify", "--quiet", &format!("refs/heads/{branch}")]).answer()?.0)
    }

    pub fn tip(&self, branch: &str) -> Result<Commit> {
        self.commit(&format!("refs/heads/{branch}"))?
            .ok_or_else(|| Error::Unexpected(format!("the branch {branch} does not exist")))
    }

    /// Nothing, before the first commit.
    pub fn head(&self) -> Result<Option<Sha>> {
        Ok(self.commit("HEAD")?.map(|commit| commit.sha))
    }

    /// One read gives both, so that a branch that moves cannot pair one commit with another's tree.
    pub(crate) fn commit(&self, name: &str) -> Result<Option<Commit>> {
        let args =
            ["rev-list", "--ignore-missing", "--max-count=1", "--no-commit-header", "--format=%H %T", name, "--"];
        let line = self.git.run(args).text()?;
        Ok(line.split_once(' ').map(|(sha, tree)| Commit { sha: Sha::new(sha), tree: Sha::new(tree) }))
    }

    pub fn contains(&self, tip: &Sha, commit: &Sha) -> Result<bool> {
        Ok(tip == commit || self.git.run(["merge-base", "--is-ancestor", commit.as_str(), tip.as_str()]).answer()?.0)
    }

    /// The text of those of `paths` that are files in `commit`.
    pub fn read_files(&self, commit: &Sha, paths: &[String]) -> Result<Vec<(String, String)>> {
        let paths: Vec<&String> = paths.iter().filter(|path| !path.contains('\n')).collect();
        let request: String = paths.iter().map(|path| format!("{commit}:{path}\n")).collect();
        let output = self
            .git
            .run(["cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks"])
            .input(request)
            .bytes()?;
        let (mut rest, mut files) = (output.as_slice(), Vec::new());
        for path in paths {
            let Some(end) = rest.iter().position(|&byte| byte == b'\n') else { break };
            let header = lossy(&rest[..end]);
            rest = &rest[end + 1..];
            let Some((kind, Ok(size))) = header.rsplit_once(' ').map(|(kind, size)| (kind, size.parse::<usize>()))
            else {
                continue;
            };
            let Some((content, after)) = rest.split_at_checked(size + 1) else { break };
            if kind == "blob" {
                files.push((path.clone(), lossy(&content[..size])));
            }
            rest = after;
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
