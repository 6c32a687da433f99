//! The agents without their CLIs: command lines, and event streams in the shapes that the CLIs print.
#![cfg(test)]

mod acp;
mod claude;
mod codex;
mod invocation;
mod noise;
mod opencode;
mod protocol;
mod trouble;

use fleetlane_agents::{Account, Duty};

const CLAUDE: &str = include_str!("recorded/claude.jsonl");
const CODEX: &str = include_str!("recorded/codex.jsonl");
const NEW: Duty = Duty::Work { resume: None };

/// The account and the log that these lines leave.
fn play<'a>(agent: &str, duty: &Duty, lines: impl IntoIterator<Item = &'a str>) -> (Account, Vec<String>) {
    let mut protocol = fleetlane_agents::find(agent).unwrap().protocol(duty);
    let log = lines.into_iter().filter_map(|line| protocol.read(line)).collect();
    (protocol.account().clone(), log)
}
