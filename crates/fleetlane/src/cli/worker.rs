//! `pull` and `release`.

use fleetlane_conductor::Result;
use fleetlane_conductor::ops::Job;
use fleetlane_core::outcome::{Report, ReportKind};
use serde_json::json;

use super::args::Released;
use crate::render::{Exit, Output};

pub fn pull(out: Output) -> Result<Exit> {
    let job = Job::current()?;
    out.print(&json!({"task": job.task, "brief": job.brief}), |page| page.paragraph(0, &job.brief))
}

pub fn release(out: Output, result: Released, note: Option<String>) -> Result<Exit> {
    let (result, next) = match result {
        Released::Done => (ReportKind::Done, "the gates then judge the change"),
        Released::Partial => (ReportKind::Partial, "the operator will get your note"),
        Released::Failed => (ReportKind::Failed, "the operator will get your note"),
        Released::Blocked => (ReportKind::Blocked, "the operator will get your note"),
    };
    let job = Job::current()?;
    job.release(&Report { result, note })?;
    out.print(&json!({"task": job.task, "result": result}), |page| {
        page.line(format!("Recorded {} as {result}. End your turn; {next}.", job.task));
    })
}
