//! `dispatch`: claim, and leave the rest to a conductor in the background.

use std::collections::HashSet;

use fleetlane_core::graph::Node;
use serde::Serialize;

use crate::claim::Claimer;
use crate::home::{decide, find_families, find_ids};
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
pub fn dispatch(home: &mut Home, ids: &[String]) -> Result<Vec<Dispatched>> {
    let (mut claimer, data) = (Claimer::new(&home.repo), home.data.clone());
    // Before the transaction, which would keep every other command waiting while git answers.
    claimer.config()?;
    let dispatched: Vec<Dispatched> = home.change(|txn| {
        let mut nodes = if ids.is_empty() { txn.ready(None)? } else { find_families(txn, ids)? };
        let named = find_ids(txn, ids)?;
        // A parent stands for its children, for as long as it waits for them.
        nodes.retain(|node| !node.status.is_finished() || named.contains(&node.id));
        let unfinished = nodes.iter().filter(|node| !node.status.is_finished());
        let parents: HashSet<_> = unfinished.filter_map(|node| node.parent.clone()).collect();
        nodes.retain(|node| !parents.contains(&node.id));
        let ready: Vec<Node> = nodes.iter().filter(|node| node.is_ready()).cloned().collect();
        let claims = claimer.claims(txn, &ready)?;
        let mut refusals = claims.iter().map(|claim| claim.as_ref().err().cloned()).collect::<Vec<_>>().into_iter();
        match claims.first() {
            Some(Err(error)) if claims.iter().all(Result::is_err) => return Err(error.clone()),
            Some(_) => decide(txn, claimer.limits().into_iter().chain(claims.into_iter().flatten()).collect())?,
            None => {}
        }
        let views = Viewer::new(txn.with_fleet()?, &data)?.tasks(nodes.iter().map(|node| &node.id))?;
        let report = |(node, mut task): (&Node, TaskView)| {
            let refusal = node.is_ready().then(|| refusals.next()).flatten().flatten();
            if let Some(error) = &refusal {
                task.standing = Standing::refused(error);
            }
            Dispatched { claimed: node.is_ready() && refusal.is_none(), task }
        };
        Ok(nodes.iter().zip(views).map(report).collect())
    })?;
    if dispatched.iter().any(|one| one.claimed) {
        ensure_conductor(home)?;
    }
    Ok(dispatched)
}
