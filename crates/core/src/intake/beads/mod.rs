//! A beads backlog (`.beads/issues.jsonl`). Whatever does not become a task or an edge is counted.

mod field;
mod record;

use std::collections::{BTreeMap, BTreeSet};

use record::{Edge, Record};

use super::backlog::{UNKNOWN, count};
use super::{Backlog, Options, Tally, records};
use crate::graph::{Entry, Marks, Node, Wanted};
use crate::id::TaskId;
use crate::task::{Status, Task, TaskFileError};

impl Tally {
    fn leave_out(&mut self, found: &Found, reason: &str) {
        count(&mut self.left_out, reason, 1);
        self.edges_left_out += found.edges.len();
    }
}

const NO_ID: &str = "without a usable id";

struct Found {
    line: usize,
    record: Record,
    edges: Vec<Edge>,
}

pub fn read(text: &str, options: Options) -> Result<Backlog, TaskFileError> {
    let mut backlog = Backlog::default();
    let (mut tasks, mut taken, mut left_out) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for found in newest_versions(text, &mut backlog.tally)? {
        let reason = match found.record.task_id() {
            Ok(id) if taken.insert(id.as_str().to_lowercase()) => {
                tasks.push((found.record.created(), id, found));
                continue;
            }
            Ok(_) => NO_ID.to_owned(),
            Err(reason) => reason,
        };
        backlog.tally.leave_out(&found, &reason);
        let id = found.record.id();
        backlog.tombstones.extend(id.as_ref().filter(|_| reason == "tombstone").and_then(|id| id.parse().ok()));
        if reason == NO_ID {
            backlog.tally.lines_without_id.push(found.line);
        }
        left_out.extend(id);
    }
    backlog.tally.lines_without_id.sort_unstable();
    // Age is the last word on rank. A record that does not tell its own counts as new.
    tasks.sort_by_key(|(created, _, found)| (created.is_none(), *created, found.line));
    for (_, id, Found { line, record, edges }) in tasks {
        let status = record.status();
        let (mut task, unread) = record.into_task(id);
        unread.iter().for_each(|key| count(&mut backlog.tally.fields_as_notes, key, 1));
        edges.iter().for_each(|edge| add_edge(&mut task, edge, &left_out, &mut backlog.tally));
        let mut seen = BTreeSet::new();
        backlog.tally.edges_left_out += task.needs.extract_if(.., |need| !seen.insert(need.clone())).count();
        backlog.tally.edges_kept += task.needs.len() + usize::from(task.parent.is_some());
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

/// Whether deleting its record cancels a task. One that was started or changed here is no longer the tracker's.
pub fn follows_a_tombstone(node: &Node) -> bool {
    node.marks.imported && !node.marks.edited && !node.claimed && node.status.is_unclaimed()
}

/// A merge of two branches can leave two versions of one record.
fn newest_versions(text: &str, tally: &mut Tally) -> Result<Vec<Found>, TaskFileError> {
    let (mut all, mut places) = (Vec::<Found>::new(), BTreeMap::new());
    for record in records::<Record>(text) {
        let (line, mut record) = record?;
        if record.is_fleetlanes() {
            return Err(TaskFileError::at(line, "it is from `fleetlane export`: use `fleetlane import fleetlane`"));
        }
        let mut found = Found { line, edges: record.take_edges(), record };
        tally.records += 1;
        tally.edges += found.edges.len();
        let place = found.record.id().map_or(all.len(), |id| *places.entry(id).or_insert(all.len()));
        let Some(other) = all.get_mut(place) else {
            all.push(found);
            continue;
        };
        if found.record.updated() >= other.record.updated() {
            std::mem::swap(other, &mut found);
        }
        tally.leave_out(&found, "outdated");
    }
    Ok(all)
}

fn add_edge(task: &mut Task, Edge { kind, to }: &Edge, left_out: &BTreeSet<String>, tally: &mut Tally) {
    let reason = match (kind.as_str(), to.parse::<TaskId>()) {
        _ if left_out.contains(to) => return tally.edges_left_out += 1,
        ("blocks", Ok(need)) => return task.needs.push(need),
        ("parent-child", Ok(parent)) => match &task.parent {
            None => return task.parent = Some(parent),
            Some(first) if *first == parent => return tally.edges_left_out += 1,
            Some(_) => "to a further parent",
        },
        ("blocks" | "parent-child", Err(_)) => UNKNOWN,
        _ => kind,
    };
    count(&mut tally.edges_as_notes, reason, 1);
    task.notes.push(format!("In beads it has a {kind} edge to {to}."));
}
