//! The commands that change the graph.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use fleetlane_core::id::TaskId;
use fleetlane_core::paths::Pattern;

#[derive(Subcommand)]
pub enum TaskCommand {
    /// Turn an objective, or a task that is not fit to run, into small drafts
    #[command(
        after_help = "Examples:\n  fleetlane plan \"add OAuth login\"\n  fleetlane plan docs/oauth.md\n  fleetlane plan --rework login"
    )]
    Plan {
        /// One quoted sentence, or a file; with --rework, what the shaper should know
        #[arg(value_name = "OBJECTIVE", required_unless_present = "rework")]
        objective: Option<String>,
        /// Plan from a vague, imported, partial or failed task, with its notes and logs
        #[arg(long, value_name = "ID")]
        rework: Option<String>,
        /// Plan for this one of [repos.*]
        #[arg(long, value_name = "NAME", conflicts_with = "rework")]
        repo: Option<String>,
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
        /// With words: the task that it is a part of
        #[arg(long, value_name = "ID")]
        parent: Option<TaskId>,
        /// With words: the one of [repos.*] that it is for
        #[arg(long, value_name = "NAME")]
        repo: Option<String>,
        /// With words: a path that the task may change; repeat it for more
        #[arg(long, value_name = "GLOB")]
        writes: Vec<Pattern>,
    },
    /// Approve drafts, with the drafts below them, or bring cancelled tasks back
    #[command(after_help = "Examples:\n  fleetlane queue add-oauth-login\n  fleetlane queue --all --as-is")]
    Queue {
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<String>,
        /// Every draft
        #[arg(long, conflicts_with_all = ["ids", "distinct"])]
        all: bool,
        /// Let the title stand in for missing acceptance criteria
        #[arg(long)]
        as_is: bool,
        /// Say that they differ from the tasks that they seem to repeat
        #[arg(long)]
        distinct: bool,
    },
    /// Change a task: in your editor, or by these options
    #[command(
        after_help = "An empty value clears a field, and a list replaces the old one.\n\nExamples:\n  fleetlane edit dates\n  fleetlane edit dates --priority 0 --needs tokenizer,errors"
    )]
    Edit(Box<EditArgs>),
    /// End tasks, with all below them; a lane's work is kept
    #[command(after_help = "Example:\n  fleetlane cancel dates")]
    Cancel {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// Your reason, for the record
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true, default_value = "", hide_default_value = true)]
        why: String,
    },
    /// Bring a backlog in, as drafts unless --queue
    #[command(
        subcommand,
        after_help = "Examples:\n  fleetlane import issues --label ready\n  fleetlane import beads .beads/issues.jsonl --queue"
    )]
    Import(ImportCommand),
    /// Print the graph as JSON Lines
    #[command(after_help = "Example:\n  fleetlane export > graph.jsonl")]
    Export,
}

#[derive(Subcommand)]
pub enum ImportCommand {
    /// From a beads file
    #[command(after_help = "Example:\n  fleetlane import beads .beads/issues.jsonl --queue --as-is")]
    Beads(ImportArgs),
    /// From the issues on the repository's forge: all open ones, unless some are chosen
    #[command(
        after_help = "Examples:\n  fleetlane import issues 12 14\n  fleetlane import issues --label ready --milestone v2 --queue"
    )]
    Issues(IssueArgs),
    /// From what `fleetlane export` printed
    #[command(after_help = "Example:\n  fleetlane import fleetlane graph.jsonl --queue")]
    Fleetlane(ImportArgs),
}

#[derive(Args)]
pub struct ImportArgs {
    /// JSON Lines; - is standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub options: ImportOptions,
}

#[derive(Args)]
pub struct IssueArgs {
    /// 12 or '#12'
    #[arg(value_name = "NUMBER", value_parser = issue_number, conflicts_with_all = ["labels", "milestone"])]
    pub numbers: Vec<u64>,
    /// Only those with this label; repeat it to require more
    #[arg(long = "label", value_name = "LABEL", value_parser = NonEmptyStringValueParser::new())]
    pub labels: Vec<String>,
    /// Only those of this milestone, by its title or its number
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub milestone: Option<String>,
    /// From this one of [repos.*]
    #[arg(long, value_name = "NAME")]
    pub repo: Option<String>,
    #[command(flatten)]
    pub options: ImportOptions,
}

fn issue_number(text: &str) -> Result<u64, &'static str> {
    let number = text.strip_prefix('#').unwrap_or(text).parse().ok();
    number.filter(|number| (1..1 << 31).contains(number)).ok_or("give an issue's number, such as 12")
}

#[derive(Args, Clone, Copy)]
pub struct ImportOptions {
    /// Queue the open tasks
    #[arg(long)]
    pub queue: bool,
    /// Let the title stand in for missing acceptance criteria
    #[arg(long)]
    pub as_is: bool,
}

#[derive(Args)]
pub struct EditArgs {
    pub id: String,
    /// Take the whole task from this file
    #[arg(long, value_name = "PATH")]
    pub file: Option<PathBuf>,
    /// Its title
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// Its goal
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub goal: Option<String>,
    /// An acceptance criterion; repeat it for more
    #[arg(long = "criterion", value_name = "TEXT", allow_hyphen_values = true)]
    pub criteria: Option<Vec<String>>,
    /// Tasks that must be done first
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub needs: Option<Vec<String>>,
    /// The task that it is a part of
    #[arg(long, value_name = "ID")]
    pub parent: Option<String>,
    /// A path that it may change; repeat it for more
    #[arg(long, value_name = "GLOB")]
    pub writes: Option<Vec<String>>,
    /// A path that it may not change; repeat it for more
    #[arg(long, value_name = "GLOB")]
    pub must_not_touch: Option<Vec<String>>,
    /// A check of its own; repeat it for more
    #[arg(long = "check", value_name = "COMMAND")]
    pub checks: Option<Vec<String>>,
    /// 0 (first) to 4
    #[arg(long, value_name = "N")]
    pub priority: Option<String>,
    /// The role of its worker
    #[arg(long, value_name = "NAME")]
    pub role: Option<String>,
    /// Its workflow
    #[arg(long, value_name = "NAME")]
    pub workflow: Option<String>,
    /// Its ticket in a tracker
    #[arg(long, value_name = "ID")]
    pub ticket: Option<String>,
    /// The one of [repos.*] that it is for
    #[arg(long, value_name = "NAME")]
    pub repo: Option<String>,
    /// A contract that it defines or changes; repeat it for more
    #[arg(long = "contract", value_name = "NAME")]
    pub contracts: Option<Vec<String>>,
    /// Whether a QA task follows it
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    pub qa: Option<bool>,
}
