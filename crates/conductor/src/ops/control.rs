//! `hold`, `collide`, `pause` and `resume`.

use std::collections::HashSet;

use fleetlane_core::control::{Control, Order, Pause, Trigger};
use fleetlane_core::decision::Choice;
use fleetlane_core::graph::Node;
use fleetlane_core::id::TaskId;
use fleetlane_core::mandate::Mandate;
use fleetlane_core::step::Observation;
use fleetlane_git::Repo;
use fleetlane_store::Txn;
use jiff::Timestamp;

use super::steer::view;
use crate::claim::{Claimer, settings};
use crate::find::{find, find_families, find_ids};
use crate::home::decide;
use crate::intake::{decision, reason, text_of, vet};
use crate::view::TaskView;
use crate::{Error, Home, Kind, Result, mandate, repos};
use fleetlane_core::graph::Waiters;

/// What is to end a hold.
#[derive(Clone, Debug)]
pub enum HoldUntil {
    Decision,
    Time(Timestamp),
    Merged(String),
    BaseMoves,
    Passes(String),
}

/// Keeps these tasks, and all below them, from starting or landing.
pub fn hold(home: &mut Home, ids: &[String], until: &HoldUntil, why: &str) -> Result<Vec<TaskView>> {
    if matches!(until, HoldUntil::Passes(command) if command.trim().is_empty()) {
        return Err(Error::usage("an empty command would pass at once", "give the command that has to exit 0"));
    }
    let (repo, decision) = (home.repo.clone(), decision(&home.repo, Choice::Hold, reason(why)?));
    let mut claimer = Claimer::new(&repo);
    let named = {
        let txn = home.store.read()?;
        find_ids(&txn, ids)?.iter().map(|on| text_of(&txn, on)).collect::<Result<Vec<_>>>()?
    };
    // A fetch must not keep the store locked.
    let triggers = named.into_iter().map(|task| Ok((task.id, trigger(&mut claimer, &repo, &task.repo, until)?)));
    let triggers = triggers.collect::<Result<Vec<_>>>()?;
    let tasks = home.change_graph(|txn| {
        refuse_finished(txn, ids)?;
        let mut held = Vec::new();
        for (on, trigger) in triggers {
            if txn.fleet()?.common.controls.orders.contains_key(&on) {
                mandate::require(Mandate::Decide, &format!("replacing the hold on {on}"))?;
            }
            let mut family = find_families(txn, &[on.to_string()])?;
            family.retain(|node| !node.status.is_finished() && !node.is_folder());
            let family: Vec<_> = family.into_iter().map(|node| node.id).collect();
            let trigger = match trigger {
                Trigger::Merged(other) => Trigger::Merged(awaited(txn, &on, &family, other.as_str())?),
                trigger => trigger,
            };
            let order = Order::new(trigger, decision.clone(), family.iter().filter(|it| **it != on).cloned().collect());
            decide(txn, vec![Observation::Control(Control::Hold(on, order))])?;
            held.extend(family);
        }
        let mut seen = HashSet::new();
        held.retain(|task| seen.insert(task.clone()));
        Ok(held)
    })?;
    view(home, &tasks)
}

/// For a task of the repository `name`.
fn trigger(claimer: &mut Claimer, home: &Repo, name: &Option<String>, until: &HoldUntil) -> Result<Trigger> {
    let mut config = || {
        let config = claimer.config()?;
        name.as_ref().map_or(Ok(config.clone().into()), |name| claimer.config_of(&config, name))
    };
    Ok(match until {
        HoldUntil::Decision => Trigger::Decision,
        HoldUntil::Time(at) => Trigger::Time(*at),
        HoldUntil::Merged(other) if let Ok(task) = other.parse() => Trigger::Merged(task),
        HoldUntil::Merged(other) => {
            config()?;
            let pull = claimer.forge(name).and_then(|hosted| hosted.address.locate(other));
            let hint = "give a task's id, or on a hosted forge '#12', 'owner/name#12' or a pull request's URL";
            let (address, number) =
                pull.ok_or_else(|| Error::usage(format!("{other} is no task or pull request"), hint))?;
            Trigger::PullMerged(address, number)
        }
        HoldUntil::Passes(command) => {
            vet(&"the command", [command.as_str()]).map(|()| Trigger::Passes(command.clone()))?
        }
        HoldUntil::BaseMoves => {
            let config = config()?;
            let from = repos::open(home, &config.repository)?.fresh_tip(&config.source())?.sha;
            Trigger::BaseMoves { repo: config.repository.clone(), base: config.source(), from }
        }
    })
}

