//! What a lane's next worker is told and given.

use serde::{Deserialize, Serialize};

use super::{Lane, Setback, Stage};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub setback: Option<Setback>,
    pub note: Option<String>,
    pub(crate) spends_attempt: bool,
    pub(crate) restart: bool,
    /// Its branch has begun again, and no worker has had it since.
    #[serde(default)]
    pub(crate) is_unbriefed: bool,
    pub(crate) merge_base: bool,
    /// No worker is needed, unless merging the base in conflicts.
    pub(crate) merge_only: bool,
    /// Neither a worker nor a worktree is needed: when its turn comes, it goes to the gates.
    #[serde(default)]
    pub(crate) gates_only: bool,
    /// It was sent back without being held, so it is still under way even if it has no worktree.
    #[serde(default)]
    pub(crate) keeps_turn: bool,
    /// The last worker was seen to have changed nothing, so its evidence is about the base.
    #[serde(default)]
    pub(crate) keeps_ticks: bool,
    /// Its provider cut the last turn off.
    #[serde(default)]
    pub(crate) was_cut_off: bool,
    /// Once the base has been merged into the lane's present worktree: what conflicted.
    pub(crate) conflicts: Option<Vec<String>>,
}

impl Assignment {
    /// For a lane that is under way, and needs only the new base.
    pub(crate) fn update() -> Self {
        Self { merge_base: true, merge_only: true, keeps_turn: true, ..Self::default() }
    }

    /// A kept worktree may still be in the middle of the merge, and its next worker must hear of the conflicts.
    pub(super) fn cleared(&self) -> Self {
        Self { merge_base: self.merge_base, ..Self::default() }
    }
}

impl Lane {
    /// Whether it would go on to land without another worker on a new base.
    pub(crate) fn would_pass_unheard(&self) -> bool {
        let Assignment { gates_only, merge_only, merge_base, .. } = self.assignment;
        let has_old_base = !self.is_new() && !merge_base;
        match self.stage {
            Stage::Queued => gates_only || merge_only || has_old_base,
            Stage::Ready => true,
            Stage::Awaiting | Stage::Open => !self.is_busy(),
            _ => false,
        }
    }

    /// Sends work that is done already back to a worker, on the new base. That spends no attempt.
    pub(crate) fn reopen(&mut self) {
        let keeps_turn = self.keeps_its_write_set();
        if self.gates.reports() {
            self.begin_again();
        }
        let assignment = std::mem::take(&mut self.assignment);
        let merge_base = assignment.merge_base || !assignment.restart;
        self.assignment = Assignment { merge_base, merge_only: false, gates_only: false, keeps_turn, ..assignment };
        self.stage = Stage::Queued;
    }
}
