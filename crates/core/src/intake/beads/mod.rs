//! A beads backlog (`.beads/issues.jsonl`). Whatever does not become a task or an edge is counted.

mod record;

use std::collections::btree_map::Entry as Place;
use std::collections::{BTreeMap, BTreeSet};

use record::{Dependency, Record};
use serde::Serialize;

use super::{Line, Options, records};
use crate::graph::{Entry, Loosened, Marks, Wanted};
use crate::id::TaskId;
use crate::task::{Status, Task, TaskFileError};

#[derive(Debug, Default)]
pub struct Backlog {
    /// Oldest first.
    pub entries: Vec<Line>,
    /// Records that were deleted in beads.
    pub tombstones: Vec<TaskId>,
    pub tally: Tally,
}

/// Counts, each by its reason.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub records: usize,
    pub left_out: BTreeMap<String, usize>,
    /// Tasks that stay drafts because of their status.
    pub parked: BTreeMap<String, usize>,
    pub edges: usize,
    pub edges_as_notes: BTreeMap<String, usize>,
    /// From or to a record that is left out, or given twice.
    pub edges_left_out: usize,
}

fn count(counts: &mut BTreeMap<String, usize>, reason: &str, more: usize) {
    if more > 0 {
        *counts.entry(reason.to_owned()).or_default() += more;
    }
}

impl Tally {
    /// Adds what only the whole graph could tell.
    pub fn add(&mut self, loosened: Loosened) {
        count(&mut self.edges_as_notes, "closing a cycle", loosened.cyclic);
        count(&mut self.edges_as_notes, UNKNOWN, loosened.unknown);
    }

    fn leave_out(&mut self, record: &Record, reason: &str) {
        count(&mut self.left_out, reason, 1);
        self.edges_left_out += record.dependencies.as_ref().map_or(0, Vec::len);
    }
}

const UNKNOWN: &str = "to an unknown id";

pub fn read(text: &str, options: Options) -> Result<Backlog, TaskFileError> {
    let mut backlog = Backlog::default();
    let (mut tasks, mut left_out) = (Vec::new(), BTreeSet::new());
    for (line, record) in newest_versions(text, &mut backlog.tally)? {
        let Some(reason) = record.left_out_as() else {
            tasks.push((record.created().map_err(|why| TaskFileError::at(line, why))?, line, record));
            continue;
        };
        backlog.tally.leave_out(&record, &reason);
        backlog.tombstones.extend(record.id.as_ref().filter(|_| reason == "tombstone").and_then(|id| id.parse().ok()));
        left_out.extend(record.id);
    }
    // Age is the last word on rank. A record that does not tell its own counts as new.
    tasks.sort_by_key(|(created, line, _)| (created.is_none(), *created, *line));
    for (_, line, mut record) in tasks {
        let (status, edges) = (record.status(), record.dependencies.take().unwrap_or_default());
        let mut task = record.into_task().map_err(|why| TaskFileError::at(line, why))?;
        edges.iter().for_each(|edge| add_edge(&mut task, edge, &left_out, &mut backlog.tally));
        let (wanted, parked) = match status.as_str() {
            "closed" => (Wanted::Finished(Status::Done), None),
            "open" => (if options.queue { Wanted::Queued } else { Wanted::Draft }, None),
            _ => (Wanted::Draft, Some(status)),
        };
        parked.iter().for_each(|status| count(&mut backlog.tally.parked, status, 1));
        let marks = Marks { imported: true, parked, ..Marks::default() };
        backlog.entries.push((line, Entry { task, wanted, as_is: options.as_is, marks }));
    }
    Ok(backlog)
}

/// A merge of two branches can leave two versions of one record.
fn newest_versions(text: &str, tally: &mut Tally) -> Result<Vec<(usize, Record)>, TaskFileError> {
    let (mut found, mut places) = (Vec::new(), BTreeMap::new());
    for record in records::<Record>(text) {
        let (line, mut record) = record?;
        tally.records += 1;
        tally.edges += record.dependencies.as_ref().map_or(0, Vec::len);
        match record.id.clone().map(|id| places.entry(id)) {
            Some(Place::Occupied(place)) => {
                let (other_line, other): &mut (usize, Record) = &mut found[*place.get()];
                let updated = |record: &Record, line| record.updated().map_err(|why| TaskFileError::at(line, why));
                if updated(&record, line)? >= updated(other, *other_line)? {
                    *other_line = line;
                    std::mem::swap(other, &mut record);
                }
                tally.leave_out(&record, "outdated");
            }
            place => {
                place.map(|place| place.or_insert(found.len()));
                found.push((line, record));
            }
        }
    }
    Ok(found)
}

fn add_edge(task: &mut Task, edge: &Dependency, left_out: &BTreeSet<String>, tally: &mut Tally) {
    let (kind, other) = (edge.kind(), edge.depends_on_id.trim());
    let reason = match (kind.as_str(), other.parse::<TaskId>()) {
        _ if left_out.contains(other) => return tally.edges_left_out += 1,
        ("blocks", Ok(need)) if task.needs.contains(&need) => return tally.edges_left_out += 1,
        ("blocks", Ok(need)) => return task.needs.push(need),
        ("parent-child", Ok(parent)) if task.parent.is_none() => return task.parent = Some(parent),
        ("parent-child", Ok(_)) => "to a further parent",
        ("blocks" | "parent-child", Err(_)) => UNKNOWN,
        _ => &kind,
    };
    count(&mut tally.edges_as_notes, reason, 1);
    task.notes.push(format!("In beads it has a {kind} edge to {other}."));
}
