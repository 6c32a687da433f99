//! `doctor`.

use std::path::Path;

use fleetlane_conductor::Result;
use fleetlane_conductor::ops::{self, Diagnosis, Placed};
use fleetlane_core::diagnosis::Level;
use fleetlane_core::event::count;

use crate::render::{BAD, DIM, Exit, GOOD, Output, PLAIN, Page, WARNING, cell};

pub fn doctor(out: Output, folder: &Path) -> Result<Exit> {
    let diagnosis = ops::doctor(folder)?;
    out.print(&diagnosis, |page| write(page, &diagnosis))?;
    Ok(if diagnosis.ok { Exit::Done } else { Exit::NeedsAPerson })
}

fn write(page: &mut Page, Diagnosis { findings, .. }: &Diagnosis) {
    for group in findings.chunk_by(|one, other| one.repo == other.repo) {
        if let Some(name) = &group[0].repo {
            page.heading(format!("Repository {name}"));
        }
        let mut rows = Vec::new();
        for Placed { finding, .. } in group {
            let level = match finding.level {
                Level::Ok => cell(GOOD, "ok"),
                Level::Warning => cell(WARNING, "warning"),
                Level::Stop => cell(BAD, "stop"),
            };
            let mut lines = finding.text.lines().filter(|line| !line.trim().is_empty());
            rows.push(vec![level, cell(DIM, &finding.subject), cell(PLAIN, lines.next().unwrap_or_default())]);
            let next = finding.next_action.iter().map(|action| cell(WARNING, format!("→ {action}")));
            let below = lines.map(|line| cell(PLAIN, line)).chain(next);
            rows.extend(below.map(|text| vec![cell(PLAIN, ""), cell(PLAIN, ""), text]));
        }
        page.table(0, rows);
    }
    let [stops, warnings] =
        [Level::Stop, Level::Warning].map(|level| findings.iter().filter(|it| it.finding.level == level).count());
    let subject = if stops == 0 { "Nothing".to_owned() } else { count(stops, "finding") };
    let warnings = if warnings == 0 { String::new() } else { format!("; {}", count(warnings, "warning")) };
    page.gap();
    page.line(format!("{subject} would stop a run{warnings}."));
}
