//! `queue`: the operator approves drafts.

use fleetlane_core::decision::Choice;
use fleetlane_core::graph::Approval;
use fleetlane_core::mandate::Mandate;
use fleetlane_core::task::Status;
use serde::Serialize;

use crate::find::find;
use crate::view::{TaskView, Viewer};
use crate::{Error, Home, Kind, Result, intake, mandate};

#[derive(Clone, Debug, Default)]
pub struct Queue {
    /// With none, every draft.
    pub ids: Vec<String>,
    pub as_is: bool,
    pub distinct: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Queued {
    pub tasks: Vec<TaskView>,
}

impl Queued {
    /// Whether a premise kept a task back. One that is handed back for want of criteria is no refusal.
    pub fn is_refused(&self) -> bool {
        self.tasks
            .iter()
            .any(|task| task.status == Status::Draft && task.premise.as_ref().is_some_and(|it| !it.passes()))
    }
}

/// Queues these tasks, and the drafts below them.
pub fn queue(home: &mut Home, request: &Queue) -> Result<Queued> {
    if request.distinct {
        mandate::require(Mandate::Decide, "telling twins apart")?;
    }
    let (repo, data) = (home.repo.clone(), home.data.clone());
    let distinct = request.distinct.then(|| intake::decision(&repo, Choice::Distinct, "queue --distinct"));
    let approval = Approval { as_is: request.as_is, distinct };
    home.change_graph(|txn| {
        let nodes = request.ids.iter().map(|id| find(txn, id)).collect::<Result<Vec<_>>>()?;
        if nodes.iter().any(|node| node.status == Status::Cancelled) {
            mandate::require(Mandate::Retry, "bringing a cancelled task back")?;
        }
        let named: Vec<_> = nodes.into_iter().map(|node| node.id).collect();
        let fleet = txn.fleet()?;
        if let Some(id) = named.iter().find(|id| fleet.lanes.get(id).is_some_and(|lane| lane.is_finished())) {
            return Err(Error::new(Kind::Refused, format!("the lane of {id} is still ending"), "fleetlane run"));
        }
        let drafts = if named.is_empty() { txn.drafts()? } else { Vec::new() };
        let ids = intake::edit(txn, &repo, |edit| edit.queue(&named, &drafts, &approval))??;
        Ok(Queued { tasks: Viewer::new(txn.with_fleet()?, &data)?.tasks(&ids)? })
    })
}
