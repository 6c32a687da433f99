//! The command line: each command calls one operation, and prints what it returns.

mod args;
mod clean;
mod look;
mod run;
mod setup;
mod steer;
mod worker;

use args::{Cli, Command};
use clap::Parser;
use fleetlane_conductor::ops::{self, Add};
use fleetlane_conductor::{Error, Home, Kind, Result};

use crate::render::{self, Exit, Output};

pub fn main() -> Exit {
    let (json, result) = match Cli::try_parse() {
        Ok(Cli { command, json }) => (json, perform(command, Output { json })),
        Err(error) if !error.use_stderr() => return error.print().map_or(Exit::Fault, |()| Exit::Done),
        Err(error) => {
            let json = std::env::args_os().any(|argument| argument == "--json");
            if ops::in_job() && error.kind() == clap::error::ErrorKind::InvalidSubcommand {
                (json, Err(not_for_workers()))
            } else if json {
                let text = error.render().to_string();
                let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
                (json, Err(Error::usage(cause, "`fleetlane --help` shows the usage")))
            } else {
                drop(error.print());
                return Exit::Usage;
            }
        }
    };
    result.unwrap_or_else(|error| render::error(&error, json))
}

fn not_for_workers() -> Error {
    Error::new(
        Kind::Refused,
        "inside a job, fleetlane offers only `pull` and `release`",
        "to reach the operator: fleetlane release blocked --note \"…\"",
    )
}

fn perform(command: Command, out: Output) -> Result<Exit> {
    let here = || {
        std::env::current_dir()
            .map_err(|error| Error::usage(format!("the current folder: {error}"), "go to your repository"))
    };
    let home = || Home::open(&here()?);
    match command {
        Command::Pull => worker::pull(out),
        Command::Release { result, note } => worker::release(out, result, note),
        _ if ops::in_job() => Err(not_for_workers()),
        Command::Demo => run::demo(out),
        Command::Init { base, force } => setup::init(out, &here()?, base.as_deref(), force),
        Command::Add { inputs, draft, as_is, id, needs, writes } => {
            setup::add(out, &mut home()?, &Add { inputs, draft, as_is, id, needs, writes })
        }
        Command::Run { inputs } => run::run(out, &mut home()?, &inputs),
        Command::Dispatch { ids } => run::dispatch(out, &mut home()?, &ids),
        Command::Wait { ids, until, since, timeout } => run::wait(out, &mut home()?, &ids, until, since, timeout),
        Command::Status { all } => look::status(out, &mut home()?, all),
        Command::Ready { limit } => look::ready(out, &mut home()?, limit),
        Command::Show { id } => look::show(out, &mut home()?, &id),
        Command::Diff { id, stat } => look::diff(out, &mut home()?, &id, stat),
        Command::Logs { id, follow, job } => look::logs(out, &mut home()?, &id, job, follow),
        Command::Stop { ids, all: _ } => steer::stop(out, &mut home()?, &ids),
        Command::Retry { ids, note, fresh, gates_only } => {
            steer::retry(out, &mut home()?, &ids, note, fresh, gates_only)
        }
        Command::Skip { ids } => steer::skip(out, &mut home()?, &ids),
        Command::Decide { id, choice, why } => steer::decide(out, &mut home()?, &id, choice, &why),
        Command::Clean { all: false, .. } => clean::worktrees(out, &mut home()?),
        Command::Clean { all: true, yes } => clean::all(out, home()?, yes),
    }
}
