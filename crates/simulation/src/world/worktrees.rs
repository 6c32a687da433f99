//! Effects on worktrees and lanes' branches.
//!
//! The real executors save whatever they find before they wipe a worktree. These save only what they are told to,
//! so that the core cannot lean on that second line of defence.

use anyhow::{Context, Result};
use fleetlane_core::effect::{BranchPlan, Prepare, Release, Save, Site};
use fleetlane_core::id::{IntentId, Sha, TaskId, WorktreeId};
use fleetlane_core::outcome::{Ending, JobEnd, Merged, Outcome, Saved, Uncommitted};

use super::git::{CommitId, Tree, sha};
use super::{Program, World};
use crate::tally::Case;

#[derive(Default)]
pub struct Worktree {
    pub files: Tree,
    /// The lane whose branch is checked out.
    pub lane: Option<TaskId>,
    /// The effect that handed it to a worker. Until it is released, its files may be the only copy.
    furnished_by: Option<IntentId>,
    merging: Option<CommitId>,
    pub conflicts: Vec<String>,
    /// The worker has left the lane's branch.
    pub astray: bool,
    /// It holds a repository of its own, whose work cannot be saved.
    pub nested: bool,
    pub worked_in: bool,
    /// A release has left it where it was.
    pub was_kept: bool,
}

const NESTED: &str = "it has work in a repository of its own";

impl World {
    pub(super) fn worktree(&mut self, id: WorktreeId) -> Result<&mut Worktree> {
        self.worktrees.get_mut(&id).with_context(|| format!("worktree {id} is used, and does not exist"))
    }

    fn tip(&self, task: &TaskId) -> Result<CommitId> {
        self.git.branches.get(task).copied().with_context(|| format!("the branch of {task} is used, and is gone"))
    }

    pub(super) fn prepare(&mut self, id: IntentId, prepare: &Prepare) -> Result<Option<Outcome>> {
        let Prepare { site, task, branch, recycle, .. } = prepare;
        self.witness_use(id, site.worktree)?;
        let furnished_by = self.worktrees.get(&site.worktree).and_then(|worktree| worktree.furnished_by);
        let is_furnished = furnished_by.is_some_and(|by| !recycle || by == id);
        let is_repeat = *recycle && (is_furnished || self.jobs.has_started(id));
        let minds = prepare.minds_instructions && !is_repeat;
        let unverified = (minds && self.dice.strikes(Case::NoStatus, 20)).then(|| "the index is locked".to_owned());
        if let paths @ [_, ..] = &self.instructions(self.git.homes[task])[..]
            && minds
            && unverified.is_none()
        {
            return Ok(Some(Outcome::Uninstructed(paths.to_vec())));
        }
        if *branch != BranchPlan::Create && !is_furnished && self.borrowed.contains(task) {
            return Ok(Some(Outcome::BranchInUse("the operator's checkout".into())));
        }
        // An earlier lane's worktree may have been kept, with the branch still checked out.
        if self.worktrees.iter().any(|(other, it)| *other != site.worktree && it.lane.as_ref() == Some(task)) {
            return Ok(Some(Outcome::BranchInUse("a worktree that was kept".into())));
        }
        let started_at = match branch {
            BranchPlan::Continue { .. } => None,
            _ if is_repeat => self.git.origins.get(task).copied(),
            _ if !prepare.needs.is_empty() && self.dice.strikes(Case::NeedVanishes, 30) => {
                return Ok(Some(Outcome::NeedGone(prepare.needs[0].0.clone())));
            }
            _ if self.git.branches.contains_key(task) && !self.git.origins.contains_key(task) => {
                return Ok(Some(Outcome::BranchTaken));
            }
            _ => Some(self.start_branch(task, *branch == BranchPlan::Restart)),
        };
        let head = self.tip(task)?;
        if !is_furnished {
            match self.furnish(id, site, head, Some(task))? {
                Some(Outcome::Done) => {}
                other => return Ok(other),
            }
        }
        self.worktree(site.worktree)?.furnished_by = Some(id);
        let merged = prepare.merge_base.then(|| self.merge_base(site.worktree, task)).transpose()?;
        Ok(Some(Outcome::Prepared { started_at: started_at.map(sha), head: sha(head), merged, unverified }))
    }

