//! How much work a question holds up.

use std::collections::{HashMap, HashSet};

use fleetlane_core::graph::Node;
use fleetlane_core::id::TaskId;
use fleetlane_core::task::Status;

/// The edges between unfinished tasks, from the one that is waited for.
#[derive(Default)]
pub(crate) struct Waiters<'a> {
    nodes: HashMap<&'a TaskId, &'a Node>,
    dependents: HashMap<&'a TaskId, Vec<&'a TaskId>>,
    children: HashMap<&'a TaskId, Vec<&'a TaskId>>,
}

impl<'a> Waiters<'a> {
    pub fn among(nodes: &'a [Node]) -> Self {
        let mut waiters = Self::default();
        for node in nodes.iter().filter(|node| !node.status.is_finished()) {
            waiters.nodes.insert(&node.id, node);
            node.needs.iter().for_each(|need| waiters.dependents.entry(need).or_default().push(&node.id));
            node.parent.iter().for_each(|parent| waiters.children.entry(parent).or_default().push(&node.id));
        }
        waiters
    }

    /// How many other queued tasks cannot start before these have ended.
    pub fn behind(&self, tasks: &[TaskId]) -> usize {
        // With whether it waits for a need, which its children inherit.
        let mut open: Vec<(&TaskId, bool)> = tasks.iter().map(|task| (task, false)).collect();
        let mut seen = HashSet::new();
        while let Some((id, for_a_need)) = open.pop() {
            let Some(node) = self.nodes.get(id).filter(|_| seen.insert((id, for_a_need))) else { continue };
            let below = self.children.get(id).filter(|_| for_a_need);
            open.extend(self.dependents.get(id).into_iter().chain(below).flatten().map(|other| (*other, true)));
            open.extend(node.parent.iter().map(|parent| (parent, false)));
        }
        let is_work =
            |id: &&TaskId| self.nodes.get(id).is_some_and(|it| it.status == Status::Queued && !it.is_folder());
        let work: HashSet<_> = seen.into_iter().map(|(id, _)| id).filter(is_work).collect();
        work.len() - tasks.iter().filter(|task| work.contains(task)).count()
    }
}
