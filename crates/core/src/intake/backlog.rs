//! What another tracker has, as entries. Whatever does not become a task or an edge is counted.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Line;
use crate::graph::Loosened;
use crate::id::TaskId;

pub(super) const UNKNOWN: &str = "to an unknown id";

#[derive(Debug, Default)]
pub struct Backlog {
    /// Oldest first.
    pub entries: Vec<Line>,
    /// Records that were deleted in the tracker.
    pub tombstones: Vec<TaskId>,
    pub tally: Tally,
}

/// Counts, each by its reason.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub records: usize,
    pub left_out: BTreeMap<String, usize>,
    /// Where the records are whose id is missing, cannot name a branch, or is another's but for its case.
    pub lines_without_id: Vec<usize>,
    /// Values that made no sense, by their key.
    pub fields_as_notes: BTreeMap<String, usize>,
    /// Tasks that stay drafts because of their status.
    pub parked: BTreeMap<String, usize>,
    /// Tasks that were not asked for, but that one of the others waits for.
    pub blockers: Vec<TaskId>,
    pub edges: usize,
    pub edges_kept: usize,
    pub edges_as_notes: BTreeMap<String, usize>,
    /// From or to a record that is left out, or given twice.
    pub edges_left_out: usize,
}

pub(super) fn count(counts: &mut BTreeMap<String, usize>, reason: &str, more: usize) {
    if more > 0 {
        *counts.entry(reason.to_owned()).or_default() += more;
    }
}

impl Tally {
    /// Adds what only the whole graph could tell.
    pub fn add(&mut self, loosened: Loosened) {
        count(&mut self.edges_as_notes, "closing a cycle", loosened.cyclic);
        count(&mut self.edges_as_notes, UNKNOWN, loosened.unknown);
        self.edges_kept -= loosened.cyclic + loosened.unknown;
    }
}