    fn start_branch(&mut self, task: &TaskId, restart: bool) -> CommitId {
        let (base, git) = (self.git.base_of(task), &mut self.git);
        match (git.branches.get(task), git.origins.get(task)) {
            (Some(head), Some(origin)) if head != origin && !restart => return *origin,
            (head, _) => git.saved.extend(head),
        }
        git.branches.insert(task.clone(), base);
        git.origins.insert(task.clone(), base);
        base
    }

    fn merge_base(&mut self, id: WorktreeId, task: &TaskId) -> Result<Merged> {
        let (head, base) = (self.tip(task)?, self.git.base_of(task));
        if self.worktree(id)?.merging.is_none() && !self.git.contains(head, base) {
            let fork = self.git.fork(head, &[base]);
            let ((tree, conflicts), news) = (self.git.replay(fork, head, base), self.git.patch(fork, base));
            if conflicts.is_empty() {
                let merge = self.git.commit(vec![head, base], tree);
                self.git.branches.insert(task.clone(), merge);
            }
            let worktree = self.worktree(id)?;
            worktree.files = news.apply(&worktree.files);
            worktree.merging = (!conflicts.is_empty()).then_some(base);
            worktree.conflicts = conflicts;
        }
        let worktree = self.worktree(id)?;
        Ok(Merged { base: sha(worktree.merging.unwrap_or(base)), conflicts: worktree.conflicts.clone() })
    }

    pub(super) fn checkout(&mut self, id: IntentId, site: &Site, commit: &Sha) -> Result<Option<Outcome>> {
        self.witness_use(id, site.worktree)?;
        self.furnish(id, site, self.git.find(commit)?, None)
    }

    fn furnish(&mut self, id: IntentId, site: &Site, at: CommitId, lane: Option<&TaskId>) -> Result<Option<Outcome>> {
        if !self.jobs.has_started(id) {
            let old = self.worktrees.entry(site.worktree).or_default();
            // A lane that begins again in its own kept worktree is the one case where the core asks for no release.
            if old.was_kept && old.furnished_by.is_some() && old.lane.as_ref() == lane {
                if old.nested {
                    return Ok(Some(Outcome::Failed(NESTED.into())));
                }
                let commit = self.git.commit(Vec::new(), old.files.clone());
                self.git.saved.push(commit);
            }
            let Worktree { worked_in, was_kept, .. } = *old;
            let files = self.git.tree(at).clone();
            *old = Worktree { files, lane: lane.cloned(), worked_in, was_kept, ..Worktree::default() };
            if worked_in {
                self.witness_deletion()?;
            }
        }
        if site.upkeep.setup.is_none() {
            return Ok(Some(Outcome::Done));
        }
        let outcome =
            |end: JobEnd| if end.ending == Ending::SUCCESS { Outcome::Done } else { Outcome::Ended(end.into()) };
        Ok(self.run(id, site, || Program::Setup)?.map(outcome))
    }

    pub(super) fn collect(&mut self, id: IntentId, site: &Site, task: &TaskId) -> Result<Option<Outcome>> {
        self.witness_use(id, site.worktree)?;
        let head = self.tip(task)?;
        let collected = |problem| Some(Outcome::Collected { head: sha(head), problem });
        if !self.jobs.has_started(id) {
            let committed = self.git.tree(head).clone();
            let worktree = self.worktree(site.worktree)?;
            if worktree.astray {
                return Ok(collected(Some(Uncommitted::Astray)));
            } else if !worktree.conflicts.is_empty() {
                return Ok(collected(Some(Uncommitted::Unresolved { paths: worktree.conflicts.clone() })));
            } else if worktree.merging.is_none() && worktree.files == committed {
                return Ok(collected(None));
            }
        }
        Ok(self.run(id, site, || Program::Commit(task.clone()))?.and_then(|end| match end.ending {
            Ending::SUCCESS => collected(None),
            Ending::Exited(_) | Ending::TimedOut => collected(Some(Uncommitted::Rejected { output: end.output })),
            Ending::Lost => Some(Outcome::Ended(end.into())),
            ending => Some(Outcome::Failed(format!("the commit {ending}"))),
        }))
    }

