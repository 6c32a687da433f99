//! A campaign: a goal, and the only tasks that may be dispatched for it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Inventory;
use crate::config::Until;
use crate::decision::Decision;
use crate::id::TaskId;
use crate::step::Refusal;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Campaign {
    pub goal: String,
    /// The names of the repositories beside home that its tasks may change.
    pub repos: Vec<String>,
    pub until: Until,
    /// The one that began it, and each that widened it.
    pub decisions: Vec<Decision>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// The number of the newest task when it began. A later one is new scope.
    pub last_task: u64,
    /// The log's cursor when it began, and when it ended.
    pub cursors: (i64, Option<i64>),
    /// Of each of its repositories that has a hosted forge.
    #[serde(default)]
    pub stock: Vec<Inventory>,
}

impl Campaign {
    /// Whether a task may be claimed.
    pub fn admits(&self, task: &TaskId, is_member: bool, repo: Option<&String>) -> Result<(), Refusal> {
        let message = match repo.filter(|repo| !self.repos.contains(repo)) {
            _ if !is_member => format!("{task} is not part of the campaign"),
            Some(repo) => format!("{task} is for {repo}, which is not part of the campaign"),
            None => return Ok(()),
        };
        Err(Refusal {
            message,
            hint: format!("fleetlane campaign add {task} --why \"<reason>\"; or fleetlane campaign end"),
        })
    }

    /// Takes in the repositories of new members.
    pub fn widen(&mut self, repos: impl IntoIterator<Item = String>, decision: Decision) {
        self.repos.extend(repos);
        self.repos.sort();
        self.repos.dedup();
        self.decisions.push(decision);
    }
}
