//! `send` and `attach`.

use std::os::unix::net::UnixStream;
use std::process::Command;

use fleetlane_core::decision::Choice;
use fleetlane_core::mandate::Mandate;
use fleetlane_core::step::Observation;
use fleetlane_core::task::MAX_TASK_BYTES;
use fleetlane_jobs::{Folder, Pane, multiplexer};
use serde::Serialize;

use super::steer::view;
use crate::find::find;
use crate::home::decide;
use crate::intake::{decision, vet};
use crate::lock::ensure_conductor;
use crate::view::TaskView;
use crate::{Error, Home, Kind, Result, mandate};

/// Stores a message for a lane's worker. It returns before that is delivered.
pub fn send(home: &mut Home, id: &str, text: &str) -> Result<Vec<TaskView>> {
    if text.trim().is_empty() || text.len() as u64 > MAX_TASK_BYTES {
        return Err(Error::usage(
            "a message takes some text, and at most 1 MiB",
            "for more, name a file that it can read",
        ));
    }
    vet(&"the message", [text])?;
    let by = decision(&home.repo, Choice::Retry, "").by;
    let task = home.change(|txn| {
        let node = find(txn, id)?;
        if node.status.is_unclaimed() {
            let hint = format!("`fleetlane edit {id}` changes what its worker will be told");
            return Err(Error { hint, ..Error::not_started(&node.id) });
        }
        if txn.fleet()?.lanes.get(&node.id).and_then(|lane| lane.hold()).is_some_and(|hold| hold.cause.needs_a_person())
        {
            mandate::require(Mandate::Retry, "a message to a held lane")?;
        }
        decide(txn, vec![Observation::Send { task: node.id.clone(), by, text: text.to_owned() }]).map(|()| node.id)
    })?;
    ensure_conductor(home)?;
    view(home, &[task])
}

#[derive(Serialize)]
pub struct Seat {
    pub runner: fleetlane_core::config::Runner,
    pub pane: Option<String>,
    /// What shows the pane on a terminal, where that takes a command.
    pub command: Option<Vec<String>>,
    #[serde(skip)]
    place: Pane,
    #[serde(skip)]
    folder: Folder,
}

/// The pane of a lane's running job: one with a dialog, or else the oldest.
pub fn find_pane(home: &mut Home, id: &str) -> Result<Seat> {
    let txn = home.store.read()?;
    let task = find(&txn, id)?.id;
    let lane = txn.lane(&task)?.ok_or_else(|| Error::not_started(&task))?;
    let running =
        lane.dialog().map(|(job, _)| job).into_iter().chain(lane.jobs.iter().filter(|job| job.ended_at.is_none()));
    let seat = |folder: Folder| {
        let (runner, place) = folder.pane()?;
        let multiplexer = multiplexer(runner)?;
        let command = multiplexer.attach_command(&place);
        Some(Seat { runner, pane: multiplexer.id(&place).cloned(), command, place, folder })
    };
    running.map(|job| home.data.job(job.id)).find_map(seat).ok_or_else(|| {
        let hint = if lane.is_finished() {
            format!("its lane has ended, and `fleetlane logs {task}` shows what its jobs did")
        } else {
            format!(
                "`fleetlane logs {task} -f` follows any job, and `fleetlane send {task} TEXT` gives its worker a turn"
            )
        };
        Error::new(Kind::Refused, format!("no job of {task} is running in a pane"), hint)
    })
}

impl Seat {
    /// Takes the person to the pane. The job stays open for them until this returns.
    pub fn attach(&self) -> Result<()> {
        let ended = |error| Error::new(Kind::Refused, format!("its pane has closed: {error}"), "fleetlane status");
        let _visit: UnixStream = self.folder.visit().map_err(ended)?;
        multiplexer(self.runner).map(|multiplexer| multiplexer.focus(&self.place)).transpose()?;
        if let Some([program, arguments @ ..]) = self.command.as_deref() {
            // Within another tmux, this one is nested on purpose.
            let status = Command::new(program).args(arguments).env_remove("TMUX").status()?;
            // The end of the job's session is an ordinary way out.
            if !status.success() && self.folder.pane().is_some() {
                return Err(Error::usage(format!("{program} {status}"), "run it on a terminal"));
            }
        }
        Ok(())
    }
}
