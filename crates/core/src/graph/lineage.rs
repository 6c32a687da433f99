//! What a task's lane takes from the tasks above it and before it.

use super::{Node, Source};
use crate::id::{Sha, TaskId};
use crate::lane::{Gates, Lane};
use crate::task::Task;

/// Beyond those of a task's own needs. Each costs a run of git.
const MOST_FURTHER_MERGES: usize = 16;
const MOST_ANCESTORS: usize = 16;

pub struct Lineage {
    /// Nearest first.
    pub ancestors: Vec<TaskId>,
    /// What its base must have: the merges of its needs, its ancestors' needs and its children, in its repository.
    merges: Vec<(TaskId, Sha)>,
    /// Its own, or its nearest ancestor's.
    ticket: Option<String>,
    /// That ancestor is for another repository.
    is_ticket_foreign: bool,
}

impl Lineage {
    /// `lane_of` also knows the lanes that have ended.
    pub fn of<S: Source>(
        source: &S,
        node: &Node,
        task: &Task,
        lane_of: impl Fn(&TaskId) -> Result<Option<Lane>, S::Error>,
    ) -> Result<Self, S::Error> {
        let mut ancestors: Vec<Node> = Vec::new();
        while ancestors.len() < MOST_ANCESTORS
            && let Some(parent) = &ancestors.last().unwrap_or(node).parent
            && let Some(parent) = source.node(parent)?
        {
            ancestors.push(parent);
        }

        let mut open: Vec<TaskId> = [node].into_iter().chain(&ancestors).flat_map(|it| &it.needs).cloned().collect();
        open.extend(if node.children > 0 { source.children(&node.id)? } else { Vec::new() });
        let (mut merges, mut next) = (Vec::new(), 0);
        while let Some(id) = open.get(next).filter(|_| next < node.needs.len() + MOST_FURTHER_MERGES).cloned() {
            match lane_of(&id)?.and_then(|lane| Some((lane.merge?, lane.gates.scope.repo))) {
                Some((merge, merged_in)) => merges.extend((merged_in == task.repo).then_some((id, merge.commit))),
                None => open.extend(source.children(&id)?),
            }
            next += 1;
        }

        let bearer = ancestors.iter().find(|ancestor| task.ticket.is_none() && ancestor.ticket.is_some());
        let bearer = bearer.map_or(Ok(None), |bearer| source.task(&bearer.id))?;
        Ok(Self {
            ancestors: ancestors.into_iter().map(|ancestor| ancestor.id).collect(),
            merges,
            is_ticket_foreign: bearer.as_ref().is_some_and(|bearer| bearer.repo != task.repo),
            ticket: task.ticket.clone().or_else(|| bearer?.ticket),
        })
    }

    pub fn complete(&self, gates: Gates) -> Gates {
        let mut gates = Gates { needs: self.merges.clone(), ticket: self.ticket.clone(), ..gates };
        // In this repository, that number is another issue.
        if self.is_ticket_foreign && gates.issue().is_some() {
            gates.ticket = None;
        }
        gates
    }
}
