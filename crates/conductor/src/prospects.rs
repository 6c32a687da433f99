//! Whether a task will still move without a person.

use std::collections::{HashMap, HashSet};

use fleetlane_core::fleet::Fleet;
use fleetlane_core::graph::{Link, Node, Source, waits};
use fleetlane_core::id::TaskId;
use fleetlane_core::task::Status;
use fleetlane_store::Txn;

use crate::Result;
use crate::claim::Claimer;

/// True while the lane of one will go on, or while one and all that it waits for are on their way to being done.
pub(crate) fn any_will_move<'i>(
    (txn, fleet): (&Txn, &Fleet),
    claimer: &mut Claimer,
    tasks: impl IntoIterator<Item = &'i TaskId> + Clone,
) -> Result<bool> {
    if tasks.clone().into_iter().filter_map(|task| fleet.lanes.get(task)).any(|lane| fleet.will_move(lane)) {
        return Ok(true);
    }
    // Whoever waits for a merge may look at its ticket next.
    let mut unanswered = fleet.common.controls.tickets.values().filter(|ticket| ticket.finding.is_none());
    if fleet.is_closing_a_ticket() && unanswered.any(|it| tasks.clone().into_iter().any(|task| *task == it.task)) {
        return Ok(true);
    }
    let mut prospects = Prospects { txn, fleet, claimer, stuck: HashSet::new() };
    for task in tasks {
        if let Some(node) = txn.node(task)?.filter(|node| node.status.is_unclaimed())
            && prospects.will_move(node)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A task's number, and whether it counts only as a parent.
type Key = (u64, bool);

struct Prospects<'a> {
    txn: &'a Txn<'a>,
    fleet: &'a Fleet,
    claimer: &'a mut Claimer,
    /// So that a long chain behind one held lane is walked once.
    stuck: HashSet<Key>,
}

impl Prospects<'_> {
    fn will_move(&mut self, node: Node) -> Result<bool> {
        let mut waiters: HashMap<Key, Option<Key>> = [((node.number, false), None)].into();
        let mut open = vec![(node, false)];
        while let Some((node, as_parent)) = open.pop() {
            let key = (node.number, as_parent);
            if self.stuck.contains(&key) || !(as_parent || self.is_on_its_way(&node)?) {
                self.stuck.extend(std::iter::successors(Some(key), |key| waiters.get(key).copied().flatten()));
                return Ok(false);
            }
            for (link, other) in
                if as_parent || node.status.is_unclaimed() { waits(self.txn, &node, as_parent)? } else { Vec::new() }
            {
                if let std::collections::hash_map::Entry::Vacant(new) =
                    waiters.entry((other.number, link == Link::Parent))
                {
                    new.insert(Some(key));
                    open.push((other, link == Link::Parent));
                }
            }
        }
        Ok(true)
    }

    /// As far as the task itself goes.
    fn is_on_its_way(&mut self, node: &Node) -> Result<bool> {
        Ok(match node.status {
            Status::Draft | Status::Queued if node.is_folder() => node.unmet + node.open_children > 0,
            Status::Queued if node.marks.twin.is_none() && self.txn.is_wanted(&node.id)? => {
                !node.is_ready() || self.claimer.claims(self.txn, std::slice::from_ref(node))?.iter().all(Result::is_ok)
            }
            _ => self.fleet.lanes.get(&node.id).is_some_and(|lane| self.fleet.will_move(lane)),
        })
    }
}
