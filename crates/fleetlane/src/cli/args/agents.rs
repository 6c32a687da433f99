//! The commands that let an agent dispatch.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use fleetlane_core::connection::Wake;
use fleetlane_core::mandate::Mandate;

#[derive(Subcommand)]
pub enum AgentCommand {
    /// Let your own agent dispatch from this checkout: its MCP entry, skills, guard and wake-up
    #[command(
        after_help = "Run it again after upgrading Fleetlane.\n\nExamples:\n  fleetlane connect claude\n  fleetlane connect codex --allow retry --wake settled\n  fleetlane connect claude --undo"
    )]
    Connect(ConnectArgs),
    /// Serve the Model Context Protocol on standard input and output
    #[command(after_help = "Example:\n  claude mcp add fleetlane -- fleetlane mcp")]
    Mcp {
        /// What the agent may do: `retry` adds moving held lanes, and `decide` all that you may [default: steer]
        #[arg(long, value_name = "LEVEL", value_parser = mandate())]
        allow: Option<Mandate>,
        /// Allow what `connect` has allowed this agent
        #[arg(long, value_name = "AGENT", conflicts_with = "allow")]
        connection: Option<String>,
    },
    /// Have the guard keep agents from closing the pane that this runs in
    #[command(after_help = "Examples:\n  fleetlane protect\n  fleetlane protect --off")]
    Protect {
        /// Lift this pane's protection
        #[arg(long)]
        off: bool,
        /// Lift that of every pane
        #[arg(long, conflicts_with = "off")]
        clear: bool,
    },
    #[command(subcommand, hide = true)]
    Hook(Hook),
}

#[derive(Args)]
pub struct ConnectArgs {
    /// claude, codex or opencode
    pub agent: String,
    /// What the agent may do: `retry` adds moving held lanes, and `decide` all that you may [at first: steer]
    #[arg(long, value_name = "LEVEL", value_parser = mandate())]
    pub allow: Option<Mandate>,
    /// What gives the agent a turn: `settled` is a lane that has ended or needs you [at first: turn-end]
    #[arg(long, value_name = "WHEN", value_parser = wake())]
    pub wake: Option<Wake>,
    /// Remove it all again
    #[arg(long, conflicts_with_all = ["allow", "wake"])]
    pub undo: bool,
    /// Leave what you have edited as it is
    #[arg(long)]
    pub keep: bool,
    /// Replace what you have edited, where it has to change
    #[arg(long, conflicts_with = "keep")]
    pub overwrite: bool,
    /// Only show what it would change
    #[arg(long)]
    pub dry_run: bool,
    /// On a terminal, do not ask first
    #[arg(short, long)]
    pub yes: bool,
}

/// What `connect` has an agent call.
#[derive(Subcommand)]
pub enum Hook {
    Guard,
    Wake {
        agent: String,
        #[arg(long, value_parser = wake())]
        on: Wake,
    },
}

fn mandate() -> impl TypedValueParser<Value = Mandate> {
    PossibleValuesParser::new(Mandate::ALL.map(Mandate::as_str)).map(|word| Mandate::named(&word))
}

fn wake() -> impl TypedValueParser<Value = Wake> {
    let named = |word: String| Wake::ALL.into_iter().find(|wake| wake.as_str() == word).unwrap_or_default();
    PossibleValuesParser::new(Wake::ALL.map(Wake::as_str)).map(named)
}
