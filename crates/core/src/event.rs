//! Entries of the append-only log.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::id::TaskId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub at: Timestamp,
    pub task: Option<TaskId>,
    pub kind: EventKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EventKind {
    Added,
    Edited,
    Premise,
    Queued,
    Claimed,
    Collision,
    Started,
    TurnEnd,
    Message,
    /// A running job needs a person.
    Alert,
    Checks,
    Review,
    SentBack,
    Ready,
    Train,
    /// Of its pull request.
    Pull,
    Merged,
    Reported,
    Done,
    Held,
    Released,
    /// A hold has ended before it took effect.
    Lifted,
    Paused,
    Fallback,
    Ticket,
    Retried,
    Decided,
    Skipped,
    Cancelled,
    Saved,
    Fault,
}

impl EventKind {
    /// Whether only a task with a lane has it.
    pub fn is_of_a_lane(self) -> bool {
        use EventKind::{Added, Cancelled, Decided, Done, Edited, Lifted, Premise, Queued, Ticket};
        !matches!(self, Added | Edited | Premise | Queued | Done | Decided | Cancelled | Lifted | Ticket)
    }
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few items, and how many more there are.
pub fn some_of<T: ToString>(items: &[T]) -> String {
    const SHOWN: usize = 3;
    let shown = items.iter().take(SHOWN).map(T::to_string).collect::<Vec<_>>().join(", ");
    if items.len() > SHOWN { format!("{shown} and {} more", items.len() - SHOWN) } else { shown }
}

/// The first line of `text` that says something, cut to fit a line of output.
pub fn gist(text: &str) -> String {
    const WIDTH: usize = 160;
    let line = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    match line.char_indices().nth(WIDTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}
