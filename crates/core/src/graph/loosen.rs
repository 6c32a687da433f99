//! Breaking the cycles in another tracker's edges. No edge gives way that could stand, and stored edges go last, so the
//! same file gives the same graph again.

use std::collections::{BTreeSet, VecDeque};

use super::edit::At;
use super::order::{Edge, Moment, Side, Walk};
use super::{Edit, Failure, Node, Rejection, Source};
use crate::task::Task;

impl<S: Source> Edit<'_, S> {
    /// Turns edges of the rewired `tasks` into notes until no cycle is left. Returns how many, and the walk's order.
    pub(super) fn loosen(
        &mut self,
        tasks: &mut [(At, &mut Task)],
        roots: &[At],
    ) -> Result<(usize, Vec<Moment>), Failure<S::Error>> {
        let (mut walk, mut cuts) = (Walk::from(roots), Vec::new());
        // Trackers are full of these, and the walk would begin a large family again for each.
        for at in roots.iter().copied().collect::<BTreeSet<_>>() {
            for need in self.needs(at)?.into_iter().rev() {
                if self.is_kin(at, need) && !self.is_stored(Edge::Need(at, need)) {
                    self.detach(Edge::Need(at, need));
                    cuts.push(Edge::Need(at, need));
                }
            }
        }
        while let Some(cycle) = self.walk_on(&mut walk)? {
            let edges = cycle.edges().filter(|(edge, _)| self.slots[edge.owner().0].rewired);
            let Some((edge, from)) = edges.max_by_key(|(edge, _)| self.weakness(*edge)) else {
                return Err(Failure::Rejected(Rejection::Cycle(self.describe(&cycle))));
            };
            self.detach(edge);
            walk.cut(edge, from);
            cuts.push(edge);
        }
        // A later cut may have broken the cycle of an earlier one too.
        cuts.sort_by_cached_key(|edge| self.weakness(*edge));
        let mut gone = BTreeSet::new();
        for edge in cuts.iter().copied() {
            if self.would_close_a_cycle(edge)? {
                gone.insert(edge);
            } else {
                self.attach(edge);
            }
        }
        if gone.len() < cuts.len() {
            walk = Walk::from(roots);
            self.walk_on(&mut walk)?;
        }
        let owners: BTreeSet<At> = cuts.iter().map(|edge| edge.owner()).collect();
        for (at, task) in tasks.iter_mut().filter(|(at, _)| owners.contains(at)) {
            self.write_down(*at, task, &gone)?;
        }
        Ok((gone.len(), walk.order))
    }

    /// A parent waits for its children in any case, so a need is the smaller loss. The later one closes the cycle.
    fn weakness(&self, edge: Edge) -> (bool, bool, Edge) {
        (!self.is_stored(edge), matches!(edge, Edge::Need(..)), edge)
    }

    /// Whether one is the parent of the other.
    fn is_kin(&self, one: At, other: At) -> bool {
        [(one, other), (other, one)]
            .iter()
            .any(|(child, parent)| self[*child].parent.as_ref() == Some(&self[*parent].id))
    }

    fn is_stored(&self, edge: Edge) -> bool {
        let has_it = |stored: &Node| match edge {
            Edge::Need(_, need) => stored.needs.contains(&self[need].id),
            Edge::Parent(_, parent) => stored.parent.as_ref() == Some(&self[parent].id),
        };
        self.stored(edge.owner()).is_some_and(has_it)
    }

    fn would_close_a_cycle(&mut self, edge: Edge) -> Result<bool, S::Error> {
        let (opens, ends) = (|at| Moment(at, Side::Opens), |at| Moment(at, Side::Ends));
        Ok(match edge {
            Edge::Need(task, need) => self.is_kin(task, need) || self.leads(opens(task), ends(need))?,
            Edge::Parent(child, parent) => {
                self.leads(ends(parent), ends(child))? || self.leads(opens(child), opens(parent))?
            }
        })
    }

    /// Nearest first, since most cycles are short.
    fn leads(&mut self, from: Moment, to: Moment) -> Result<bool, S::Error> {
        let (mut open, mut seen) = (VecDeque::from([from]), BTreeSet::from([from]));
        while !seen.contains(&to)
            && let Some(moment) = open.pop_front()
        {
            open.extend(self.moments_after(moment)?.into_iter().filter(|next| seen.insert(*next)));
        }
        Ok(seen.contains(&to))
    }

    /// The notes follow the order of the task's own edges, and not that of the walk.
    fn write_down(&mut self, at: At, task: &mut Task, gone: &BTreeSet<Edge>) -> Result<(), S::Error> {
        if let Some(parent) = task.parent.take_if(|_| self[at].parent.is_none()) {
            task.notes.push(format!("Its parent is {parent}, which would close a cycle."));
        }
        for need in self.find_all(&std::mem::take(&mut task.needs))? {
            if gone.contains(&Edge::Need(at, need)) {
                task.notes.push(format!("It needs {}, which would close a cycle.", self[need].id));
            } else {
                task.needs.push(self[need].id.clone());
            }
        }
        self.change(at).needs.clone_from(&task.needs);
        Ok(())
    }
}
