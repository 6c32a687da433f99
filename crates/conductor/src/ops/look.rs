//! Operations that only read.

use fleetlane_core::event::Event;
use fleetlane_core::graph::Source;
use fleetlane_core::id::Sha;
use fleetlane_core::lane::State;
use fleetlane_core::paths::Pattern;
use fleetlane_core::usage::Usage;
use fleetlane_store::Txn;
use serde::Serialize;

use crate::claim::Claimer;
use crate::home::find;
use crate::lock::is_conducted;
use crate::view::{Group, KeptWorktree, Standing, TaskView, Viewer};
use crate::{Error, Home, Result};

#[derive(Clone, Debug, Serialize)]
pub struct Overview {
    pub tasks: Vec<TaskView>,
    pub kept_worktrees: Vec<KeptWorktree>,
    pub usage: Usage,
    /// There is work under way, and no conductor to move it.
    pub halted: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub task: TaskView,
    pub goal: String,
    pub criteria: Vec<String>,
    pub instructions: Option<String>,
    pub output: Option<String>,
    pub role: Option<String>,
    pub writes: Vec<Pattern>,
    pub must_not_touch: Vec<Pattern>,
    pub checks: Vec<String>,
    pub events: Vec<Event>,
    pub kept_worktrees: Vec<KeptWorktree>,
}

pub struct Diff {
    pub base_sha: Sha,
    pub head_sha: Sha,
    /// Its standard output is the diff.
    pub git: std::process::Child,
}

pub fn status(home: &mut Home) -> Result<Overview> {
    // Asked first: a conductor that leaves after this has finished all that the snapshot shows.
    let conducted = is_conducted(&home.data)?;
    let mut txn = home.store.read()?;
    let (txn, fleet) = txn.with_fleet()?;
    let viewer = Viewer::new((txn, fleet), &home.data)?;
    let mut tasks: Vec<_> = txn.nodes()?.into_iter().map(|node| viewer.task(node, false)).collect::<Result<_>>()?;
    explain_refusals(txn, &mut Claimer::new(&home.repo), &mut tasks)?;
    let usage = tasks.iter().filter_map(|task| task.lane.as_ref()).map(|lane| lane.usage).sum();
    let halted = !conducted && !fleet.is_idle() && !is_conducted(&home.data)?;
    Ok(Overview { tasks, kept_worktrees: viewer.kept_worktrees(), usage, halted })
}

/// Tells, for each task that a run wants and cannot claim, why not.
pub(super) fn explain_refusals(txn: &Txn, claimer: &mut Claimer, tasks: &mut [TaskView]) -> Result<()> {
    let due = txn.due()?;
    let claims = due.iter().zip(claimer.claims(txn, &due)?);
    let refusals: std::collections::HashMap<_, _> =
        claims.filter_map(|(node, claim)| Some((&node.id, claim.err()?))).collect();
    for task in tasks.iter_mut().filter(|task| task.standing.group == Group::Ready) {
        if let Some(error) = refusals.get(&task.id) {
            task.standing = Standing::refused(error);
        }
    }
    Ok(())
}

/// The tasks that can start, best first.
pub fn ready(home: &mut Home, limit: Option<u32>) -> Result<Vec<TaskView>> {
    let mut txn = home.store.read()?;
    let nodes = txn.ready(limit)?;
    let viewer = Viewer::new(txn.with_fleet()?, &home.data)?;
    nodes.into_iter().map(|node| viewer.task(node, false)).collect()
}

pub fn show(home: &mut Home, id: &str) -> Result<Shown> {
    let mut txn = home.store.read()?;
    let node = find(&txn, id)?;
    let text = txn.task(&node.id)?.ok_or_else(|| Error::no_such_task(id))?;
    let events = txn.events_of(&node.id)?.into_iter().map(|(_, event)| event).collect();
    let viewer = Viewer::new(txn.with_fleet()?, &home.data)?;
    let kept_worktrees =
        viewer.kept_worktrees().into_iter().filter(|kept| kept.task.as_ref() == Some(&node.id)).collect();
    let mut task = viewer.task(node, true)?;
    if task.standing.group == Group::Ready && txn.is_wanted(&task.id)? {
        explain_refusals(&txn, &mut Claimer::new(&home.repo), std::slice::from_mut(&mut task))?;
    }
    Ok(Shown {
        task,
        goal: text.goal,
        criteria: text.criteria,
        instructions: text.instructions,
        output: text.output,
        role: text.role,
        writes: text.writes,
        must_not_touch: text.must_not_touch,
        checks: text.checks,
        events,
        kept_worktrees,
    })
}

/// A lane's committed change.
pub fn diff(home: &mut Home, id: &str, stat: bool) -> Result<Diff> {
    let txn = home.store.read()?;
    let task = find(&txn, id)?.id;
    let lane = txn.lane(&task)?.ok_or_else(|| Error::not_started(&task))?;
    let (base_sha, recorded) =
        lane.base_sha.clone().zip(lane.head_sha.clone()).ok_or_else(|| Error::not_started(&task))?;
    let tip = if lane.state() == State::Merged { None } else { home.repo.tips(&[task.branch()])?.pop().flatten() };
    let head_sha = tip.unwrap_or(recorded);
    Ok(Diff { git: home.repo.diff(&base_sha, &head_sha, stat)?, base_sha, head_sha })
}
