//! Records that are never written out.

use std::collections::BTreeMap;
use std::convert::Infallible;

use anyhow::Result;
use fleetlane_core::event::Event;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::graph::{Changes, Edit, Node, Notice, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::Lane;
use fleetlane_core::step::{Observation, Refusal, steps};
use fleetlane_core::task::{Status, Task};
use jiff::Timestamp;

use super::{Order, Records, Writer};

#[derive(Default)]
pub struct Memory {
    fleet: Fleet,
    closed: BTreeMap<TaskId, Lane>,
    nodes: BTreeMap<TaskId, Node>,
    tasks: BTreeMap<TaskId, Task>,
}

impl Memory {
    fn set_status(&mut self, task: &TaskId, status: Status) -> Vec<Notice> {
        let mut edit = Edit::new(self);
        let Ok(()) = edit.set_status(task, status);
        let changes = edit.finish();
        self.save(changes)
    }

    fn save(&mut self, changes: Changes) -> Vec<Notice> {
        self.nodes.extend(changes.nodes.into_iter().map(|(_, node)| (node.id.clone(), node)));
        self.tasks.extend(changes.texts.into_values().map(|task| (task.id.clone(), task)));
        changes.notices
    }
}

impl Source for Memory {
    type Error = Infallible;

    fn node(&self, id: &TaskId) -> Result<Option<Node>, Infallible> {
        Ok(self.nodes.get(id).cloned())
    }

    fn task(&self, id: &TaskId) -> Result<Option<Task>, Infallible> {
        Ok(self.tasks.get(id).cloned())
    }

    fn dependents(&self, id: &TaskId) -> Result<Vec<TaskId>, Infallible> {
        Ok(self.nodes.values().filter(|node| node.needs.contains(id)).map(|node| node.id.clone()).collect())
    }

    fn children(&self, id: &TaskId) -> Result<Vec<TaskId>, Infallible> {
        let mut children: Vec<_> = self.nodes.values().filter(|node| node.parent.as_ref() == Some(id)).collect();
        children.sort_by_key(|node| node.number);
        Ok(children.into_iter().map(|node| node.id.clone()).collect())
    }

    fn alike(&self, likeness: &str) -> Result<Vec<TaskId>, Infallible> {
        let is_alike = |node: &&Node| node.likenesses().iter().flatten().any(|own| own == likeness);
        let open = self.nodes.values().filter(|node| !node.status.is_finished());
        Ok(open.filter(is_alike).map(|node| node.id.clone()).collect())
    }

    fn last_number(&self) -> Result<u64, Infallible> {
        Ok(self.nodes.len() as u64)
    }
}

impl Records for Memory {
    fn step(&mut self, by: Writer, seen: Vec<Observation>, now: Timestamp) -> Result<Result<Vec<Event>, Refusal>> {
        let before = (by != Writer::Conductor).then(|| self.fleet.clone());
        let mut events = steps(&mut self.fleet, seen, now);
        if let Some(before) = before.filter(|_| by == Writer::Doomed || events.is_err()) {
            self.fleet = before;
        }
        for task in self.fleet.lanes.take_touched() {
            let Some(lane) = self.fleet.lanes.get(&task) else { continue };
            let status = lane.status();
            if lane.is_finished() && self.fleet.is_settled(lane) {
                self.closed.insert(task.clone(), lane.clone());
                self.fleet.lanes.forget(&task);
            }
            if self.nodes.get(&task).is_some_and(|node| node.status != status) {
                let event = |Notice { task, kind, text }| Event { at: now, task: Some(task), kind, text };
                let notices = self.set_status(&task, status).into_iter().map(event).collect::<Vec<_>>();
                events.iter_mut().for_each(|events| events.extend_from_slice(&notices));
            }
        }
        // Or every copy of the fleet would carry the key of each row that it ever had.
        drop((self.fleet.intents.take_touched(), self.fleet.trials.take_touched()));
        Ok(events)
    }

    fn edit(&mut self, order: Order) -> Result<Vec<TaskId>> {
        let mut edit = Edit::new(self);
        let tasks = order.apply(&mut edit)?;
        self.save(edit.finish());
        Ok(tasks)
    }

    fn reopen(&mut self) -> Result<()> {
        Ok(())
    }

    fn fleet(&self) -> &Fleet {
        &self.fleet
    }

    fn lane(&mut self, task: &TaskId) -> Result<Option<Lane>> {
        Ok(self.fleet.lanes.get(task).or(self.closed.get(task)).cloned())
    }

    fn task(&mut self, task: &TaskId) -> Result<Option<Task>> {
        Ok(self.tasks.get(task).cloned())
    }

    fn nodes(&mut self) -> Result<Vec<Node>> {
        let mut nodes: Vec<_> = self.nodes.values().cloned().collect();
        nodes.sort_by_key(|node| node.number);
        Ok(nodes)
    }

    fn ready(&mut self) -> Result<Vec<Node>> {
        let mut ready: Vec<_> = self.nodes.values().filter(|node| node.is_ready()).cloned().collect();
        ready.sort_by_key(Node::rank);
        Ok(ready)
    }

    fn open_with_ticket(&mut self, ticket: &str) -> Result<u32> {
        let open = self.nodes.values().filter(|node| !node.status.is_finished());
        let has_it = |node: &&Node| {
            let mut line = std::iter::successors(Some(*node), |node| self.nodes.get(node.parent.as_ref()?));
            line.find_map(|node| node.ticket.as_deref()) == Some(ticket)
        };
        Ok(open.filter(has_it).count() as u32)
    }
}
