//! Tasks that come from elsewhere: another tracker's file, a forge's issues, an export, or a shaper's answer.

mod backlog;
pub mod beads;
pub mod export;
pub mod issues;
pub mod plan;

pub use backlog::{Backlog, Tally};
use serde::de::DeserializeOwned;

use crate::graph::Entry;
use crate::task::TaskFileError;

/// How to take tasks in.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub queue: bool,
    pub as_is: bool,
}

/// An entry, and the line that it was on, or its issue's number.
pub type Line = (usize, Entry);

/// The records of a JSON Lines file, each with its line.
fn records<T: DeserializeOwned>(text: &str) -> impl Iterator<Item = Result<(usize, T), TaskFileError>> {
    // Files that were joined have a byte-order mark in the middle.
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()).zip(1..);
    lines.filter(|(line, _)| !line.is_empty()).map(|(line, number)| {
        if line.starts_with("<<<<<<<") {
            return Err(TaskFileError::at(number, "it begins a merge conflict that was never resolved"));
        }
        if !line.starts_with('{') {
            return Err(TaskFileError::at(number, "it is not a JSON object; the file must have one on each line"));
        }
        serde_json::from_str(line)
            .map(|record| (number, record))
            .map_err(|error| TaskFileError::at(number, error.to_string().replace(" at line 1 column ", ", at column ")))
    })
}
