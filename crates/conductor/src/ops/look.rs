//! Operations that only read.

use fleetlane_core::decision::Decision;
use fleetlane_core::event::Event;
use fleetlane_core::graph::Source;
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::lane::{Job, State};
use fleetlane_core::paths::Pattern;
use fleetlane_core::task::Status;
use fleetlane_core::usage::Usage;
use fleetlane_store::Txn;
use serde::Serialize;

use crate::claim::Claimer;
use crate::find::find;
use crate::intake::text_of;
use crate::view::{Group, KeptWorktree, Standing, TaskView, Viewer};
use crate::workflows::Workflows;
use crate::{Error, Home, Result, repos};

#[derive(Clone, Debug, Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub task: TaskView,
    pub goal: String,
    pub criteria: Vec<String>,
    pub workflow: Option<String>,
    /// With what the workflow supplies. Without that, if it cannot be read.
    pub instructions: Option<String>,
    pub output: Option<String>,
    /// As the task itself has them.
    pub own_instructions: Option<String>,
    pub own_output: Option<String>,
    pub notes: Vec<String>,
    pub children: Vec<TaskId>,
    pub qa: bool,
    pub ticket: Option<String>,
    pub repo: Option<String>,
    pub contracts: Vec<String>,
    /// Those that were not on its lane.
    pub decisions: Vec<Decision>,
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

/// What those of the tasks' jobs have used that `counts` picks.
pub(super) fn usage_of(txn: &Txn, tasks: &[TaskView], counts: impl Fn(&Job) -> bool) -> Result<Usage> {
    let of_task = |task: &TaskView| {
        let jobs = txn.lane(&task.id)?.into_iter().flat_map(|lane| lane.jobs);
        Ok(jobs.filter(&counts).map(|job| job.usage).sum::<Usage>())
    };
    tasks.iter().filter(|task| task.lane.is_some()).map(of_task).sum()
}

/// The tasks that can start, best first.
pub fn ready(home: &mut Home, limit: Option<u32>) -> Result<Vec<TaskView>> {
    let mut txn = home.store.read()?;
    let nodes = txn.ready(limit)?;
    let viewer = Viewer::new(txn.with_fleet()?, &home.data)?;
    nodes.into_iter().map(|node| viewer.task(node, false)).collect()
}

/// The tasks whose ids begin so, with their titles.
pub fn titles(home: &mut Home, beginning: &str) -> Result<Vec<(TaskId, String)>> {
    Ok(home.store.read()?.beginning_with(beginning)?.into_iter().map(|node| (node.id, node.title)).collect())
}

pub fn show(home: &mut Home, id: &str) -> Result<Shown> {
    let mut txn = home.store.read()?;
    let node = find(&txn, id)?;
    let (text, decisions) = (text_of(&txn, &node.id)?, node.marks.decisions.clone());
    let children = if node.children > 0 { txn.children(&node.id)? } else { Vec::new() };
    let workflow = match if node.claimed && node.status != Status::Queued { txn.lane(&node.id)? } else { None } {
        Some(lane) => Some(lane.gates.workflow),
        None if node.is_folder() => None,
        None => Workflows::new(home.repo.root()).of(&text, node.children > 0).ok(),
    };
    let instructions = workflow.as_ref().map(|workflow| workflow.instructions(&text, "fleetlane"));
    let output = workflow.as_ref().map(|workflow| workflow.output(&text));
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
        workflow: workflow.map(|workflow| workflow.name).or(text.workflow),
        instructions: instructions.or_else(|| text.instructions.clone()),
        output: output.or_else(|| text.output.clone()),
        own_instructions: text.instructions,
        own_output: text.output,
        notes: text.notes,
        children,
        qa: text.qa,
        ticket: text.ticket,
        repo: text.repo,
        contracts: text.contracts,
        decisions,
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
    let repo = repos::open(&home.repo, lane.repo())?;
    let tip = if lane.state() == State::Merged { None } else { repo.tips(&[task.branch()])?.pop().flatten() };
    let head_sha = tip.unwrap_or(recorded);
    Ok(Diff { git: repo.diff(&base_sha, &head_sha, stat)?, base_sha, head_sha })
}
