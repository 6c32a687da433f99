//! Where the core's records are kept: in memory, which is fast, or in the real store.

mod memory;
mod sqlite;

use anyhow::Result;
use fleetlane_core::event::Event;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::graph::{Entry, Node};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::Lane;
use fleetlane_core::step::{Observation, Refusal};
use jiff::Timestamp;
pub use memory::Memory;
pub use sqlite::Sqlite;

/// Who takes a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Conductor,
    /// A conductor that dies before it commits.
    Doomed,
    /// Another process, which may be refused.
    Command,
}

pub trait Records {
    fn step(&mut self, by: Writer, seen: Vec<Observation>, now: Timestamp) -> Result<Result<Vec<Event>, Refusal>>;
    fn admit(&mut self, batch: Vec<Entry>) -> Result<()>;
    fn cancel(&mut self, task: &TaskId) -> Result<()>;
    /// Forgets all that only the conductor's process knew.
    fn reopen(&mut self) -> Result<()>;

    /// As it was last committed.
    fn fleet(&self) -> &Fleet;
    fn lane(&mut self, task: &TaskId) -> Result<Option<Lane>>;
    fn nodes(&mut self) -> Result<Vec<Node>>;
    fn ready(&mut self) -> Result<Vec<Node>>;
}
