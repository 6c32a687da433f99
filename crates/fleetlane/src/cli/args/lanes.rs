//! The commands that start and steer lanes.

use std::time::Duration;

use clap::{Subcommand, ValueEnum};
use fleetlane_core::config::parse_duration;

#[derive(Subcommand)]
pub enum LaneCommand {
    /// Conduct the queued tasks, or these, until nothing can move without a person
    #[command(
        after_help = "Examples:\n  fleetlane run\n  fleetlane run --dry-run\n  fleetlane run --watch --detach\n  fleetlane run \"fix the failing date test\""
    )]
    Run {
        /// Ids, or one quoted sentence for a new task
        #[arg(value_name = "ID|WORDS")]
        inputs: Vec<String>,
        /// Start nothing: show the order, the waits and the collisions
        #[arg(long, conflicts_with_all = ["watch", "detach"])]
        dry_run: bool,
        /// Stay for what is queued or decided later, until Ctrl-C or `stop --all`
        #[arg(long)]
        watch: bool,
        /// Return at once, and go on in the background
        #[arg(long)]
        detach: bool,
        /// Send the briefs although agents' instructions are uncommitted; the workers get your reason
        #[arg(long, value_name = "WHY", allow_hyphen_values = true)]
        allow_uncommitted: Option<String>,
    },
    /// Claim these tasks, a parent's ready children, or all that are ready, and conduct them in the background
    #[command(after_help = "Example:\n  fleetlane dispatch dates && fleetlane wait dates")]
    Dispatch {
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// Send the briefs although agents' instructions are uncommitted; the workers get your reason
        #[arg(long, value_name = "WHY", allow_hyphen_values = true)]
        allow_uncommitted: Option<String>,
    },
    /// Block until these tasks and all below them, or all that are under way, are finished or need a person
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
    /// End the jobs of a lane, or of those below a parent, and hold it; its work is kept
    #[command(after_help = "Examples:\n  fleetlane stop dates\n  fleetlane stop --all")]
    Stop {
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<String>,
        /// Stop every lane, and start no more
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
    /// Set a held lane, or those below a parent, going again, under the present fleetlane.toml
    #[command(
        after_help = "Examples:\n  fleetlane retry dates --note \"Use the jiff crate\"\n  fleetlane retry dates --gates-only\n  fleetlane retry --stopped"
    )]
    Retry {
        #[arg(value_name = "ID", required_unless_present = "stopped")]
        ids: Vec<String>,
        /// Every lane that `stop` has held
        #[arg(long, conflicts_with = "ids")]
        stopped: bool,
        /// Tell the worker this
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        note: Option<String>,
        /// Begin again from the present base; the old work is kept under refs/fleetlane/saved/
        #[arg(long)]
        fresh: bool,
        /// Start no worker: judge the branch as it is, after a fix by hand
        #[arg(long, conflicts_with_all = ["note", "fresh"])]
        gates_only: bool,
        /// Your reason, for the record
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true, default_value = "", hide_default_value = true)]
        why: String,
    },
    /// Give a lane's worker a message: mid-turn where its agent allows, or else as a new turn
    #[command(
        after_help = "Examples:\n  fleetlane send dates \"Mind the leap second\"\n  fleetlane send dates - < advice.md"
    )]
    Send {
        id: String,
        /// A first line that is a slash command runs as one; `-` reads standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Step into the pane of a lane's running job; it stays open until you leave
    #[command(after_help = "Example:\n  fleetlane attach dates")]
    Attach { id: String },
    /// End a lane and cancel its task; its work is kept
    #[command(after_help = "Example:\n  fleetlane skip dates")]
    Skip {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// Your reason, for the record and for its ticket
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true, default_value = "", hide_default_value = true)]
        why: String,
    },
    /// Settle what only you can, on record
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
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Until {
    Settled,
    TurnEnd,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Decided {
    /// Let the change go on to the train despite its failed reviews, or queue a draft despite its premise
    Overrule,
    /// Finish the task with nothing merged, so that its dependents start
    Done,
    /// Let the task go on without its cancelled needs and children
    GoOn,
    /// In a collision, land this task first; the others follow it, and get your reason
    Choose,
    /// End a hold of yours
    Release,
    /// Go on despite the ticket, or despite what holds the pull request
    Waive,
    /// Mark the pull request ready, for required checks that start only then
    Ready,
}
