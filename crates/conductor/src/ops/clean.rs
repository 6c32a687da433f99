//! `clean`: give back what Fleetlane no longer needs.

use std::fs;
use std::time::Duration;

use fleetlane_core::mandate::Mandate;
use fleetlane_core::pool::Worktree;
use fleetlane_core::step::Observation;
use fleetlane_git::Repo;
use fleetlane_jobs::{Folder, containers};
use serde::Serialize;

use super::checkout::others;
use super::steer::wind_down;
use crate::data::Data;
use crate::home::decide;
use crate::lock::Lock;
use crate::place::Place;
use crate::prune::{Allowance, Pruning};
use crate::view::{KeptWorktree, Viewer};
use crate::{Error, Home, Kind, Result, mandate};

/// A conductor with nothing to do is gone well within this many looks.
const LOOKS_FOR_THE_LOCK: u32 = 500;

#[derive(Clone, Debug, Serialize)]
pub struct Cleaned {
    pub removed_worktrees: usize,
    pub kept_worktrees: Vec<KeptWorktree>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Erased {
    #[serde(flatten)]
    pub cleaned: Cleaned,
    pub removed_logs: usize,
    /// It stays while any task is unfinished.
    pub removed_store: bool,
    /// The branches and refs that hold work that has not landed.
    pub kept_refs: Vec<String>,
}

/// Removes the idle worktrees, and tries again to release those that were kept.
pub fn clean(home: &mut Home) -> Result<Cleaned> {
    let config = home.config()?;
    let folders = fs::read_dir(home.data.join("jobs")).into_iter().flatten().flatten();
    let left = folders.filter_map(|folder| containers::remove_leftover(&Folder::new(folder.path())).err()).last();
    left.map_or(Ok(()), |why| Err(Error::new(Kind::Fault, why, "see that its engine or its cluster answers")))?;
    let others = others(home, &config).into_iter().map(|(_, own)| (own.repository, own.teardown));
    let teardowns = others.chain([(None, config.teardown.clone())]).collect();
    let mut leaving = Vec::new();
    wind_down(home, |txn| {
        decide(txn, vec![Observation::Clean { teardowns }])?;
        leaving = txn.fleet()?.worktrees.select(Worktree::is_being_removed);
        Ok(Vec::new())
    })?;
    let mut txn = home.store.read()?;
    let (txn, fleet) = txn.with_fleet()?;
    let is_kept = |id| fleet.worktrees.get(id).is_some_and(Worktree::is_kept);
    Ok(Cleaned {
        removed_worktrees: leaving.iter().filter(|id| !is_kept(id)).count(),
        kept_worktrees: Viewer::new((txn, fleet), &home.data)?.kept_worktrees(),
    })
}

/// Removes all of Fleetlane's that holds no unlanded work and no unfinished task.
pub fn clean_all(mut home: Home) -> Result<Erased> {
    mandate::require(Mandate::Decide, "erasing the records")?;
    let cleaned = clean(&mut home)?;
    let removed_logs = Pruning::of(home.store.read()?.fleet()?).apply(&home.data, Allowance::NONE);
    let mut repos = vec![(String::new(), home.repo.clone())];
    // One that is a home of its own has refs that are not this store's to forget.
    let others =
        others(&home, &home.config()?).into_iter().filter(|(repo, _)| !Data::of(repo.common_dir()).has_a_store());
    repos.extend(others.filter_map(|(repo, own)| Some((format!("{}: ", own.repository?.name), repo))));
    let tasks = home.store.read()?.nodes()?.into_iter().map(|node| node.id).collect();
    // An open lane is judged against the base that was last fetched.
    let (mut kept_refs, is_idle) = (Vec::new(), home.store.read()?.fleet()?.lanes.is_empty());
    for (name, repo) in &repos {
        repo.forget_merged_heads(&tasks)?;
        if is_idle {
            repo.forget_mirrors()?;
        }
        kept_refs.extend(repo.unlanded_refs()?.into_iter().map(|reference| format!("{name}{reference}")));
    }
    Ok(Erased { cleaned, removed_logs, kept_refs, removed_store: remove_store(home, &repos)? })
}

fn remove_store(mut home: Home, repos: &[(String, Repo)]) -> Result<bool> {
    for _ in 0..LOOKS_FOR_THE_LOCK {
        let mut txn = home.store.write()?;
        let nodes = txn.nodes()?;
        let is_unused = nodes.iter().all(|node| node.status.is_finished());
        if !(is_unused && txn.fleet()?.is_idle() && txn.fleet()?.worktrees.is_empty()) {
            break;
        }
        let Some(_lock) = Lock::take(&home.data)? else {
            drop(txn);
            std::thread::sleep(Duration::from_millis(10));
            continue;
        };
        // Without its store, a branch that stays is no longer Fleetlane's to reuse.
        let tasks = nodes.into_iter().map(|node| node.id).collect();
        repos.iter().try_for_each(|(_, repo)| repo.forget_origins(&tasks))?;
        let place = Place::stored(&txn)?;
        txn.empty()?;
        home.data.remove()?;
        // Only if it is empty: a damaged worktree that was set aside may hold work.
        drop(place.map(|place| fs::remove_dir(place.pool)));
        return Ok(true);
    }
    Ok(false)
}
