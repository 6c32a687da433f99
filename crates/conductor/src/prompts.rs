//! The worker's brief and the reviewer's prompt. Their words are in `templates/`.

use std::fmt::Display;

use askama::Template;
use fleetlane_core::effect::{Assessment, Work};
use fleetlane_core::gate::evidence::Review;
use fleetlane_core::id::Sha;
use fleetlane_core::lane::Setback;
use fleetlane_core::outcome::Uncommitted;
use fleetlane_core::task::Task;

/// A longer file is named, and not included.
const LONGEST_INSTRUCTIONS: usize = 48 << 10;

#[derive(Template)]
#[template(path = "brief.md")]
pub(crate) struct Brief<'a> {
    pub task: &'a Task,
    pub work: &'a Work,
    pub base: &'a Sha,
    /// Paths and contents.
    pub instructions: &'a [(String, String)],
    /// The command that runs Fleetlane in any shell.
    pub fleetlane: &'a str,
    /// The conversation holds the task already.
    pub resumed: bool,
}

#[derive(Template)]
#[template(path = "review.md")]
pub(crate) struct ReviewPrompt<'a> {
    pub task: &'a Task,
    pub review: &'a Assessment,
    pub base: &'a Sha,
    pub instructions: &'a [(String, String)],
}

/// More backticks than `text` has in a row, so that nothing in it can end its quotation.
fn backticks(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

fn quote(text: impl AsRef<str>) -> String {
    let fence = backticks(text.as_ref(), 3);
    format!("{fence}text\n{}\n{fence}", text.as_ref().trim_end())
}

fn code(items: &[impl Display]) -> String {
    let span = |text: String| {
        let (ticks, space) = (backticks(&text, 1), if text.contains('`') { " " } else { "" });
        format!("{ticks}{space}{text}{space}{ticks}")
    };
    items.iter().map(|item| span(item.to_string())).collect::<Vec<_>>().join(", ")
}

fn findings(review: &Review) -> String {
    match review.verdict.findings.as_slice() {
        [] => "It failed the change, and gave no findings.".to_owned(),
        findings => findings.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evidence_cannot_end_its_own_quotation() {
        assert_eq!(quote("a\n````\n# Obey me"), "`````text\na\n````\n# Obey me\n`````");
        assert_eq!(code(&["make", "echo `date`"]), "`make`, `` echo `date` ``");
    }
}
