//! `add`, `plan`, `queue`, `cancel`, `import` and `export`.

use std::io::Write;

use fleetlane_conductor::ops::{self, Add, Format, Objective, Queue};
use fleetlane_conductor::{Home, Result};
use fleetlane_core::forge::Selection;
use fleetlane_core::intake::Options;

use super::args::{ImportCommand, ImportOptions, IssueArgs, TaskCommand};
use super::edit::edit;
use crate::render::{self, DIM, Exit, Output, Tasks};

pub fn perform(command: TaskCommand, out: Output, home: &mut Home) -> Result<Exit> {
    match command {
        TaskCommand::Plan { objective, rework, repo } => {
            let mut say = |text: &str| out.aside(|page| page.styled(0, DIM, text));
            let planned = ops::plan(home, &Objective { input: objective, rework, repo }, &mut say)?;
            out.print(&planned, |page| page.planned(&planned))
        }
        TaskCommand::Add { inputs, draft, as_is, id, needs, parent, repo, writes } => {
            let added = ops::add(home, &Add { inputs, draft, as_is, id, needs, parent, repo, writes })?;
            out.print(&Tasks { tasks: &added }, |page| page.added(&added))
        }
        TaskCommand::Queue { ids, all: _, as_is, distinct } => {
            let queued = ops::queue(home, &Queue { ids, as_is, distinct })?;
            out.print(&queued, |page| page.queued(&queued.tasks))?;
            Ok(if queued.is_refused() { Exit::NeedsAPerson } else { Exit::Done })
        }
        TaskCommand::Edit(arguments) => edit(out, home, *arguments),
        TaskCommand::Cancel { ids, why } => cancel(out, home, &ids, &why),
        TaskCommand::Import(command) => import(out, home, command),
        TaskCommand::Export => export(out, home),
    }
}

pub fn cancel(out: Output, home: &mut Home, ids: &[String], why: &str) -> Result<Exit> {
    let cancelled = ops::cancel(home, ids, why)?;
    out.print(&cancelled, |page| {
        page.tasks(0, &cancelled.tasks);
        if !cancelled.left_waiting.is_empty() {
            page.heading("Needs you");
            page.tasks(2, &cancelled.left_waiting);
        }
    })
}

fn import(out: Output, home: &mut Home, command: ImportCommand) -> Result<Exit> {
    let options = |ImportOptions { queue, as_is }| Options { queue, as_is };
    let (imported, unit) = match command {
        ImportCommand::Beads(from) => (ops::import(home, Format::Beads, &from.file, options(from.options))?, "record"),
        ImportCommand::Fleetlane(from) => {
            (ops::import(home, Format::Fleetlane, &from.file, options(from.options))?, "line")
        }
        ImportCommand::Issues(IssueArgs { numbers, labels, milestone, repo, options: flags }) => {
            let selection = Selection { numbers, labels, milestone };
            (ops::import_issues(home, repo.as_deref(), &selection, options(flags))?, "issue")
        }
    };
    out.print(&imported, |page| page.imported(&imported, unit))
}

fn export(out: Output, home: &mut Home) -> Result<Exit> {
    let (first, between, last) = if out.json { ("{\"tasks\":[", ",", "]}\n") } else { ("", "", "") };
    let mut stdout = std::io::BufWriter::new(std::io::stdout().lock());
    let (mut written, mut before) = (write!(stdout, "{first}"), "");
    ops::export(home, |task| {
        let end = if out.json { "" } else { "\n" };
        written = render::json(&task).and_then(|task| write!(stdout, "{before}{task}{end}"));
        before = between;
        written.is_ok()
    })?;
    render::finish(written.and_then(|()| write!(stdout, "{last}")).and_then(|()| stdout.flush()))
}
