//! What a task waits for, one step at a time.

use serde::Serialize;

use super::order::{Moment, Side};
use super::{Edit, Node, Source};
use crate::id::TaskId;

/// What a task is to the one that waits for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Link {
    Need,
    Child,
    /// Only the parent's needs are waited for, and not the parent itself.
    Parent,
}

/// All that `node` still waits for. With `as_parent`, only what its children wait for too.
pub fn waits<S: Source>(source: &S, node: &Node, as_parent: bool) -> Result<Vec<(Link, Node)>, S::Error> {
    let mut links = Vec::new();
    if node.unmet > 0 {
        links.extend(node.needs.iter().map(|need| (Link::Need, need.clone())));
        links.extend(node.parent.clone().map(|parent| (Link::Parent, parent)));
    }
    if node.open_children > 0 && !as_parent {
        links.extend(source.children(&node.id)?.into_iter().map(|child| (Link::Child, child)));
    }
    let mut waits = Vec::new();
    for (link, id) in links {
        let is_open = |other: &Node| if link == Link::Parent { other.unmet > 0 } else { node.waits_for(other) };
        waits.extend(source.node(&id)?.filter(is_open).map(|other| (link, other)));
    }
    Ok(waits)
}

impl<S: Source> Edit<'_, S> {
    /// Whether one task cannot end before another has, however indirectly.
    pub fn waits_for(&mut self, later: &TaskId, earlier: &TaskId) -> Result<bool, S::Error> {
        let Some((later, earlier)) = self.find(later)?.zip(self.find(earlier)?) else { return Ok(false) };
        let (mut open, mut seen) = (vec![Moment(earlier, Side::Ends)], std::collections::BTreeSet::new());
        while let Some(moment) = open.pop() {
            open.extend(self.moments_after(moment)?.into_iter().filter(|moment| seen.insert(*moment)));
        }
        Ok(seen.contains(&Moment(later, Side::Ends)))
    }
}
