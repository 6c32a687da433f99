//! The runners that show a job in a pane.
//!
//! The agent stays the supervisor's child, on a terminal of the supervisor's. A pane runs only a stand-in that lends
//! its own terminal. So no secret passes through a multiplexer, and a pane is watched as any process is.

mod herdr;
mod stand_in;
mod tmux;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use fleetlane_core::config::Runner;
use fleetlane_core::pulse::Activity;
use serde::{Deserialize, Serialize};
pub use stand_in::{PANE, stand_in};

/// Nothing, for a runner that has no panes.
pub fn multiplexer(runner: Runner) -> Option<&'static dyn Multiplexer> {
    match runner {
        Runner::Process | Runner::Container | Runner::Kubernetes => None,
        Runner::Tmux => Some(&tmux::Tmux),
        Runner::Herdr => Some(&herdr::Herdr),
    }
}

/// What a pane has recorded of itself, from inside.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pane {
    pub terminal: PathBuf,
    /// The variables that describe the terminal and name the pane.
    pub env: BTreeMap<String, String>,
}

pub struct Opening<'a> {
    /// Such as `ticket:ID`.
    pub label: &'a str,
    pub agent: &'a str,
    /// The stand-in. It must start without a shell, and its pane must close when it exits.
    pub argv: &'a [String],
}

pub trait Multiplexer: Sync {
    /// What is missing, and the next step.
    fn probe(&self) -> Result<(), (String, String)>;

    fn open(&self, opening: &Opening) -> io::Result<()>;

    fn id<'p>(&self, pane: &'p Pane) -> Option<&'p String>;

    /// Whether anyone has the pane before them, if that can be told.
    fn is_watched(&self, _pane: &Pane) -> Option<bool> {
        None
    }

    /// Shows the job's state, where the multiplexer has a place for one.
    fn show(&self, _pane: &Pane, _agent: &str, _activity: &Activity) {}

    /// The command that shows the pane on a terminal, if it takes one.
    fn attach_command(&self, _pane: &Pane) -> Option<Vec<String>> {
        None
    }

    /// Brings the pane to the front, where the multiplexer is on screen already.
    fn focus(&self, _pane: &Pane) -> io::Result<()> {
        Ok(())
    }
}
