//! The pool of worktrees: who has which, and when one is made or removed.

use serde::{Deserialize, Serialize};

use crate::config::{Limits, Repository};
use crate::effect::{Effect, Owner, Release, Save, Site};
use crate::event::gist;
use crate::faults::Faults;
use crate::id::WorktreeId;
use crate::lane::{Lane, Upkeep};
use crate::outcome::{Ending, Outcome};
use crate::paths::Pattern;
use crate::step::Step;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worktree {
    pub purpose: Purpose,
    #[serde(default)]
    pub repo: Option<Repository>,
    pub state: WorktreeState,
    /// Of the release that is under way.
    #[serde(default)]
    faults: Faults,
}

/// A worktree serves one purpose all its life, so that no gate runs where a worker has been.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    Work,
    Check,
    Review,
    Inquiry,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum WorktreeState {
    /// With the caches that its last user left.
    Idle {
        keep: Vec<Pattern>,
    },
    InUse,
    Releasing {
        remove: bool,
    },
    /// This release did not succeed. The worktree stays as it is until a person has looked.
    Kept {
        why: String,
        release: Box<Release>,
    },
}

impl Worktree {
    pub fn is_kept(&self) -> bool {
        matches!(self.state, WorktreeState::Kept { .. })
    }

    fn in_use(purpose: Purpose, repo: &Option<Repository>) -> Self {
        Self { purpose, repo: repo.clone(), state: WorktreeState::InUse, faults: Faults::default() }
    }

    pub fn is_being_removed(&self) -> bool {
        matches!(self.state, WorktreeState::Releasing { remove: true, .. })
    }
}

impl Purpose {
    /// How many jobs or lanes of this purpose may be under way, and so how many worktrees it needs.
    pub(crate) fn limit(self, limits: &Limits) -> usize {
        (match self {
            Self::Work => limits.lanes(),
            Self::Check => limits.checks.get(),
            Self::Review | Self::Inquiry => limits.reviews.get(),
        }) as usize
    }
}

