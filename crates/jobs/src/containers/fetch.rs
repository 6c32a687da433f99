//! One try at copying a job's work to the host.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::Command;
use std::time::Duration;

use fleetlane_core::event::gist;

use super::channel::Channel;
use super::{ContainerSpec, INCOMING, RESULT, script};
use crate::Folder;

const TRANSFER_PATIENCE: Duration = Duration::from_secs(900);

pub(super) enum Unfetched {
    /// Another try may get it.
    Cut(String),
    Unreadable(String),
    TooLarge,
}

/// Fails beyond its room.
struct Capped<W> {
    to: W,
    room: u64,
}

impl<W: Write> Write for Capped<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.room = self.room.checked_sub(bytes.len() as u64).ok_or(ErrorKind::QuotaExceeded)?;
        self.to.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}

/// Stores the job's work as the file `name`, whole and on the disk, or not at all.
pub(super) fn fetch(folder: &Folder, spec: &ContainerSpec, exec: Command, name: &str) -> Result<(), Unfetched> {
    let (draft, limit) = (folder.path().join(INCOMING), spec.container.settings.max_result);
    let transfer = || {
        let script = script::pack(spec.pack.as_deref().unwrap_or_default(), name == RESULT);
        let file = File::create(&draft)?;
        let mut to = Capped { to: BufWriter::new(&file), room: limit.0 };
        let (mark, complaints) = Channel::open(exec, &script)?.finish(&mut to, TRANSFER_PATIENCE);
        let why = complaints.lines().last().unwrap_or("the connection broke").to_owned();
        match mark?.as_deref() {
            Some("0") => {
                to.flush().and(file.sync_all()).and_then(|()| fs::rename(&draft, folder.path().join(name))).map(Ok)
            }
            Some(status) if status.parse().is_ok_and(|status: u8| status <= 128) => {
                Ok(Err(Unfetched::Unreadable(format!("git cannot read its copy: {}", gist(&why)))))
            }
            _ => Ok(Err(Unfetched::Cut(why))),
        }
    };
    let fetched = transfer().unwrap_or_else(|error: io::Error| match error.kind() {
        ErrorKind::QuotaExceeded if error.raw_os_error().is_none() => Err(Unfetched::TooLarge),
        _ => Err(Unfetched::Cut(error.to_string())),
    });
    drop(fs::remove_file(draft));
    fetched
}
