//! `stop`, `retry`, `cancel` and `decide`.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;

use fleetlane_core::control::Control;
use fleetlane_core::decision::Choice;
use fleetlane_core::effect::Owner;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::graph::{Node, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, Lane, Retry};
use fleetlane_core::mandate::Mandate;
use fleetlane_core::pool::Worktree;
use fleetlane_core::step::Observation;
use fleetlane_jobs::Secrets;
use fleetlane_store::Txn;
use jiff::Timestamp;
use serde::Serialize;

use crate::claim::Claimer;
use crate::conduct::Duty;
use crate::find::{find, find_families, find_ids};
use crate::home::decide;
use crate::intake::{self, text_of};
use crate::lock::{ensure_conductor, is_conducted};
use crate::view::{Group, TaskView, Viewer};
use crate::watch::Watch;
use crate::{Home, Result, mandate};

/// Ends the jobs of these lanes, or of every moving one, and holds them. Returns once their work is saved.
pub fn stop(home: &mut Home, ids: &[String]) -> Result<Vec<TaskView>> {
    let tasks = wind_down(home, |txn| {
        let tasks: Vec<TaskId> = if ids.is_empty() {
            crate::scope::empty(txn)?;
            let topics =
                txn.fleet()?.inquiries.values().map(|inquiry| Observation::Dismiss(inquiry.topic.clone())).collect();
            decide(txn, topics)?;
            txn.fleet()?.lanes.select(|lane| lane.can_be_stopped())
        } else {
            lanes_of(txn, ids, Lane::can_be_stopped)?
        };
        decide(txn, tasks.iter().cloned().map(Observation::Stop).collect())?;
        Ok(tasks)
    })?;
    view(home, &tasks)
}

#[derive(Clone, Debug, Serialize)]
pub struct Cancelled {
    pub tasks: Vec<TaskView>,
    /// Their dependents and parents, which now need a decision.
    pub left_waiting: Vec<TaskView>,
}

/// Cancels these tasks and all below them, and ends their lanes. Returns once their work is saved.
pub fn cancel(home: &mut Home, ids: &[String], why: &str) -> Result<Cancelled> {
    let decision = intake::decision(&home.repo, Choice::Skip, why);
    let data = home.data.clone();
    let tasks = wind_down(home, |txn| {
        mandate::require_if_asked(txn, &data, ids)?;
        let mut tasks = find_ids(txn, ids)?;
        let unfinished = txn.edit(Timestamp::now(), |edit| edit.cancel(&tasks, &decision))?;
        let fleet = txn.fleet()?;
        let (lanes, others): (Vec<_>, Vec<_>) =
            unfinished.iter().cloned().partition(|task| fleet.lanes.get(task).is_some());
        let skips = lanes.into_iter().map(|task| Observation::Skip(task, decision.clone()));
        decide(txn, skips.chain([Observation::Control(Control::Withdraw(others))]).collect())?;
        let named: HashSet<_> = tasks.iter().cloned().collect();
        tasks.extend(unfinished.into_iter().filter(|task| !named.contains(task)));
        Ok(tasks)
    })?;
    let mut txn = home.store.read()?;
    let mut waiting = BTreeSet::new();
    for task in &tasks {
        waiting.extend(txn.dependents(task)?.into_iter().chain(txn.node(task)?.and_then(|node| node.parent)));
    }
    let viewer = Viewer::new(txn.with_fleet()?, &home.data)?;
    let mut left_waiting = viewer.tasks(&waiting)?;
    left_waiting.retain(|task| task.standing.group == Group::NeedsYou);
    Ok(Cancelled { tasks: viewer.tasks(&tasks)?, left_waiting })
}

/// Sets these held lanes, or every stopped one, going again, under the present configuration.
pub fn retry(home: &mut Home, ids: &[String], how: &Retry, why: &str) -> Result<Vec<TaskView>> {
    mandate::require(Mandate::Retry, "retrying a held lane")?;
    let decision = intake::decision(&home.repo, Choice::Retry, why);
    let masked = |note: &Option<String>| note.as_ref().map(|note| Secrets::of_this_process().redact_text(note));
    let how = match how {
        Retry::Again { note } => Retry::Again { note: masked(note) },
        Retry::Fresh { note } => Retry::Fresh { note: masked(note) },
        Retry::GatesOnly => Retry::GatesOnly,
    };
    let mut claimer = Claimer::new(&home.repo);
    let config = claimer.config()?;
    let tasks = home.change(|txn| {
        let (mut tasks, mut orders) = (Vec::new(), claimer.settings());
        let fits = |lane: &Lane| lane.hold().is_some_and(|hold| !matches!(hold.cause, Cause::Ordered(_)));
        for id in if ids.is_empty() { txn.fleet()?.lanes.select(Lane::was_stopped) } else { lanes_of(txn, ids, fits)? }
        {
            let node = find(txn, id.as_str())?;
            // A draft child must not turn a change that is under way into a sign-off.
            let reports = txn.lane(&node.id)?.is_some_and(|lane| lane.gates.reports());
            let node = Node { children: if reports { node.children } else { 0 }, ..node };
            let gates = claimer.gates(&config, &node, &text_of(txn, &node.id)?)?;
            orders.push(Observation::Retry(node.id.clone(), Box::new(gates), how.clone(), decision.clone()));
            tasks.push(node.id);
        }
        // It may be held for something that has been put right since.
        orders.push(Observation::Recheck { asked: false });
        decide(txn, orders).map(|()| tasks)
    })?;
    ensure_conductor(home)?;
    view(home, &tasks)
}

