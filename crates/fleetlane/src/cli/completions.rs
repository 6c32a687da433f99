//! `completions`. The script only calls back, so it knows the task ids and never goes out of date.

use std::ffi::OsStr;

use clap::{Arg, CommandFactory};
use clap_complete::env::Shells;
use clap_complete::{ArgValueCompleter, CompleteEnv, CompletionCandidate};
use fleetlane_conductor::{Error, Result, ops};
use fleetlane_core::event::gist;
use serde_json::json;

use super::args::Cli;
use crate::render::{Exit, Output, visible};

const VARIABLE: &str = "FLEETLANE_COMPLETE";

/// Exits if a shell is asking.
pub fn answer_the_shell() {
    CompleteEnv::with_factory(|| offer_ids(Cli::command())).var(VARIABLE).complete();
}

pub fn script(out: Output, shell: &str) -> Result<Exit> {
    let (shells, mut script) = (Shells::builtins(), Vec::new());
    let unknown = || {
        Error::usage(format!("there are no completions for {shell}"), "`fleetlane completions --help` lists the shells")
    };
    shells.completer(shell).ok_or_else(unknown)?.write_registration(
        VARIABLE,
        "fleetlane",
        "fleetlane",
        "fleetlane",
        &mut script,
    )?;
    let script = String::from_utf8_lossy(&script);
    out.print(&json!({"script": script}), |page| page.paragraph(0, &script))
}

fn offer_ids(command: clap::Command) -> clap::Command {
    // An option that is itself called `--id` names a new task.
    let takes_an_id = |arg: &Arg| match arg.get_value_names() {
        _ if arg.get_id() == "id" => arg.is_positional(),
        names => names.is_some_and(|names| names.iter().any(|name| name == "ID" || name == "ID|WORDS")),
    };
    command
        .mut_args(|arg| if takes_an_id(&arg) { arg.add(ArgValueCompleter::new(ids)) } else { arg })
        .mut_subcommands(offer_ids)
}

fn ids(typed: &OsStr) -> Vec<CompletionCandidate> {
    let home = if ops::in_job() { None } else { super::home().ok() };
    let found = home.and_then(|mut home| ops::titles(&mut home, &typed.to_string_lossy()).ok()).unwrap_or_default();
    let help = |title: &str| Some(visible(&gist(title)).into_owned().into());
    found.iter().map(|(id, title)| CompletionCandidate::new(id.as_str()).help(help(title))).collect()
}
