//! `stop`, `retry`, `skip` and `decide`.

use std::ops::ControlFlow;

use fleetlane_core::fleet::Fleet;
use fleetlane_core::graph::{Node, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Choice, Decision, Retry};
use fleetlane_core::pool::Worktree;
use fleetlane_core::step::Observation;
use fleetlane_core::task::Status;
use fleetlane_jobs::Secrets;
use fleetlane_store::Txn;
use jiff::Timestamp;

use crate::claim::Claimer;
use crate::conduct::Duty;
use crate::home::{decide, find};
use crate::lock::{ensure_conductor, is_conducted};
use crate::view::{TaskView, Viewer};
use crate::watch::Watch;
use crate::{Error, Home, Result};

/// Ends the jobs of these lanes, or of every moving one, and holds them. Returns once their work is saved.
pub fn stop(home: &mut Home, ids: &[String]) -> Result<Vec<TaskView>> {
    let tasks = wind_down(home, |txn| {
        let tasks: Vec<TaskId> = if ids.is_empty() {
            txn.want_nothing()?;
            txn.fleet()?.lanes.select(|lane| lane.can_be_stopped())
        } else {
            ids.iter().map(|id| Ok(find(txn, id)?.id)).collect::<Result<_>>()?
        };
        decide(txn, tasks.iter().cloned().map(Observation::Stop).collect())?;
        Ok(tasks)
    })?;
    view(home, &tasks)
}

/// Ends these lanes, and cancels their tasks. Returns once their work is saved.
pub fn skip(home: &mut Home, ids: &[String]) -> Result<Vec<TaskView>> {
    let tasks = wind_down(home, |txn| {
        let nodes: Vec<Node> = ids.iter().map(|id| find(txn, id)).collect::<Result<_>>()?;
        let mut orders = Vec::new();
        for node in nodes.iter().filter(|node| node.status != Status::Cancelled) {
            if node.status.is_unclaimed() {
                txn.set_status(&node.id, Status::Cancelled)?;
            } else {
                orders.push(Observation::Skip(node.id.clone()));
            }
        }
        decide(txn, orders)?;
        Ok(nodes.into_iter().map(|node| node.id).collect())
    })?;
    view(home, &tasks)
}

/// Sets held lanes going again, under the present configuration.
pub fn retry(home: &mut Home, ids: &[String], how: &Retry) -> Result<Vec<TaskView>> {
    let masked = |note: &Option<String>| note.as_ref().map(|note| Secrets::of_this_process().redact_text(note));
    let how = match how {
        Retry::Again { note } => Retry::Again { note: masked(note) },
        Retry::Fresh { note } => Retry::Fresh { note: masked(note) },
        Retry::GatesOnly => Retry::GatesOnly,
    };
    let mut claimer = Claimer::new(&home.repo);
    let config = claimer.config()?;
    let tasks = home.change(|txn| {
        let (mut tasks, mut orders) = (Vec::new(), vec![Observation::Configured(config.limits)]);
        for id in ids {
            let task = txn.task(&find(txn, id)?.id)?.ok_or_else(|| Error::no_such_task(id))?;
            orders.push(Observation::Retry(task.id.clone(), Box::new(claimer.gates(&config, &task)?), how.clone()));
            tasks.push(task.id);
        }
        decide(txn, orders).map(|()| tasks)
    })?;
    ensure_conductor(home)?;
    view(home, &tasks)
}

/// Records the operator's decision on a held lane, and sets going what it unblocks.
pub fn decide_on(home: &mut Home, id: &str, choice: Choice, why: &str) -> Result<Vec<TaskView>> {
    if why.trim().is_empty() {
        return Err(Error::usage("a decision needs its reason", "say it with --why"));
    }
    let why = Secrets::of_this_process().redact_text(why);
    let decision = Decision { choice, by: home.repo.committer()?, at: Timestamp::now(), why };
    let task = home.change(|txn| {
        let task = find(txn, id)?.id;
        decide(txn, vec![Observation::Decide(task.clone(), decision)]).map(|()| task)
    })?;
    ensure_conductor(home)?;
    view(home, &[task])
}

/// Stores an order, and waits until the lanes that it returns have settled and no worktree is being removed.
pub(super) fn wind_down(home: &mut Home, order: impl FnOnce(&mut Txn) -> Result<Vec<TaskId>>) -> Result<Vec<TaskId>> {
    let conducted = is_conducted(&home.data)?;
    let (halted, tasks) = home.change(|txn| Ok((!conducted && !txn.fleet()?.is_idle(), order(txn)?)))?;
    let is_done = |fleet: &Fleet| {
        // A lane that moves without an order to stop has been retried since.
        let mut lanes = tasks.iter().filter_map(|task| fleet.lanes.get(task));
        lanes.all(|lane| fleet.is_settled(lane) || (lane.is_moving() && lane.interrupt.is_none()))
            && !fleet.worktrees.values().any(Worktree::is_being_removed)
    };
    let watch = Watch { duty: halted.then(|| Duty::Only(tasks.clone())), deadline: None, refresh: None };
    watch.until(home, |home| {
        Ok(if is_done(home.store.read()?.fleet()?) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(tasks)
}

fn view(home: &mut Home, tasks: &[TaskId]) -> Result<Vec<TaskView>> {
    Viewer::new(home.store.read()?.with_fleet()?, &home.data)?.tasks(tasks)
}
