//! The command line's grammar and help.

mod agents;
mod control;
mod lanes;
mod looks;
mod setup;
mod tasks;

use std::path::PathBuf;

pub use agents::{AgentCommand, ConnectArgs, Hook};
use clap::{Parser, Subcommand, ValueEnum};
pub use control::{CampaignCommand, ControlCommand};
pub use lanes::{Decided, LaneCommand, Until};
pub use looks::{Diagram, LookCommand, Part};
pub use setup::InitArgs;
pub use tasks::{EditArgs, ImportCommand, ImportOptions, IssueArgs, TaskCommand};

const OVERVIEW: &str = "\
Example:
  fleetlane init
  fleetlane run \"fix the failing date test\"
  fleetlane plan \"add OAuth login\"

Exit status:
  0  done
  1  a fault
  2  bad usage, input or configuration; nothing was changed
  3  refused by a rule, or work is left that needs a person
  4  `wait` timed out";

/// Takes a backlog to merged code with a fleet of coding agents.
#[derive(Parser)]
#[command(name = "fleetlane", version, after_help = OVERVIEW, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a small campaign in a scratch repository, with scripted agents
    #[command(after_help = "Example:\n  fleetlane demo")]
    Demo,
    /// Write fleetlane.toml from what this repository and this machine have
    #[command(after_help = "Examples:\n  fleetlane init --base develop\n  fleetlane init --forge gitea --until merged")]
    Init(InitArgs),
    /// Check all that a run needs, and change nothing; exits 3 if something would stop one
    #[command(after_help = "Example:\n  fleetlane doctor")]
    Doctor,
    /// Print the script that makes a shell complete commands and task ids
    #[command(after_help = "Examples:\n  source <(fleetlane completions bash)\n  fleetlane completions fish | source")]
    Completions {
        #[arg(value_parser = ["bash", "elvish", "fish", "powershell", "zsh"])]
        shell: String,
    },
    /// Write the man pages into a folder
    #[command(after_help = "Example:\n  fleetlane man ~/.local/share/man/man1")]
    Man { folder: PathBuf },
    /// Print the JSON Schema of fleetlane.toml, for an editor
    #[command(after_help = "Example:\n  fleetlane schema > fleetlane.schema.json")]
    Schema,
    #[command(flatten)]
    Task(TaskCommand),
    #[command(flatten)]
    Lane(LaneCommand),
    #[command(flatten)]
    Control(ControlCommand),
    #[command(flatten)]
    Look(LookCommand),
    #[command(flatten)]
    Agent(AgentCommand),
    /// For a worker: print its brief
    #[command(after_help = "Example:\n  fleetlane pull")]
    Pull,
    /// For a worker: record the evidence that a criterion is met
    #[command(after_help = "Example:\n  fleetlane tick 2 --evidence \"cargo test dates: 14 passed\"")]
    Tick {
        /// The criterion's number, from 1
        #[arg(value_name = "N")]
        number: usize,
        /// What was run, and what it showed
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        evidence: String,
    },
    /// For a worker: report how its task went
    #[command(after_help = "Example:\n  fleetlane release blocked --note \"The API has no such field\"")]
    Release {
        result: Released,
        /// What was done, or what is missing
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        note: Option<String>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Released {
    Done,
    Partial,
    Failed,
    Blocked,
}