    pub(super) fn commit_files(&mut self, id: WorktreeId, task: &TaskId) -> Result<()> {
        let head = self.tip(task)?;
        let worktree = self.worktree(id)?;
        let (parents, files) = ([head].into_iter().chain(worktree.merging.take()).collect(), worktree.files.clone());
        let commit = self.git.commit(parents, files);
        self.git.branches.insert(task.clone(), commit);
        Ok(())
    }

    pub(super) fn release(
        &mut self,
        id: IntentId,
        Release { site, save, remove }: &Release,
    ) -> Result<Option<Outcome>> {
        self.witness_use(id, site.worktree)?;
        let released = |saved, kept: Option<&str>| Some(Outcome::Released { saved, kept: kept.map(str::to_owned) });
        let Some(worktree) = self.worktrees.get_mut(&site.worktree) else { return Ok(released(None, None)) };
        let mut saved = None;
        if let Some(task) = save.lane().filter(|_| !self.jobs.has_started(id)) {
            if worktree.nested {
                return Ok(released(None, Some(NESTED)));
            }
            let is_on_branch = worktree.lane.take().is_some_and(|lane| lane == *task) && !worktree.astray;
            let head = self.git.branches.get(task).map(|head| self.git.tree(*head));
            if worktree.furnished_by.take().is_some() && head != Some(&worktree.files) {
                self.dice.count(Case::WorkSaved);
                saved = Some(if is_on_branch && worktree.merging.is_none() && matches!(save, Save::ToBranch(_)) {
                    self.commit_files(site.worktree, task)?;
                    Saved::OnBranch(sha(self.tip(task)?))
                } else {
                    let commit = self.git.commit(Vec::new(), worktree.files.clone());
                    self.git.saved.push(commit);
                    Saved::Aside { reference: format!("refs/fleetlane/saved/{task}/{commit}") }
                });
            }
        }
        if site.upkeep.teardown.is_some() {
            match self.run(id, site, || Program::Teardown)? {
                None => return Ok(None),
                Some(end) if end.ending == Ending::Lost => {
                    self.dice.count(Case::TeardownLost);
                    return Ok(Some(Outcome::TeardownLost { saved }));
                }
                Some(end) if end.ending != Ending::SUCCESS => return Ok(released(saved, Some("`teardown` failed"))),
                Some(_) => {}
            }
        }
        if *remove && self.worktrees.remove(&site.worktree).is_some_and(|worktree| worktree.worked_in) {
            self.witness_deletion()?;
        }
        Ok(released(saved, None))
    }

    /// Notes how a release was answered, whether or not it took effect.
    pub(super) fn note_release(&mut self, id: WorktreeId, outcome: &Outcome) {
        let Some(worktree) = self.worktrees.get_mut(&id) else { return };
        worktree.was_kept = !matches!(outcome, Outcome::Released { kept: None, .. });
        if worktree.was_kept {
            self.dice.count(Case::WorktreeKept);
        }
    }

    pub(super) fn retire(&mut self, task: &TaskId, head: &Sha) -> Result<Outcome> {
        let head = self.git.find(head)?;
        self.witness_retirement(task)?;
        self.git.saved.push(head);
        if self.git.branches.get(task) == Some(&head) && !self.is_checked_out(task) {
            self.git.branches.remove(task);
            self.git.origins.remove(task);
        }
        Ok(Outcome::Done)
    }

    pub fn is_checked_out(&self, task: &TaskId) -> bool {
        self.borrowed.contains(task) || self.worktrees.values().any(|worktree| worktree.lane.as_ref() == Some(task))
    }
}