impl Step<'_> {
    /// An idle worktree, or a new one while the pool has room.
    pub(crate) fn lease(&mut self, purpose: Purpose, repo: &Option<Repository>) -> Option<WorktreeId> {
        let pool = &self.fleet.worktrees;
        let idle = pool.iter().find(|(_, worktree)| {
            (worktree.purpose, &worktree.repo) == (purpose, repo)
                && matches!(worktree.state, WorktreeState::Idle { .. })
        });
        let id = match idle {
            Some((id, _)) => *id,
            None if self.pool_size(purpose, repo) >= purpose.limit(&self.fleet.common.limits) => return None,
            None => (1..).map(WorktreeId).find(|id| pool.get(id).is_none())?,
        };
        self.fleet.worktrees.insert(id, Worktree::in_use(purpose, repo));
        Some(id)
    }

    /// Marks the lane's worktree as in use: one that was kept goes back to work with its lane.
    pub(crate) fn occupy(&mut self, lane: &mut Lane) {
        if let Some(seat) = &mut lane.worktree {
            seat.kept = false;
            self.fleet.worktrees.insert(seat.id, Worktree::in_use(Purpose::Work, &lane.gates.upkeep.repo));
        }
    }

    fn pool_size(&self, purpose: Purpose, repo: &Option<Repository>) -> usize {
        let counts = |worktree: &&Worktree| match worktree.state {
            WorktreeState::Kept { .. } | WorktreeState::Releasing { remove: true } => false,
            _ => (worktree.purpose, &worktree.repo) == (purpose, repo),
        };
        self.fleet.worktrees.values().filter(counts).count()
    }

    pub(crate) fn release(&mut self, site: Site, save: Save) {
        let Some(purpose) = self.fleet.worktrees.get(&site.worktree).map(|worktree| worktree.purpose) else { return };
        let remove = self.pool_size(purpose, &site.upkeep.repo) > purpose.limit(&self.fleet.common.limits);
        self.begin_release(Release { site, save, remove });
    }

    fn begin_release(&mut self, release: Release) {
        let (id, Release { site, save, remove }) = (release.site.worktree, &release);
        if *save == Save::Nothing && site.upkeep.teardown_job().is_none() && !remove {
            self.set_state(id, WorktreeState::Idle { keep: release.site.upkeep.keep });
        } else {
            self.set_state(id, WorktreeState::Releasing { remove: *remove });
            self.intend(Owner::Pool, &release.site.upkeep.repo.clone(), Effect::Release(release));
        }
    }

    fn set_state(&mut self, id: WorktreeId, state: WorktreeState) {
        if let Some(worktree) = self.fleet.worktrees.get_mut(&id) {
            worktree.state = state;
            worktree.faults = Faults::default();
        }
    }

    pub(crate) fn worktree_heard(&mut self, release: Release, outcome: Outcome) {
        let (id, lane) = (release.site.worktree, release.save.lane().cloned());
        let lane = lane.filter(|task| self.fleet.lanes.get(task).is_some_and(|lane| lane.sits_in(id)));
        let (saved, kept) = match outcome {
            Outcome::Released { saved, kept } => (saved, kept),
            Outcome::TeardownLost { saved } => {
                if self.fleet.worktrees.get_mut(&id).is_some_and(|worktree| worktree.faults.bear(true)) {
                    self.intend(Owner::Pool, &release.site.upkeep.repo.clone(), Effect::Release(release));
                    return lane.map_or((), |task| self.with_lane(&task, |step, lane| step.lane_saved(lane, saved)));
                }
                (saved, Some(format!("`teardown` {}", Ending::Lost)))
            }
            other => (None, Some(other.complaint())),
        };
        let is_kept = kept.is_some();
        match kept {
            Some(why) => {
                self.raise_fault(
                    release.site.task.as_ref(),
                    "worktrees",
                    &format!("worktree {id} is kept: {}", gist(&why)),
                );
                self.set_state(id, WorktreeState::Kept { why, release: Box::new(release) });
            }
            None if release.remove => drop(self.fleet.worktrees.remove(&id)),
            None => self.set_state(id, WorktreeState::Idle { keep: release.site.upkeep.keep }),
        }
        if let Some(task) = lane {
            self.with_lane(&task, |step, lane| step.lane_released(lane, saved, is_kept));
        }
    }

    /// Removes the idle worktrees, and tries once more to release those that were kept, with today's `teardown`.
    pub(crate) fn clean(&mut self, teardowns: &[(Option<Repository>, Option<String>)]) {
        for (id, worktree) in
            self.fleet.worktrees.iter().map(|(id, worktree)| (*id, worktree.clone())).collect::<Vec<_>>()
        {
            let mut release = match worktree.state {
                WorktreeState::Idle { keep } => {
                    let upkeep = Upkeep { keep, repo: worktree.repo, ..Upkeep::default() };
                    let site = Site { worktree: id, upkeep, task: None, attempt: None, base: None, head: None };
                    Release { site, save: Save::Nothing, remove: true }
                }
                WorktreeState::Kept { release, .. } => Release { remove: true, ..*release },
                WorktreeState::InUse | WorktreeState::Releasing { .. } => continue,
            };
            if let Some((_, teardown)) = teardowns.iter().find(|(repo, _)| *repo == release.site.upkeep.repo) {
                release.site.upkeep.teardown = release.site.upkeep.teardown.and(teardown.clone());
            }
            // The task may have a later lane by now, which this worktree has nothing to do with.
            let lane = release.save.lane().and_then(|task| self.fleet.lanes.get_mut(task));
            if let Some(lane) = lane.filter(|lane| lane.sits_in(id)) {
                if lane.is_moving() {
                    continue;
                }
                lane.worktree.iter_mut().for_each(|seat| seat.releasing = true);
            }
            self.begin_release(release);
        }
    }
}
