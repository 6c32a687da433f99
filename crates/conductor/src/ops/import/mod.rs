//! `import` and `export`.

mod issues;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use fleetlane_core::event::{Event, EventKind};
use fleetlane_core::graph::{Admitted, Entry, Intake, Source, Wanted};
use fleetlane_core::id::TaskId;
use fleetlane_core::intake::beads;
use fleetlane_core::intake::export::{self, Exported};
use fleetlane_core::intake::{Backlog, Line, Options, Tally};
use fleetlane_core::task::{Status, Task};
use fleetlane_store::Txn;
pub use issues::import_issues;
use jiff::Timestamp;
use serde::Serialize;

use crate::intake::{self, GraphFailure};
use crate::{Error, Home, Result};

const NOTHING: &str = "nothing was imported";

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
    /// They differ from their source, and were started, finished or changed here.
    pub kept: Vec<TaskId>,
    /// They have been deleted in the other tracker.
    pub cancelled: Vec<TaskId>,
    /// Of the source's tasks, as they are now.
    pub statuses: BTreeMap<Status, usize>,
    pub without_criteria: Vec<TaskId>,
    pub twins: Vec<TaskId>,
    #[serde(flatten)]
    pub tally: Option<Tally>,
}

/// `path` may be `-`, for standard input.
pub fn import(home: &mut Home, format: Format, path: &Path, options: Options) -> Result<Imported> {
    read_and_store(home, format, path, options).map_err(|error| error.after(NOTHING))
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
    let (backlog, from) = match format {
        Format::Fleetlane => (
            Backlog { entries: export::read(&text, options).map_err(malformed)?, ..Backlog::default() },
            Intake::Export,
        ),
        Format::Beads => (beads::read(&text, options).map_err(malformed)?, Intake::Tracker),
    };
    drop(text);
    take_in(home, backlog, from, &name, |line| format!("{name}: line {line}"))
}

/// `place` tells where in the source `name` an entry was.
fn take_in(
    home: &mut Home,
    backlog: Backlog,
    from: Intake,
    name: &str,
    place: impl Fn(usize) -> String,
) -> Result<Imported> {
    let Backlog { entries: lines, tombstones, tally } = backlog;
    let tally = (from == Intake::Tracker).then_some(tally);
    let origins: Vec<_> = lines.iter().map(|(line, entry): &Line| (entry.task.id.clone(), place(*line))).collect();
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
    let in_the_source = entries.len() - imported.cancelled.len();
    txn.edit(Timestamp::now(), |edit| {
        let admission = edit.admit(entries, from)?;
        imported.tally.iter_mut().for_each(|tally| tally.add(admission.loosened));
        for (id, result) in admission.results.into_iter().take(in_the_source) {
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
