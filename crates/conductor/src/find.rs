//! The tasks that a command's arguments name.

use crate::{Error, Result};
use fleetlane_core::graph::{Edit, Node, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::task::Status;
use fleetlane_store::Txn;

/// The task that an argument names.
pub(crate) fn find(txn: &Txn, id: &str) -> Result<Node> {
    let node = id.parse().ok().map(|id| txn.node(&id)).transpose()?.flatten();
    node.ok_or_else(|| Error::no_such_task(id))
}

pub(crate) fn find_ids(txn: &Txn, ids: &[String]) -> Result<Vec<TaskId>> {
    ids.iter().map(|id| Ok(find(txn, id)?.id)).collect()
}

/// The tasks that the arguments name and all below them, each once.
pub(crate) fn find_families(txn: &Txn, ids: &[String]) -> Result<Vec<Node>> {
    Ok(Edit::new(txn).family(&find_ids(txn, ids)?)?)
}

/// The same, with their QA follow-ups.
pub(crate) fn find_with_follow_ups(txn: &Txn, ids: &[String]) -> Result<Vec<Node>> {
    Ok(Edit::new(txn).family_with_follow_ups(&find_ids(txn, ids)?)?)
}

/// The tasks that the arguments name, and those of `family` that are neither drafts nor finished.
pub(crate) fn named_or_open(txn: &Txn, ids: &[String], mut family: Vec<Node>) -> Result<Vec<Node>> {
    let named = find_ids(txn, ids)?;
    family.retain(|node| is_open(node) || named.contains(&node.id));
    Ok(family)
}

pub(crate) fn is_open(node: &Node) -> bool {
    !node.status.is_finished() && node.status != Status::Draft
}
