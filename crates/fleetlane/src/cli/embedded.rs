//! Commands for the board and the MCP server, which so have no way of their own to do anything.

use std::process::{Command, Stdio};

use clap::Parser;
use fleetlane_conductor::{Error, Result, binary};

use super::args::Cli;
use crate::render::{BAD, Exit, Kept, Output, Page};

/// What a command has printed, with its styles.
pub struct Answer {
    pub text: String,
    pub is_error: bool,
}

impl Answer {
    /// Of at most `limit` bytes.
    pub fn of(limit: usize, act: impl FnOnce(Output) -> Result<Exit>) -> Self {
        let kept = Kept { bytes: Default::default(), limit };
        let error = act(Output { json: false, kept: Some(&kept) }).err();
        let problem = Page::made(|page| error.iter().for_each(|error| page.problem(BAD, "error", error)));
        Self { text: cut(&kept.bytes.into_inner(), limit) + &problem, is_error: error.is_some() }
    }

    /// Of a command that `apart` made.
    pub fn of_process(limit: usize, output: std::io::Result<std::process::Output>) -> Self {
        match output {
            Ok(output) => {
                let problem = String::from_utf8_lossy(&output.stderr);
                // A refusal has the same status as a result that leaves work for a person.
                let results = [Exit::Done, Exit::NeedsAPerson, Exit::TimedOut].map(|exit| Some(exit as i32));
                let is_error =
                    !results.contains(&output.status.code()) || problem.lines().any(|line| line.starts_with("error:"));
                Self { text: cut(&output.stdout, limit) + &problem, is_error }
            }
            Err(error) => Self::of(limit, |_| Err(Error::usage(error, "start Fleetlane again"))),
        }
    }
}

fn cut(bytes: &[u8], limit: usize) -> String {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(limit)]);
    if bytes.len() < limit {
        return text.into_owned();
    }
    let whole_lines = text.rsplit_once('\n').map_or("", |(lines, _)| lines);
    format!("{whole_lines}\n… It is cut here. The same command prints all of it in a shell.\n")
}

/// In this process, for a command that neither waits nor conducts.
pub fn call(limit: usize, words: &[String]) -> Answer {
    Answer::of(limit, |out| {
        match Cli::try_parse_from(["fleetlane"].into_iter().chain(words.iter().map(String::as_str))) {
            Ok(Cli { command, .. }) => super::perform(command, out),
            Err(error) => Err(super::bad_usage(&error)),
        }
    })
}

/// In a process of its own, which may become the conductor, and can be ended.
pub fn apart(words: &[String]) -> Command {
    let mut command = Command::new(binary());
    command.args(words).env("NO_COLOR", "1").stdin(Stdio::null());
    command
}

pub fn words(parts: &[&str]) -> Vec<String> {
    parts.iter().map(|part| (*part).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_has_failed_if_it_says_so_or_ends_without_a_result() {
        for (script, is_error) in [
            ("exit 3", false),
            ("echo 'warning: late' >&2; exit 4", false),
            ("echo 'warning: late' >&2; echo 'error: refused' >&2; exit 3", true),
            ("echo panicked >&2; exit 101", true),
            ("kill -9 $$", true),
        ] {
            assert_eq!(
                Answer::of_process(99, Command::new("sh").args(["-c", script]).output()).is_error,
                is_error,
                "{script}"
            );
        }
    }
}
