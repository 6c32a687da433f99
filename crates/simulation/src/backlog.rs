//! The operator's changes to the graph, and the operator's own account of what each task waits for.

use anyhow::{Context, Result};
use fleetlane_core::decision::Choice;
use fleetlane_core::graph::{Entry, Wanted};
use fleetlane_core::id::TaskId;
use fleetlane_core::step::Observation;
use fleetlane_core::task::{Status, Task};

use crate::operator::decision;
use crate::plan;
use crate::records::Order;
use crate::run::Run;
use crate::tally::Case;

impl Run {
    pub fn children(&self, task: &TaskId) -> impl Iterator<Item = &TaskId> {
        self.tasks.values().filter(move |child| child.parent.as_ref() == Some(task)).map(|child| &child.id)
    }

    pub fn is_folder(&self, task: &TaskId) -> bool {
        self.tasks[task].criteria.is_empty()
    }

    /// Its children, its needs and its ancestors' needs, short of those that were waived.
    pub fn waits(&self, task: &TaskId) -> Vec<&TaskId> {
        let own = &self.tasks[task];
        let line = std::iter::successors(Some(own), |task| self.tasks.get(task.parent.as_ref()?));
        let needs = line.flat_map(|task| task.needs.iter().map(|need| (&task.id, need)));
        let edges = needs.chain(self.children(&own.id).map(|child| (&own.id, child)));
        let is_waived = |waiter, other| self.waived.iter().any(|waived| (&waived.0, &waived.1) == (waiter, other));
        edges.filter(|(waiter, other)| !is_waived(*waiter, *other)).map(|(_, other)| other).collect()
    }

    /// The same, with each folder replaced by what it waits for.
    pub fn lanes_before(&self, task: &TaskId) -> Vec<TaskId> {
        let open = |other| if self.is_folder(other) { self.lanes_before(other) } else { vec![other.clone()] };
        self.waits(task).into_iter().flat_map(open).collect()
    }

    pub fn change_the_plan(&mut self) -> Result<()> {
        if !self.backlog.is_empty() {
            self.world.dice.count(Case::AddLater);
            return self.add_tasks(self.backlog.len());
        }
        let unclaimed: Vec<_> = self.records.nodes()?.into_iter().filter(|node| node.status.is_unclaimed()).collect();
        let Some(node) = self.world.dice.pick(&unclaimed) else { return Ok(()) };
        self.world.dice.count(Case::Cancel);
        for task in self.order(Order::Cancel(node.id))? {
            if self.records.fleet().lanes.get(&task).is_some() {
                self.halt(&task, Case::Skip)?;
            }
        }
        Ok(())
    }

    /// At least `count` of the backlog: children come with their parent.
    pub fn add_tasks(&mut self, mut count: usize) -> Result<()> {
        let is_parted = |(batch, rest): (&[Task], &[Task])| {
            batch.iter().any(|task| rest.iter().any(|later| task.parent.as_ref() == Some(&later.id)))
        };
        while is_parted(self.backlog.split_at(count)) {
            count += 1;
        }
        let batch: Vec<_> = self.backlog.drain(..count).collect();
        self.admit(batch)
    }

    fn admit(&mut self, batch: Vec<Task>) -> Result<()> {
        let follow_ups = batch.iter().filter(|task| task.qa).count();
        let given = batch.len();
        let added = self.order(Order::Add(batch.into_iter().map(|task| Entry::new(task, Wanted::Queued)).collect()))?;
        anyhow::ensure!(added.len() == given + follow_ups, "{added:?} are not the tasks and their follow-ups");
        for id in added {
            self.tasks.insert(id.clone(), self.records.task(&id)?.context("a task was added, and has no text")?);
            if self.world.dice.strikes(Case::TakesBranch, 10) {
                self.world.git.branches.insert(id, self.world.git.base);
            }
        }
        Ok(())
    }

    fn order(&mut self, order: Order) -> Result<Vec<TaskId>> {
        self.trace(format_args!("$ fleetlane {order:?}"));
        self.ring();
        self.records.edit(order)
    }

    /// Ends a held lane, so that a new child does the work and the task is signed off after it.
    pub fn rework(&mut self, task: &TaskId) -> Result<()> {
        let seen = vec![Observation::Decide(task.clone(), decision(Choice::Rework))];
        if self.command(&format!("plan --rework {task}"), seen)? {
            self.world.dice.count(Case::Rework);
            let lane = self.world.truth.lane(task)?;
            (lane.halted, lane.may_begin_again) = (true, true);
            let child = plan::task(&mut self.world.dice, &format!("r{}", self.tasks.len()))?;
            self.admit(vec![Task { parent: Some(task.clone()), ..child }])?;
        }
        self.audit_step()
    }

    /// Queues a cancelled task again, or lets one that waits for it go on without it.
    pub fn settle_a_cancellation(&mut self) -> Result<()> {
        let nodes = self.records.nodes()?;
        let cancelled = nodes.iter().filter(|node| node.status == Status::Cancelled).map(|node| &node.id);
        let cancelled: Vec<_> = cancelled.collect();
        let Some(gone) = self.world.dice.pick(&cancelled) else { return Ok(()) };
        if self.world.dice.one_in(2) {
            return self.revive(gone);
        }
        let is_own = |task: &TaskId, other: &TaskId| {
            let has_edge = self.tasks[task].needs.contains(other) || self.children(task).any(|child| child == other);
            has_edge && !self.waived.contains(&(task.clone(), other.clone()))
        };
        let Some(node) = nodes.iter().find(|node| node.status.is_unclaimed() && is_own(&node.id, gone)) else {
            return Ok(());
        };
        let waived = cancelled.iter().filter(|other| is_own(&node.id, other));
        self.waived.extend(Vec::from_iter(waived.map(|other| (node.id.clone(), (*other).clone()))));
        self.world.dice.count(Case::GoOn);
        self.order(Order::GoOn(node.id.clone())).map(drop)
    }

    fn revive(&mut self, task: &TaskId) -> Result<()> {
        let lane = self.world.truth.lanes.get_mut(task);
        let is_over =
            self.records.fleet().lanes.get(task).is_none() && lane.as_ref().is_none_or(|it| it.landed.is_none());
        if !is_over || self.waived.iter().any(|(_, waived)| waived == task) {
            return Ok(());
        }
        if let Some(lane) = lane {
            lane.may_begin_again = true;
            self.world.dice.count(Case::Revive);
        }
        self.order(Order::Queue(task.clone())).map(drop)
    }
}
