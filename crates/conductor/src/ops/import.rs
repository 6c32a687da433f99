//! `import` and `export`.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use fleetlane_core::event::{Event, EventKind};
use fleetlane_core::graph::{Admitted, Entry, Intake, Source, Wanted};
use fleetlane_core::id::TaskId;
use fleetlane_core::intake::beads::{self, Tally};
use fleetlane_core::intake::export::{self, Exported};
use fleetlane_core::intake::{Line, Options};
use fleetlane_core::task::{Status, Task};
use fleetlane_store::Txn;
use jiff::Timestamp;
use serde::Serialize;

use crate::intake::{self, GraphFailure};
use crate::{Error, Home, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Beads,
    Fleetlane,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Imported {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    /// They differ from the file, and were started, finished or changed here.
    pub kept: Vec<TaskId>,
    /// They have been deleted in the other tracker.
    pub cancelled: Vec<TaskId>,
    /// Of the file's tasks, as they are now.
    pub statuses: BTreeMap<Status, usize>,
    pub without_criteria: Vec<TaskId>,
    pub twins: Vec<TaskId>,
    #[serde(flatten)]
    pub tally: Option<Tally>,
}

/// `path` may be `-`, for standard input.
pub fn import(home: &mut Home, format: Format, path: &Path, options: Options) -> Result<Imported> {
    read_and_store(home, format, path, options).map_err(|error| error.after("nothing was imported"))
}

fn read_and_store(home: &mut Home, format: Format, path: &Path, options: Options) -> Result<Imported> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    let read = match name.as_str() {
        "-" => std::io::stdin().read_to_end(&mut bytes),
        _ => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(|error| Error::usage(format!("{name}: {error}"), "name a file, such as .beads/issues.jsonl"))?;
    let text = intake::text(&name, bytes)?;
    let malformed = |error| Error::usage(format!("{name}: {error}"), "correct that, and import the file again");
    let (lines, tombstones, tally, from) = match format {
        Format::Fleetlane => (export::read(&text, options).map_err(malformed)?, Vec::new(), None, Intake::Export),
        Format::Beads => {
            let backlog = beads::read(&text, options).map_err(malformed)?;
            (backlog.entries, backlog.tombstones, Some(backlog.tally), Intake::Tracker)
        }
    };
    drop(text);
    let origin = |(line, entry): &Line| (entry.task.id.clone(), format!("{name}: line {line}"));
    let origins: Vec<_> = lines.iter().map(origin).collect();
    for ((_, entry), (_, origin)) in lines.iter().zip(&origins) {
        intake::vet(origin, entry.task.texts())?;
    }
    home.change_graph(|txn| {
        let deleted = deleted(txn, &tombstones)?;
        let cancelled = deleted.iter().map(|entry| entry.task.id.clone()).collect();
        let entries = lines.into_iter().map(|(_, entry)| entry).chain(deleted).collect();
        let imported = Imported { tally, cancelled, ..Imported::default() };
        let imported = store(txn, entries, from, imported).map_err(|failure| intake::blame(failure, &origins))?;
        if imported.added + imported.updated + imported.cancelled.len() > 0 {
            let text = format!("{} added and {} updated from {name}", imported.added, imported.updated);
            txn.append(&[Event { at: Timestamp::now(), task: None, kind: EventKind::Added, text }])?;
        }
        Ok(imported)
    })
}

fn store(txn: &Txn, entries: Vec<Entry>, from: Intake, mut imported: Imported) -> Result<Imported, GraphFailure> {
    let in_the_file = entries.len() - imported.cancelled.len();
    txn.edit(Timestamp::now(), |edit| {
        let admission = edit.admit(entries, from)?;
        imported.tally.iter_mut().for_each(|tally| tally.add(admission.loosened));
        for (id, result) in admission.results.into_iter().take(in_the_file) {
            let Some(node) = edit.node(&id)? else { continue };
            *imported.statuses.entry(node.status).or_default() += 1;
            if node.status.is_unclaimed() {
                imported.without_criteria.extend(node.is_vague().then(|| id.clone()));
                imported.twins.extend(node.marks.twin.as_ref().map(|_| id.clone()));
            }
            match result {
                Admitted::Added => imported.added += 1,
                Admitted::Updated => imported.updated += 1,
                Admitted::Unchanged => imported.unchanged += 1,
                Admitted::Kept => imported.kept.push(id),
            }
        }
        Ok(imported)
    })
}

/// Entries that end what an earlier import brought, so that its parent does not go on waiting for it.
fn deleted(txn: &Txn, tombstones: &[TaskId]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for id in tombstones {
        if txn.node(id)?.is_some_and(|node| node.id == *id && beads::follows_a_tombstone(&node)) {
            let task = Task { parent: None, ..intake::text_of(txn, id)? };
            entries.push(Entry::new(task, Wanted::Finished(Status::Cancelled)));
        }
    }
    Ok(entries)
}

/// Hands out every task, oldest first, until `take` has had enough.
pub fn export(home: &mut Home, mut take: impl FnMut(Exported) -> bool) -> Result<()> {
    Ok(home.store.read()?.each_task(|node, task| take(Exported::new(node, task)))?)
}
