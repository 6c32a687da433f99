//! The repositories inside a worktree. Their commits live and die with it, unless a remote has them.

use std::path::{Path, PathBuf};

use fleetlane_core::id::Sha;
use walkdir::WalkDir;

use super::Worktree;
use super::registry::{read_link, write_link};
use crate::command::{Git, Result, fields};
use crate::files::{entries, remove_if_there, stays_within};

const UPDATE: [&str; 6] = ["submodule", "--quiet", "update", "--init", "--recursive", "--checkout"];

impl Worktree<'_> {
    /// Puts each submodule at its recorded commit, and discards all else in it.
    pub(super) fn reset_submodules(&self) -> Result<()> {
        let Some(git) = self.submodule_git()? else { return Ok(()) };
        git.run(UPDATE).args(["--force"]).may_ask().done()?;
        git.run(["submodule", "--quiet", "foreach", "--recursive", "git clean --quiet -ffdx"]).done()
    }

    /// Puts each submodule at its recorded commit, and fails rather than overwrite a file.
    pub(super) fn update_submodules(&self) -> Result<()> {
        self.submodule_git()?.map_or(Ok(()), |git| git.run(UPDATE).may_ask().done())
    }

    fn submodule_git(&self) -> Result<Option<Git>> {
        if !self.folder().join(".gitmodules").exists() {
            return Ok(None);
        }
        // `git submodule` works only from inside, and passes its options on to the submodules' own gits.
        let git = self.git.elsewhere(self.folder(), None);
        // This writes to the configuration that all worktrees share, and git does not wait for its lock.
        self.repo.guarded(&[self.repo.common_dir().join("config.lock")], || {
            let _registry = self.repo.registry();
            git.run(["submodule", "--quiet", "init"]).done()
        })?;
        Ok(Some(git))
    }

    /// Git would leave their `.git` behind, in a folder that may now hold ordinary files.
    pub(super) fn remove_departed_submodules(&self, gitlinks: &[PathBuf], commit: &Sha) -> Result<()> {
        if gitlinks.is_empty() {
            return Ok(());
        }
        let listing = self.git.run(["ls-tree", "-z", commit.as_str(), "--"]).args(gitlinks).bytes()?;
        let staying = fields(&listing).filter(|record| record.starts_with(b"160000"));
        let staying: Vec<_> = staying.filter_map(|record| record.splitn(2, |&byte| byte == b'\t').nth(1)).collect();
        gitlinks
            .iter()
            .filter(|path| !staying.contains(&path.as_os_str().as_encoded_bytes()) && stays_within(self.folder(), path))
            .try_for_each(|path| remove_if_there(&self.folder().join(path)))
    }

    /// The names of those with commits that exist only here. One that cannot be read counts too.
    pub(super) fn unpublished_repositories(&self, gitlinks: &[PathBuf]) -> Vec<String> {
        let modules = self.git_dir.join("modules");
        // A submodule's repository stays here after the submodule has been removed.
        let absorbed = self.module_dirs().into_iter();
        let absorbed = absorbed.map(|git_dir| (git_dir.strip_prefix(&modules).unwrap_or(&git_dir).to_owned(), git_dir));
        let embedded = gitlinks.iter().map(|path| (path.clone(), self.folder().join(path).join(".git")));
        absorbed
            .chain(embedded.filter(|(_, git_dir)| git_dir.is_dir()))
            .filter(|(_, git_dir)| has_own_commits(&self.git.elsewhere(self.folder(), Some(git_dir))).unwrap_or(true))
            .map(|(name, _)| name.display().to_string())
            .collect()
    }

    /// The git directory of each submodule, at any depth.
    fn module_dirs(&self) -> Vec<PathBuf> {
        let (mut open, mut found) = (vec![self.git_dir.join("modules")], Vec::new());
        while let Some(folder) = open.pop() {
            if folder.join("HEAD").is_file() {
                open.push(folder.join("modules"));
                found.push(folder);
            } else {
                open.extend(entries(&folder));
            }
        }
        found
    }

    /// After a move of the repository: a submodule and its git directory know each other by relative paths.
    pub(super) fn relink_submodules(&self) -> Result<()> {
        let (modules, Some(above)) = (self.module_dirs(), self.git_dir.parent()) else { return Ok(()) };
        if modules.is_empty() {
            return Ok(());
        }
        let links = WalkDir::new(self.folder()).min_depth(2).into_iter().flatten();
        for link in links.filter(|entry| entry.file_name() == ".git").map(walkdir::DirEntry::into_path) {
            let (Some(old), Some(folder)) = (read_link(&link), link.parent()) else { continue };
            let is_it = |git_dir: &&PathBuf| git_dir.strip_prefix(above).is_ok_and(|tail| old.ends_with(tail));
            if let Some(git_dir) = modules.iter().find(is_it) {
                let config = self.git.run(["config", "--file"]);
                config.args([&git_dir.join("config"), Path::new("core.worktree"), folder]).done()?;
                write_link(&link, git_dir)?;
            }
        }
        Ok(())
    }
}

fn has_own_commits(git: &Git) -> Result<bool> {
    // The log of HEAD tells commits that were made here from a pinned commit that is on no remote branch.
    let log = git.run(["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--"]).text()?;
    let only_visited = |how: &str| ["checkout:", "clone:", "reset:"].iter().any(|verb| how.starts_with(verb));
    let made = log.lines().filter_map(|line| line.split_once(' ')).filter(|(_, how)| !only_visited(how));
    let made: String = made.map(|(commit, _)| format!("{commit}\n")).collect();
    let own = ["rev-list", "--max-count=1", "--stdin", "--branches", "--glob=refs/stash*", "--not", "--remotes", "--"];
    Ok(!git.run(own).input(made).text()?.is_empty())
}
