//! The graph as views read it: from the store, or from memory when all of it is shown.

use std::collections::HashMap;

use fleetlane_core::graph::{Node, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::task::Task;
use fleetlane_store::{Error, Result, Txn};

pub(super) struct Lookup<'a> {
    pub txn: &'a Txn<'a>,
    pub loaded: HashMap<TaskId, Node>,
}

impl Source for Lookup<'_> {
    type Error = Error;

    fn node(&self, id: &TaskId) -> Result<Option<Node>> {
        self.loaded.get(id).map_or_else(|| self.txn.node(id), |node| Ok(Some(node.clone())))
    }

    fn task(&self, id: &TaskId) -> Result<Option<Task>> {
        self.txn.task(id)
    }

    fn dependents(&self, id: &TaskId) -> Result<Vec<TaskId>> {
        self.txn.dependents(id)
    }

    fn children(&self, id: &TaskId) -> Result<Vec<TaskId>> {
        self.txn.children(id)
    }

    fn alike(&self, likeness: &str) -> Result<Vec<TaskId>> {
        self.txn.alike(likeness)
    }

    fn last_number(&self) -> Result<u64> {
        self.txn.last_number()
    }
}
