//! Moving a branch by compare-and-swap, together with the checkout that has it.

mod undo;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use fleetlane_core::event::some_of;
use fleetlane_core::id::Sha;

use crate::Repo;
use crate::command::{At, Call, Error, Git, Result, path};
use crate::files::{entries, remove_if_there};
use crate::status::Kind;
use crate::worktree::git_dir_of;

/// Files in a git directory that mean an unfinished operation, and its name.
const OPERATIONS: &[(&str, &str)] = &[
    ("MERGE_HEAD", "a merge"),
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
];

const LOOKS_AT_THE_LOCK: u32 = 40;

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
            let git_dir = git_dir_of(&folder).at(&folder)?;
            checkouts.push(Checkout { repo: self, git, git_dir });
        }
        // During a rebase HEAD is detached, so git does not list the checkout under its branch.
        for git_dir in entries(&self.common_dir().join("worktrees")).chain([self.common_dir().to_owned()]) {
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

        let moved = self.guarded(&held, || {
            self.transact(&call, &format!("update {reference} {to} {from}"), || {
                checkouts.iter().try_for_each(|checkout| checkout.follow(branch, from, to))
            })
        });
        let Err(error) = moved else {
            return checkouts.iter().try_for_each(|checkout| remove_if_there(&checkout.journal())).map(|()| Move::Done);
        };
        // The next try may be long in coming. If this fails too, the journal stays for it.
        checkouts.iter().for_each(|checkout| drop(checkout.undo_unfinished_move()));
        if self.tip(branch)?.sha == *from { Err(error) } else { Ok(Move::Overtaken) }
    }

    /// Locks the ref of `change`, runs `meanwhile`, and makes the change if that succeeds.
    fn transact(&self, update_ref: &Call, change: &str, meanwhile: impl FnOnce() -> Result<()>) -> Result<()> {
        // Its input and output are pipes, which leaves its errors to carry the tether.
        let errors =
            self.git.tether.as_deref().map_or_else(tempfile::tempfile, File::try_clone).map_err(Error::NotRun)?;
        let start = || -> io::Result<_> {
            errors.set_len(0)?;
            update_ref.command().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone()?).spawn()
        };
        let mut child = start().map_err(Error::NotRun)?;
        let mut done = Ok(());
        if let (Some(mut orders), Some(replies)) = (child.stdin.take(), child.stdout.take()) {
            let mut replies = BufReader::new(replies).lines().map_while(Result::ok);
            if write!(orders, "start\n{change}\nprepare\n").is_ok() && replies.any(|reply| reply == "prepare: ok") {
                done = meanwhile();
                if done.is_ok() && writeln!(orders, "commit").is_ok() {
                    replies.next();
                }
            }
        }
        let mut output = child.wait_with_output().map_err(Error::NotRun)?;
        output.stderr.resize(4096, 0);
        let said = errors.read_at(&mut output.stderr, 0).unwrap_or(0);
        output.stderr.truncate(said);
        done.and_then(|()| if output.status.success() { Ok(()) } else { Err(update_ref.failure(&output)) })
    }
}

impl Checkout<'_> {
    /// What stops this checkout from taking the change from `from` to `to`, in words.
    pub fn obstacle(&self, from: &Sha, to: &Sha) -> Result<Option<String>> {
        let folder = &self.git.folder;
        if let Some((_, operation)) = OPERATIONS.iter().find(|(file, _)| self.git_dir.join(file).exists()) {
            return Ok(Some(format!("{operation} is in progress in {}", folder.display())));
        }
        let lock = self.git_dir.join("index.lock");
        // An editor's own git takes it for a moment. A `git commit -a` has it until its message is written.
        if (0..LOOKS_AT_THE_LOCK)
            .all(|_| lock.exists().then(|| std::thread::sleep(Duration::from_millis(50))).is_some())
        {
            return Ok(Some(format!("another git is at work in {}, or has left {}", folder.display(), lock.display())));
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
        for difference in differences.iter().filter(|one| one.added || !one.is_submodule()) {
            in_the_way.extend(difference.path.ancestors().filter(|path| dirty.contains(path)).map(Path::to_owned));
            if difference.added {
                // Git overwrites ignored files without a word, so the disk is asked, and not git.
                in_the_way.extend(self.occupants(&difference.path).filter(|path| !replaced.contains(path.as_path())));
            }
        }
        if !replaced.is_empty() {
            // `git status` says nothing of edits to the files that it was told to overlook.
            for file in self.git.index()?.overlooked.iter().filter(|file| replaced.contains(file.as_path())) {
                in_the_way.extend(self.is_edited(file, from)?.then(|| file.clone()));
            }
        }
        let names: Vec<_> = in_the_way.iter().map(|path| path.display()).collect();
        Ok((!names.is_empty()).then(|| format!("it would overwrite your {} in {}", some_of(&names), folder.display())))
    }

    fn is_edited(&self, file: &Path, commit: &Sha) -> Result<bool> {
        if !self.git.folder.join(file).is_file() {
            return Ok(false);
        }
        let [committed] = self.repo.resolve([&format!("{commit}:{}", file.display())])?;
        Ok(committed != Some(self.git.run(["hash-object", "--"]).args([file]).sha()?))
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

    fn follow(&self, branch: &str, from: &Sha, to: &Sha) -> Result<()> {
        // HEAD is locked by now. Before that, its owner may have switched away.
        if self.git.run(["symbolic-ref", "--quiet", "HEAD"]).optional()? != Some(format!("refs/heads/{branch}")) {
            return Ok(());
        }
        self.git.run(["update-index", "-q", "--ignore-submodules", "--refresh"]).answer()?;
        fs::write(self.journal(), format!("{from} {to}")).at(&self.journal())?;
        self.git.run(["read-tree", "-m", "-u", from.as_str(), to.as_str()]).done()
    }
}
