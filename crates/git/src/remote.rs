//! A hosted forge's side of the repository: fetching the base and lanes' branches, and pushing those.

use std::collections::BTreeSet;
use std::sync::PoisonError;
use std::time::Instant;

use fleetlane_core::effect::{Base, Push};
use fleetlane_core::forge::Trouble;
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::outcome::{Commit, Outcome};

use crate::branch::branch_ref;
use crate::command::{Call, Error, Result};
use crate::{Replay, Repo};

/// What git, ssh and servers say when asking again cannot help. The locale is fixed for these calls.
const REFUSALS: &[&str] = &[
    "authentication failed",
    "could not read username",
    "could not read password",
    "permission denied",
    "permission to ",
    "host key verification failed",
    "error: 401",
    "error: 403",
    "not found",
    "couldn't find remote ref",
    "remote rejected",
    "does not appear to be a git repository",
];

/// Fleetlane's own copy of a remote's branch. The user's `git fetch` never contends for it.
pub(crate) fn mirror(remote: &str, branch: &str) -> String {
    format!("refs/fleetlane/remotes/{remote}/{branch}")
}

pub(crate) fn base_ref(base: &Base) -> String {
    base.remote.as_ref().map_or(format!("refs/heads/{}", base.branch), |remote| mirror(remote, &base.branch))
}

fn over_the_network(call: Call) -> Result<()> {
    call.remote().done().map_err(|error| {
        let why = error.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        let is_refusal = REFUSALS.iter().any(|words| why.to_lowercase().contains(words));
        Error::Remote(if is_refusal { Trouble::Denied(why) } else { Trouble::Unknown(why) })
    })
}

impl Repo {
    /// As it is written, before any `insteadOf`: that is what names the forge.
    pub fn remote_url(&self, remote: &str) -> Result<Option<String>> {
        self.git.run(["config", "--get", &format!("remote.{remote}.url")]).optional()
    }

    /// The base's tip, freshly fetched if it is a remote's.
    pub fn fresh_tip(&self, base: &Base) -> Result<Commit> {
        self.fetch(base).and_then(|()| self.base_tip(base))
    }

    pub(crate) fn base_tip(&self, base: &Base) -> Result<Commit> {
        self.commit(&base_ref(base))?.ok_or_else(|| Error::Unexpected(format!("the branch {base} does not exist")))
    }

    /// Reads a remote's base and its lanes' branches. Callers that come together share a fetch that began after them.
    pub fn fetch(&self, base: &Base) -> Result<()> {
        let (Some(remote), asked) = (&base.remote, Instant::now()) else { return Ok(()) };
        let mut last = self.fetched.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_ref().is_some_and(|(fetched, began)| fetched == base && *began >= asked) {
            return Ok(());
        }
        let began = Instant::now();
        let specs =
            [&base.branch, "fleetlane/*"].map(|branch| format!("+refs/heads/{branch}:{}", mirror(remote, branch)));
        let options =
            ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=", "--prune"];
        let fetch = self.git.run(["fetch"]).config("fetch.pruneTags=false").args(options).args([remote]).args(specs);
        let mut held = self.packed_refs_locks().to_vec();
        held.push(self.common_dir().join(format!("{}.lock", base_ref(base))));
        self.guarded(&held, || over_the_network(fetch))?;
        *last = Some((base.clone(), began));
        Ok(())
    }

    /// The tip of the lane's branch on the remote, as of the last fetch.
    pub fn remote_head(&self, base: &Base, task: &TaskId) -> Result<Option<Sha>> {
        let Some(remote) = &base.remote else { return Ok(None) };
        self.resolve([&mirror(remote, &task.branch())]).map(|[head]| head)
    }

