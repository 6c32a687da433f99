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
                self.unlink(*at)?;
                self.link(*at, task)?;
                roots.push(*at);
            }
        }
        tasks.sort_by_key(|(at, _)| *at);
        let mut walk = Walk::from(&roots);
        while let Some(cycle) = self.walk_on(&mut walk)? {
            // A parent waits for its children in any case, so a need is the smaller loss. The later one closes the cycle.
            let weakest =
                cycle.edges().filter(|(edge, _)| self.slots[edge.owner().0].rewired).max_by_key(|(edge, _)| {
                    let is_stored = |stored: &super::Node| match edge {
                        Edge::Need(_, need) => stored.needs.contains(&self[*need].id),
                        Edge::Parent(_, parent) => stored.parent.as_ref() == Some(&self[*parent].id),
                    };
                    (matches!(edge, Edge::Need(..)), !self.stored(edge.owner()).is_some_and(is_stored), *edge)
                });
            let owner = weakest.and_then(|(edge, _)| tasks.binary_search_by_key(&edge.owner(), |(at, _)| *at).ok());
            let (Some(loosened), Some((edge, from)), Some(owner)) = (loosened.as_deref_mut(), weakest, owner) else {
                return Err(Failure::Rejected(Rejection::Cycle(self.describe(&cycle))));
            };
            let (at, task) = &mut tasks[owner];
            let note = match edge {
                Edge::Need(_, need) => {
                    task.needs.retain(|id| *id != self[need].id);
                    format!("It needs {}", self[need].id)
                }
                Edge::Parent(_, parent) => {
                    task.parent = None;
                    format!("Its parent is {}", self[parent].id)
                }
            };
            task.notes.push(format!("{note}, which would close a cycle."));
            loosened.cyclic += 1;
            self.unlink(*at)?;
            self.link(*at, task)?;
            walk.cut(edge, from);
        }
        Ok(walk.order)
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

    fn link(&mut self, at: At, task: &Task) -> Result<(), S::Error> {
        let node = self.change(at);
        (node.needs, node.parent) = (task.needs.clone(), task.parent.clone());
        self.slots[at.0].rewired = true;
        for need in self.needs(at)? {
            self.slots[need.0].dependents.push(task.id.clone());
        }
        if let Some(parent) = self.parent(at)? {
            self.slots[parent.0].children.push(task.id.clone());
            self.count_child(parent, at, 1);
        }
        Ok(())
    }

    fn unlink(&mut self, at: At) -> Result<(), S::Error> {
        let (id, was_rewired) = (self[at].id.clone(), self.slots[at.0].rewired);
        let is_other = |other: &TaskId| *other != id;
        for need in self.needs(at)?.into_iter().filter(|_| was_rewired) {
            self.slots[need.0].dependents.retain(is_other);
        }
        if let Some(parent) = self.parent(at)? {
            self.slots[parent.0].children.retain(is_other);
            self.count_child(parent, at, -1);
        }
        Ok(())
    }

    fn count_child(&mut self, parent: At, child: At, by: i32) {
        let is_open = self[parent].waits_for(&self[child]);
        let parent = self.change(parent);
        parent.children = parent.children.saturating_add_signed(by);
        parent.open_children = parent.open_children.saturating_add_signed(if is_open { by } else { 0 });
    }
}
