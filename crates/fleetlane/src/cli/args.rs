//! The command line's grammar and help.

use std::time::Duration;

use clap::{Parser, Subcommand, ValueEnum};
use fleetlane_core::config::parse_duration;
use fleetlane_core::id::TaskId;
use fleetlane_core::paths::Pattern;

const OVERVIEW: &str = "\
Example:
  fleetlane init
  fleetlane run \"fix the failing date test\"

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
    #[command(after_help = "Example:\n  fleetlane init --base develop")]
    Init {
        /// The branch that lanes start from and land on
        #[arg(long, value_name = "BRANCH")]
        base: Option<String>,
        /// Replace an existing fleetlane.toml
        #[arg(long)]
        force: bool,
    },
    /// Add and queue tasks from words, Markdown files or folders
    #[command(
        after_help = "Examples:\n  fleetlane add tasks/\n  fleetlane add \"Parse ISO dates\" --id dates --writes 'src/dates/**'"
    )]
    Add {
        /// One quoted sentence, or files and folders
        #[arg(required = true, value_name = "WORDS|PATH")]
        inputs: Vec<String>,
        /// Add them without queueing them
        #[arg(long)]
        draft: bool,
        /// Let the title stand in for missing acceptance criteria
        #[arg(long)]
        as_is: bool,
        /// With words: the task's id
        #[arg(long)]
        id: Option<TaskId>,
        /// With words: tasks that must merge first
        #[arg(long, value_name = "ID", value_delimiter = ',')]
        needs: Vec<TaskId>,
        /// With words: a path that the task may change; repeat it for more
        #[arg(long, value_name = "GLOB")]
        writes: Vec<Pattern>,
    },
    /// Conduct the queued tasks, or these, until nothing can move without a person
    #[command(after_help = "Examples:\n  fleetlane run\n  fleetlane run \"fix the failing date test\"")]
    Run {
        /// Ids, or one quoted sentence for a new task
        #[arg(value_name = "ID|WORDS")]
        inputs: Vec<String>,
    },
    /// Claim these tasks, or all that are ready, and conduct them in the background
    #[command(after_help = "Example:\n  fleetlane dispatch dates && fleetlane wait dates")]
    Dispatch {
        #[arg(value_name = "ID")]
        ids: Vec<String>,
    },
    /// Block until these tasks, or all that are under way, are finished or need a person
    #[command(after_help = "Example:\n  fleetlane wait dates --timeout 10m")]
    Wait {
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// What to wait for
        #[arg(long = "for", value_enum, default_value_t = Until::Settled)]
        until: Until,
        /// With `--for turn-end`: the cursor that the last call printed, so that no turn is missed
        #[arg(long, value_name = "CURSOR")]
        since: Option<i64>,
        /// Give up after this long, with status 4
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        timeout: Option<Duration>,
    },
    /// Show what needs you, what is running and what waits
    #[command(after_help = "Example:\n  fleetlane status")]
    Status {
        /// List every task, the finished ones too
        #[arg(long)]
        all: bool,
    },
    /// List the tasks that can start, best first
    #[command(after_help = "Example:\n  fleetlane ready --limit 5")]
    Ready {
        /// List only the first N
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
    },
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
    },
    /// End a lane's jobs and hold it; its work is kept
    #[command(after_help = "Examples:\n  fleetlane stop dates\n  fleetlane stop --all")]
    Stop {
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<String>,
        /// Stop every lane, and start no more
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
    /// Set a held lane going again, under the present fleetlane.toml
    #[command(
        after_help = "Examples:\n  fleetlane retry dates --note \"Use the jiff crate\"\n  fleetlane retry dates --gates-only"
    )]
    Retry {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// Tell the worker this
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        note: Option<String>,
        /// Begin again from the present base; the old work is kept under refs/fleetlane/saved/
        #[arg(long)]
        fresh: bool,
        /// Start no worker: judge the branch as it is, after a fix by hand
        #[arg(long, conflicts_with_all = ["note", "fresh"])]
        gates_only: bool,
    },
    /// End a lane and cancel its task; its work is kept
    #[command(after_help = "Example:\n  fleetlane skip dates")]
    Skip {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
    },
    /// Overrule a held lane's failed review, or mark its task done, on record
    #[command(after_help = "Example:\n  fleetlane decide dates overrule --why \"Year 0 is out of scope\"")]
    Decide {
        id: String,
        choice: Decided,
        /// Your reason, for the record
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        why: String,
    },
    /// Remove the worktrees that no lane is using
    #[command(after_help = "Examples:\n  fleetlane clean\n  fleetlane clean --all --yes")]
    Clean {
        /// Also remove finished lanes' logs and refs, and the store if every task is finished
        #[arg(long)]
        all: bool,
        /// Do not ask first
        #[arg(short, long, requires = "all")]
        yes: bool,
    },
    /// For a worker: print its brief
    #[command(after_help = "Example:\n  fleetlane pull")]
    Pull,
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
pub enum Until {
    Settled,
    TurnEnd,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Released {
    Done,
    Partial,
    Failed,
    Blocked,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Decided {
    /// Let the change go on to the train despite its failed reviews
    Overrule,
    /// Finish the task with nothing merged, so that its dependents start
    Done,
}
