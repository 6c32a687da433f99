//! Adding a batch of tasks: all of it, or none.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Edit, Node, Source};
use crate::id::TaskId;
use crate::task::{Status, Task};

pub const MAX_TASKS: u64 = 1_000_000;

#[derive(Clone, Debug)]
pub struct Entry {
    pub task: Task,
    pub draft: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Admitted {
    Added,
    Updated,
    Unchanged,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("two tasks have the id {0}")]
    Twice(TaskId),
    #[error("{task} needs {need}, and there is no such task")]
    UnknownNeed { task: TaskId, need: TaskId },
    #[error("these tasks need each other: {}", show_cycle(.0))]
    Cycle(Vec<TaskId>),
    #[error("{task} is {status}, so its text and needs can no longer change")]
    Frozen { task: TaskId, status: Status },
    #[error("a graph holds at most {MAX_TASKS} tasks")]
    TooMany,
}

fn show_cycle(cycle: &[TaskId]) -> String {
    const SHOWN: usize = 20;
    let shown = cycle.iter().take(SHOWN).map(TaskId::as_str).collect::<Vec<_>>().join(" → ");
    if cycle.len() > SHOWN { format!("{shown} → … ({} tasks in all)", cycle.len() - 1) } else { shown }
}

impl<S: Source> Edit<'_, S> {
    /// Says what became of each entry. After a rejection the edit must be dropped.
    pub fn admit(&mut self, batch: Vec<Entry>) -> Result<Result<Vec<Admitted>, Rejection>, S::Error> {
        let last_stored = self.source.last_number()?;
        let mut number = last_stored;
        let (mut results, mut seen, mut old_needs) = (Vec::new(), BTreeSet::new(), Vec::new());
        for Entry { mut task, draft } in batch {
            let old = self.source.node(&task.id)?;
            if !seen.insert(task.id.as_str().to_lowercase()) || old.as_ref().is_some_and(|old| old.id != task.id) {
                return Ok(Err(Rejection::Twice(task.id)));
            }
            let mut distinct = BTreeSet::new();
            task.needs.retain(|need| distinct.insert(need.clone()));
            // A task without criteria cannot be judged, so it is handed back.
            let status = if draft || task.criteria.is_empty() { Status::Draft } else { Status::Queued };
            let Some(old) = old else {
                number += 1;
                results.push(Admitted::Added);
                self.write(task, number, status, 0);
                continue;
            };
            let status = if old.status.is_unclaimed() { status } else { old.status };
            let stored = self.source.task(&task.id)?;
            if stored.as_ref() == Some(&task) && (status == old.status || status == Status::Draft) {
                results.push(Admitted::Unchanged);
            } else if status.is_unclaimed()
                || (!status.is_finished() && stored.is_some_and(|stored| same_ask(&stored, &task)))
            {
                results.push(Admitted::Updated);
                old_needs.extend(old.needs);
                self.write(task, old.number, status, old.chain);
            } else {
                return Ok(Err(Rejection::Frozen { task: task.id, status }));
            }
        }
        if number > MAX_TASKS {
            return Ok(Err(Rejection::TooMany));
        }
        if let Some(unknown) = self.count_unmet()? {
            return Ok(Err(unknown));
        }
        // A stored task cannot need a new one, so only an update can close a cycle through stored tasks.
        let order = match self.order(results.contains(&Admitted::Updated))? {
            Ok(order) => order,
            Err(cycle) => return Ok(Err(Rejection::Cycle(cycle))),
        };
        self.lengthen(&order)?;
        self.shorten(&old_needs)?;
        Ok(Ok(results))
    }

    fn write(&mut self, task: Task, number: u64, status: Status, chain: u32) {
        for need in &task.needs {
            self.new_dependents.entry(need.clone()).or_default().push(task.id.clone());
        }
        let Task { id, title, priority, needs, .. } = &task;
        self.put(Node {
            id: id.clone(),
            number,
            title: title.clone(),
            status,
            priority: *priority,
            needs: needs.clone(),
            unmet: 0,
            chain,
        });
        self.changes.tasks.push(task);
    }

    fn count_unmet(&mut self) -> Result<Option<Rejection>, S::Error> {
        for task in &self.changes.tasks {
            let mut unmet = 0;
            for need in &task.needs {
                match self.node(need)?.filter(|node| node.id == *need) {
                    Some(node) => unmet += u32::from(node.status != Status::Done),
                    None => return Ok(Some(Rejection::UnknownNeed { task: task.id.clone(), need: need.clone() })),
                }
            }
            if let Some(node) = self.changes.nodes.get_mut(&task.id) {
                node.unmet = unmet;
            }
        }
        Ok(None)
    }

    /// The written tasks, each after its needs, or a cycle. It keeps its own stack, as a chain can be very deep.
    fn order(&self, through_stored: bool) -> Result<Result<Vec<TaskId>, Vec<TaskId>>, S::Error> {
        let mut finished: BTreeMap<TaskId, bool> = BTreeMap::new();
        let mut order = Vec::new();
        let mut path: Vec<(TaskId, Vec<TaskId>)> = Vec::new();
        let mut roots = self.changes.tasks.iter().map(|task| task.id.clone());
        loop {
            let next = match path.last_mut() {
                Some((_, needs)) => needs.pop(),
                None => roots.next(),
            };
            let Some(id) = next else {
                let Some((id, _)) = path.pop() else { return Ok(Ok(order)) };
                finished.insert(id.clone(), true);
                order.push(id);
                continue;
            };
            match finished.get(&id) {
                Some(false) => {
                    let cycle = path.into_iter().map(|(id, _)| id).skip_while(|on_path| *on_path != id);
                    return Ok(Err(cycle.chain([id.clone()]).collect()));
                }
                None if through_stored || self.changes.nodes.contains_key(&id) => {
                    let needs = self.node(&id)?.map(|node| node.needs).unwrap_or_default();
                    finished.insert(id.clone(), false);
                    path.push((id, needs));
                }
                _ => {}
            }
        }
    }
}

/// Whether two versions differ only in their bounds, which `retry` can adopt.
fn same_ask(a: &Task, b: &Task) -> bool {
    let ask = |task: &Task| Task {
        role: None,
        writes: vec![],
        must_not_touch: vec![],
        checks: vec![],
        priority: 0,
        ..task.clone()
    };
    ask(a) == ask(b)
}
