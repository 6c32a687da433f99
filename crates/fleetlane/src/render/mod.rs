//! Output: JSON for programs, pages for people.

mod connect;
mod control;
mod diagram;
mod dry_run;
mod intake;
mod live;
mod overview;
mod page;
mod plan;
mod report;
mod show;
mod stock;
mod tasks;
mod time;
mod why;

use std::cell::RefCell;
use std::io::{self, Write};
use std::process::ExitCode;

pub use control::effect_of;
pub use diagram::{dot, mermaid};
use fleetlane_conductor::view::Notice;
use fleetlane_conductor::{Error, Kind, Result};
pub use live::{Live, event_row};
pub use overview::Listing;
pub use page::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARNING, cell, list, visible};
pub use report::{html, markdown};
use serde::Serialize;
pub use show::job_title;
pub use tasks::{detail, heading_of, place_in_a_list, style_of, totals};
pub use time::{brief_duration, seconds_since};

#[derive(Clone, Copy)]
pub enum Exit {
    Done = 0,
    Fault = 1,
    Usage = 2,
    NeedsAPerson = 3,
    TimedOut = 4,
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

#[derive(Serialize)]
pub struct Tasks<'a, T> {
    pub tasks: &'a [T],
}

/// A result, with what holds for the whole fleet.
#[derive(Serialize)]
pub struct Noted<'a, T> {
    #[serde(flatten)]
    pub result: T,
    pub notices: &'a [Notice],
}

#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub json: bool,
    /// Where it goes in place of the terminal, for the board or the MCP server.
    pub kept: Option<&'a Kept>,
}

/// Output up to a limit, beyond which it acts as a closed pipe.
pub struct Kept {
    pub bytes: RefCell<Vec<u8>>,
    pub limit: usize,
}

impl Write for &Kept {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let mut bytes = self.bytes.borrow_mut();
        match self.limit.saturating_sub(bytes.len()) {
            0 => Err(io::ErrorKind::BrokenPipe.into()),
            room => bytes.write(&more[..more.len().min(room)]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<'a> Output<'a> {
    pub fn stdout(self) -> Box<dyn Write + 'a> {
        match self.kept {
            Some(kept) => Box::new(kept),
            None if self.json => Box::new(io::stdout()),
            None => Box::new(anstream::stdout()),
        }
    }

    /// Prints a command's result: `value` as JSON, or else the page that `write` makes.
    pub fn print(self, value: &impl Serialize, write: impl FnOnce(&mut Page)) -> Result<Exit> {
        let text = if self.json { json(value)? + "\n" } else { Page::made(write) };
        finish(self.stdout().write_all(text.as_bytes()))
    }

    /// Prints something on the way to the result. With JSON, standard output is for the result alone.
    pub fn aside(self, write: impl FnOnce(&mut Page)) {
        if self.json { to_stderr(write) } else { drop(self.stdout().write_all(Page::made(write).as_bytes())) }
    }
}

pub fn to_stderr(write: impl FnOnce(&mut Page)) {
    drop(anstream::stderr().write_all(Page::made(write).as_bytes()));
}

/// The end of a command that has written its result.
pub fn finish(written: io::Result<()>) -> Result<Exit> {
    match written {
        // Whoever closed the pipe has read enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(Exit::Done),
    }
}

/// On one line.
pub fn json(value: &impl Serialize) -> io::Result<String> {
    Ok(escape_controls(serde_json::to_string(value)?))
}

/// JSON may hold the control characters above ASCII as they are, and a terminal would act on them.
fn escape_controls(json: String) -> String {
    if json.is_ascii() {
        return json;
    }
    json.chars().fold(String::with_capacity(json.len()), |mut text, c| {
        if c.is_control() {
            text += &format!("\\u{:04x}", u32::from(c))
        } else {
            text.push(c)
        }
        text
    })
}

pub fn error(error: &Error, json: bool) -> Exit {
    to_stderr(|page| page.problem(BAD, "error", error));
    if json {
        drop(Output { json, kept: None }.print(&serde_json::json!({"error": error}), |_| {}));
    }
    match error.kind {
        Kind::Fault => Exit::Fault,
        Kind::Usage => Exit::Usage,
        Kind::Refused => Exit::NeedsAPerson,
    }
}
