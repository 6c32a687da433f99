//! Task files: Markdown with optional front matter.

mod criteria;
mod front_matter;
mod markdown;
mod sections;
#[cfg(test)]
mod tests;

use self::sections::Body;
use super::{MAX_TASK_BYTES, Task};
use crate::id::TaskId;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", .line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct TaskFileError {
    /// Counted from the file's top, starting at 1.
    pub line: Option<usize>,
    pub message: String,
}

impl TaskFileError {
    fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }
}

/// Reads a task. `file_stem`, the file's name without its ending, stands in for a missing id or title.
pub fn parse(file_stem: &str, text: &str) -> Result<Task, TaskFileError> {
    if text.len() as u64 > MAX_TASK_BYTES {
        let message = format!("a task may have at most {} MiB of text", MAX_TASK_BYTES >> 20);
        return Err(TaskFileError { line: None, message });
    }
    // Markdown and YAML both end a line at a lone CR too.
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        return Err(TaskFileError { line: None, message: "the file is empty".to_owned() });
    }

    let id = file_stem.parse().unwrap_or_else(|_| TaskId::slug(file_stem));
    let mut task = Task::titled(id, file_stem);
    let (front_matter, markdown) = front_matter::split(&text)?;
    if let Some(front_matter) = front_matter {
        front_matter.apply(&mut task)?;
    }

    let body = Body::read(markdown);
    let (criteria, remarks) = criteria::read(&body.acceptance);
    Ok(Task {
        title: body.title.unwrap_or(task.title),
        goal: join([body.goal, remarks].concat()).unwrap_or_default(),
        criteria,
        instructions: join(body.instructions),
        output: join(body.output),
        ..task
    })
}

fn join(parts: Vec<&str>) -> Option<String> {
    let parts: Vec<_> = parts.into_iter().map(markdown::trim).filter(|part| !part.is_empty()).collect();
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}
