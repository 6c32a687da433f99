//! The questions of tasks that have no lane.

use super::Asked;
use crate::Result;
use crate::view::{Group, TaskView, Viewer};
use fleetlane_core::event::count;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::graph::{Node, waits};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{WHY, Way};
use fleetlane_core::task::Status;
use fleetlane_store::Txn;
use std::collections::{BTreeMap, BTreeSet};

/// Of the tasks that have no lane. `explain` may say more of those that seem ready.
pub(super) fn of_graph(
    (txn, fleet): (&Txn, &Fleet),
    viewer: &Viewer,
    all: &[Node],
    explain: impl FnOnce(&mut [TaskView]) -> Result<()>,
) -> Result<Vec<Asked>> {
    let unclaimed = || all.iter().filter(|node| node.status.is_unclaimed());
    let mut tasks: Vec<_> = unclaimed().map(|node| viewer.task(node.clone(), false)).collect::<Result<_>>()?;
    explain(&mut tasks)?;
    tasks.retain(|task| fleet.orders_of(&task.id).next().is_none());
    Ok(of_campaign(txn, unclaimed())?.into_iter().chain(of_tasks(tasks)).collect())
}

/// One entry for all that wait for the same answer.
fn of_tasks(tasks: Vec<TaskView>) -> Vec<Asked> {
    let is_doubted =
        |task: &TaskView| task.status == Status::Draft && task.premise.as_ref().is_some_and(|it| !it.passes());
    let mut found: BTreeMap<Option<String>, Asked> = BTreeMap::new();
    for task in tasks.into_iter().filter(|task| task.standing.group == Group::NeedsYou || is_doubted(task)) {
        let standing = task.standing;
        if !standing.ways.is_empty() {
            let evidence = task.premise.as_ref().and_then(|premise| premise.doubt()).unwrap_or(&task.title);
            let new = Asked::new(&task.id, standing.detail, evidence, standing.ways);
            found.entry(standing.next_action).or_insert(new).tasks.push(task.id);
        }
    }
    found.into_values().collect()
}

/// Queued tasks outside the campaign that are new, or that it waits for.
fn of_campaign<'n>(txn: &Txn, unclaimed: impl Iterator<Item = &'n Node>) -> Result<Option<Asked>> {
    let Some((number, campaign)) = txn.campaign()? else { return Ok(None) };
    let members: BTreeSet<TaskId> = txn.members(number)?.into_iter().collect();
    let mut outside: BTreeMap<TaskId, String> = BTreeMap::new();
    for node in unclaimed.filter(|node| node.status == Status::Queued) {
        if members.contains(&node.id) {
            let awaited = waits(txn, node, false)?.into_iter().map(|(_, other)| other);
            let awaited = awaited.filter(|other| other.status == Status::Queued && !members.contains(&other.id));
            outside.extend(awaited.map(|other| (other.id, format!("{} ({} waits for it)", other.title, node.id))));
        } else if node.number > campaign.last_task {
            outside.entry(node.id.clone()).or_insert_with(|| format!("{} (new)", node.title));
        }
    }
    let tasks: Vec<TaskId> = outside.keys().cloned().collect();
    let ids = tasks.iter().take(20).map(TaskId::as_str).collect::<Vec<_>>().join(" ");
    let options = vec![
        Way::new(format!("campaign add {ids} {WHY}"), "widens the campaign"),
        Way::new("campaign end", "lets the next run take every queued task"),
    ];
    let evidence: String = outside.iter().take(20).map(|(id, why)| format!("{id}: {why}\n")).collect();
    let question = format!("{} would be new scope for the campaign", count(tasks.len(), "queued task"));
    Ok((!tasks.is_empty()).then(|| Asked { tasks, ..Asked::new("campaign", question, evidence, options) }))
}
