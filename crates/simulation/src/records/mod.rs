//! Where the core's records are kept: in memory, which is fast, or in the real store.

mod memory;
mod sqlite;

use anyhow::Result;
use fleetlane_core::decision::Choice;
use fleetlane_core::event::Event;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::graph::{Approval, Edit, Entry, Failure, Intake, Node, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::Lane;
use fleetlane_core::step::{Observation, Refusal};
use fleetlane_core::task::Task;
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

/// A command that changes only the graph.
#[derive(Debug)]
pub enum Order {
    Add(Vec<Entry>),
    Cancel(TaskId),
    Queue(TaskId),
    GoOn(TaskId),
}

impl Order {
    /// Returns the tasks that it was about.
    fn apply<S: Source>(self, edit: &mut Edit<S>) -> Result<Vec<TaskId>, Failure<S::Error>> {
        match self {
            Self::Add(batch) => Ok(edit.admit(batch, Intake::Operator)?.results.into_iter().map(|it| it.0).collect()),
            Self::Cancel(task) => edit.cancel(&[task], &crate::operator::decision(Choice::Skip)),
            Self::Queue(task) => edit.queue(&[task], &[], &Approval::default()),
            Self::GoOn(task) => edit.decide(&task, crate::operator::decision(Choice::GoOn)).map(|()| vec![task]),
        }
    }
}

pub trait Records {
    fn step(&mut self, by: Writer, seen: Vec<Observation>, now: Timestamp) -> Result<Result<Vec<Event>, Refusal>>;
    fn edit(&mut self, order: Order) -> Result<Vec<TaskId>>;
    /// Forgets all that only the conductor's process knew.
    fn reopen(&mut self) -> Result<()>;

    /// As it was last committed.
    fn fleet(&self) -> &Fleet;
    fn lane(&mut self, task: &TaskId) -> Result<Option<Lane>>;
    fn task(&mut self, task: &TaskId) -> Result<Option<Task>>;
    fn nodes(&mut self) -> Result<Vec<Node>>;
    fn ready(&mut self) -> Result<Vec<Node>>;
    fn open_with_ticket(&mut self, ticket: &str) -> Result<u32>;
}
