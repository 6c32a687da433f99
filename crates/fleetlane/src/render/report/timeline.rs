//! The lanes over time, as SVG: a row for each, with a bar for each job.

use std::collections::HashSet;
use std::fmt::Write;

use fleetlane_conductor::ops::Record;
use fleetlane_core::lane::JobKind;
use fleetlane_core::outcome::Ending;
use jiff::Timestamp;

use super::html::escape;
use super::{length, spans, whole_span};
use crate::render::job_title;
use crate::render::time::brief_duration;

const LABELS: f64 = 170.0;
const WIDTH: f64 = 880.0;
const ROW: usize = 20;
const STEPS: [u64; 14] = [1, 2, 5, 10, 30, 60, 120, 300, 900, 1800, 3600, 10_800, 43_200, 86_400];

pub(super) fn draw(record: &Record) -> Option<String> {
    let (began, ended) = whole_span(record)?;
    let seconds = ended.duration_since(began).as_secs_f64().max(1.0);
    let x = |at: Timestamp| LABELS + at.duration_since(began).as_secs_f64() / seconds * WIDTH;
    let (mut rows, critical): (Vec<_>, HashSet<_>) = (spans(record).collect(), record.critical_path.iter().collect());
    rows.sort_by_key(|(_, (from, _))| *from);

    let (height, mut svg) = ((rows.len() + 1) * ROW, String::new());
    let step = STEPS.into_iter().find(|step| seconds / *step as f64 <= 10.0).unwrap_or(seconds as u64 / 10);
    for mark in (0..=seconds as u64).step_by(step as usize) {
        let (at, label) = (LABELS + mark as f64 / seconds * WIDTH, brief_duration(mark));
        let _ = writeln!(
            svg,
            r#"<path class="rule" d="M{at:.0} 16V{height}"/><text x="{at:.0}" y="12" text-anchor="middle">{label}</text>"#
        );
    }
    for ((task, span), top) in rows.iter().zip((ROW..).step_by(ROW)) {
        let (id, Some(lane)) = (escape(task.id.as_str()), &task.lane) else { continue };
        let bar = |class: &str, (from, to): (Timestamp, Timestamp), title: &str| {
            let (left, width) = (x(from), (x(to) - x(from)).max(3.0));
            let title = format!("{} ({})", escape(title), length((from, to)));
            format!(
                r#"<rect class="{class}" x="{left:.1}" y="{}" width="{width:.1}" height="14"><title>{title}</title></rect>"#,
                top + 3
            )
        };
        let (class, label) =
            (if critical.contains(&task.id) { "critical" } else { "" }, super::graph::fitted(task.id.as_str()));
        let _ = write!(svg, r##"<a href="#lane-{id}"><text class="{class}" y="{}">{label}</text>"##, top + 14);
        svg += &bar("span", *span, &task.title);
        for job in lane.evidence.iter().flat_map(|evidence| &evidence.jobs) {
            let class = match job.kind {
                _ if job.ending.as_ref().is_some_and(|ending| *ending != Ending::SUCCESS) => "failed",
                JobKind::Worker { .. } => "worker",
                JobKind::Check { .. } => "check",
                JobKind::Review { .. } => "review",
                JobKind::Setup => "setup",
            };
            svg += &bar(class, (job.began_at, job.ended_at.unwrap_or(span.1)), &job_title(job));
        }
        svg.extend(lane.merge.iter().map(|merge| bar("merged", (merge.merged_at, merge.merged_at), "merged")));
        svg += "</a>\n";
    }
    let legend = ["setup", "worker", "check", "review", "failed", "merged"]
        .map(|it| format!(r#"<span class="tag {it}">{it}</span> "#));
    Some(format!(
        r#"<p class="legend">{} Grey is waiting, and orange names are the critical path.</p>
<div class="scroll"><svg role="img" aria-label="The lanes over time" width="{}" height="{height}">{svg}</svg></div>"#,
        legend.concat(),
        LABELS + WIDTH + 30.0
    ))
}
