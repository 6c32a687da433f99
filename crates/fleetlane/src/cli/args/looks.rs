//! The commands that only read.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use fleetlane_core::task::Status;

#[derive(Subcommand)]
pub enum LookCommand {
    /// Show what needs you, what is running and what waits
    #[command(
        after_help = "Examples:\n  fleetlane status\n  fleetlane status calendar\n  fleetlane status --only draft --match login"
    )]
    Status {
        /// Only these tasks, and all below them
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// Only these parts of the page
        #[arg(long, value_name = "PART", value_delimiter = ',')]
        only: Vec<Part>,
        /// Only tasks that are draft, queued, active, done, partial, failed or cancelled
        #[arg(long = "status", value_name = "STATUS", value_delimiter = ',')]
        statuses: Vec<Status>,
        /// Only tasks with this in their id or title
        #[arg(long = "match", value_name = "TEXT")]
        text: Option<String>,
        /// List every task, the finished ones too
        #[arg(long)]
        all: bool,
    },
    /// List the tasks that can start, best first
    #[command(after_help = "Example:\n  fleetlane ready --limit 5")]
    Ready {
        /// List only the first N
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        limit: Option<u32>,
    },
    /// Follow what a task waits for to its root cause, and name the command that moves it
    #[command(after_help = "Example:\n  fleetlane why calendar")]
    Why { id: String },
    /// Show a task, with its lane and all its evidence
    #[command(after_help = "Example:\n  fleetlane show dates")]
    Show { id: String },
    /// Show a lane's committed change
    #[command(after_help = "Example:\n  fleetlane diff dates --stat")]
    Diff {
        id: String,
        /// Only the files, and how much each changes
        #[arg(long)]
        stat: bool,
    },
    /// Show the output of a lane's workers, checks and reviews
    #[command(after_help = "Example:\n  fleetlane logs dates -f")]
    Logs {
        id: String,
        /// Go on until the lane is finished or held
        #[arg(short, long)]
        follow: bool,
        /// Only the job with this number
        #[arg(long, value_name = "N")]
        job: Option<u64>,
        /// Only the last lines of each job
        #[arg(long, value_name = "LINES", conflicts_with = "follow", value_parser = clap::value_parser!(u16).range(1..))]
        tail: Option<u16>,
    },
    /// Watch and steer the fleet on one live screen
    #[command(after_help = "Example:\n  fleetlane board")]
    Board,
    /// Show the log of all that has happened
    #[command(after_help = "Examples:\n  fleetlane events dates\n  fleetlane events -f --json")]
    Events {
        /// Only the events of these tasks
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// Go on until interrupted
        #[arg(short, long)]
        follow: bool,
        /// Only those after this one; --json gives each its cursor
        #[arg(long, value_name = "CURSOR", default_value_t = 0)]
        since: i64,
    },
    /// Write the campaign's record as Markdown: its critical path, cost, decisions and every lane's evidence
    #[command(after_help = "Examples:\n  fleetlane report > report.md\n  fleetlane report --html report.html")]
    Report {
        /// Write one self-contained page to this file, with the graph and a timeline
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
        /// Every task, and not only the last campaign's
        #[arg(long)]
        all: bool,
    },
    /// Draw the graph, as Mermaid or DOT
    #[command(
        after_help = "Examples:\n  fleetlane graph calendar\n  fleetlane graph --open --format dot | dot -Tsvg > graph.svg"
    )]
    Graph {
        /// Only these tasks, all below them, and what those need
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// The language to draw it in
        #[arg(long, value_enum, default_value_t = Diagram::Mermaid)]
        format: Diagram,
        /// Leave the finished tasks out
        #[arg(long)]
        open: bool,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Part {
    NeedsYou,
    Running,
    Waiting,
    Ready,
    Draft,
    Merged,
    Done,
    Cancelled,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Diagram {
    Mermaid,
    Dot,
}
