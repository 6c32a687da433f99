//! `connect`, `protect`, and the hooks that `connect` installs.

use std::io::IsTerminal;

use fleetlane_conductor::ops::{self, Connect, Protection};
use fleetlane_conductor::{Error, Home, Kind, Result};
use fleetlane_core::connection::Edits;
use serde_json::json;

use super::args::{ConnectArgs, Hook};
use crate::render::{Exit, Output, list, to_stderr};

/// The status with which a hook makes an agent read its standard error.
const OBJECTS: Exit = Exit::Usage;

pub fn connect(out: Output, home: &mut Home, arguments: ConnectArgs) -> Result<Exit> {
    let ConnectArgs { agent, allow, wake, undo, keep, overwrite, dry_run, yes } = arguments;
    let edits = keep.then_some(Edits::Keep).or(overwrite.then_some(Edits::Overwrite));
    let request = Connect { agent, allow, wake, edits, undo, dry_run };
    let mut is_shown = false;
    if !(dry_run || yes || out.json) && std::io::stdin().is_terminal() {
        let preview = ops::connect(home, &Connect { dry_run: true, ..request.clone() })?;
        is_shown = preview.conflicts().is_empty() && preview.changes.iter().any(|it| it.change.writes());
        if is_shown {
            out.aside(|page| {
                page.connection_changes(&preview);
                page.line("Go on? [y/N]");
            });
            if !super::is_confirmed()? {
                return Err(Error::new(Kind::Refused, "nothing was changed", "answer y, or pass --yes"));
            }
        }
    }
    let connected = ops::connect(home, &request)?;
    out.print(&connected, |page| {
        if !is_shown {
            page.connection_changes(&connected);
        }
        page.connected(&connected, &request);
    })?;
    Ok(if connected.applied || dry_run { Exit::Done } else { Exit::NeedsAPerson })
}

pub fn protect(out: Output, home: &mut Home, off: bool, clear: bool) -> Result<Exit> {
    let protection = match (off, clear) {
        (_, true) => Protection::Clear,
        (true, _) => Protection::Off,
        _ => Protection::On,
    };
    let panes = ops::protect(home, protection)?;
    out.print(&json!({"protected": panes}), |page| match panes.as_slice() {
        [] => page.line("Only the panes of running jobs are protected."),
        panes => page.line(format!("Connected agents may not close {}.", list(panes))),
    })
}

pub fn hook(hook: Hook) -> Exit {
    // Its worktree has these hooks if they were committed, and a worker is no dispatcher.
    if ops::in_job() {
        return Exit::Done;
    }
    let payload = std::io::read_to_string(std::io::stdin()).unwrap_or_default();
    let objection = match hook {
        Hook::Guard => {
            ops::guard(&payload).err().map(|it| format!("Refused by Fleetlane: {}.\nNext: {}", it.message, it.hint))
        }
        // A fault must not cost the agent a turn, again after every turn.
        Hook::Wake { agent, on } => match ops::wake(&agent, on, &payload) {
            Ok(news) => news,
            Err(error) => {
                to_stderr(|page| page.line(error));
                return Exit::Fault;
            }
        },
    };
    objection.map_or(Exit::Done, |text| {
        to_stderr(|page| page.paragraph(0, &text));
        OBJECTS
    })
}
