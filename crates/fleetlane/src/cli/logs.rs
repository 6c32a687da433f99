//! `logs` and `events`.

use std::io::{self, Write};

use anstream::adapter::strip_str;
use fleetlane_conductor::ops::{self, LogSink, Logged};
use fleetlane_conductor::{Home, Result};
use fleetlane_core::lane::Job;
use serde_json::json;

use crate::render::{self, BOLD, Exit, Output, Page};

pub fn events(out: Output, home: &mut Home, ids: &[String], since: i64, follow: bool) -> Result<Exit> {
    let (mut written, mut id_width) = (Ok(()), 0);
    ops::events(home, ids, since, follow, |events: &[Logged]| {
        written = if out.json {
            let lines = events.iter().map(|event| render::json(event).map(|line| line + "\n"));
            lines.collect::<io::Result<String>>().and_then(|lines| io::stdout().write_all(lines.as_bytes()))
        } else {
            let ids = events.iter().filter_map(|logged| logged.event.task.as_ref());
            id_width = ids.map(|id| id.as_str().chars().count()).fold(id_width, usize::max);
            let rows = events.iter().map(|logged| render::event_row(&logged.event, "%b %d %H:%M:%S", Some(id_width)));
            anstream::stdout().write_all(Page::made(|page| page.table(0, rows)).as_bytes())
        };
        written.is_ok()
    })?;
    render::finish(written)
}

pub fn logs(out: Output, home: &mut Home, id: &str, job: Option<u64>, follow: bool) -> Result<Exit> {
    if out.json {
        let mut jobs = Gathered::default();
        ops::logs(home, id, job, follow, &mut jobs)?;
        let jobs: Vec<_> =
            jobs.0.iter().map(|(job, log)| json!({"job": job, "log": String::from_utf8_lossy(log)})).collect();
        return out.print(&json!({"id": id, "logs": jobs}), |_| {});
    }
    let mut terminal = Terminal::default();
    match ops::logs(home, id, job, follow, &mut terminal) {
        Err(error) if !terminal.closed => Err(error),
        _ if terminal.jobs == 0 => out.print(&(), |page| page.line(format!("{id} has had no job yet."))),
        _ => Ok(Exit::Done),
    }
}

pub fn log_ends(out: Output, home: &mut Home, id: &str, job: Option<u64>, lines: usize) -> Result<Exit> {
    let ends = ops::log_ends(home, id, job, lines)?;
    let jobs: Vec<_> = ends.iter().map(|(job, log)| json!({"job": job, "log": log})).collect();
    out.print(&json!({"id": id, "logs": jobs}), |page| {
        for (job, log) in &ends {
            page.heading(format!("── {}", render::job_title(job)));
            page.paragraph(0, &log.replace("\r\n", "\n").replace('\r', "\n"));
        }
        if ends.is_empty() {
            page.line(format!("{id} has had no job yet."));
        }
    })
}

/// A job's output is text, so its escape sequences never reach the terminal.
#[derive(Default)]
struct Terminal {
    /// What has come since the last flush, which is one job's log at most.
    unread: Vec<u8>,
    jobs: usize,
    closed: bool,
}

impl Terminal {
    fn print(&mut self, write: impl FnOnce(&mut Page)) -> io::Result<()> {
        let written = anstream::stdout().write_all(Page::made(write).as_bytes());
        self.closed |= written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        written
    }
}

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unread.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let text = String::from_utf8_lossy(&std::mem::take(&mut self.unread)).replace("\r\n", "\n");
        // By the line, so that a sequence that is left open cannot hide what follows.
        self.print(|page| text.split_terminator(['\n', '\r']).for_each(|line| page.line(strip_str(line))))
    }
}

impl LogSink for Terminal {
    fn begin(&mut self, job: &Job) -> io::Result<()> {
        self.jobs += 1;
        let is_first = self.jobs == 1;
        self.print(|page| {
            if !is_first {
                page.line("");
            }
            page.styled(0, BOLD, format!("── {}", render::job_title(job)));
        })
    }
}

#[derive(Default)]
struct Gathered(Vec<(Job, Vec<u8>)>);

impl Write for Gathered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.last_mut().map_or(Ok(bytes.len()), |(_, log)| log.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl LogSink for Gathered {
    fn begin(&mut self, job: &Job) -> io::Result<()> {
        self.0.push((job.clone(), Vec::new()));
        Ok(())
    }
}
