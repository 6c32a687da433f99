//! `pull`, `tick` and `release`.

use fleetlane_conductor::Result;
use fleetlane_conductor::ops::Job;
use fleetlane_core::outcome::{Report, ReportKind};
use serde_json::json;

use super::args::Released;
use crate::render::{Exit, Output, list};

pub fn pull(out: Output) -> Result<Exit> {
    let job = Job::current()?;
    out.print(&json!({"task": job.task, "brief": job.brief}), |page| page.paragraph(0, &job.brief))
}

pub fn tick(out: Output, number: usize, evidence: &str) -> Result<Exit> {
    let job = Job::current()?;
    let owed = job.tick(number, evidence)?;
    out.print(&json!({"task": job.task, "ticked": number, "owed": owed}), |page| {
        let left = if owed.is_empty() { String::new() } else { format!(" Still without evidence: {}.", list(&owed)) };
        page.line(format!("Ticked criterion {number} of {}.{left}", job.task));
    })
}

pub fn release(out: Output, result: Released, note: Option<String>) -> Result<Exit> {
    let (result, next) = match result {
        Released::Done => (ReportKind::Done, "the gates then judge it"),
        Released::Partial => (ReportKind::Partial, "the operator will get your note"),
        Released::Failed => (ReportKind::Failed, "the operator will get your note"),
        Released::Blocked => (ReportKind::Blocked, "the operator will get your note"),
    };
    let job = Job::current()?;
    let owed = job.release(&Report { result, note })?;
    out.print(&json!({"task": job.task, "result": result, "owed": owed}), |page| {
        page.line(match owed.as_slice() {
            [] => format!("Recorded {} as {result}. End your turn; {next}.", job.task),
            owed => format!(
                "This `done` does not count yet. Before you end your turn, run `fleetlane tick N --evidence TEXT` \
                 for criterion {}, or release as failed.",
                list(owed)
            ),
        });
    })
}
