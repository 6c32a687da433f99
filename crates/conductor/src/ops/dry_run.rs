//! `run --dry-run`: the order, the waits and the collisions that a run would have.

use std::collections::HashSet;

use fleetlane_core::forecast::{Forecast, Start, forecast};
use fleetlane_core::graph::{Node, Source};
use serde::Serialize;

use super::add::words;
use super::selection::select;
use crate::claim::{Claimer, admitted};
use crate::view::{Standing, TaskView, Viewer};
use crate::{Home, Result};

#[derive(Clone, Debug, Serialize)]
pub struct DryRun {
    pub workers: u32,
    pub order: Vec<Turn>,
    /// The tasks in scope that would not start.
    pub waits: Vec<TaskView>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Turn {
    #[serde(flatten)]
    pub start: Start,
    pub title: String,
}

/// It changes nothing.
pub fn dry_run(home: &mut Home, inputs: &[String]) -> Result<DryRun> {
    let mut claimer = Claimer::new(&home.repo);
    let config = claimer.config()?;
    // Words become a task for as long as this transaction lasts, which is never committed.
    let mut txn = if words(inputs).is_some() { home.store.write()? } else { home.store.read()? };
    let nodes = select(&mut txn, &home.repo, inputs)?;
    let (txn, fleet) = txn.with_fleet()?;
    let in_scope: HashSet<u64> = nodes.iter().map(|node| node.number).collect();
    let (workers, mut refusals) =
        (config.limits.workers.get().min(config.limits.lanes()), std::collections::HashMap::new());
    let campaign = txn.campaign()?;
    let gates = |node: &Node| {
        let task = if in_scope.contains(&node.number) || txn.is_wanted(&node.id)? { txn.task(&node.id)? } else { None };
        let Some(task) = task else { return Ok(None) };
        let gates = admitted(txn, &campaign, &task).flatten().and_then(|()| claimer.gates(&config, node, &task));
        Ok(gates.map_err(|error| refusals.insert(node.id.clone(), error)).ok())
    };
    let Forecast { starts, finished, held } = forecast(txn, fleet, workers, txn.ready(None)?, gates)?;

    let viewer = Viewer::new((txn, fleet), &home.data)?;
    let mut waits = Vec::new();
    for node in nodes.into_iter().filter(|node| !node.status.is_finished() && !finished.contains(&node.id)) {
        let view = viewer.task(node, false)?;
        let foreseen = held.get(&view.id).filter(|_| !view.standing.is_held()).map(|why| Standing::foreseen(why));
        waits.push(TaskView {
            standing: refusals.get(&view.id).map(Standing::refused).or(foreseen).unwrap_or(view.standing.clone()),
            ..view
        });
    }
    let turn =
        |start: Start| Ok(Turn { title: txn.node(&start.id)?.map(|node| node.title).unwrap_or_default(), start });
    Ok(DryRun { workers, order: starts.into_iter().map(turn).collect::<Result<_>>()?, waits })
}
