//! `wait`: block until tasks have settled, or until a worker's turn ends.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use fleetlane_core::event::{Event, EventKind};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Lane, State};
use fleetlane_core::pulse::Activity;
use fleetlane_store::Txn;
use serde::Serialize;

use super::look::explain_refusals;
use crate::claim::Claimer;
use crate::find::{find, find_families, named_or_open};
use crate::view::{TaskView, Viewer};
use crate::watch::{Watch, Watched};
use crate::{Home, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitFor {
    /// Each task is finished, or needs a person.
    Settled,
    /// A turn of any of them ends after this cursor. Without one: the turn under way, or else the last.
    TurnEnd { since: Option<i64> },
}

#[derive(Clone, Debug, Serialize)]
pub struct Waited {
    pub tasks: Vec<TaskView>,
    pub turns: Vec<Event>,
    /// For the next call's `--since`.
    pub cursor: i64,
    pub timed_out: bool,
}

impl Waited {
    pub fn needs_a_person(&self) -> bool {
        self.turns.is_empty() && self.tasks.iter().any(|task| !task.is_at_its_end())
    }
}

/// With no ids, waits for every open lane and all that is in a run's scope.
pub fn wait(home: &mut Home, ids: &[String], until: WaitFor, timeout: Option<Duration>) -> Result<Waited> {
    home.poll()?;
    let mut claimer = Claimer::new(&home.repo);
    let mut txn = home.store.read()?;
    let tasks = if ids.is_empty() { under_way(&mut txn)? } else { with_parts(&txn, ids)? };
    let since = match until {
        WaitFor::Settled => None,
        WaitFor::TurnEnd { since: Some(since) } => Some(since),
        WaitFor::TurnEnd { since: None } => Some(before_last_turn(&txn, &tasks)?),
    };
    // A lane may have had its last turn, and finished, since the last call.
    let family = since.map(|_| find_families(&txn, ids)).transpose()?;
    let family: Vec<_> = family.into_iter().flatten().map(|node| node.id).collect();
    let turners = (!ids.is_empty()).then_some(&family[..]);
    let (snapshot, fleet) = txn.with_fleet()?;
    let mut hopeless = false;
    for id in ids {
        hopeless |= find(snapshot, id)?.status.is_unclaimed()
            && !claimer.any_will_move((snapshot, fleet), &with_parts(snapshot, std::slice::from_ref(id))?)?;
    }
    drop(txn);

    let watch =
        Watch { duty: None, deadline: timeout.and_then(|timeout| Instant::now().checked_add(timeout)), refresh: None };
    let watched = watch.until(home, |home| {
        let mut txn = home.store.read()?;
        let (txn, fleet) = txn.with_fleet()?;
        let goes_on =
            !hopeless && turns(txn, turners, since)?.is_empty() && claimer.any_will_move((txn, fleet), &tasks)?;
        Ok(if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;

    let mut txn = home.store.read()?;
    let mut views = Viewer::new(txn.with_fleet()?, &home.data)?.tasks(&tasks)?;
    explain_refusals(&txn, &mut claimer, &mut views)?;
    let turns = turns(&txn, turners, since)?;
    Ok(Waited {
        tasks: views,
        cursor: txn.last_cursor()?,
        timed_out: turns.is_empty() && matches!(watched, Watched::TimedOut),
        turns,
    })
}

/// A parent stands for its children too, as it does for `dispatch` and `run`.
fn with_parts(txn: &Txn, ids: &[String]) -> Result<Vec<TaskId>> {
    Ok(named_or_open(txn, ids, find_families(txn, ids)?)?.into_iter().map(|node| node.id).collect())
}

fn under_way(txn: &mut Txn) -> Result<Vec<TaskId>> {
    let lanes: Vec<TaskId> = txn.fleet()?.lanes.values().map(|lane| lane.task.clone()).collect();
    Ok([lanes, txn.wanted()?].concat())
}

/// Of these tasks, or of all.
fn turns(txn: &Txn, tasks: Option<&[TaskId]>, since: Option<i64>) -> Result<Vec<Event>> {
    let events = since.map(|since| txn.some_events_after(since, tasks, u32::MAX)).transpose()?.unwrap_or_default();
    let is_turn = |event: &Event| event.kind == EventKind::TurnEnd && event.task.is_some();
    Ok(events.into_iter().map(|(_, event)| event).filter(is_turn).collect())
}

/// Now, unless every worker has ended its turn already: then a short one must not be missed.
fn before_last_turn(txn: &Txn, tasks: &[TaskId]) -> Result<i64> {
    let mut last = None;
    for task in tasks {
        let is_parked = |lane: &Lane| lane.pulses().any(|(_, pulse)| matches!(pulse.activity, Activity::Parked(_)));
        if txn
            .lane(task)?
            .is_none_or(|lane| matches!(lane.state(), State::Queued | State::Running) && !is_parked(&lane))
        {
            return Ok(txn.last_cursor()?);
        }
        last = last.max(
            txn.events_of(task)?
                .into_iter()
                .rfind(|(_, event)| event.kind == EventKind::TurnEnd)
                .map(|(cursor, _)| cursor - 1),
        );
    }
    Ok(last.unwrap_or(txn.last_cursor()?))
}
