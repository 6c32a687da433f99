//! Whether a task will still move without a person.

use std::collections::BTreeSet;

use fleetlane_core::fleet::Fleet;
use fleetlane_core::graph::Source;
use fleetlane_core::id::TaskId;
use fleetlane_core::task::Status;
use fleetlane_store::Txn;

use crate::Result;
use crate::claim::Claimer;

/// True while its lane is unsettled, or while it and all that it needs are on their way to being done.
pub(crate) fn will_move(txn: &Txn, fleet: &Fleet, claimer: &mut Claimer, task: &TaskId) -> Result<bool> {
    if let Some(lane) = fleet.lanes.get(task) {
        return Ok(!fleet.is_settled(lane));
    }
    let (mut open, mut seen) = (vec![task.clone()], BTreeSet::new());
    while let Some(id) = open.pop() {
        let Some(node) = txn.node(&id)? else { return Ok(false) };
        let on_its_way = match (node.status, fleet.lanes.get(&id)) {
            (Status::Done, _) => id != *task,
            (Status::Queued, _) if txn.is_wanted(&id)? => {
                open.extend(node.needs.iter().filter(|need| seen.insert((*need).clone())).cloned());
                !node.is_ready() || claimer.claims(txn, &[node])?.iter().all(Result::is_ok)
            }
            (_, lane) => lane.is_some_and(|lane| !fleet.is_settled(lane)),
        };
        if !on_its_way {
            return Ok(false);
        }
    }
    Ok(true)
}
