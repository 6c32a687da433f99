//! A lane's branch, from its creation to its deletion, and the refs that keep its work.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use fleetlane_core::effect::Base;
use fleetlane_core::id::{Sha, TaskId};

use crate::Repo;
use crate::command::{Error, Result, fields, path};
use crate::remote::base_ref;
use crate::worktree::git_dir_of;

pub enum Started {
    At {
        base: Sha,
        head: Sha,
    },
    /// Someone else has a branch of that name.
    Taken,
}

pub(crate) fn branch_ref(task: &TaskId) -> String {
    format!("refs/heads/{}", task.branch())
}

/// Where the lane began. It is also the proof that Fleetlane created the branch.
fn origin_ref(task: &TaskId) -> String {
    format!("refs/fleetlane/origins/{task}")
}

fn head_ref(task: &TaskId) -> String {
    format!("refs/fleetlane/heads/{task}")
}

impl Repo {
    /// Creates the lane's branch at the tip of `base`. With `restart`, work on it is first kept under another ref.
    pub fn start_branch(&self, task: &TaskId, base: &Base, restart: bool) -> Result<Started> {
        let (branch, origin) = (branch_ref(task), origin_ref(task));
        let [tip, head, began] = self.resolve([&base_ref(base), &branch, &origin])?;
        let tip = tip.ok_or_else(|| Error::Unexpected(format!("the base branch {base} does not exist")))?;
        let change = match (head, began) {
            (Some(_), None) => return Ok(Started::Taken),
            (Some(head), Some(began)) if head != began && !restart => return Ok(Started::At { base: began, head }),
            (Some(head), Some(began)) => {
                if head != began && head != tip {
                    self.keep(task.as_str(), &head)?;
                }
                format!("update {branch} {tip} {head}")
            }
            (None, _) => format!("create {branch} {tip}"),
        };
        self.update_own_refs(&[format!("update {origin} {tip}"), change])?;
        Ok(Started::At { base: tip.clone(), head: tip })
    }

