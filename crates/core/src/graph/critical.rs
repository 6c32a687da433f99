//! The critical path of work that has been done: the chain that decided when it ended.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::id::TaskId;

pub struct Worked<'a> {
    pub id: &'a TaskId,
    pub needs: &'a [TaskId],
    pub parent: Option<&'a TaskId>,
    /// When its lane began and when it last moved. A task without a lane takes no time of its own.
    pub span: Option<(Timestamp, Timestamp)>,
}

/// From the lane that ended last, back through whatever each had waited for longest. The first comes first.
pub fn critical_path(tasks: &[Worked]) -> Vec<TaskId> {
    let by_id: BTreeMap<_, _> = tasks.iter().map(|task| (task.id, task)).collect();
    let mut children: BTreeMap<_, Vec<_>> = BTreeMap::new();
    tasks
        .iter()
        .filter_map(|task| Some((task.parent?, task.id)))
        .for_each(|(parent, id)| children.entry(parent).or_default().push(id));
    let waits_for = |task: &Worked| -> Vec<&Worked> {
        let own = by_id.get(task.id).copied();
        let line = std::iter::successors(own, |task| by_id.get(task.parent?).copied());
        let ids = line.flat_map(|task| task.needs).chain(children.get(task.id).into_iter().flatten().copied());
        ids.filter_map(|id| by_id.get(id).copied()).collect()
    };

    let end = |task: &&Worked| task.span.map(|(_, end)| end);
    let (mut path, mut next) = (Vec::new(), tasks.iter().filter(|task| task.span.is_some()).max_by_key(end));
    let mut seen = BTreeSet::new();
    while let Some(task) = next.take() {
        path.push(task.id.clone());
        let mut open = waits_for(task);
        while let Some(earlier) = open.pop() {
            match earlier.span {
                Some(_) => next = next.into_iter().chain([earlier]).max_by_key(end),
                None if seen.insert(earlier.id) => open.extend(waits_for(earlier)),
                None => {}
            }
        }
    }
    path.reverse();
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_the_latest_wait_through_parents_and_inherited_needs() {
        let id = |text: &str| text.parse::<TaskId>().unwrap();
        let rows = [
            ("quick", "", None, Some(2)),
            ("slow", "", None, Some(5)),
            ("folder", "quick slow", None, None),
            ("early", "", Some("folder"), Some(6)),
            ("late", "", Some("folder"), Some(8)),
            ("last", "folder quick", None, Some(9)),
            ("unstarted", "last", None, None),
        ];
        let rows = rows.map(|(own, needs, parent, end)| {
            (id(own), needs.split_whitespace().map(id).collect::<Vec<_>>(), parent.map(id), end)
        });
        let tasks = rows.each_ref().map(|(id, needs, parent, end)| {
            let span = end.map(|end| (Timestamp::UNIX_EPOCH, Timestamp::from_second(end).unwrap()));
            Worked { id, needs, parent: parent.as_ref(), span }
        });
        assert_eq!(critical_path(&tasks), ["slow", "late", "last"].map(id));
        assert_eq!(critical_path(&tasks[6..]), []);
    }
}
