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
use fleetlane_core::guard::Word;
use fleetlane_core::pulse::Activity;
use serde::{Deserialize, Serialize};
pub use stand_in::{PANE, stand_in};

use crate::Unfit;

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

fn describes_the_pane(name: &str) -> bool {
    ["TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"].contains(&name)
        || (name.starts_with("HERDR_") && !crate::secrets::is_secret(name))
}

impl Pane {
    /// The one that this process is in, by its variables.
    pub fn around(terminal: PathBuf) -> Self {
        let env = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self { terminal, env: env.filter(|(name, _)| describes_the_pane(name)).collect() }
    }

    /// Its id with each multiplexer that it is in: one may run inside another.
    pub fn ids(&self) -> impl Iterator<Item = (Runner, &String)> {
        [Runner::Tmux, Runner::Herdr].into_iter().filter_map(|runner| Some((runner, multiplexer(runner)?.id(self)?)))
    }
}

/// Whether this kills `program` or Fleetlane's own processes by name.
fn kills_by_name(command: &[Word], program: &str) -> bool {
    let names_one = |word: &Word| word.text.contains(program) || word.text.contains("fleetlane");
    command
        .split_first()
        .is_some_and(|(first, patterns)| first.name().contains("kill") && patterns.iter().any(names_one))
}

pub struct Opening<'a> {
    /// Such as `ticket:ID`.
    pub label: &'a str,
    pub agent: &'a str,
    /// The stand-in. It must start without a shell, and its pane must close when it exits.
    pub argv: &'a [String],
}

pub trait Multiplexer: Sync {
    fn probe(&self) -> Result<(), Unfit>;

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

    /// Which of its panes this shell command would close. What cannot be told counts as closed.
    fn closed_by(&self, command: &[Word], panes: &[&Pane]) -> Option<usize>;

    /// Brings the pane to the front, where the multiplexer is on screen already.
    fn focus(&self, _pane: &Pane) -> io::Result<()> {
        Ok(())
    }
}
