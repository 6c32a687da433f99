//! Giving tasks their edges: none that leads nowhere, and no cycle.

use std::collections::BTreeSet;

use serde::Serialize;

use super::chains::Stale;
use super::edit::At;
use super::order::{Edge, Moment, Side, Walk};
use super::{Edit, Failure, Rejection, Source};
use crate::id::TaskId;
use crate::task::Task;

/// How many edges became notes, by the reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Loosened {
    pub unknown: usize,
    pub cyclic: usize,
}

impl<S: Source> Edit<'_, S> {
    /// Gives each node the edges of its task. With `loosened`, an edge that cannot stand becomes a note.
    /// Returns the moments that wait, or waited, for a changed edge, each before all that it waits for.
    pub(super) fn wire(
        &mut self,
        tasks: &mut [(At, &mut Task)],
        mut loosened: Option<&mut Loosened>,
        stale: &mut Stale,
    ) -> Result<Vec<Moment>, Failure<S::Error>> {
        let mut roots = Vec::new();
        for (at, task) in tasks.iter_mut() {
            self.drop_unknown(task, loosened.as_deref_mut())?;
            if self.slots[at.0].is_new || self[*at].needs != task.needs || self[*at].parent != task.parent {
                stale.extend(self.before(Moment(*at, Side::Opens))?);
                roots.extend(self.parent(*at)?.filter(|_| self[*at].parent != task.parent));
                self.relink(*at, task)?;
                roots.push(*at);
            }
        }
        if let Some(loosened) = loosened {
            let (cyclic, order) = self.loosen(tasks, &roots)?;
            loosened.cyclic = cyclic;
            return Ok(order);
        }
        let mut walk = Walk::from(&roots);
        match self.walk_on(&mut walk)? {
            Some(cycle) => Err(Failure::Rejected(Rejection::Cycle(self.describe(&cycle)))),
            None => Ok(walk.order),
        }
    }

    fn drop_unknown(&mut self, task: &mut Task, loosened: Option<&mut Loosened>) -> Result<(), Failure<S::Error>> {
        let (mut seen, mut unknown) = (BTreeSet::new(), Vec::new());
        for need in std::mem::take(&mut task.needs).into_iter().filter(|need| seen.insert(need.clone())) {
            match self.find(&need)? {
                Some(_) => task.needs.push(need),
                None => unknown.push(Rejection::UnknownNeed { task: task.id.clone(), need }),
            }
        }
        if let Some(parent) = task.parent.take() {
            match self.find(&parent)? {
                Some(_) => task.parent = Some(parent),
                None => unknown.push(Rejection::UnknownParent { task: task.id.clone(), parent }),
            }
        }
        let Some(loosened) = loosened else {
            return unknown.into_iter().next().map_or(Ok(()), |first| Err(Failure::Rejected(first)));
        };
        loosened.unknown += unknown.len();
        task.notes.extend(unknown.iter().map(|edge| format!("{edge}.")));
        Ok(())
    }

    /// Replaces the stored edges, once in an edit.
    fn relink(&mut self, at: At, task: &Task) -> Result<(), S::Error> {
        if let Some(parent) = self.parent(at)? {
            self.count_child(parent, at, -1);
        }
        let node = self.change(at);
        (node.needs, node.parent) = (Vec::new(), None);
        self.slots[at.0].rewired = true;
        for need in self.find_all(&task.needs)? {
            self.attach(Edge::Need(at, need));
        }
        for parent in self.find_all(task.parent.as_slice())? {
            self.attach(Edge::Parent(at, parent));
        }
        Ok(())
    }

    /// Gives a rewired task one more edge.
    pub(super) fn attach(&mut self, edge: Edge) {
        let (Edge::Need(at, other) | Edge::Parent(at, other)) = edge;
        let (id, other_id) = (self[at].id.clone(), self[other].id.clone());
        if matches!(edge, Edge::Need(..)) {
            self.change(at).needs.push(other_id);
            self.slots[other.0].dependents.push(id);
        } else {
            self.change(at).parent = Some(other_id);
            self.slots[other.0].children.push(id);
            self.count_child(other, at, 1);
        }
    }

    pub(super) fn detach(&mut self, edge: Edge) {
        let (Edge::Need(at, other) | Edge::Parent(at, other)) = edge;
        let (id, other_id) = (self[at].id.clone(), self[other].id.clone());
        if matches!(edge, Edge::Need(..)) {
            remove(&mut self.change(at).needs, &other_id);
            remove(&mut self.slots[other.0].dependents, &id);
        } else {
            self.change(at).parent = None;
            remove(&mut self.slots[other.0].children, &id);
            self.count_child(other, at, -1);
        }
    }

    fn count_child(&mut self, parent: At, child: At, by: i32) {
        let is_open = self[parent].waits_for(&self[child]);
        let parent = self.change(parent);
        parent.children = parent.children.saturating_add_signed(by);
        parent.open_children = parent.open_children.saturating_add_signed(if is_open { by } else { 0 });
    }
}

/// It looks from the end, as a walk does.
fn remove(ids: &mut Vec<TaskId>, id: &TaskId) {
    if let Some(place) = ids.iter().rposition(|other| other == id) {
        ids.remove(place);
    }
}
