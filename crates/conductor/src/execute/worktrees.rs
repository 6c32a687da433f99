//! Effects on a worktree. Each looks first at how far an earlier try got, so that it is safe to repeat.

use fleetlane_core::control::is_instruction;
use fleetlane_core::effect::{BranchPlan, Prepare, Release, Save, Site};
use fleetlane_core::event::gist;
use fleetlane_core::gate::scope::PROTECTED_ANYWHERE;
use fleetlane_core::id::{IntentId, Sha, TaskId};
use fleetlane_core::outcome::{Ending, JobEnd, Outcome, Uncommitted};
use fleetlane_git::worktree::{Secured, Staging, Stamp, Worktree};
use fleetlane_git::{Repo, Started};

use super::Executor;
use crate::{Error, Result, connections};

pub(crate) fn uncommitted_instructions(repo: &Repo) -> Result<Vec<String>> {
    let paths = repo.uncommitted(PROTECTED_ANYWHERE)?.into_iter().filter(|path| is_instruction(path));
    connections::without_ours(repo, paths.collect())
}

impl Executor {
    pub(super) fn worktree(&self, site: &Site) -> Result<Worktree<'_>> {
        let folder = self.place.worktree(site.worktree);
        self.repo
            .mended_worktree(&folder)
            .ok_or_else(|| Error::fault(format!("the worktree {} is gone or damaged", folder.display())))
    }

    pub(super) fn prepare(&self, id: IntentId, prepare: &Prepare) -> Result<Outcome> {
        let Prepare { site, task, base, branch, .. } = prepare;
        let folder = self.place.worktree(site.worktree);
        let stamp = Stamp::Working(id.to_string());
        let existing = self.repo.mended_worktree(&folder);
        let is_furnished = match existing.and_then(|worktree| worktree.stamp()) {
            Some(found @ Stamp::Working(_)) => !prepare.recycle || found == stamp,
            _ => false,
        };
        let is_repeat = prepare.recycle && (is_furnished || self.data.job(id).has_started());

        let unverified = match (prepare.minds_instructions && !is_repeat).then(|| uncommitted_instructions(&self.repo))
        {
            Some(Ok(paths)) if !paths.is_empty() => return Ok(Outcome::Uninstructed(paths)),
            Some(Err(error)) => Some(error.message),
            _ => None,
        };
        if *branch != BranchPlan::Create && !is_furnished {
            let elsewhere = self.repo.checkouts_of(&task.branch())?.into_iter().find(|checkout| *checkout != folder);
            if let Some(checkout) = elsewhere {
                return Ok(Outcome::BranchInUse(checkout.display().to_string()));
            }
        }
        prepare.greets.iter().try_for_each(|address| self.hosts.with(address, |host| Ok(host.user().map(drop)?)))?;
        if prepare.merge_base || !matches!(branch, BranchPlan::Continue { .. }) {
            self.repo.fetch(base)?;
        }
        let (started_at, head) = match branch {
            BranchPlan::Continue { head } => (None, self.repo.continue_branch(task, head)?),
            _ if is_repeat => (self.repo.origin(task)?, self.repo.tip(&task.branch())?.sha),
            _ if prepare.is_unpublished && self.repo.remote_head(base, task)?.is_some() => {
                return Ok(Outcome::BranchTaken);
            }
            _ if let Some(need) = self.repo.first_missing(base, &prepare.needs)? => {
                return Ok(Outcome::NeedGone(need.clone()));
            }
            _ => match self.repo.start_branch(task, base, *branch == BranchPlan::Restart)? {
                Started::At { base, head } => (Some(base), head),
                Started::Taken => return Ok(Outcome::BranchTaken),
            },
        };
        if !is_furnished {
            let site = Site { base: started_at.clone().or(site.base.clone()), ..site.clone() };
            if let Some(failure) = self.furnish(id, &site, &head, Some(task))? {
                return Ok(Outcome::Ended(Box::new(failure)));
            }
        }
        let worktree = self.worktree(site)?;
        if !is_furnished && (site.upkeep.setup_job().is_some() || !site.upkeep.copy.is_empty()) {
            worktree.note_furniture()?;
        }
        worktree.set_stamp(&stamp)?;
        worktree.clear_locks(Some(&task.branch()))?;
        let merged = prepare
            .merge_base
            .then(|| worktree.merge_base(task, base, site.base.as_ref(), &site.upkeep.keep))
            .transpose()?;
        if started_at.is_none() {
            worktree.unsave()?;
        }
        Ok(Outcome::Prepared { started_at, head, merged, unverified })
    }

    pub(super) fn checkout(&self, id: IntentId, site: &Site, commit: &Sha) -> Result<Outcome> {
        Ok(self.furnish(id, site, commit, None)?.map_or(Outcome::Done, |failure| Outcome::Ended(Box::new(failure))))
    }

    /// Checks `commit` out, on the branch of `lane` if there is one, and runs `setup`. Returns its end if it failed.
    fn furnish(&self, id: IntentId, site: &Site, commit: &Sha, lane: Option<&TaskId>) -> Result<Option<JobEnd>> {
        if !self.data.job(id).has_started() {
            let worktree = self.repo.recycle(&self.place.worktree(site.worktree), commit, &site.upkeep.keep)?;
            lane.map(|task| worktree.attach(task)).transpose()?;
            worktree.copy_in(&site.upkeep.copy)?;
        }
        let end = site.upkeep.setup_job().map(|setup| self.shell(id, site, None, setup)).transpose()?;
        Ok(end.filter(|end| end.ending != Ending::SUCCESS))
    }

    pub(super) fn collect(&self, id: IntentId, site: &Site, task: &TaskId, title: &str) -> Result<Outcome> {
        let collected = |problem| Ok(Outcome::Collected { head: self.repo.tip(&task.branch())?.sha, problem });
        if !self.data.job(id).has_started() {
            let worktree = self.worktree(site)?;
            worktree.clear_locks(Some(&task.branch()))?;
            match worktree.stage_leftovers(task, &site.upkeep.keep)? {
                Staging::Clean(head) => return Ok(Outcome::Collected { head, problem: None }),
                Staging::Stuck(problem) => return collected(Some(problem)),
                Staging::Staged => {}
            }
        }
        // A job, because the repository's hooks run: they need a timeout, and must not see our secrets.
        let subject = gist(title).replace(char::is_control, " ");
        let commit = ["git", "commit", "--quiet", "--cleanup=whitespace", "--message", &subject];
        let end = self.command(id, site, Some(task), &commit)?;
        match end.ending {
            Ending::SUCCESS => collected(None),
            Ending::Exited(_) | Ending::TimedOut => collected(Some(Uncommitted::Rejected { output: end.output })),
            _ if end.ending.is_lost() => Ok(Outcome::Ended(Box::new(end))),
            ending => Err(Error::fault(format!("the commit of the worker's leftovers {ending}"))),
        }
    }

    /// The order is the promise: work is saved first, and a worktree whose work cannot be saved is not torn down.
    pub(super) fn release(&self, id: IntentId, Release { site, save, remove }: &Release) -> Result<Outcome> {
        let folder = self.place.worktree(site.worktree);
        let Some(worktree) = self.repo.mended_worktree(&folder) else {
            if !folder.exists() {
                self.repo.forget_worktree(&folder)?;
                self.remove_volume(site.worktree)?;
            }
            let kept = (folder.exists() && *save != Save::Nothing).then(|| "it is no longer a git worktree".to_owned());
            return Ok(Outcome::Released { saved: None, kept });
        };
        let saved = match save {
            Save::Nothing => None,
            // It was saved before `teardown` began, and what is there now may be that hook's own doing.
            Save::ToBranch(task) if self.data.job(id).has_started() => worktree.saved_earlier(task)?,
            Save::Aside(_) if self.data.job(id).has_started() => None,
            Save::ToBranch(task) | Save::Aside(task) => {
                worktree.clear_locks(Some(&task.branch()))?;
                let lane = matches!(save, Save::ToBranch(_)).then_some(task);
                match worktree.secure(task.as_str(), lane, &site.upkeep.keep)? {
                    Secured::Refused(why) => return Ok(Outcome::Released { saved: None, kept: Some(why) }),
                    Secured::Safe { head, saved } => worktree.let_go(head.as_ref()).map(|()| saved)?,
                }
            }
        };
        let teardown = site.upkeep.teardown_job().map(|teardown| self.shell(id, site, None, teardown)).transpose()?;
        let kept = match teardown.filter(|end| end.ending != Ending::SUCCESS) {
            Some(end) if end.ending == Ending::Lost => return Ok(Outcome::TeardownLost { saved }),
            Some(end) => Some(format!("`teardown` {}\n{}", end.ending, end.output)),
            None if *remove => worktree.remove(&site.upkeep.keep)?,
            None => None,
        };
        if *remove && kept.is_none() {
            self.remove_volume(site.worktree)?;
        }
        Ok(Outcome::Released { saved, kept })
    }
}
