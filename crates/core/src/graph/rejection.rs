//! Why a change to the graph was not made. After any of these, the edit must be dropped.

use super::MAX_TASKS;
use crate::id::TaskId;
use crate::step::Refusal;
use crate::task::Status;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure<E> {
    /// The tasks are at fault.
    #[error(transparent)]
    Rejected(Rejection),
    #[error(transparent)]
    Refused(Refusal),
    #[error(transparent)]
    Source(#[from] E),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("there is no task {0}")]
    Unknown(TaskId),
    #[error("two tasks have the id {0}")]
    Twice(TaskId),
    #[error("{task} needs {need}, and there is no such task")]
    UnknownNeed { task: TaskId, need: TaskId },
    #[error("the parent of {task} is {parent}, and there is no such task")]
    UnknownParent { task: TaskId, parent: TaskId },
    #[error("{parent} is {status}, so {task} cannot become its child")]
    FinishedParent { task: TaskId, parent: TaskId, status: Status },
    /// Each task, and how it waits for the next.
    #[error("these tasks wait for each other: {}", show_cycle(.0))]
    Cycle(Vec<(TaskId, &'static str)>),
    #[error("{task} is {status}{}, so its text and needs can no longer change", if .status.is_unclaimed() { " and has had a lane" } else { "" })]
    Frozen { task: TaskId, status: Status },
    #[error("{0} asks for QA, and {0}-qa cannot be the id of that follow-up")]
    NoRoomForQa(TaskId),
    #[error("a graph holds at most {MAX_TASKS} tasks")]
    TooMany,
}

impl Rejection {
    /// The tasks that are to blame.
    pub fn tasks(&self) -> Vec<&TaskId> {
        match self {
            Self::Twice(task)
            | Self::NoRoomForQa(task)
            | Self::UnknownNeed { task, .. }
            | Self::UnknownParent { task, .. }
            | Self::FinishedParent { task, .. }
            | Self::Frozen { task, .. } => vec![task],
            Self::Cycle(cycle) => cycle.iter().take(SHOWN).map(|(task, _)| task).collect(),
            Self::Unknown(_) | Self::TooMany => Vec::new(),
        }
    }

    pub fn hint(&self) -> String {
        let hint = match self {
            Self::Unknown(_) => "`fleetlane status` lists the tasks",
            Self::Twice(_) => "give one of them another id; ids that differ only in case are the same",
            Self::UnknownNeed { .. } | Self::UnknownParent { .. } => {
                "correct the id, or add that task in the same command"
            }
            Self::Cycle(_) => "remove one of these edges; a parent waits for its children without any `needs`",
            Self::FinishedParent { parent, status: Status::Cancelled, .. } => {
                &format!("give it another parent or none, or first revive that one: fleetlane queue {parent}")
            }
            Self::FinishedParent { .. } => "give it another parent, or none",
            Self::Frozen { task, status } if !status.is_finished() => {
                &format!("add the new text under another id, or once its lane is held: fleetlane plan --rework {task}")
            }
            Self::Frozen { .. } => "add the new text under another id",
            Self::NoRoomForQa(_) => "give the task another, or a shorter, id",
            Self::TooMany => "add fewer tasks",
        };
        hint.to_owned()
    }
}

const SHOWN: usize = 20;

fn show_cycle(cycle: &[(TaskId, &str)]) -> String {
    let next = cycle.iter().cycle().skip(1);
    let steps = cycle.iter().zip(next).take(SHOWN).map(|((task, how), (next, _))| format!("{task} {how} {next}"));
    let shown = steps.collect::<Vec<_>>().join(", ");
    if cycle.len() > SHOWN { format!("{shown}, … ({} tasks in all)", cycle.len()) } else { shown }
}
