//! `why`: from a task, along all that it waits for, to the root cause.

use fleetlane_core::graph::{Causes, Link};
use fleetlane_core::id::TaskId;
use serde::Serialize;

use crate::claim::Claimer;
use crate::find::find;
use crate::lock::is_conducted;
use crate::view::{Group, Standing, TaskView, Viewer};
use crate::{Home, Result};

const OTHER_CAUSES_SHOWN: usize = 10;

#[derive(Clone, Debug, Serialize)]
pub struct Why {
    pub id: TaskId,
    /// From the task to its root cause: each is a need, a child or the parent of the one before.
    pub chain: Vec<Step>,
    pub cause: TaskView,
    /// There is work under way, and no conductor to move it.
    pub halted: bool,
    /// Nothing, once the task is done.
    pub next_action: Option<String>,
    /// The first of what else it waits for.
    pub other_causes: Vec<TaskView>,
    pub causes: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub link: Link,
    pub id: TaskId,
}

pub fn why(home: &mut Home, id: &str) -> Result<Why> {
    let conducted = is_conducted(&home.data)?;
    let mut txn = home.store.read()?;
    let (txn, fleet) = txn.with_fleet()?;
    let (viewer, mut claimer) = (Viewer::new((txn, fleet), &home.data)?, Claimer::new(&home.repo));
    let subject = find(txn, id)?;

    let found = Causes::of(txn, fleet, subject.clone())?;
    let mut causes = Vec::new();
    for (root, node) in found.roots() {
        let mut view = viewer.task(node.clone(), false)?;
        if view.standing.group == Group::Ready
            && let Some(error) = claimer.refusal(txn, node)?
        {
            view.standing = Standing::refused(&error);
        }
        causes.push((root, view));
    }
    // What only a person can move comes first.
    causes.sort_by_key(|(_, view)| match view.standing.group {
        Group::NeedsYou => 0,
        Group::Draft => 1,
        Group::Ready => 2,
        _ => 3,
    });
    let (count, mut causes) = (causes.len(), causes.into_iter());
    let (root, cause) = causes.next().map_or_else(|| viewer.task(subject.clone(), false).map(|view| (0, view)), Ok)?;
    let chain: Vec<_> = found.chain_to(root).into_iter().map(|(link, id)| Step { link, id }).collect();

    let halted = !conducted && !fleet.is_idle() && matches!(cause.standing.group, Group::Running | Group::Waiting);
    let is_asked_for = !subject.status.is_unclaimed() || subject.is_folder() || txn.is_wanted(&subject.id)?;
    let next_action = match (&cause.standing.next_action, cause.standing.group) {
        (_, Group::Merged | Group::Done) => None,
        (_, Group::Cancelled) => Some(format!("fleetlane queue {}", cause.id)),
        (_, Group::Ready) if chain.iter().all(|step| step.link == Link::Child) => {
            Some(format!("fleetlane run {}", subject.id))
        }
        (_, Group::Ready) => Some("fleetlane run".to_owned()),
        (Some(action), Group::NeedsYou | Group::Draft) => Some(action.clone()),
        (Some(action), Group::Waiting) if ["held", "outside", "paused"].contains(&cause.standing.stage) && !halted => {
            Some(action.clone())
        }
        _ if halted || !is_asked_for => Some("fleetlane run".to_owned()),
        _ => Some(format!("fleetlane wait {}", subject.id)),
    };
    let other_causes = causes.take(OTHER_CAUSES_SHOWN).map(|(_, view)| view).collect();
    Ok(Why { id: subject.id, chain, cause, halted, next_action, other_causes, causes: count })
}