/// Records the operator's decision on a task or its held lane, and sets going what it unblocks.
pub fn decide_on(home: &mut Home, id: &str, choice: Choice, why: &str) -> Result<Vec<TaskView>> {
    mandate::require(Mandate::Decide, "a decision")?;
    let decision = intake::decision(&home.repo, choice, intake::reason(why)?);
    let (tasks, moves_lanes) = home.change_graph(|txn| {
        let task = find(txn, id)?.id;
        let (mut tasks, mut named) = (vec![task.clone()], vec![task.clone()]);
        if choice == Choice::Release {
            let (txn, fleet) = txn.with_fleet()?;
            let is_held = |task: &TaskId| fleet.orders_of(task).next().is_some();
            let family = find_families(txn, &[id.to_owned()])?;
            tasks = family.into_iter().filter(|node| !node.is_folder() && is_held(&node.id)).map(|it| it.id).collect();
            // A parent that has no hold itself stands for those below it.
            named = if is_held(&task) || tasks.is_empty() { named } else { tasks.iter().rev().cloned().collect() };
        }
        let orders = match choice {
            Choice::Choose | Choice::Release | Choice::Waive | Choice::Ready => {
                named.into_iter().map(|task| Observation::Control(Control::Decide(task, decision.clone()))).collect()
            }
            _ if txn.fleet()?.lanes.get(&task).is_some() => vec![Observation::Decide(task, decision)],
            _ => {
                txn.edit(Timestamp::now(), |edit| edit.decide(&task, decision))?;
                let ended = Vec::from_iter((choice == Choice::Done).then_some(task));
                return decide(txn, vec![Observation::Control(Control::Withdraw(ended))]).map(|()| (tasks, false));
            }
        };
        decide(txn, orders).map(|()| (tasks, true))
    })?;
    if moves_lanes {
        ensure_conductor(home)?;
    }
    view(home, &tasks)
}

/// The named tasks, each once. A parent stands for the lanes below it that `fits` picks, if there are any.
fn lanes_of(txn: &mut Txn, ids: &[String], fits: fn(&Lane) -> bool) -> Result<Vec<TaskId>> {
    let (txn, fleet) = txn.with_fleet()?;
    let (mut tasks, mut seen) = (Vec::new(), HashSet::new());
    for id in ids {
        let mut lanes = find_families(txn, std::slice::from_ref(id))?;
        lanes.retain(|node| fleet.lanes.get(&node.id).is_some_and(fits));
        let nodes = if lanes.is_empty() { vec![find(txn, id)?] } else { lanes };
        tasks.extend(nodes.into_iter().filter(|node| seen.insert(node.number)).map(|node| node.id));
    }
    Ok(tasks)
}

/// Stores an order, and waits until the lanes that it returns have settled and no worktree is being removed.
pub(super) fn wind_down(home: &mut Home, order: impl FnOnce(&mut Txn) -> Result<Vec<TaskId>>) -> Result<Vec<TaskId>> {
    let conducted = is_conducted(&home.data)?;
    let (halted, tasks) = home.change_graph(|txn| Ok((!conducted && !txn.fleet()?.is_idle(), order(txn)?)))?;
    let is_done = |fleet: &Fleet| {
        // A lane that moves without an order to stop has been retried since.
        let mut lanes = tasks.iter().filter_map(|task| fleet.lanes.get(task));
        lanes.all(|lane| fleet.is_settled(lane) || (lane.is_moving() && lane.interrupt.is_none()))
            && !fleet.worktrees.values().any(Worktree::is_being_removed)
            && !fleet.intents.values().any(|intent| matches!(intent.owner, Owner::Errand(_) | Owner::Outbox))
    };
    let watch = Watch { duty: halted.then(|| Duty::Only(tasks.clone())), deadline: None, refresh: None };
    watch.until(home, |home| {
        Ok(if is_done(home.store.read()?.fleet()?) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(tasks)
}

pub(super) fn view(home: &mut Home, tasks: &[TaskId]) -> Result<Vec<TaskView>> {
    Viewer::new(home.store.read()?.with_fleet()?, &home.data)?.tasks(tasks)
}
