//! `status`, `ready`, `show`, `diff` and `logs`.

use std::io::{self, BufRead, BufReader, Write};

use anstream::adapter::strip_str;
use fleetlane_conductor::ops::{self, LogSink};
use fleetlane_conductor::{Error, Home, Kind, Result};
use fleetlane_core::lane::Job;
use serde_json::json;

use crate::render::{self, BAD, BOLD, DIM, Exit, GOOD, Output, PLAIN, Page, Tasks, cell};

pub fn status(out: Output, home: &mut Home, all: bool) -> Result<Exit> {
    let overview = ops::status(home)?;
    out.print(&overview, |page| page.overview(&overview, all))
}

pub fn ready(out: Output, home: &mut Home, limit: Option<u32>) -> Result<Exit> {
    let tasks = ops::ready(home, limit)?;
    out.print(&Tasks { tasks: &tasks }, |page| {
        page.table(
            0,
            tasks.iter().map(|task| {
                vec![cell(PLAIN, &task.id), cell(DIM, format!("P{}", task.priority)), cell(PLAIN, &task.title)]
            }),
        );
        if tasks.is_empty() {
            page.line("No task is ready. `fleetlane status` shows what each one waits for.");
        }
    })
}

pub fn show(out: Output, home: &mut Home, id: &str) -> Result<Exit> {
    let shown = ops::show(home, id)?;
    out.print(&shown, |page| page.shown(&shown))
}

pub fn diff(out: Output, home: &mut Home, id: &str, stat: bool) -> Result<Exit> {
    let mut diff = ops::diff(home, id, stat)?;
    let (mut stdout, mut whole) = (io::BufWriter::new(anstream::stdout().lock()), String::new());
    for line in diff.git.stdout.take().into_iter().flat_map(|git| BufReader::new(git).split(b'\n')) {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if out.json {
            whole.extend([&line, "\n"]);
            continue;
        }
        let style = match line.bytes().next() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            Some(b'd') => BOLD,
            Some(b'@' | b'i') => DIM,
            _ => PLAIN,
        };
        let (text, ending) = line.strip_suffix('\r').map_or((line.as_str(), "\n"), |text| (text, "\r\n"));
        if write!(stdout, "{style}{}{style:#}{ending}", render::visible(text)).is_err() {
            return Ok(Exit::Done);
        }
    }
    drop(stdout);
    if !diff.git.wait()?.success() {
        return Err(Error::new(
            Kind::Fault,
            "git could not show the diff",
            format!("`fleetlane show {id}` names its commits"),
        ));
    }
    out.print(&json!({"id": id, "base_sha": diff.base_sha, "head_sha": diff.head_sha, "diff": whole}), |_| {})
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
