//! The operator's changes to the graph, and the operator's own account of what each task waits for.

use anyhow::{Context, Result};
use fleetlane_core::control::Control;
use fleetlane_core::decision::Choice;
use fleetlane_core::graph::{Entry, Wanted};
use fleetlane_core::id::{IntentId, Sha, TaskId};
use fleetlane_core::step::Observation;
use fleetlane_core::task::{Status, Task};

use crate::operator::decision;
use crate::plan;
use crate::records::Order;
use crate::run::Run;
use crate::tally::Case;
use crate::world::git::sha;
use crate::world::truth::Terms;
use crate::world::{Count, TicketState};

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

    /// The merges that a lane's base must have.
    pub fn merges_before(&self, Terms { task, after, .. }: &Terms) -> Vec<(TaskId, Sha)> {
        let own = after.iter().filter(|need| self.tasks[*need].repo == task.repo);
        own.filter_map(|need| Some((need.clone(), sha(self.world.truth.lanes.get(need)?.landed?)))).collect()
    }

    pub fn ticket_of(&self, task: &TaskId) -> Option<&String> {
        let mut line = std::iter::successors(self.tasks.get(task), |task| self.tasks.get(task.parent.as_ref()?));
        line.find_map(|task| task.ticket.as_ref())
    }

    /// A conductor reads the count as it takes the intent up.
    pub fn count_tasks(&mut self, intent: IntentId, ticket: &String) -> Result<()> {
        let open = self.records.nodes()?.into_iter().filter(|node| !node.status.is_finished());
        let real = open.filter(|node| self.ticket_of(&node.id) == Some(ticket)).count();
        self.world.desk.counts.insert(intent, Count { stored: self.records.open_with_ticket(ticket)?, real });
        Ok(())
    }

    pub fn change_the_plan(&mut self) -> Result<()> {
        if !self.backlog.is_empty() {
            self.world.dice.count(Case::AddLater);
            return self.add_tasks(self.backlog.len());
        }
        let unclaimed: Vec<_> = self.records.nodes()?.into_iter().filter(|node| node.status.is_unclaimed()).collect();
        let Some(node) = self.world.dice.pick(&unclaimed) else { return Ok(()) };
        self.world.dice.count(Case::Cancel);
        let cancelled = self.order(Order::Cancel(node.id))?;
        let (lanes, others): (Vec<_>, Vec<_>) =
            cancelled.into_iter().partition(|task| self.records.fleet().lanes.get(task).is_some());
        others.iter().for_each(|task| self.ledger.dropped(task));
        self.command("cancel", vec![Observation::Control(Control::Withdraw(others))])?;
        self.audit_step()?;
        lanes.iter().try_for_each(|task| self.halt(task, Case::Skip))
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
            let task = self.records.task(&id)?.context("a task was added, and has no text")?;
            self.world.git.homes.insert(id.clone(), plan::repo_id(task.repo.as_ref()));
            if let Some(ticket) = task.ticket.clone() {
                let usual = self.world.dice.pick(&[TicketState::Ours, TicketState::Unclaimed]);
                let state = if self.world.dice.one_in(4) { self.world.dice.pick(&TicketState::ALL) } else { usual };
                self.world.desk.tickets.extend(state.map(|state| (ticket, state)));
            }
            self.tasks.insert(id.clone(), task);
            if self.world.dice.strikes(Case::TakesBranch, 10) {
                self.world.git.branches.insert(id.clone(), self.world.git.base_of(&id));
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
            self.ledger.dropped(task);
            let child = plan::task(&mut self.world.dice, &self.setting, &format!("r{}", self.tasks.len()))?;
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