    /// The commit that `tip` has gained with the task's trailer and its change. Anyone can write the trailer alone.
    pub fn landed_as(&self, task: &TaskId, base_sha: &Sha, head: &Sha, tip: &Sha) -> Result<Option<Sha>> {
        for commit in self.with_trailer(&format!("{base_sha}..{tip}"), task)? {
            let [tree] = self.resolve([&format!("{commit}^{{tree}}")])?;
            if matches!(self.replay(base_sha, head, &commit)?, Replay::Tree(with_it) if Some(&with_it) == tree.as_ref())
            {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// The authors of these commits, as `Name <address>`, apart from the user.
    pub fn other_authors(&self, base_sha: &Sha, head: &Sha) -> Result<BTreeSet<String>> {
        let log = self.git.run(["log", "--no-merges", "--no-show-signature", "--format=%an <%ae>"]);
        let (authors, (_, own)) = (log.args([&format!("{base_sha}..{head}"), "--"]).text()?, self.committer()?);
        Ok(authors.lines().filter(|author| !author.ends_with(&format!("<{own}>"))).map(str::to_owned).collect())
    }

    /// Moves the remote's branch to the head, by compare-and-swap, unless that would overwrite someone's commit.
    pub fn push(&self, Push { task, base, head, replaces, delivered, theirs }: &Push) -> Result<Outcome> {
        self.fetch(base)?;
        let old = self.remote_head(base, task)?;
        match &old {
            Some(old) if old == head => return Ok(Outcome::Done),
            Some(old)
                if replaces.contains(old) && theirs.as_ref().map_or(Ok(true), |it| self.contains(head, it))? => {}
            Some(_) if delivered.is_none() => return Ok(Outcome::BranchTaken),
            // Even if the head contains it: once it is on record as a person's, no later push drops it.
            Some(_) => return Ok(Outcome::Overtaken),
            None => {}
        }
        // Its `pre-push` hook would do this, and hooks are off.
        if let (Some(remote), Some(_)) = (&base.remote, self.lfs_objects()?) {
            over_the_network(self.git.run(["lfs", "push", remote, head.as_str()]))?;
        }
        self.swap(base, task, old.as_ref(), Some(head)).map(|()| Outcome::Done)
    }

    /// Deletes a merged lane's branch on the remote, unless it has moved on.
    pub fn retire_remote_branch(&self, base: &Base, task: &TaskId, head: &Sha) -> Result<()> {
        self.fetch(base)?;
        if self.remote_head(base, task)?.as_ref() == Some(head) {
            self.swap(base, task, Some(head), None)
        } else {
            Ok(())
        }
    }

    fn swap(&self, base: &Base, task: &TaskId, old: Option<&Sha>, new: Option<&Sha>) -> Result<()> {
        let (branch, [old, new]) = (branch_ref(task), [old, new].map(|sha| sha.map_or("", Sha::as_str)));
        let options =
            ["--quiet", "--no-follow-tags", "--recurse-submodules=no", &format!("--force-with-lease={branch}:{old}")];
        over_the_network(self.git.run(["push"]).args(options).args(&base.remote).args([format!("{new}:{branch}")]))
    }

    /// Brings what someone has pushed to the lane's branch into the local one, which nobody may have checked out.
    pub fn adopt(&self, Push { task, base, head, replaces, delivered, theirs }: &Push) -> Result<Outcome> {
        self.fetch(base)?;
        let ours = self.continue_branch(task, head)?;
        let pushed = self.remote_head(base, task)?.filter(|tip| !replaces.contains(tip));
        // What they have taken off the branch must not come back with the lane's own work.
        let dropped = match pushed.as_ref().zip(delivered.as_ref()) {
            Some((pushed, delivered)) if !self.contains(pushed, delivered)? => Some(delivered),
            _ => None,
        };
        // A worker may have dropped the commit that was taken in earlier.
        let Some(theirs) = pushed.or(theirs.clone()) else { return Ok(Outcome::Adopted { head: ours, theirs: None }) };
        let head = if self.contains(&ours, &theirs)? && !dropped.map_or(Ok(false), |it| self.contains(&ours, it))? {
            return Ok(Outcome::Adopted { head: ours, theirs: Some(theirs) });
        } else if let Some(checkout) = self.checkouts_of(&task.branch())?.first() {
            return Ok(Outcome::BranchInUse(checkout.display().to_string()));
        } else if self.contains(&theirs, &ours)? {
            theirs.clone()
        } else if dropped == Some(&ours) {
            self.keep(task.as_str(), &ours).map(|_| theirs.clone())?
        } else {
            let (replay, parents): (_, &[&Sha]) = match dropped {
                Some(dropped) => {
                    self.keep(task.as_str(), &ours)?;
                    (self.replay(dropped, &ours, &theirs)?, &[&theirs])
                }
                None => (self.merge_trees(&ours, &theirs)?, &[&ours, &theirs]),
            };
            match replay {
                Replay::Conflicts(paths) => return Ok(Outcome::Diverged(paths)),
                Replay::Tree(tree) => self.commit_tree(&tree, parents, "Join what was pushed to the branch", false)?,
            }
        };
        self.update_own_refs(&[format!("update {} {head} {ours}", branch_ref(task))])?;
        Ok(Outcome::Adopted { head, theirs: Some(theirs) })
    }
}