/// The task whose merge the family of `on` is to wait for, if that can ever come.
fn awaited(txn: &mut Txn, on: &TaskId, family: &[TaskId], other: &str) -> Result<TaskId> {
    let (other, nodes) = (find(txn, other)?, txn.nodes()?);
    let waiters = Waiters::among(&nodes, txn.fleet()?);
    let why = match other.status {
        status if status.is_finished() => format!("{} is {status} already", other.id),
        _ if other.is_folder() => format!("{} has no lane of its own", other.id),
        _ if waiters.of(family).contains(&other.id) => format!("{} cannot merge before {on}", other.id),
        _ => return Ok(other.id),
    };
    Err(Error::new(Kind::Refused, why, "name another task, or another trigger"))
}

fn refuse_finished(txn: &Txn, ids: &[String]) -> Result<()> {
    for id in ids {
        let Node { id, status, .. } = find(txn, id)?;
        if status.is_finished() {
            return Err(Error::new(Kind::Refused, format!("{id} is {status}"), "name a task that is still open"));
        }
    }
    Ok(())
}

/// Records that these tasks go different ways about one thing. All are held until one is chosen.
pub fn collide(home: &mut Home, ids: &[String], why: &str) -> Result<Vec<TaskView>> {
    let decision = decision(&home.repo, Choice::Collide, reason(why)?);
    let tasks = home.change_graph(|txn| {
        refuse_finished(txn, ids)?;
        let mut tasks = find_ids(txn, ids)?;
        let mut seen = HashSet::new();
        tasks.retain(|task| seen.insert(task.clone()));
        if tasks.len() < 2 {
            return Err(Error::usage("a collision takes two tasks", "name another"));
        }
        if let Some(folder) = ids.iter().map(|id| find(txn, id)).find(|node| node.as_ref().is_ok_and(Node::is_folder)) {
            return Err(Error::usage(format!("{} has no lane of its own", folder?.id), "name its children"));
        }
        decide(txn, vec![Observation::Control(Control::Collide(tasks.clone(), decision))]).map(|()| tasks)
    })?;
    view(home, &tasks)
}

/// No worker starts from now on. What is running goes through its gates and lands.
pub fn pause(home: &mut Home, until: Option<Timestamp>, why: &str) -> Result<Pause> {
    let pause = Pause { until, decision: decision(&home.repo, Choice::Pause, why) };
    home.change_graph(|txn| {
        if until.is_some() && txn.fleet()?.common.controls.pause.is_some() {
            mandate::require(Mandate::Retry, "changing the end of a pause")?;
        }
        decide(txn, vec![Observation::Control(Control::Pause(pause.clone()))])
    })?;
    Ok(pause)
}

/// Ends a pause, and lets every agent try its provider again. Returns the lanes that this sets going.
pub fn resume(home: &mut Home, new_budget: bool, why: &str) -> Result<Vec<TaskView>> {
    match new_budget {
        true => mandate::require(Mandate::Decide, "renewing the budget"),
        false => mandate::require(Mandate::Retry, "resuming the fleet"),
    }?;
    let decision = decision(&home.repo, Choice::Resume, why);
    let controls = [Some(Control::Resume(decision.clone())), new_budget.then_some(Control::Renew(decision))];
    let controls = controls.into_iter().flatten().map(Observation::Control);
    let orders = home.config().as_ref().map(settings).unwrap_or_default().into_iter().chain(controls).collect();
    let tasks = home.change(|txn| {
        let mut held = txn.fleet()?.lanes.select(|lane| lane.hold().is_some());
        decide(txn, orders)?;
        let fleet = txn.fleet()?;
        held.retain(|task| fleet.lanes.get(task).is_some_and(|lane| lane.is_moving()));
        Ok(held)
    })?;
    crate::lock::ensure_conductor(home)?;
    view(home, &tasks)
}
