//! Fleetlane's own format for a graph: one task on each line.

use serde::{Deserialize, Serialize};

use super::{Line, Options, records};
use crate::graph::{Entry, Marks, Node, Wanted};
use crate::task::{LAST_PRIORITY, Status, Task, TaskFileError};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exported {
    #[serde(flatten)]
    task: Task,
    status: Status,
    #[serde(default, skip_serializing_if = "is_default")]
    marks: Marks,
    format: u32,
}

#[derive(Deserialize)]
struct Header {
    format: Option<u32>,
}

fn check_format(line: usize, format: u32) -> Result<(), TaskFileError> {
    if format > FORMAT {
        return Err(TaskFileError::at(line, format!("it has format {format}, from a newer Fleetlane")));
    }
    Ok(())
}

fn is_default(marks: &Marks) -> bool {
    *marks == Marks::default()
}

impl Exported {
    pub fn new(node: Node, task: Task) -> Self {
        Self { task, status: node.status, marks: Marks { revised: false, ..*node.marks }, format: FORMAT }
    }
}

/// Finished tasks stay finished, and drafts stay drafts. Lanes are not exported, so a task that had one starts afresh.
pub fn read(text: &str, options: Options) -> Result<Vec<Line>, TaskFileError> {
    // Another format may lack any field, and naming the first of them would help nobody.
    match records::<Header>(text).next().transpose()? {
        Some((line, Header { format: None })) => {
            let message =
                "it is not from `fleetlane export`, without `--json`; for beads, use `fleetlane import beads`";
            return Err(TaskFileError::at(line, message));
        }
        Some((line, Header { format: Some(format) })) => check_format(line, format)?,
        None => {}
    }
    let entry = |record| {
        let (line, Exported { task, status, marks, format }) = record?;
        check_format(line, format)?;
        if task.priority > LAST_PRIORITY {
            return Err(TaskFileError::at(line, format!("its priority is not a number from 0 to {LAST_PRIORITY}")));
        }
        let wanted = match status {
            _ if status.is_finished() => Wanted::Finished(status),
            _ if options.queue && status != Status::Draft => Wanted::Queued,
            _ => Wanted::Draft,
        };
        Ok((line, Entry { task, wanted, as_is: options.as_is && !status.is_finished(), marks }))
    };
    records(text).map(entry).collect()
}
