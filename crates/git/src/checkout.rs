//! Moving a branch by compare-and-swap, together with the checkout that has it.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use fleetlane_core::event::some_of;
use fleetlane_core::id::Sha;

use crate::command::{At, Error, Git, Result, path};
use crate::status::Kind;
use crate::{Repo, locks};

/// Files in a git directory that mean an unfinished operation, and its name.
const OPERATIONS: &[(&str, &str)] = &[
    ("MERGE_HEAD", "a merge"),
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
];

pub enum Move {
    Done,
    /// The branch was no longer at `from`. Nothing has changed.
    Overtaken,
}

/// A person's checkout of a branch.
pub struct Checkout<'a> {
    repo: &'a Repo,
    git: Git,
    git_dir: PathBuf,
}

impl Repo {
    /// The checkouts that have `branch`, or that are rebasing it.
    pub fn checkouts(&self, branch: &str) -> Result<Vec<Checkout<'_>>> {
        let mut checkouts = Vec::new();
        for folder in self.checkouts_of(branch)? {
            let git = self.git.elsewhere(&folder, None);
            let git_dir = path(git.run(["rev-parse", "--absolute-git-dir"]).bytes()?.trim_ascii_end());
            checkouts.push(Checkout { repo: self, git, git_dir });
        }
        // During a rebase HEAD is detached, so git does not list the checkout under its branch.
        let linked =
            fs::read_dir(self.common_dir().join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
        for git_dir in linked.chain([self.common_dir().to_owned()]) {
            let rebased = |state: &str| fs::read_to_string(git_dir.join(state).join("head-name")).unwrap_or_default();
            if ["rebase-merge", "rebase-apply"]
                .map(rebased)
                .iter()
                .any(|name| name.trim() == format!("refs/heads/{branch}"))
            {
                let link = fs::read(git_dir.join("gitdir"))
                    .map_or_else(|_| git_dir.clone(), |link| path(link.trim_ascii_end()));
                checkouts.push(Checkout {
                    repo: self,
                    git: self.git.elsewhere(link.parent().unwrap_or(&link), None),
                    git_dir,
                });
            }
        }
        Ok(checkouts)
    }

    /// Moves `branch` and the files of `checkouts` from `from` to `to`.
    ///
    /// The ref stays locked while the files change, so nobody can commit in between. The files go first: after a crash
    /// they show the change as staged, where the other order would show it staged in reverse.
    pub fn move_branch(&self, branch: &str, from: &Sha, to: &Sha, checkouts: &[Checkout], why: &str) -> Result<Move> {
        let reference = format!("refs/heads/{branch}");
        let mut held = vec![self.common_dir().join(format!("{reference}.lock")), self.common_dir().join("HEAD.lock")];
        held.extend(
            checkouts.iter().flat_map(|checkout| ["index.lock", "HEAD.lock"].map(|lock| checkout.git_dir.join(lock))),
        );
        let git = checkouts.first().map_or(&self.git, |checkout| &checkout.git);
        let call = git.run(["update-ref", "-m", why, "--stdin"]).config("core.filesRefLockTimeout=2000").with_hooks();

        let moved = locks::guarded(self.common_dir(), &held, || {
            let mut command = call.command();
            // In a group of its own, Ctrl-C cannot cut it short.
            command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let mut child = command.spawn().map_err(Error::NotRun)?;
            let mut followed = Ok(());
            if let (Some(mut orders), Some(replies)) = (child.stdin.take(), child.stdout.take()) {
                let mut replies = BufReader::new(replies).lines().map_while(Result::ok);
                let asked = write!(orders, "start\nupdate {reference} {to} {from}\nprepare\n").is_ok();
                if asked && replies.any(|reply| reply == "prepare: ok") {
                    followed = checkouts.iter().try_for_each(|checkout| checkout.follow(branch, from, to));
                    if followed.is_ok() && writeln!(orders, "commit").is_ok() {
                        replies.next();
                    }
                }
            }
            let output = child.wait_with_output().map_err(Error::NotRun)?;
            followed.and_then(|()| if output.status.success() { Ok(()) } else { Err(call.failure(&output)) })
        });
        match moved {
            Ok(()) => checkouts
                .iter()
                .try_for_each(|checkout| locks::remove_if_there(&checkout.journal()))
                .map(|()| Move::Done),
            Err(_) if self.tip(branch)?.sha != *from => Ok(Move::Overtaken),
            Err(error) => Err(error),
        }
    }
}

