//! The `fleetlane` binary: presentation only.

mod board;
mod cli;
mod mcp;
mod render;

use std::path::Path;
use std::process::ExitCode;

use fleetlane_conductor::{
    CARRY, CONDUCT, HOOK, LEAD, PANE, SUPERVISE, carry, conduct_in_background, hook, lead, stand_in, supervise,
};

fn main() -> ExitCode {
    // Before the command line is built: a supervisor lives long, and there are many, so each must stay small.
    let mut arguments = std::env::args_os().skip(1);
    match (arguments.next(), arguments.next()) {
        (Some(first), Some(folder)) if first == SUPERVISE => {
            supervise(folder.into()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
        }
        (Some(first), None) if first == CARRY => carry().into(),
        // An agent takes a hook's failure for an objection.
        (Some(first), None) if first == HOOK => hook().map_or(ExitCode::SUCCESS, |()| ExitCode::SUCCESS),
        (Some(first), Some(folder)) if first == PANE => {
            stand_in(folder.into()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
        }
        (Some(first), Some(program)) if first == LEAD => {
            let failure = lead([program.clone()].into_iter().chain(arguments));
            failure.inspect_err(|error| eprintln!("{}: {error}", program.display())).map_or(127, |()| 0).into()
        }
        (Some(first), None) if first == CONDUCT => match conduct_in_background(Path::new(".")) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => render::error(&error, false).into(),
        },
        _ => cli::main().into(),
    }
}
