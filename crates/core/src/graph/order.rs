//! The order in which things can happen, and the cycles that would prevent it.
//!
//! A task has two moments. It *opens* once its needs have ended and its parent has opened, and it *ends* after it has
//! opened and its children have ended. Needs, parents and inherited needs are then edges of one kind.

use super::edit::At;
use super::{Edit, Source};
use crate::id::TaskId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Opens,
    Ends,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment(pub At, pub Side);

/// An edge as a task's text has it: the task, and its need or its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Edge {
    Parent(At, At),
    Need(At, At),
}

impl Edge {
    /// The edge that makes `later` wait for `earlier`, unless they are one task's.
    fn between(earlier: Moment, later: Moment) -> Option<Self> {
        match (earlier.1, later.1) {
            (Side::Ends, Side::Opens) => Some(Self::Need(later.0, earlier.0)),
            (Side::Ends, Side::Ends) => Some(Self::Parent(earlier.0, later.0)),
            (Side::Opens, Side::Opens) => Some(Self::Parent(later.0, earlier.0)),
            (Side::Opens, Side::Ends) => None,
        }
    }

    pub fn owner(self) -> At {
        let (Self::Need(owner, _) | Self::Parent(owner, _)) = self;
        owner
    }
}

/// A walk along what waits. It keeps its own stack, as a chain can be very deep.
pub(super) struct Walk {
    roots: Vec<Moment>,
    path: Vec<(Moment, Vec<Moment>)>,
    /// For each moment: nothing yet, on the path, or finished.
    visits: Vec<[Option<bool>; 2]>,
    /// Each moment comes before all that it waits for.
    pub order: Vec<Moment>,
}

impl Walk {
    pub fn from(roots: &[At]) -> Self {
        let roots = roots.iter().map(|at| Moment(*at, Side::Opens)).collect();
        Self { roots, path: Vec::new(), visits: Vec::new(), order: Vec::new() }
    }

    fn visit(&mut self, Moment(at, side): Moment) -> &mut Option<bool> {
        self.visits.resize(self.visits.len().max(at.0 + 1), [None; 2]);
        &mut self.visits[at.0][side as usize]
    }

    /// Takes the walk back to before `edge`, which led away from `from` and is gone.
    pub fn cut(&mut self, edge: Edge, from: Moment) {
        // A parent's edge has two halves, and the other one may be anywhere on the path.
        let back_to = if matches!(edge, Edge::Need(..)) { Some(from) } else { None };
        while let Some((moment, _)) = self.path.pop_if(|(moment, _)| Some(*moment) != back_to) {
            *self.visit(moment) = None;
            self.roots.push(moment);
        }
    }
}

/// Moments that wait for each other: each for the one before it, and the first for the last.
pub(super) struct Cycle(Vec<Moment>);

impl Cycle {
    /// Its edges, each with the moment that it leads away from.
    pub fn edges(&self) -> impl Iterator<Item = (Edge, Moment)> {
        let pairs = self.0.iter().zip(self.0.iter().cycle().skip(1));
        pairs.filter_map(|(earlier, later)| Some((Edge::between(*earlier, *later)?, *earlier)))
    }
}

impl<S: Source> Edit<'_, S> {
    /// The moments that wait for this one.
    pub(super) fn after(&self, Moment(at, side): Moment) -> Result<Vec<(TaskId, Side)>, S::Error> {
        let (ends, open) = match side {
            Side::Opens => (Some(self[at].id.clone()), self.child_ids(at)?),
            Side::Ends => (self[at].parent.clone(), self.dependent_ids(at)?),
        };
        Ok(open.into_iter().map(|id| (id, Side::Opens)).chain(ends.map(|id| (id, Side::Ends))).collect())
    }

    /// The moments that this one waits for.
    pub(super) fn before(&mut self, Moment(at, side): Moment) -> Result<Vec<Moment>, S::Error> {
        let (opens, end) = match side {
            Side::Opens => (self.parent(at)?, self.needs(at)?),
            Side::Ends => (Some(at), self.children(at)?),
        };
        Ok(end.into_iter().map(|at| Moment(at, Side::Ends)).chain(opens.map(|at| Moment(at, Side::Opens))).collect())
    }

    pub(super) fn moments_after(&mut self, moment: Moment) -> Result<Vec<Moment>, S::Error> {
        let mut moments = Vec::new();
        for (id, side) in self.after(moment)? {
            moments.extend(self.find(&id)?.map(|at| Moment(at, side)));
        }
        Ok(moments)
    }

    /// Goes on to the end of the walk, or to a cycle.
    pub(super) fn walk_on(&mut self, walk: &mut Walk) -> Result<Option<Cycle>, S::Error> {
        loop {
            let next = match walk.path.last_mut() {
                Some((_, next)) => next.pop(),
                None => walk.roots.pop(),
            };
            let Some(moment) = next else {
                let Some((moment, _)) = walk.path.pop() else { return Ok(None) };
                *walk.visit(moment) = Some(true);
                walk.order.push(moment);
                continue;
            };
            match *walk.visit(moment) {
                Some(true) => {}
                Some(false) => {
                    let start = walk.path.iter().rposition(|(on_path, _)| *on_path == moment).unwrap_or(0);
                    return Ok(Some(Cycle(walk.path[start..].iter().map(|(moment, _)| *moment).collect())));
                }
                None => {
                    *walk.visit(moment) = Some(false);
                    walk.path.push((moment, self.moments_after(moment)?));
                }
            }
        }
    }

    /// Each task of a cycle and how it waits for the next, beginning with the oldest.
    pub(super) fn describe(&self, cycle: &Cycle) -> Vec<(TaskId, &'static str)> {
        let mut steps: Vec<(At, &str)> = Vec::from_iter(cycle.edges().map(|(edge, earlier)| match edge {
            Edge::Need(task, _) => (task, "needs"),
            Edge::Parent(child, _) if earlier.1 == Side::Opens => (child, "is a child of"),
            Edge::Parent(_, parent) => (parent, "is the parent of"),
        }));
        steps.reverse();
        let oldest = (0..steps.len()).min_by_key(|step| self[steps[*step].0].number).unwrap_or(0);
        steps.rotate_left(oldest);
        steps.into_iter().map(|(at, how)| (self[at].id.clone(), how)).collect()
    }
}
