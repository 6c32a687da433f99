//! The graph's rules, worked out from nothing each time, with no thought for cost.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use fleetlane_core::id::TaskId;
use fleetlane_core::task::{Status, Task};

#[derive(Clone, Debug)]
pub struct Item {
    pub task: Task,
    pub status: Status,
    pub age: usize,
    pub claimed: bool,
    pub has_finished_once: bool,
    pub imported: bool,
    pub edited: bool,
    pub distinct: bool,
    pub waived: BTreeSet<TaskId>,
    pub twin: Option<TaskId>,
}

#[derive(Clone, Debug, Default)]
pub struct Graph(pub BTreeMap<TaskId, Item>);

impl Item {
    pub fn id(&self) -> &TaskId {
        &self.task.id
    }

    pub fn is_open(&self) -> bool {
        !self.status.is_finished()
    }

    pub fn waits_for(&self, other: &Self) -> bool {
        other.status != Status::Done && !self.waived.contains(other.id())
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let words = |item: &Self| item.task.title.split_whitespace().map(str::to_lowercase).collect::<Vec<_>>();
        let same_ticket = self.task.ticket.is_some() && self.task.ticket == other.task.ticket;
        self.task.parent == other.task.parent && (words(self) == words(other) || same_ticket)
    }
}

impl Graph {
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.0.values()
    }

    pub fn select(&self, wanted: impl Fn(&Item) -> bool) -> Vec<TaskId> {
        self.items().filter(|item| wanted(item)).map(|item| item.id().clone()).collect()
    }

    pub fn children<'a>(&'a self, of: &'a Item) -> impl Iterator<Item = &'a Item> {
        self.items().filter(|item| item.task.parent.as_ref() == Some(of.id()))
    }

    pub fn needs<'a>(&'a self, of: &'a Item) -> impl Iterator<Item = &'a Item> {
        of.task.needs.iter().map(|need| &self.0[need])
    }

    /// A task and its ancestors. It ends even if parents form a ring.
    pub fn line<'a>(&'a self, of: &'a Item) -> impl Iterator<Item = &'a Item> {
        std::iter::successors(Some(of), |item| item.task.parent.as_ref().map(|up| &self.0[up])).take(self.0.len())
    }

    fn inherits(&self, item: &Item, need: &Item) -> bool {
        self.line(item).any(|it| it.task.needs.contains(need.id()))
    }

    /// Whether `item` cannot finish before `other`, by one edge of any kind.
    fn follows(&self, item: &Item, other: &Item) -> bool {
        other.task.parent.as_ref() == Some(item.id()) || self.inherits(item, other)
    }

    pub fn has_cycle(&self) -> bool {
        let mut left: Vec<&Item> = self.items().collect();
        while let Some(free) = left.iter().position(|item| left.iter().all(|other| !self.follows(item, other))) {
            left.remove(free);
        }
        !left.is_empty()
    }

    pub fn is_folder(&self, item: &Item) -> bool {
        item.task.criteria.is_empty() && self.children(item).next().is_some()
    }

    pub fn is_vague(&self, item: &Item) -> bool {
        item.task.criteria.is_empty() && !self.is_folder(item)
    }

    pub fn unmet(&self, item: &Item) -> usize {
        let own = |item: &Item| self.needs(item).filter(|need| item.waits_for(need)).count();
        own(item) + usize::from(self.line(item).skip(1).any(|ancestor| own(ancestor) > 0))
    }

    pub fn open_children(&self, item: &Item) -> usize {
        self.children(item).filter(|child| item.waits_for(child)).count()
    }

    pub fn is_free(&self, item: &Item) -> bool {
        self.unmet(item) + self.open_children(item) == 0
    }

    /// The longest chain of unfinished work that begins with it.
    fn length(&self, item: &Item) -> usize {
        if item.is_open() { self.chain(item) + usize::from(!self.is_folder(item)) } else { 0 }
    }

    pub fn chain(&self, item: &Item) -> usize {
        let waiting = self.items().filter(|other| item.is_open() && self.follows(other, item));
        waiting.map(|other| self.length(other)).max().unwrap_or(0)
    }

    pub fn reach(&self, item: &Item) -> usize {
        let below = self.items().filter(|other| self.line(other).any(|it| it.id() == item.id()));
        below.map(|other| self.length(other)).max().unwrap_or(0)
    }

    pub fn ready(&self) -> Vec<TaskId> {
        let mut ready = self.select(|item| item.status == Status::Queued && self.is_free(item) && item.twin.is_none());
        ready.sort_by_cached_key(|id| (self.0[id].task.priority, Reverse(self.chain(&self.0[id])), self.0[id].age));
        ready
    }

    /// Whether either cannot start before the other has finished, on a way through tasks that are `passable`.
    pub fn are_linked(&self, one: &Item, other: &Item, passable: fn(&Item) -> bool) -> bool {
        let leads = |from: &Item, to: &Item| {
            let mut reached = vec![from];
            while let Some(next) = self.items().find(|item| {
                let is_new = reached.iter().all(|known| known.id() != item.id());
                is_new && passable(item) && reached.iter().any(|known| passable(known) && self.follows(item, known))
            }) {
                reached.push(next);
            }
            reached.iter().any(|need| self.inherits(to, need) && (passable(need) || to.task.needs.contains(need.id())))
        };
        leads(one, other) || leads(other, one)
    }

    /// Finishes the folders that wait for nothing: those that are queued, and the drafts that `drafts` picks.
    pub fn close_folders(&mut self, drafts: impl Fn(&Item) -> bool) -> usize {
        let may = |item: &Item| item.status == Status::Queued || (item.status == Status::Draft && drafts(item));
        let mut closed = 0;
        while let Some(id) = self.select(|item| may(item) && self.is_folder(item) && self.is_free(item)).pop() {
            self.0.get_mut(&id).unwrap().status = Status::Done;
            closed += 1;
        }
        closed
    }
}
