//! From a task, along all that it waits for, to the root causes.

use std::collections::BTreeSet;

use super::{Link, Node, Source, waits};
use crate::fleet::Fleet;
use crate::id::TaskId;
use crate::task::Status;

pub struct Causes {
    /// Nearest first, beginning with the task itself.
    visits: Vec<Visit>,
    roots: Vec<usize>,
}

struct Visit {
    node: Node,
    /// The visit before it, and what it is to that one.
    from: Option<(usize, Link)>,
}

impl Causes {
    pub fn of<S: Source>(source: &S, fleet: &Fleet, node: Node) -> Result<Self, S::Error> {
        let (mut visits, mut roots) = (vec![Visit { node, from: None }], Vec::new());
        let (mut seen, mut next) = (BTreeSet::new(), 0);
        while let Some(Visit { node, from }) = visits.get(next) {
            let as_parent = from.is_some_and(|(_, link)| link == Link::Parent);
            let only_waits = match node.status {
                Status::Queued => node.marks.twin.is_none() && fleet.awaited_answer(&node.id).is_none(),
                status => status == Status::Draft && node.is_folder(),
            };
            let waits = if as_parent || only_waits { waits(source, node, as_parent)? } else { Vec::new() };
            // What was cancelled moves no more, so the cause is the decision that the waiting task needs.
            let is_gone = |(link, other): &(Link, Node)| *link != Link::Parent && other.status == Status::Cancelled;
            if waits.is_empty() || waits.iter().any(is_gone) {
                roots.push(next);
            }
            for (link, node) in waits.into_iter().filter(|wait| !is_gone(wait)) {
                if seen.insert((node.number, link == Link::Parent)) {
                    visits.push(Visit { node, from: Some((next, link)) });
                }
            }
            next += 1;
        }
        Ok(Self { visits, roots })
    }

    /// Each with the number that `chain_to` takes. The task's own is 0.
    pub fn roots(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.roots.iter().map(|root| (*root, &self.visits[*root].node))
    }

    /// From the task to a root: each is a need, a child or the parent of the one before.
    pub fn chain_to(&self, root: usize) -> Vec<(Link, TaskId)> {
        let back = std::iter::successors(Some(&self.visits[root]), |visit| Some(&self.visits[visit.from?.0]));
        let mut chain: Vec<_> = back.filter_map(|visit| Some((visit.from?.1, visit.node.id.clone()))).collect();
        chain.reverse();
        chain
    }
}
