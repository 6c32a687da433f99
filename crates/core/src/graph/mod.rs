//! The task graph: readiness and rank, kept current so that neither needs a walk to be read.

mod admit;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

pub use admit::{Admitted, Entry, MAX_TASKS, Rejection};
use serde::{Deserialize, Serialize};

use crate::id::TaskId;
use crate::task::{Status, Task};

/// A task without its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub id: TaskId,
    /// Its place in the order of adding.
    pub number: u64,
    pub title: String,
    pub status: Status,
    pub priority: u8,
    pub needs: Vec<TaskId>,
    /// How many of its needs are not done.
    pub unmet: u32,
    /// The length of the longest chain of unfinished tasks that waits on it.
    pub chain: u32,
}

/// The lower goes first: priority, then the longest waiting chain, then age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rank(u8, Reverse<u32>, u64);

impl Node {
    pub fn is_ready(&self) -> bool {
        self.status == Status::Queued && self.unmet == 0
    }

    pub fn rank(&self) -> Rank {
        Rank(self.priority, Reverse(self.chain), self.number)
    }

    /// The chain that it gives each of its needs.
    fn weight(&self) -> u32 {
        if self.status.is_finished() { 0 } else { self.chain + 1 }
    }
}

/// Read access to the stored graph, which is too large to load for one change.
pub trait Source {
    type Error;

    /// Case is ignored, because some file systems ignore it in a branch's name.
    fn node(&self, id: &TaskId) -> Result<Option<Node>, Self::Error>;
    fn task(&self, id: &TaskId) -> Result<Option<Task>, Self::Error>;
    fn dependents(&self, id: &TaskId) -> Result<Vec<TaskId>, Self::Error>;
    fn last_number(&self) -> Result<u64, Self::Error>;
}

/// What an edit leaves to be saved.
#[derive(Debug, Default)]
pub struct Changes {
    pub nodes: BTreeMap<TaskId, Node>,
    /// Tasks whose text is new. Their edges are new with it.
    pub tasks: Vec<Task>,
}

/// Changes to the graph, laid over what is stored.
pub struct Edit<'a, S> {
    source: &'a S,
    changes: Changes,
    new_dependents: BTreeMap<TaskId, Vec<TaskId>>,
}

impl<'a, S: Source> Edit<'a, S> {
    pub fn new(source: &'a S) -> Self {
        Self { source, changes: Changes::default(), new_dependents: BTreeMap::new() }
    }

    pub fn finish(self) -> Changes {
        self.changes
    }

    /// Only `done` meets a need.
    pub fn set_status(&mut self, id: &TaskId, status: Status) -> Result<(), S::Error> {
        let Some(old) = self.node(id)?.filter(|node| node.status != status) else { return Ok(()) };
        if status == Status::Done {
            for mut dependent in self.dependents(id)? {
                dependent.unmet = dependent.unmet.saturating_sub(1);
                self.put(dependent);
            }
        }
        self.put(Node { status, ..old.clone() });
        if status == Status::Cancelled { self.shorten(&old.needs) } else { Ok(()) }
    }

    fn node(&self, id: &TaskId) -> Result<Option<Node>, S::Error> {
        match self.changes.nodes.get(id) {
            Some(node) => Ok(Some(node.clone())),
            None => self.source.node(id),
        }
    }

    fn put(&mut self, node: Node) {
        self.changes.nodes.insert(node.id.clone(), node);
    }

    fn dependents(&self, id: &TaskId) -> Result<Vec<Node>, S::Error> {
        let mut ids: BTreeSet<TaskId> = self.source.dependents(id)?.into_iter().collect();
        ids.extend(self.new_dependents.get(id).into_iter().flatten().cloned());
        let mut nodes = Vec::new();
        for dependent in &ids {
            nodes.extend(self.node(dependent)?.filter(|node| node.needs.contains(id)));
        }
        Ok(nodes)
    }

    /// Passes the chains of `order` on to all that they need. `order` has every task after its needs.
    fn lengthen(&mut self, order: &[TaskId]) -> Result<(), S::Error> {
        // Dependents go first, so that a task is seldom raised twice. Among older tasks, age is the best guess.
        let places: BTreeMap<&TaskId, u64> = order.iter().zip(0..).collect();
        let mut queue: BinaryHeap<_> = places.iter().map(|(id, place)| (true, *place, (*id).clone())).collect();
        while let Some((_, _, id)) = queue.pop() {
            while queue.peek().is_some_and(|(_, _, next)| *next == id) {
                queue.pop();
            }
            let Some(node) = self.node(&id)? else { continue };
            for need in &node.needs {
                let raised = self.node(need)?.filter(|need| !need.status.is_finished() && need.chain < node.weight());
                if let Some(need) = raised {
                    let place = places.get(&need.id);
                    queue.push((place.is_some(), place.copied().unwrap_or(need.number), need.id.clone()));
                    self.put(Node { chain: node.weight(), ..need });
                }
            }
        }
        Ok(())
    }

    /// Measures again the chains of tasks that have lost a dependent.
    fn shorten(&mut self, ids: &[TaskId]) -> Result<(), S::Error> {
        let mut queue = ids.to_vec();
        while let Some(id) = queue.pop() {
            let Some(node) = self.node(&id)?.filter(|node| !node.status.is_finished()) else { continue };
            let chain = self.dependents(&id)?.iter().map(Node::weight).max().unwrap_or(0);
            if chain != node.chain {
                queue.extend(node.needs.iter().cloned());
                self.put(Node { chain, ..node });
            }
        }
        Ok(())
    }
}
