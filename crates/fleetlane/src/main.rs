//! The `fleetlane` binary: presentation only.

mod cli;
mod render;

use std::path::Path;
use std::process::ExitCode;

use fleetlane_conductor::{CONDUCT, SUPERVISE, conduct_in_background, supervise};

fn main() -> ExitCode {
    // Before the command line is built: a supervisor lives long, and there are many, so each must stay small.
    let mut arguments = std::env::args_os().skip(1);
    match (arguments.next(), arguments.next()) {
        (Some(first), Some(folder)) if first == SUPERVISE => {
            supervise(folder.into()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
        }
        (Some(first), None) if first == CONDUCT => match conduct_in_background(Path::new(".")) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => render::error(&error, false).into(),
        },
        _ => cli::main().into(),
    }
}