impl Checkout<'_> {
    /// What stops this checkout from taking the change from `from` to `to`, in words.
    pub fn obstacle(&self, from: &Sha, to: &Sha) -> Result<Option<String>> {
        let folder = &self.git.folder;
        if let Some((_, operation)) = OPERATIONS.iter().find(|(file, _)| self.git_dir.join(file).exists()) {
            return Ok(Some(format!("{operation} is in progress in {}", folder.display())));
        }
        let entries = self.git.status(false)?.entries;
        if entries.iter().any(|entry| entry.kind == Kind::Unmerged) {
            return Ok(Some(format!("there are unresolved conflicts in {}", folder.display())));
        }
        let dirty: BTreeSet<&Path> = entries.iter().map(|entry| entry.path.as_path()).collect();
        let differences = self.repo.differences(from, to)?;
        let replaced: BTreeSet<&Path> =
            differences.iter().filter(|one| !one.added).map(|one| one.path.as_path()).collect();
        let mut in_the_way = BTreeSet::new();
        for difference in differences.iter().filter(|one| one.added || one.submodule.is_none()) {
            in_the_way.extend(difference.path.ancestors().filter(|path| dirty.contains(path)).map(Path::to_owned));
            if difference.added {
                // Git overwrites ignored files without a word, so the disk is asked, and not git.
                in_the_way.extend(self.occupants(&difference.path).filter(|path| !replaced.contains(path.as_path())));
            }
        }
        let names: Vec<_> = in_the_way.iter().map(|path| path.display()).collect();
        Ok((!names.is_empty()).then(|| format!("it would overwrite your {} in {}", some_of(&names), folder.display())))
    }

    /// The files that would have to go for a new file at `path`: there, below it, or where it needs a folder.
    fn occupants(&self, path: &Path) -> impl Iterator<Item = PathBuf> {
        let root = &self.git.folder;
        let above =
            path.ancestors().filter(|path| root.join(path).symlink_metadata().is_ok_and(|found| !found.is_dir()));
        let blocker = above.last().map(Path::to_owned);
        let below = blocker.is_none().then(|| walkdir::WalkDir::new(root.join(path))).into_iter().flatten().flatten();
        let files = below.filter(|entry| !entry.file_type().is_dir());
        blocker
            .into_iter()
            .chain(files.filter_map(move |entry| entry.path().strip_prefix(root).ok().map(Path::to_owned)))
    }

    /// Names the move that the files are in the middle of.
    fn journal(&self) -> PathBuf {
        self.git_dir.join("fleetlane-moving")
    }

    fn follow(&self, branch: &str, from: &Sha, to: &Sha) -> Result<()> {
        // HEAD is locked by now. Before that, its owner may have switched away.
        if self.git.run(["symbolic-ref", "--quiet", "HEAD"]).optional()? != Some(format!("refs/heads/{branch}")) {
            return Ok(());
        }
        self.git.run(["update-index", "-q", "--ignore-submodules", "--refresh"]).answer()?;
        fs::write(self.journal(), format!("{from} {to}")).at(&self.journal())?;
        self.git.run(["read-tree", "-m", "-u", from.as_str(), to.as_str()]).done()
    }

    /// Takes back a move that was cut short, so that it can be judged and made again.
    ///
    /// Its files were clean when it began. One that now holds anything but the move's own writing is left alone.
    pub fn undo_unfinished_move(&self) -> Result<()> {
        let Ok(journal) = fs::read_to_string(self.journal()) else { return Ok(()) };
        let head = self.git.run(["rev-parse", "HEAD"]).sha()?;
        if let Some((from, to)) = journal.split_once(' ').filter(|(from, _)| *from == head.as_str()) {
            let (mut touched, mut restored) = (Vec::new(), Vec::new());
            for difference in self.repo.differences(&Sha::new(from), &Sha::new(to))? {
                let file = self.git.folder.join(&difference.path);
                if !self.is_own_writing(&difference.path, to) {
                    continue;
                }
                if file.is_symlink() || file.is_file() {
                    locks::remove_if_there(&file)?;
                }
                restored.extend((!difference.added).then(|| difference.path.clone()));
                touched.push(difference.path);
            }
            if !touched.is_empty() {
                let reset = ["reset", "--quiet", from, "--pathspec-from-file=-", "--pathspec-file-nul"];
                let restore = ["checkout-index", "--index", "--quiet", "-z", "--stdin"];
                locks::guarded(self.repo.common_dir(), &[self.git_dir.join("index.lock")], || {
                    self.git.run(reset).paths(touched.iter().map(PathBuf::as_path)).done()?;
                    for folder in &restored {
                        // Only an empty folder goes, where the move had put one in place of this file.
                        let _ = fs::remove_dir(self.git.folder.join(folder));
                    }
                    self.git.run(restore).paths(restored.iter().map(PathBuf::as_path)).answer().map(drop)
                })?;
            }
        }
        locks::remove_if_there(&self.journal())
    }

    /// Whether the file is missing, or is all or the beginning of its version in `commit`.
    fn is_own_writing(&self, path: &Path, commit: &str) -> bool {
        let file = self.git.folder.join(path);
        let found = match fs::read_link(&file) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) if !file.is_file() => return true,
            Err(_) => match fs::read(&file) {
                Ok(content) => content,
                Err(_) => return false,
            },
        };
        let mut name = std::ffi::OsString::from(format!("{commit}:"));
        name.push(path);
        self.git.run(["cat-file", "--filters"]).args([name]).bytes().is_ok_and(|wanted| wanted.starts_with(&found))
    }
}
