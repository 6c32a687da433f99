//! The local forge: reading a lane's change, building trains and moving the base.

use anyhow::{Context, Result};
use fleetlane_core::config::MergeMethod;
use fleetlane_core::effect::{Boarding, Couple, Inspect};
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::outcome::{Change, Coupling, Outcome};

use super::World;
use super::git::{CommitId, Flaw};
use crate::plan::RepoId;
use crate::tally::Case;

impl World {
    pub(super) fn inspect(&mut self, lane: &Inspect) -> Result<Outcome> {
        let git = &self.git;
        let head = *git.branches.get(&lane.task).context("a branch is inspected, and is gone")?;
        let base = git.fork(head, &[git.base_of(&lane.task), git.find(&lane.base_sha)?]);
        let patch = git.patch(base, head);
        let mut same_patch = false;
        if let Some((old_base, old_head)) = &lane.reviewed {
            let (tree, conflicts) = git.replay(git.find(old_base)?, git.find(old_head)?, base);
            same_patch = conflicts.is_empty() && tree == *git.tree(head);
        }
        let marked = patch.added.iter().map(|edit| &git.edits[*edit]).filter(|edit| edit.flaw == Some(Flaw::Markers));
        Ok(Outcome::Inspected(Change {
            is_uprooted: false,
            head: git.describe(head),
            base: git.describe(base),
            paths: git.paths(&patch).into_iter().collect(),
            foreign_commits: Vec::new(),
            marked: marked.map(|edit| edit.path.clone()).collect(),
            unpublished: Vec::new(),
            secret: git.leaks(base, head).then(|| "TOKEN".to_owned()),
            same_patch,
        }))
    }

    pub(super) fn couple(&mut self, repo: RepoId, couple: &Couple) -> Result<Outcome> {
        let (base, mut last) = match &couple.behind {
            Some((base, last)) => (self.git.find(&base.sha)?, self.git.find(last)?),
            None => (self.git.bases[repo], self.git.bases[repo]),
        };
        let mut lanes = Vec::new();
        for lane in &couple.lanes {
            lanes.push((lane.task.clone(), self.couple_one(lane, base, &mut last)?));
        }
        Ok(Outcome::Coupled { base: self.git.describe(base), lanes })
    }

    fn couple_one(&mut self, lane: &Boarding, base: CommitId, last: &mut CommitId) -> Result<Coupling> {
        let (from, head) = (self.git.find(&lane.base_sha)?, self.git.find(&lane.head)?);
        if self.git.branches.get(&lane.task) != Some(&head) {
            self.dice.count(Case::BranchMoved);
            return Ok(Coupling::BranchMoved);
        }
        let (tree, conflicts) = self.git.replay(from, head, *last);
        if !conflicts.is_empty() {
            let (case, coupling) = match self.git.replay(from, head, base) {
                (_, paths) if paths.is_empty() => (Case::ConflictWithTrain, Coupling::ConflictsWithTrain),
                (_, paths) => (Case::ConflictWithBase, Coupling::ConflictsWithBase(paths)),
            };
            self.dice.count(case);
            return Ok(coupling);
        }
        let parents = match lane.method {
            MergeMethod::Squash | MergeMethod::Rebase => vec![*last],
            MergeMethod::Merge => vec![*last, head],
        };
        *last = self.git.commit(parents, tree);
        self.truth.cars.insert(*last, (lane.task.clone(), from, head));
        Ok(Coupling::Coupled(self.git.describe(*last)))
    }

    pub(super) fn land(&mut self, repo: RepoId, from: &Sha, cars: &[(TaskId, Sha)]) -> Result<Outcome> {
        let from = self.git.find(from)?;
        let to = self.git.find(&cars.last().context("an empty train is landed")?.1)?;
        if self.dice.strikes(Case::Overtaken, 60) {
            self.commit_on_base(repo, "notes", None);
        }
        if self.git.bases[repo] == from {
            let (mut obstructed, mut before) = (Vec::new(), from);
            for (task, commit) in cars {
                let commit = self.git.find(commit)?;
                obstructed.extend(self.obstacle(before, commit).map(|why| (task.clone(), why)));
                before = commit;
            }
            if !obstructed.is_empty() {
                self.dice.count(Case::Obstructed);
                return Ok(Outcome::Obstructed(obstructed));
            }
            self.witness_landing(repo, to)?;
            self.git.bases[repo] = to;
        }
        Ok(if self.git.contains(self.git.bases[repo], to) { Outcome::Landed } else { Outcome::BaseMoved })
    }

    pub fn obstacle(&self, from: CommitId, to: CommitId) -> Option<String> {
        let paths = self.git.paths(&self.git.patch(from, to));
        let is_dirty =
            |path: &String| self.git.repo_of(to).is_some_and(|repo| self.dirty_paths.contains(&(repo, path.clone())));
        paths.into_iter().find(is_dirty).map(|path| format!("{path} has uncommitted changes"))
    }

    pub fn commit_on_base(&mut self, repo: RepoId, path: &str, flaw: Option<Flaw>) {
        let mut tree = self.git.tree(self.git.bases[repo]).clone();
        let edit = self.git.edit(path, None, flaw);
        tree.insert(edit);
        self.git.bases[repo] = self.git.commit(vec![self.git.bases[repo]], tree);
    }

    /// A person takes out all that fails a check or `setup`.
    pub fn repair_base(&mut self, repo: RepoId) {
        let old = self.git.tree(self.git.bases[repo]);
        let clashes = self.git.clashes(old);
        let mut tree = old.clone();
        tree.retain(|edit| match self.git.edits[*edit].flaw {
            Some(Flaw::Breaks(_) | Flaw::BreaksSetup) => false,
            Some(Flaw::Clashes) => !clashes,
            _ => true,
        });
        if tree != *old {
            self.git.bases[repo] = self.git.commit(vec![self.git.bases[repo]], tree);
        }
    }
}
