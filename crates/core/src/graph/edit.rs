//! Changes to the graph, laid over what is stored. A node is read when it is first needed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use super::{Failure, Node, Rejection, Source};
use crate::event::EventKind;
use crate::id::TaskId;
use crate::task::{Status, Task};

/// An entry for the log.
#[derive(Debug)]
pub struct Notice {
    pub task: TaskId,
    pub kind: EventKind,
    pub text: String,
}

/// What an edit leaves to be saved.
#[derive(Debug, Default)]
pub struct Changes {
    /// Each with what was stored, if anything. New ones come in the order of their numbers.
    pub nodes: Vec<(Option<Node>, Node)>,
    /// New texts, by their nodes' numbers.
    pub texts: BTreeMap<u64, Task>,
    pub notices: Vec<Notice>,
}

/// A node's place in an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct At(pub usize);

pub(super) struct Slot {
    node: Node,
    /// As it is stored, once it has been changed.
    stored: Option<Box<Node>>,
    pub is_new: bool,
    /// Its edges are not the stored ones.
    pub rewired: bool,
    /// The rewired tasks that need it, and those that are its children.
    pub dependents: Vec<TaskId>,
    pub children: Vec<TaskId>,
}

pub struct Edit<'a, S> {
    pub(super) source: &'a S,
    pub(super) slots: Vec<Slot>,
    places: BTreeMap<TaskId, At>,
    pub(super) texts: BTreeMap<u64, Task>,
    /// Tasks that have finished or opened again, and whose chains are still to be measured.
    pub(super) unchained: Vec<At>,
    notices: Vec<Notice>,
}

impl<S> Index<At> for Edit<'_, S> {
    type Output = Node;

    fn index(&self, at: At) -> &Node {
        &self.slots[at.0].node
    }
}

impl<'a, S: Source> Edit<'a, S> {
    pub fn new(source: &'a S) -> Self {
        let (slots, places, texts, unchained, notices) = Default::default();
        Self { source, slots, places, texts, unchained, notices }
    }

    pub fn finish(self) -> Changes {
        let changed = self.slots.into_iter().filter_map(|slot| match slot.stored {
            Some(stored) => (*stored != slot.node).then_some((Some(*stored), slot.node)),
            None => slot.is_new.then_some((None, slot.node)),
        });
        Changes { nodes: changed.collect(), texts: self.texts, notices: self.notices }
    }

    /// A node as the edit has it.
    pub fn node(&mut self, id: &TaskId) -> Result<Option<&Node>, S::Error> {
        Ok(self.find(id)?.map(|at| &self[at]))
    }

    /// The tasks that have a lane, and a child that this edit has queued.
    pub fn overtaken(&mut self) -> Result<Vec<TaskId>, S::Error> {
        let queued = self.touched().filter(|at| self[*at].status == Status::Queued).filter(|at| {
            self.stored(*at).is_none_or(|stored| stored.status != Status::Queued || stored.parent != self[*at].parent)
        });
        let mut parents = BTreeSet::new();
        for child in queued.collect::<Vec<_>>() {
            let has_lane = |status: Status| !status.is_unclaimed() && !status.is_finished();
            parents.extend(self.parent(child)?.filter(|parent| has_lane(self[*parent].status)));
        }
        Ok(parents.into_iter().map(|parent| self[parent].id.clone()).collect())
    }

    /// The node with this id, in whatever case.
    pub(super) fn find_loosely(&mut self, id: &TaskId) -> Result<Option<At>, S::Error> {
        if let Some(at) = self.places.get(id) {
            return Ok(Some(*at));
        }
        let Some(node) = self.source.node(id)? else { return Ok(None) };
        Ok(Some(self.places.get(&node.id).copied().unwrap_or_else(|| self.insert(node, false))))
    }

    pub(super) fn find(&mut self, id: &TaskId) -> Result<Option<At>, S::Error> {
        Ok(self.find_loosely(id)?.filter(|at| self[*at].id == *id))
    }

    pub(super) fn require(&mut self, id: &TaskId) -> Result<At, Failure<S::Error>> {
        self.find(id)?.ok_or_else(|| Failure::Rejected(Rejection::Unknown(id.clone())))
    }

