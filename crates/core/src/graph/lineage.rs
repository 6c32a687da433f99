//! What a task's lane takes from the tasks above it and before it.

use super::{Node, Source};
use crate::config::Repository;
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
    repo: Option<String>,
    /// The ancestors that have a ticket, nearest first.
    bearers: Vec<Task>,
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

        let bearers = ancestors.iter().filter(|ancestor| ancestor.ticket.is_some());
        let bearers = bearers.filter_map(|bearer| source.task(&bearer.id).transpose()).collect::<Result<_, _>>()?;
        Ok(Self {
            ancestors: ancestors.into_iter().map(|ancestor| ancestor.id).collect(),
            merges,
            repo: task.repo.clone(),
            bearers,
        })
    }

    /// `tracker_of` names the repository whose tracker has a task's ticket, if that is known. No name is home's.
    pub fn complete(&self, gates: Gates, mut tracker_of: impl FnMut(&Task) -> Option<Option<Repository>>) -> Gates {
        // On another forge or tracker, that number is another ticket.
        let is_ours = |bearer: &&Task| {
            bearer.repo == self.repo
                || (gates.tracker.is_some() && tracker_of(bearer).is_some_and(|repo| repo == gates.tracker_repo))
        };
        let above = self.bearers.iter().filter(is_ours).filter_map(|bearer| bearer.ticket.clone());
        let mut tickets: Vec<_> = gates.ticket.clone().into_iter().chain(above).collect();
        tickets.dedup();
        let mut tickets = tickets.into_iter();
        Gates { needs: self.merges.clone(), ticket: tickets.next(), tickets_above: tickets.collect(), ..gates }
    }
}
