//! `dispatch`: claim, and leave the rest to a conductor in the background.

use std::collections::HashSet;

use fleetlane_core::control::Control;
use fleetlane_core::graph::{Node, Source};
use fleetlane_core::lane::{Cause, Claim, Lane};
use fleetlane_core::step::Observation;
use serde::Serialize;

use super::selection::in_campaign;
use crate::claim::Claimer;
use crate::find::{find_families, find_ids};
use crate::home::decide;
use crate::lock::ensure_conductor;
use crate::view::{Standing, TaskView, Viewer};
use crate::{Home, Result};

#[derive(Clone, Debug, Serialize)]
pub struct Dispatched {
    pub claimed: bool,
    #[serde(flatten)]
    pub task: TaskView,
}

/// Claims these tasks, or the children of these, or all that are ready.
pub fn dispatch(home: &mut Home, ids: &[String], excuse: Option<&str>) -> Result<Vec<Dispatched>> {
    let excuse = excuse.map(super::selection::excuse).transpose()?;
    let (mut claimer, data) = (Claimer::new(&home.repo), home.data.clone());
    // Before the transaction, which would keep every other command waiting while git answers.
    claimer.config()?;
    let dispatched: Vec<Dispatched> = home.change(|txn| {
        let mut nodes = if ids.is_empty() { in_campaign(txn, txn.ready(None)?)? } else { find_families(txn, ids)? };
        let is_waiting = |lane: &Lane| excuse.is_some() && lane.is_held_for(&Cause::Instructions);
        let mut excused = txn.fleet()?.lanes.select(is_waiting);
        if ids.is_empty() {
            nodes.extend(excused.iter().filter_map(|task| txn.node(task).transpose()).collect::<Result<Vec<_>, _>>()?);
        }
        excused.retain(|task| nodes.iter().any(|node| node.id == *task));
        let named = find_ids(txn, ids)?;
        // A parent stands for its children, for as long as it waits for them.
        nodes.retain(|node| !node.status.is_finished() || named.contains(&node.id));
        let unfinished = nodes.iter().filter(|node| !node.status.is_finished());
        let parents: HashSet<_> = unfinished.filter_map(|node| node.parent.clone()).collect();
        nodes.retain(|node| !parents.contains(&node.id));
        let ready: Vec<Node> = nodes.iter().filter(|node| node.is_ready()).cloned().collect();
        let claims = claimer.claims(txn, &ready)?;
        let mut refusals = claims.iter().map(|claim| claim.as_ref().err().cloned()).collect::<Vec<_>>().into_iter();
        if let Some(Err(error)) = claims.first().filter(|_| excused.is_empty() && claims.iter().all(Result::is_err)) {
            return Err(error.clone());
        }
        if !(claims.is_empty() && excused.is_empty()) {
            let mut orders = claimer
                .observations(claims.into_iter().flatten().map(|claim| Claim { excuse: excuse.clone(), ..claim }));
            let excuses = excused.iter().zip(excuse.iter().cycle());
            orders.extend(excuses.map(|(task, why)| Observation::Control(Control::Excuse(task.clone(), why.clone()))));
            // What held earlier lanes may have been put right since.
            orders.push(Observation::Recheck { asked: false });
            decide(txn, orders)?;
        }
        let views = Viewer::new(txn.with_fleet()?, &data)?.tasks(nodes.iter().map(|node| &node.id))?;
        let report = |(node, mut task): (&Node, TaskView)| {
            let refusal = node.is_ready().then(|| refusals.next()).flatten().flatten();
            if let Some(error) = &refusal {
                task.standing = Standing::refused(error);
            }
            Dispatched { claimed: (node.is_ready() && refusal.is_none()) || excused.contains(&node.id), task }
        };
        Ok(nodes.iter().zip(views).map(report).collect())
    })?;
    if dispatched.iter().any(|one| one.claimed) {
        ensure_conductor(home)?;
    } else {
        // What they wait for may have been merged.
        home.poll()?;
    }
    Ok(dispatched)
}