    pub(super) fn insert(&mut self, node: Node, is_new: bool) -> At {
        let (at, (dependents, children)) = (At(self.slots.len()), Default::default());
        self.places.insert(node.id.clone(), at);
        self.slots.push(Slot { node, stored: None, is_new, rewired: false, dependents, children });
        at
    }

    pub(super) fn change(&mut self, at: At) -> &mut Node {
        let slot = &mut self.slots[at.0];
        if !slot.is_new && slot.stored.is_none() {
            slot.stored = Some(Box::new(slot.node.clone()));
        }
        &mut slot.node
    }

    /// The node as it was before this edit.
    pub(super) fn stored(&self, at: At) -> Option<&Node> {
        let slot = &self.slots[at.0];
        (!slot.is_new).then(|| slot.stored.as_deref().unwrap_or(&slot.node))
    }

    pub(super) fn touched(&self) -> impl Iterator<Item = At> {
        let slots = self.slots.iter().enumerate();
        slots.filter(|(_, slot)| slot.is_new || slot.stored.is_some()).map(|(at, _)| At(at))
    }

    pub(super) fn text(&self, at: At) -> Result<Option<Task>, S::Error> {
        match self.texts.get(&self[at].number) {
            None if !self.slots[at.0].is_new => self.source.task(&self[at].id),
            text => Ok(text.cloned()),
        }
    }

    pub(super) fn notice(&mut self, at: At, kind: EventKind, text: impl Into<String>) {
        self.notices.push(Notice { task: self[at].id.clone(), kind, text: text.into() });
    }

    pub(super) fn parent(&mut self, at: At) -> Result<Option<At>, S::Error> {
        self[at].parent.clone().map_or(Ok(None), |parent| self.find(&parent))
    }

    pub(super) fn needs(&mut self, at: At) -> Result<Vec<At>, S::Error> {
        self.find_all(&self[at].needs.clone())
    }

    pub(super) fn dependents(&mut self, at: At) -> Result<Vec<At>, S::Error> {
        self.find_all(&self.dependent_ids(at)?)
    }

    pub(super) fn children(&mut self, at: At) -> Result<Vec<At>, S::Error> {
        self.find_all(&self.child_ids(at)?)
    }

    pub(super) fn dependent_ids(&self, at: At) -> Result<Vec<TaskId>, S::Error> {
        let slot = &self.slots[at.0];
        let stored = if slot.is_new { Vec::new() } else { self.source.dependents(&slot.node.id)? };
        Ok(self.overlay(stored, &slot.dependents))
    }

    pub(super) fn child_ids(&self, at: At) -> Result<Vec<TaskId>, S::Error> {
        let had_any = self.stored(at).is_some_and(|stored| stored.children > 0);
        let stored = if had_any { self.source.children(&self[at].id)? } else { Vec::new() };
        Ok(self.overlay(stored, &self.slots[at.0].children))
    }

    fn overlay(&self, mut stored: Vec<TaskId>, rewired: &[TaskId]) -> Vec<TaskId> {
        stored.retain(|id| self.places.get(id).is_none_or(|at| !self.slots[at.0].rewired));
        stored.extend_from_slice(rewired);
        stored
    }

    pub(super) fn find_all(&mut self, ids: &[TaskId]) -> Result<Vec<At>, S::Error> {
        ids.iter().filter_map(|id| self.find(id).transpose()).collect()
    }

    /// These tasks and all below them, each parent before its children.
    pub(super) fn subtrees(&mut self, roots: &[At]) -> Result<Vec<At>, S::Error> {
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        let mut open: Vec<At> = roots.iter().rev().copied().collect();
        while let Some(at) = open.pop() {
            if seen.insert(at) {
                found.push(at);
                open.extend(self.children(at)?.into_iter().rev());
            }
        }
        Ok(found)
    }

    /// These tasks and all below them, each parent before its children.
    pub fn family(&mut self, roots: &[TaskId]) -> Result<Vec<Node>, S::Error> {
        let roots = self.find_all(roots)?;
        Ok(self.subtrees(&roots)?.into_iter().map(|at| self[at].clone()).collect())
    }
}
