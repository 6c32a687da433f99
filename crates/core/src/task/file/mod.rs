//! Task files: Markdown with optional front matter.

mod criteria;
mod front_matter;
mod keys;
mod markdown;
mod sections;
mod template;
#[cfg(test)]
mod tests;
mod write;

pub use keys::Priority;
pub use template::parse_template;

use self::sections::{Body, Section};
use super::{MAX_TASK_BYTES, Task, one_line};
use crate::id::TaskId;

const SECTIONS: &[Section] = &[Section::Goal, Section::Acceptance, Section::Instructions, Section::Output];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", .line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct TaskFileError {
    /// Counted from the file's top, starting at 1.
    pub line: Option<usize>,
    pub message: String,
}

impl TaskFileError {
    pub(crate) fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }
}

/// Reads a task. `file_stem`, the file's name without its ending, stands in for a missing id or title.
pub fn parse(file_stem: &str, text: &str) -> Result<Task, TaskFileError> {
    let text = clean(text)?;
    let id = file_stem.parse().unwrap_or_else(|_| TaskId::slug(file_stem));
    let mut task = Task::titled(id, file_stem);
    let (front_matter, markdown) = front_matter::split(&text)?;
    keys::read(&front_matter, &mut task)?;
    Ok(with_body(task, markdown))
}

/// Gives a task that has its title the sections of some Markdown.
pub fn read_sections(task: Task, markdown: &str) -> Task {
    Task { title: task.title.clone(), ..with_body(task, &format!("# Title\n\n{}", plain(markdown))) }
}

/// The criteria in a list or a few paragraphs, and the text there that is none.
pub fn read_criteria(markdown: &str) -> (Vec<String>, Option<String>) {
    let markdown = plain(markdown);
    let (criteria, remarks) = criteria::read(&[&markdown]);
    (criteria, join(remarks))
}

fn with_body(task: Task, markdown: &str) -> Task {
    let markdown = markdown::closed(markdown);
    let body = Body::read(&markdown, SECTIONS);
    let (criteria, remarks) = criteria::read(&body.acceptance);
    Task {
        title: body.title.map(|title| one_line(&title)).filter(|title| !title.is_empty()).unwrap_or(task.title),
        goal: join([body.goal, remarks].concat()).unwrap_or_default(),
        criteria,
        instructions: join(body.instructions),
        output: join(body.output),
        ..task
    }
}

fn clean(text: &str) -> Result<String, TaskFileError> {
    let refuse = |message| Err(TaskFileError { line: None, message });
    if text.len() as u64 > MAX_TASK_BYTES {
        return refuse(format!("a task may have at most {} MiB of text", MAX_TASK_BYTES >> 20));
    }
    let text = plain(text.trim_start_matches('\u{feff}'));
    if text.trim().is_empty() { refuse("the file is empty".to_owned()) } else { Ok(text) }
}

fn plain(text: &str) -> String {
    // Markdown and YAML both end a line at a lone CR too.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // On some keyboards the modifier for `#` is still down at the space, which then does not break.
    let mend = |line: &str| match line.split_once('\u{a0}') {
        Some((marker, rest)) if markdown::is_marker(marker) => format!("{marker} {rest}"),
        _ => line.to_owned(),
    };
    if text.contains('\u{a0}') { text.split_inclusive('\n').map(mend).collect() } else { text }
}

fn join(parts: Vec<&str>) -> Option<String> {
    let parts: Vec<_> = parts.into_iter().map(markdown::trim).filter(|part| !part.is_empty()).collect();
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}
