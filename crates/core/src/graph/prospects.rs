//! Whether a task will still move without a person.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::{Link, Node, Source, waits};
use crate::fleet::Fleet;
use crate::id::TaskId;
use crate::task::Status;

/// A task's number, and whether it counts only as a parent.
type Key = (u64, bool);

/// True while the lane of one will go on, or while one and all that it waits for are on their way to being done.
/// `gets_a_lane` tells whether a conductor would claim a queued task when its time comes.
pub fn any_will_move<'i, S: Source, E: From<S::Error>>(
    source: &S,
    fleet: &Fleet,
    tasks: impl IntoIterator<Item = &'i TaskId> + Clone,
    gets_a_lane: impl FnMut(&Node) -> Result<bool, E>,
) -> Result<bool, E> {
    if tasks.clone().into_iter().filter_map(|task| fleet.lanes.get(task)).any(|lane| fleet.will_move(lane)) {
        return Ok(true);
    }
    // Whoever waits for a merge may look at its ticket next.
    let mut unanswered = fleet.common.controls.tickets.values().filter(|ticket| ticket.finding.is_none());
    if fleet.is_closing_a_ticket() && unanswered.any(|it| tasks.clone().into_iter().any(|task| *task == it.task)) {
        return Ok(true);
    }
    let mut prospects = Prospects { source, fleet, gets_a_lane, stuck: BTreeSet::new() };
    for task in tasks {
        if let Some(node) = source.node(task)?.filter(|node| node.status.is_unclaimed())
            && prospects.will_move(node)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

struct Prospects<'a, S, F> {
    source: &'a S,
    fleet: &'a Fleet,
    gets_a_lane: F,
    /// So that a long chain behind one held lane is walked once.
    stuck: BTreeSet<Key>,
}

impl<S: Source, E: From<S::Error>, F: FnMut(&Node) -> Result<bool, E>> Prospects<'_, S, F> {
    fn will_move(&mut self, node: Node) -> Result<bool, E> {
        let mut waiters: BTreeMap<Key, Option<Key>> = [((node.number, false), None)].into();
        let mut open = vec![(node, false)];
        while let Some((node, as_parent)) = open.pop() {
            let key = (node.number, as_parent);
            if self.stuck.contains(&key) || !(as_parent || self.is_on_its_way(&node)?) {
                self.stuck.extend(std::iter::successors(Some(key), |key| waiters.get(key).copied().flatten()));
                return Ok(false);
            }
            if !as_parent && !node.status.is_unclaimed() {
                continue;
            }
            for (link, other) in waits(self.source, &node, as_parent)? {
                if let Entry::Vacant(new) = waiters.entry((other.number, link == Link::Parent)) {
                    new.insert(Some(key));
                    open.push((other, link == Link::Parent));
                }
            }
        }
        Ok(true)
    }

    /// As far as the task itself goes.
    fn is_on_its_way(&mut self, node: &Node) -> Result<bool, E> {
        Ok(match node.status {
            Status::Draft | Status::Queued if node.is_folder() => node.unmet + node.open_children > 0,
            Status::Queued => node.marks.twin.is_none() && (self.gets_a_lane)(node)?,
            _ => self.fleet.lanes.get(&node.id).is_some_and(|lane| self.fleet.will_move(lane)),
        })
    }
}
