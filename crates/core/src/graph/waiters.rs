//! Which tasks wait for which, through the graph and through the operator's holds and choices.

use std::collections::{BTreeMap, BTreeSet};

use super::Node;
use crate::fleet::Fleet;
use crate::id::TaskId;
use crate::task::Status;

/// The edges between unfinished tasks, from the one that is waited for.
#[derive(Default)]
pub struct Waiters<'a> {
    nodes: BTreeMap<&'a TaskId, &'a Node>,
    dependents: BTreeMap<&'a TaskId, Vec<&'a TaskId>>,
    followers: BTreeMap<&'a TaskId, Vec<&'a TaskId>>,
    children: BTreeMap<&'a TaskId, Vec<&'a TaskId>>,
}

impl<'a> Waiters<'a> {
    pub fn among(nodes: &'a [Node], fleet: &'a Fleet) -> Self {
        let mut waiters = Self::default();
        for node in nodes.iter().filter(|node| !node.status.is_finished()) {
            waiters.nodes.insert(&node.id, node);
            node.needs.iter().for_each(|need| waiters.dependents.entry(need).or_default().push(&node.id));
            node.parent.iter().for_each(|parent| waiters.children.entry(parent).or_default().push(&node.id));
        }
        fleet.awaited_merges().for_each(|(task, other)| waiters.followers.entry(other).or_default().push(task));
        waiters
    }

    /// These tasks, and all that cannot end before they have.
    pub fn of<'t>(&'t self, tasks: &'t [TaskId]) -> BTreeSet<&'t TaskId> {
        // With whether it waits for a need, which its children inherit.
        let mut open: Vec<(&TaskId, bool)> = tasks.iter().map(|task| (task, false)).collect();
        let mut seen = BTreeSet::new();
        while let Some((id, for_a_need)) = open.pop() {
            let Some(node) = self.nodes.get(id).filter(|_| seen.insert((id, for_a_need))) else { continue };
            let below = self.children.get(id).filter(|_| for_a_need);
            open.extend(self.dependents.get(id).into_iter().chain(below).flatten().map(|other| (*other, true)));
            let followers = self.followers.get(id).into_iter().flatten().copied();
            open.extend(node.parent.iter().chain(followers).map(|other| (other, false)));
        }
        seen.into_iter().map(|(id, _)| id).collect()
    }

    /// Whether it is unfinished, and has a lane or can get one.
    pub fn is_work(&self, task: &TaskId) -> bool {
        self.nodes.get(task).is_some_and(|node| !node.is_folder())
    }

    /// How many other queued tasks cannot start before these have ended.
    pub fn behind(&self, tasks: &[TaskId]) -> usize {
        let is_work = |id: &&TaskId| self.is_work(id) && self.nodes[id].status == Status::Queued;
        let work: BTreeSet<_> = self.of(tasks).into_iter().filter(is_work).collect();
        work.len() - tasks.iter().filter(|task| work.contains(task)).count()
    }
}
