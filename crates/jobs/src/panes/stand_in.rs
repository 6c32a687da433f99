//! The program in a pane. It lends the pane's terminal to the job's supervisor, and lives as long as that does.

use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;

use signal_hook::consts::{SIGINT, SIGQUIT, SIGTSTP, SIGWINCH};

use super::Pane;
use crate::Folder;
use crate::door::Caller;

/// The first argument that makes the binary a pane's stand-in.
pub const PANE: &str = "__pane";

pub fn stand_in(folder: PathBuf) -> io::Result<()> {
    let terminal = std::ffi::OsString::from_vec(rustix::termios::ttyname(io::stdin(), Vec::new())?.into_bytes()).into();
    let pane = Pane::around(terminal);
    // A key must not close a pane that only shows a log.
    for signal in [SIGINT, SIGQUIT, SIGTSTP] {
        signal_hook::flag::register(signal, Arc::default())?;
    }
    let mut supervisor = Folder::new(folder).call(&Caller::Pane(pane))?;
    signal_hook::low_level::pipe::register(SIGWINCH, supervisor.try_clone()?)?;
    // That has made the connection non-blocking.
    supervisor.set_nonblocking(false)?;
    supervisor.read_to_end(&mut Vec::new()).map(drop)
}
