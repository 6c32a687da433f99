//! The command line: each command calls one operation, and prints what it returns.

mod agents;
mod args;
mod clean;
mod completions;
mod control;
mod doctor;
mod edit;
pub mod embedded;
mod init;
mod logs;
mod look;
mod reference;
mod run;
mod steer;
mod tasks;
mod worker;

use std::path::PathBuf;

use args::{AgentCommand, Cli, Command, LaneCommand};
use clap::Parser;
use fleetlane_conductor::{Error, Home, Kind, Result, ops};

use crate::render::{self, Exit, Output};

pub fn main() -> Exit {
    completions::answer_the_shell();
    let (json, result) = match Cli::try_parse() {
        Ok(Cli { command, json }) => (json, perform(command, Output { json, kept: None })),
        Err(error) if !error.use_stderr() => return render::finish(error.print()).unwrap_or(Exit::Fault),
        Err(error) => {
            let json = std::env::args_os().any(|argument| argument == "--json");
            let command = std::env::args_os().skip(1).find(|argument| argument != "--json");
            if ops::in_job() && command.is_some_and(|name| !["pull", "tick", "release"].iter().any(|own| name == *own))
            {
                (json, Err(not_for_workers()))
            } else if json {
                (json, Err(bad_usage(&error)))
            } else {
                drop(error.print());
                return Exit::Usage;
            }
        }
    };
    result.unwrap_or_else(|error| render::error(&error, json))
}

fn bad_usage(error: &clap::Error) -> Error {
    let text = error.render().to_string();
    let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    Error::usage(cause, "`fleetlane --help` shows the usage")
}

fn not_for_workers() -> Error {
    Error::new(
        Kind::Refused,
        "inside a job, fleetlane offers only `pull`, `tick` and `release`",
        "to reach the operator: fleetlane release blocked --note \"…\"",
    )
}

fn here() -> Result<PathBuf> {
    std::env::current_dir()
        .map_err(|error| Error::usage(format!("the current folder: {error}"), "go to your repository"))
}

pub fn home() -> Result<Home> {
    Home::open(&here()?)
}

/// Whether the answer on standard input is yes.
fn is_confirmed() -> Result<bool> {
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn perform(command: Command, out: Output) -> Result<Exit> {
    match command {
        Command::Pull => worker::pull(out),
        Command::Tick { number, evidence } => worker::tick(out, number, &evidence),
        Command::Release { result, note } => worker::release(out, result, note),
        Command::Agent(AgentCommand::Hook(hook)) => Ok(agents::hook(hook)),
        _ if ops::in_job() => Err(not_for_workers()),
        Command::Demo => run::demo(out),
        Command::Init(arguments) => init::init(out, &here()?, &arguments.into()),
        Command::Completions { shell } => completions::script(out, &shell),
        Command::Man { folder } => reference::man(out, &folder),
        Command::Schema => reference::schema(out),
        Command::Agent(AgentCommand::Connect(arguments)) => agents::connect(out, &mut home()?, arguments),
        Command::Agent(AgentCommand::Mcp { allow, connection: None }) => crate::mcp::serve(allow),
        Command::Agent(AgentCommand::Mcp { connection: Some(agent), .. }) => {
            crate::mcp::serve(Some(ops::mandate_of(&home()?, &agent)?))
        }
        Command::Agent(AgentCommand::Protect { off, clear }) => agents::protect(out, &mut home()?, off, clear),
        Command::Doctor => doctor::doctor(out, &here()?),
        Command::Task(command) => tasks::perform(command, out, &mut home()?),
        Command::Lane(command) => steer(command, out, home()?),
        Command::Control(command) => control::perform(command, out, &mut home()?),
        Command::Look(command) => look::perform(command, out, &mut home()?),
    }
}

fn steer(command: LaneCommand, out: Output, mut home: Home) -> Result<Exit> {
    match command {
        LaneCommand::Run { inputs, dry_run: true, allow_uncommitted, .. } => {
            run::dry_run(out, &mut home, &inputs, allow_uncommitted.is_some())
        }
        LaneCommand::Run { inputs, dry_run: false, watch, detach, allow_uncommitted } => {
            run::run(out, &mut home, &ops::Request { inputs, watch, detach, excuse: allow_uncommitted })
        }
        LaneCommand::Dispatch { ids, allow_uncommitted } => {
            run::dispatch(out, &mut home, &ids, allow_uncommitted.as_deref())
        }
        LaneCommand::Wait { ids, until, since, timeout } => run::wait(out, &mut home, &ids, until, since, timeout),
        LaneCommand::Stop { ids, all: _ } => steer::stop(out, &mut home, &ids),
        LaneCommand::Retry { ids, stopped: _, note, fresh, gates_only, why } => {
            steer::retry(out, &mut home, &ids, note, fresh, gates_only, &why)
        }
        LaneCommand::Send { id, text } => steer::send(out, &mut home, &id, text),
        LaneCommand::Attach { id } => steer::attach(out, &mut home, &id),
        LaneCommand::Skip { ids, why } => tasks::cancel(out, &mut home, &ids, &why),
        LaneCommand::Decide { id, choice, why } => steer::decide(out, &mut home, &id, choice, &why),
        LaneCommand::Clean { all: false, .. } => clean::worktrees(out, &mut home),
        LaneCommand::Clean { all: true, yes } => clean::all(out, home, yes),
    }
}
