//! Taking stock on each hosted forge of a campaign. What goes wrong is recorded, and stops nothing.

use std::collections::BTreeMap;

use fleetlane_core::config::Config;
use fleetlane_core::control::Inventory;
use fleetlane_core::forge::Trouble;
use fleetlane_core::graph::Node;
use fleetlane_core::id::TaskId;
use fleetlane_git::Repo;
use fleetlane_store::Txn;

use super::checkout;
use crate::intake::text_of;
use crate::{Result, forge};

/// Unfinished tasks and their tickets, by repository.
pub(super) type Members = BTreeMap<Option<String>, Vec<(TaskId, Option<String>)>>;

pub(super) fn members(txn: &Txn, nodes: &[Node]) -> Result<Members> {
    let mut members = Members::from([(None, Vec::new())]);
    for node in nodes.iter().filter(|node| !node.status.is_finished()) {
        members.entry(text_of(txn, &node.id)?.repo).or_default().push((node.id.clone(), node.ticket.clone()));
    }
    Ok(members)
}

/// It makes requests, so no transaction may be open.
pub(super) fn take(home: &Repo, config: &Config, members: Members) -> Vec<Inventory> {
    let of_each = members.into_iter().filter_map(|(repo, tasks)| {
        let inventory = of_repository(home, config, repo.as_deref(), &tasks).unwrap_or_else(|error| {
            let mut unread = Inventory::default();
            unread.miss(&error.message);
            Some(unread)
        });
        Some(Inventory { repo, ..inventory? })
    });
    of_each.collect()
}

fn of_repository(
    home: &Repo,
    config: &Config,
    name: Option<&str>,
    tasks: &[(TaskId, Option<String>)],
) -> Result<Option<Inventory>> {
    let (repo, config) = checkout::open(home, config, name)?;
    let Some(hosted) = forge::hosted(&repo, &config)? else { return Ok(None) };
    let (stock, policy) = match fleetlane_forges::connect(&hosted.address).map(|host| (host.stock(), host)) {
        // A forge that is silent is not waited for twice.
        Err(trouble) | Ok((Err(trouble @ Trouble::Unknown(_)), _)) => (Err(trouble.clone()), Err(trouble)),
        Ok((stock, host)) => (stock, host.policy(&config.base)),
    };
    let is_ours = |task: &TaskId| repo.origin(task).is_ok_and(|origin| origin.is_some());
    Ok(Some(Inventory { until: Some(config.until()), ..Inventory::take(&hosted, stock, policy, tasks, is_ours) }))
}
