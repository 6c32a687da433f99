//! Repositories in miniature. A tree is a set of edits, and two sides conflict where both changed one path.
//!
//! They share their numbers and no commit, so that a commit that turns up in the wrong one is known for what it is.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::outcome::Commit;

use crate::plan::RepoId;

pub type EditId = usize;
pub type CommitId = usize;
pub type Tree = BTreeSet<EditId>;

pub struct Edit {
    pub path: String,
    /// The lane that it was made for. Nothing, for a person's commit on the base.
    pub lane: Option<TaskId>,
    pub flaw: Option<Flaw>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Breaks(&'static str),
    BreaksSetup,
    /// It fails its task's own check.
    Unmet,
    /// Harmless, until it meets an edit of another lane that has this flaw too.
    Clashes,
    /// Only a reviewer sees it.
    Ugly,
    Markers,
    Secret,
}

/// What one tree adds to another, and what it removes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Patch {
    pub added: Vec<EditId>,
    pub removed: Vec<EditId>,
}

impl Patch {
    pub fn between(from: &Tree, to: &Tree) -> Self {
        Self { added: to.difference(from).copied().collect(), removed: from.difference(to).copied().collect() }
    }

    pub fn edits(&self) -> impl Iterator<Item = EditId> {
        self.added.iter().chain(&self.removed).copied()
    }

    pub fn apply(&self, tree: &Tree) -> Tree {
        tree.iter().chain(&self.added).filter(|edit| !self.removed.contains(edit)).copied().collect()
    }
}

struct Node {
    parents: Vec<CommitId>,
    tree: Tree,
    /// The first commit that had this tree, which gives the tree its name.
    tree_name: CommitId,
}

pub struct Git {
    pub edits: Vec<Edit>,
    commits: Vec<Node>,
    /// The tip of each repository's base.
    pub bases: Vec<CommitId>,
    pub homes: BTreeMap<TaskId, RepoId>,
    pub branches: BTreeMap<TaskId, CommitId>,
    /// Where each branch that Fleetlane created began.
    pub origins: BTreeMap<TaskId, CommitId>,
    /// The refs under `refs/fleetlane/` that keep work.
    pub saved: Vec<CommitId>,
}

pub fn sha(commit: CommitId) -> Sha {
    Sha::new(&format!("c{commit}"))
}

impl Git {
    pub fn new(repos: usize) -> Self {
        let (edits, commits, bases, homes, branches, origins, saved) = Default::default();
        let mut git = Self { edits, commits, bases, homes, branches, origins, saved };
        for _ in 0..repos {
            let readme = git.edit("readme", None, None);
            let root = git.commit(Vec::new(), Tree::from([readme]));
            git.bases.push(root);
        }
        git
    }

    pub fn base_of(&self, task: &TaskId) -> CommitId {
        self.bases[self.homes[task]]
    }

    /// Each repository's first edit has its number, and stays in all its trees.
    pub fn repo_of(&self, commit: CommitId) -> Option<RepoId> {
        self.tree(commit).first().copied()
    }

    pub fn edit(&mut self, path: &str, lane: Option<&TaskId>, flaw: Option<Flaw>) -> EditId {
        self.edits.push(Edit { path: path.to_owned(), lane: lane.cloned(), flaw });
        self.edits.len() - 1
    }

    pub fn commit(&mut self, parents: Vec<CommitId>, tree: Tree) -> CommitId {
        let id = self.commits.len();
        let tree_name = self.commits.iter().position(|commit| commit.tree == tree).unwrap_or(id);
        self.commits.push(Node { parents, tree, tree_name });
        id
    }

    pub fn find(&self, sha: &Sha) -> Result<CommitId> {
        let id = sha.as_str().strip_prefix('c').and_then(|number| number.parse().ok());
        id.filter(|id| *id < self.commits.len()).with_context(|| format!("{sha} is not a commit"))
    }

    pub fn describe(&self, commit: CommitId) -> Commit {
        Commit { sha: sha(commit), tree: Sha::new(&format!("tree{}", self.commits[commit].tree_name)) }
    }

    pub fn tree(&self, commit: CommitId) -> &Tree {
        &self.commits[commit].tree
    }

    pub fn parents(&self, commit: CommitId) -> &[CommitId] {
        &self.commits[commit].parents
    }

    pub fn patch(&self, from: CommitId, to: CommitId) -> Patch {
        Patch::between(self.tree(from), self.tree(to))
    }

    pub fn paths(&self, patch: &Patch) -> BTreeSet<String> {
        patch.edits().map(|edit| self.edits[edit].path.clone()).collect()
    }

    pub fn has_flaw<'e>(&self, edits: impl IntoIterator<Item = &'e EditId>, flaw: Flaw) -> bool {
        edits.into_iter().any(|edit| self.edits[*edit].flaw == Some(flaw))
    }

    /// Whether two lanes' edits break this tree together.
    pub fn clashes(&self, tree: &Tree) -> bool {
        let mut clashing = tree.iter().map(|edit| &self.edits[*edit]).filter(|edit| edit.flaw == Some(Flaw::Clashes));
        clashing.next().is_some_and(|first| clashing.any(|other| other.lane != first.lane))
    }

    /// For each commit, whether one of `tips` contains it.
    fn reachable(&self, tips: impl IntoIterator<Item = CommitId>) -> Vec<bool> {
        let mut reached = vec![false; self.commits.len()];
        tips.into_iter().for_each(|tip| reached[tip] = true);
        for (id, commit) in self.commits.iter().enumerate().rev() {
            if reached[id] {
                commit.parents.iter().for_each(|parent| reached[*parent] = true);
            }
        }
        reached
    }

    pub fn contains(&self, tip: CommitId, commit: CommitId) -> bool {
        self.reachable([tip])[commit]
    }

    /// The newest commit that `head` shares with any of `others`.
    pub fn fork(&self, head: CommitId, others: &[CommitId]) -> CommitId {
        let (ours, theirs) = (self.reachable([head]), self.reachable(others.iter().copied()));
        (0..=head).rfind(|&commit| ours[commit] && theirs[commit]).unwrap_or(0)
    }

    /// Whether a commit of `base..head` has a secret, even if a later one removed it.
    pub fn leaks(&self, base: CommitId, head: CommitId) -> bool {
        let (ours, theirs) = (self.reachable([head]), self.reachable([base]));
        (0..=head).any(|commit| ours[commit] && !theirs[commit] && self.has_flaw(self.tree(commit), Flaw::Secret))
    }

    /// The tree of `onto` with the change from `base` to `head`, and the paths that conflict.
    pub fn replay(&self, base: CommitId, head: CommitId, onto: CommitId) -> (Tree, Vec<String>) {
        let (ours, theirs) = (self.patch(base, head), self.patch(base, onto));
        let conflicts = self.paths(&ours).intersection(&self.paths(&theirs)).cloned().collect();
        (ours.apply(self.tree(onto)), conflicts)
    }

    /// For each edit, whether a ref keeps it.
    pub fn kept_edits(&self) -> Vec<bool> {
        let reached = self.reachable(self.branches.values().chain(&self.saved).chain(&self.bases).copied());
        let mut kept = vec![false; self.edits.len()];
        for (commit, _) in self.commits.iter().zip(reached).filter(|(_, reached)| *reached) {
            commit.tree.iter().for_each(|edit| kept[*edit] = true);
        }
        kept
    }
}