    /// The first of these merged tasks that `base` no longer has, by its commit or, after a rebase, by its trailer.
    pub fn first_missing<'a>(&self, base: &Base, merges: &'a [(TaskId, Sha)]) -> Result<Option<&'a TaskId>> {
        let base = base_ref(base);
        for (task, commit) in merges {
            let is_ancestor = self.git.run(["merge-base", "--is-ancestor", commit.as_str(), &base]).answer();
            if !is_ancestor.is_ok_and(|(yes, _)| yes) && self.with_trailer(&base, task)?.is_empty() {
                return Ok(Some(task));
            }
        }
        Ok(None)
    }

    pub(crate) fn with_trailer(&self, commits: &str, task: &TaskId) -> Result<Vec<Sha>> {
        let trailer = format!("--grep=^[[:space:]]*Task: {}$", task.as_str().replace('.', "[.]"));
        Ok(self.git.run(["rev-list", &trailer, commits, "--"]).text()?.lines().map(Sha::new).collect())
    }

    /// The commit that the lane's branch was started at.
    pub fn origin(&self, task: &TaskId) -> Result<Option<Sha>> {
        self.resolve([&origin_ref(task)]).map(|[origin]| origin)
    }

    /// The tip of the lane's branch. If the branch was deleted, it comes back at `head`.
    pub fn continue_branch(&self, task: &TaskId, head: &Sha) -> Result<Sha> {
        if let [Some(tip)] = self.resolve([&branch_ref(task)])? {
            return Ok(tip);
        }
        self.update_own_refs(&[format!("create {} {head}", branch_ref(task))])?;
        Ok(head.clone())
    }

    /// Keeps a merged lane's head. Its branch is deleted, unless it has moved on or someone has it checked out.
    pub fn retire_branch(&self, task: &TaskId, head: &Sha) -> Result<()> {
        self.update_own_refs(&[format!("update {} {head}", head_ref(task))])?;
        let branch = branch_ref(task);
        let [tip] = self.resolve([&branch])?;
        let mut changes = vec![format!("delete {}", origin_ref(task))];
        match tip {
            Some(tip) if tip != *head || !self.checkouts_of(&task.branch())?.is_empty() => return Ok(()),
            Some(_) => changes.push(format!("delete {branch} {head}")),
            None => {}
        }
        self.update_own_refs(&changes)
    }

    /// The branches and saved refs that hold lanes' work.
    pub fn unlanded_refs(&self) -> Result<Vec<String>> {
        self.refs_below(&["refs/heads/fleetlane/", "refs/fleetlane/saved/"])
    }

    pub fn forget_merged_heads(&self, tasks: &HashSet<TaskId>) -> Result<()> {
        self.delete_refs_of("refs/fleetlane/heads/", tasks)
    }

    pub fn forget_origins(&self, tasks: &HashSet<TaskId>) -> Result<()> {
        self.delete_refs_of("refs/fleetlane/origins/", tasks)
    }

    pub fn forget_mirrors(&self) -> Result<()> {
        self.delete_refs(self.refs_below(&["refs/fleetlane/remotes/"])?)
    }

    fn refs_below(&self, folders: &[&str]) -> Result<Vec<String>> {
        let names = self.git.run(["for-each-ref", "--format=%(refname)"]).args(folders).text()?;
        Ok(names.lines().map(str::to_owned).collect())
    }

    /// Those of other tasks are another home's.
    fn delete_refs_of(&self, folder: &str, tasks: &HashSet<TaskId>) -> Result<()> {
        let is_own = |name: &String| name[folder.len()..].parse().is_ok_and(|task| tasks.contains(&task));
        self.delete_refs(self.refs_below(&[folder])?.into_iter().filter(is_own))
    }

    fn delete_refs(&self, names: impl IntoIterator<Item = String>) -> Result<()> {
        let deletions: Vec<_> = names.into_iter().map(|name| format!("delete {name}")).collect();
        if deletions.is_empty() { Ok(()) } else { self.update_own_refs(&deletions) }
    }

    /// Makes `commit` reachable for good, and returns the ref that does it.
    pub(crate) fn keep(&self, owner: &str, commit: &Sha) -> Result<String> {
        let reference = format!("refs/fleetlane/saved/{owner}/{}", commit.as_str().get(..12).unwrap_or_default());
        self.update_own_refs(&[format!("update {reference} {commit}")])?;
        Ok(reference)
    }

    /// Applies `update-ref` commands to refs that only one of our effects at a time can touch.
    pub(crate) fn update_own_refs(&self, changes: &[String]) -> Result<()> {
        let names = changes.iter().filter_map(|change| change.split(' ').nth(1));
        let mut held: Vec<PathBuf> = names.map(|name| self.common_dir().join(format!("{name}.lock"))).collect();
        if changes.iter().any(|change| change.starts_with("delete")) {
            held.extend(self.packed_refs_locks());
        }
        self.guarded(&held, || {
            let call = self.git.run(["update-ref", "--create-reflog", "-m", "fleetlane", "--stdin"]);
            call.config("core.packedRefsTimeout=10000").input(changes.join("\n") + "\n").done()
        })
    }

    /// The folders where `branch` is checked out.
    pub fn checkouts_of(&self, branch: &str) -> Result<Vec<PathBuf>> {
        let listing = {
            let _registry = self.registry();
            self.git.run(["worktree", "list", "--porcelain", "-z"]).bytes()?
        };
        let wanted = format!("branch refs/heads/{branch}");
        let (mut folder, mut found, mut lists_root) = (PathBuf::new(), Vec::new(), false);
        for field in fields(&listing) {
            if let Some(name) = field.strip_prefix(b"worktree ") {
                folder = path(name);
                lists_root |= folder == self.root();
            } else if field == wanted.as_bytes() && self.owns_checkout(&folder) {
                found.push(folder.clone());
            }
        }
        // Git does not know where a checkout is that was moved, or that has its git directory elsewhere.
        if !lists_root && self.current_branch()?.as_deref() == Some(branch) {
            found.push(self.root().to_owned());
        }
        Ok(found)
    }

    /// A copy of a repository still lists the original's worktrees.
    fn owns_checkout(&self, folder: &Path) -> bool {
        git_dir_of(folder).is_ok_and(|git_dir| git_dir.starts_with(self.common_dir()))
    }
}
