//! What a task waits for, one step at a time.

use serde::Serialize;

use super::{Node, Source};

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
