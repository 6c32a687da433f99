//! `status` and `graph`: the whole graph, or a part of it.

use std::collections::HashSet;

use fleetlane_core::graph::Source;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::Way;
use fleetlane_core::task::Status;
use fleetlane_core::usage::Usage;
use serde::Serialize;

use super::look::explain_refusals;
use crate::claim::Claimer;
use crate::find::find_families;
use crate::lock::is_conducted;
use crate::view::{Group, KeptWorktree, Notice, TaskView, Viewer};
use crate::{Home, Result, pulses, scope};

/// A task must pass each part that is given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// These tasks and all below them.
    pub ids: Vec<String>,
    pub groups: Vec<Group>,
    pub statuses: Vec<Status>,
    /// In its id or its title, in any case.
    pub text: Option<String>,
}

impl Filter {
    /// The test that `text` stands for, of a task's id and title.
    pub fn matcher(text: &str) -> impl Fn(&TaskId, &str) -> bool {
        let text = text.to_lowercase();
        move |id, title| text.is_empty() || format!("{id} {title}").to_lowercase().contains(&text)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Overview {
    pub tasks: Vec<TaskView>,
    pub notices: Vec<Notice>,
    pub kept_worktrees: Vec<KeptWorktree>,
    pub usage: Usage,
    /// There is work under way, and no conductor to move it.
    pub halted: bool,
}

pub fn status(home: &mut Home, filter: &Filter) -> Result<Overview> {
    // Asked first: a conductor that leaves after this has finished all that the snapshot shows.
    let conducted = is_conducted(&home.data)?;
    let mut txn = home.store.read()?;
    let (txn, fleet) = txn.with_fleet()?;
    let mut viewer = Viewer::new((txn, fleet), &home.data)?;
    let mut nodes = match (filter.ids.is_empty(), &filter.text) {
        (true, None) => viewer.load_all()?,
        (true, Some(_)) => txn.nodes()?,
        (false, _) => find_families(txn, &filter.ids)?,
    };
    let mentions = Filter::matcher(filter.text.as_deref().unwrap_or_default());
    nodes.retain(|node| {
        (filter.statuses.is_empty() || filter.statuses.contains(&node.status)) && mentions(&node.id, &node.title)
    });
    let mut tasks: Vec<_> = nodes.into_iter().map(|node| viewer.task(node, false)).collect::<Result<_>>()?;
    explain_refusals(txn, &mut Claimer::new(&home.repo), &mut tasks)?;
    tasks.retain(|task| filter.groups.is_empty() || filter.groups.contains(&task.standing.group));
    let planning = Some(fleet.common.planning).filter(|_| *filter == Filter::default());
    let usage = tasks.iter().filter_map(|task| task.lane.as_ref()).map(|lane| lane.usage).chain(planning).sum();
    let halted = !conducted && (!fleet.is_idle() || scope::is_watched(txn)?) && !is_conducted(&home.data)?;
    let hung = conducted.then(|| pulses::hung_conductor(&home.data)).flatten().map(|pid| {
        let way = Way::new("run", "takes over; jobs go on meanwhile").after(format!("kill -KILL {pid}"));
        Notice::new("conductor", format!("process {pid} has stopped or hangs, so nothing moves"), &[way])
    });
    Ok(Overview {
        tasks,
        notices: hung.into_iter().chain(viewer.notices()?).collect(),
        kept_worktrees: viewer.kept_worktrees(),
        usage,
        halted,
    })
}

/// Every task, or these with all below them and what those need. With `open`, only the unfinished ones.
pub fn graph(home: &mut Home, ids: &[String], open: bool) -> Result<Vec<TaskView>> {
    let mut txn = home.store.read()?;
    let (txn, fleet) = txn.with_fleet()?;
    let mut viewer = Viewer::new((txn, fleet), &home.data)?;
    let mut nodes = if ids.is_empty() { viewer.load_all()? } else { find_families(txn, ids)? };
    let mut seen: HashSet<_> = nodes.iter().map(|node| node.id.clone()).collect();
    let needs: Vec<_> =
        nodes.iter().flat_map(|node| &node.needs).filter(|id| seen.insert((*id).clone())).cloned().collect();
    for need in needs {
        nodes.extend(txn.node(&need)?);
    }
    nodes.into_iter().filter(|node| !(open && node.status.is_finished())).map(|node| viewer.task(node, false)).collect()
}
