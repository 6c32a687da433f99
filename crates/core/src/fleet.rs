//! The records that a step works on: all that is under way, and nothing that is finished.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::collision::Landing;
use crate::config::Limits;
use crate::control::Controls;
use crate::effect::{Intent, Owner};
use crate::gate::evidence::Receipt;
use crate::gate::trial::Trial;
use crate::id::{IntentId, Sha, TaskId, TrialId, WorktreeId};
use crate::inquiry::Inquiry;
use crate::lane::Lane;
use crate::pool::Worktree;
use crate::table::Table;
use crate::train::Train;
use crate::usage::Usage;

const REMEMBERED_PASSES: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Fleet {
    pub lanes: Table<TaskId, Lane>,
    pub trials: Table<TrialId, Trial>,
    /// By their trials.
    pub inquiries: Table<TrialId, Inquiry>,
    pub worktrees: Table<WorktreeId, Worktree>,
    /// Effects that were decided and have not reported back.
    pub intents: Table<IntentId, Intent>,
    pub common: Common,
}

/// What belongs to no single lane.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Common {
    pub limits: Limits,
    /// One for each repository.
    pub(crate) trains: Vec<Train>,
    #[serde(default)]
    pub controls: Controls,
    /// Newest first.
    #[serde(default)]
    pub(crate) landings: VecDeque<Landing>,
    /// What inquiries have cost.
    #[serde(default)]
    pub planning: Usage,
    pub(crate) last_intent: u64,
    pub(crate) last_trial: u64,
    /// Recent passes of trains and bases, newest first.
    passes: VecDeque<Receipt>,
}

impl Fleet {
    pub fn last_intent(&self) -> IntentId {
        IntentId(self.common.last_intent)
    }

    /// Whether nothing can move without a person. Every step starts all that it can, so only time can bring more.
    pub fn is_idle(&self) -> bool {
        self.intents.is_empty() && self.alarm().is_none()
    }

    /// Whether the lane has come to rest, finished or held, with its work saved and nothing left to hear back.
    pub fn is_settled(&self, lane: &Lane) -> bool {
        !lane.is_moving() && !lane.is_busy() && !self.trials.values().any(|trial| trial.lane() == Some(&lane.task))
    }

    /// Whether an intent only winds something down, or has to report before one of these lanes can settle.
    pub fn winds_down(&self, intent: &Intent, tasks: &[TaskId]) -> bool {
        match &intent.owner {
            Owner::Lane(task) => tasks.contains(task),
            Owner::Trial(trial) if self.inquiries.get(trial).is_some() => true,
            Owner::Trial(trial) => self
                .trials
                .get(trial)
                .is_some_and(|trial| trial.cancelled || trial.lane().is_some_and(|task| tasks.contains(task))),
            Owner::Train => tasks.iter().any(|task| self.is_on_a_landing_train(task)),
            Owner::Poller | Owner::Ticket(_) | Owner::Order(_) | Owner::Instructions => false,
            Owner::Pool | Owner::Errand(_) | Owner::Outbox | Owner::Nobody => true,
        }
    }

    /// Passing receipts for all of `commands` on `tree`. Part of a list is no use: one command may build for the next.
    pub(crate) fn passes(&self, own: &[Receipt], tree: &Sha, commands: &[String]) -> Option<Vec<Receipt>> {
        let known = || own.iter().chain(&self.common.passes);
        commands.iter().map(|command| known().find(|receipt| receipt.proves(tree, command)).cloned()).collect()
    }

    /// A failure takes back an earlier pass: something outside the tree has changed.
    pub(crate) fn remember(&mut self, receipts: &[Receipt]) {
        for receipt in receipts {
            self.common.passes.retain(|known| !known.proves(&receipt.tree, &receipt.command));
            if receipt.passed() {
                self.common.passes.push_front(Receipt { output: String::new(), ..receipt.clone() });
            }
        }
        self.common.passes.truncate(REMEMBERED_PASSES);
    }
}
