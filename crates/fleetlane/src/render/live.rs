//! A run's progress: a line an event, and on a terminal the running lanes below them.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::time::Duration;

use fleetlane_conductor::Error;
use fleetlane_conductor::ops::Progress;
use fleetlane_conductor::view::{TaskView, in_local_time};
use fleetlane_core::event::{Event, EventKind, count};
use fleetlane_core::id::TaskId;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::Output;
use super::page::{BAD, BUSY, Cell, DIM, GOOD, PLAIN, Page, WARNING, cell};
use super::tasks::row;

const REFRESH: Duration = Duration::from_millis(500);

pub struct Live<'a> {
    out: Output<'a>,
    /// The running lanes.
    footer: Option<ProgressBar>,
    /// The widest id so far, so that lines stay in columns.
    id_width: usize,
}

/// With `id_width`, the row names its task.
pub fn event_row(event: &Event, time: &str, id_width: Option<usize>) -> Vec<Cell> {
    let (style, word) = match event.kind {
        EventKind::Added => (DIM, "added"),
        EventKind::Edited => (DIM, "edited"),
        EventKind::Premise => (PLAIN, "premise"),
        EventKind::Queued => (DIM, "queued"),
        EventKind::Claimed => (DIM, "claimed"),
        EventKind::Collision => (WARNING, "collision"),
        EventKind::Started => (BUSY, "worker"),
        EventKind::TurnEnd => (DIM, "turn end"),
        EventKind::Message => (BUSY, "message"),
        EventKind::Alert => (BAD.bold(), "alert"),
        EventKind::Checks => (PLAIN, "check"),
        EventKind::Review => (PLAIN, "review"),
        EventKind::SentBack => (WARNING, "sent back"),
        EventKind::Ready => (GOOD, "ready"),
        EventKind::Train => (PLAIN, "train"),
        EventKind::Pull => (PLAIN, "pull"),
        EventKind::Merged => (GOOD.bold(), "merged"),
        EventKind::Reported => (GOOD.bold(), "reported"),
        EventKind::Done => (GOOD, "done"),
        EventKind::Held => (BAD.bold(), "held"),
        EventKind::Released | EventKind::Lifted => (GOOD, "released"),
        EventKind::Paused => (WARNING.bold(), "paused"),
        EventKind::Fallback => (WARNING, "fallback"),
        EventKind::Ticket => (PLAIN, "ticket"),
        EventKind::Retried => (BUSY, "retried"),
        EventKind::Decided => (WARNING, "decided"),
        EventKind::Skipped => (DIM, "skipped"),
        EventKind::Cancelled => (DIM, "cancelled"),
        EventKind::Saved => (WARNING, "saved"),
        EventKind::Fault => (BAD, "fault"),
    };
    let at = event.at.to_zoned_datetime(jiff::tz::TimeZone::system());
    let has_a_time = matches!(event.kind, EventKind::Paused | EventKind::Held | EventKind::Decided);
    let text = if has_a_time { in_local_time(&event.text) } else { event.text.clone() };
    let id =
        id_width.map(|width| cell(PLAIN, format!("{:width$}", event.task.as_ref().map_or("", |task| task.as_str()))));
    [Some(cell(DIM, at.strftime(time))), id, Some(cell(style, format!("{word:9}"))), Some(cell(PLAIN, text))]
        .into_iter()
        .flatten()
        .collect()
}

impl<'a> Live<'a> {
    pub fn new(out: Output<'a>) -> Self {
        let is_terminal = !out.json
            && out.kept.is_none()
            && std::io::stdout().is_terminal()
            && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        let footer = ProgressStyle::with_template("{msg}").ok().filter(|_| is_terminal).map(|style| {
            ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout())
                .with_style(style)
                .with_finish(ProgressFinish::AndClear)
        });
        Self { out, footer, id_width: 0 }
    }

    fn above_the_footer(&self, write: impl FnOnce(&mut Page)) {
        match &self.footer {
            Some(footer) => footer.suspend(|| self.out.aside(write)),
            None => self.out.aside(write),
        }
    }
}

impl Progress for Live<'_> {
    fn begin(&mut self, tasks: &BTreeSet<TaskId>) {
        self.id_width = tasks.iter().map(|task| task.as_str().chars().count()).max().unwrap_or(0).min(32);
    }

    fn refresh(&self) -> Option<Duration> {
        self.footer.as_ref().map(|_| REFRESH)
    }

    fn lanes(&mut self, lanes: &[TaskView], queued: usize) {
        let Some(footer) = &self.footer else { return };
        let (height, width) = console::Term::stdout().size();
        let shown = lanes.len().min(usize::from(height / 2));
        let text = Page::made(|page| {
            page.line(" ");
            page.table(2, lanes[..shown].iter().map(row));
            page.styled(2, DIM, format!("{} running · {queued} queued", lanes.len()));
        });
        let in_colour = anstream::stdout().current_choice() != anstream::ColorChoice::Never;
        let text = if in_colour { text } else { anstream::adapter::strip_str(&text).to_string() };
        let lines: Vec<_> =
            text.lines().map(|line| console::truncate_str(line, usize::from(width).saturating_sub(1), "…")).collect();
        footer.set_message(lines.join("\n"));
    }

    fn event(&mut self, event: &Event) {
        // Each is followed at once by a line that says more.
        if matches!(event.kind, EventKind::Claimed | EventKind::TurnEnd) {
            return;
        }
        self.id_width = self.id_width.max(event.task.as_ref().map_or(0, |task| task.as_str().chars().count()));
        self.above_the_footer(|page| page.table(0, [event_row(event, "%H:%M:%S", Some(self.id_width))]));
    }

    fn rest(&mut self) {
        let text = "Nothing can move for now. The run stays until Ctrl-C; `fleetlane decisions` lists what needs you.";
        self.above_the_footer(|page| page.styled(0, DIM, text));
    }

    fn leaves_merges(&mut self, tasks: usize) {
        let text = format!(
            "{} will wait for a person's merge, and so will all that needs them. With until = \"merged\", Fleetlane merges.",
            count(tasks, "task")
        );
        self.above_the_footer(|page| page.line(text));
    }

    fn warn(&mut self, error: &Error) {
        self.above_the_footer(|page| page.problem(WARNING, "warning", error));
    }
}
