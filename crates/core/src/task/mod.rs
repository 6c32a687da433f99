//! Tasks: what an operator asks for.

mod file;

use std::fmt;

pub(crate) use file::parse_template;
pub use file::{Priority, TaskFileError, parse, read_criteria, read_sections};
use serde::{Deserialize, Serialize};

use crate::id::TaskId;
use crate::paths::Pattern;

/// The most text that one task may have.
pub const MAX_TASK_BYTES: u64 = 1 << 20;
pub const DEFAULT_PRIORITY: u8 = 2;
pub const LAST_PRIORITY: u8 = 4;

/// Any text as a title, which becomes the subject of a commit.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c == '\0').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// A task as it was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub title: String,
    /// Markdown: the Goal section, with any text that belongs to no other section.
    pub goal: String,
    pub criteria: Vec<String>,
    pub instructions: Option<String>,
    pub output: Option<String>,
    pub needs: Vec<TaskId>,
    /// 0 goes first.
    pub priority: u8,
    pub role: Option<String>,
    /// Empty means every path that is not protected.
    pub writes: Vec<Pattern>,
    pub must_not_touch: Vec<Pattern>,
    /// Added to the repository's checks.
    pub checks: Vec<String>,
    #[serde(default)]
    pub parent: Option<TaskId>,
    #[serde(default)]
    pub workflow: Option<String>,
    /// It has a QA follow-up.
    #[serde(default)]
    pub qa: bool,
    #[serde(default)]
    pub ticket: Option<String>,
    /// One of `[repos.*]`. Without one, it is for the home repository.
    #[serde(default)]
    pub repo: Option<String>,
    /// Interfaces that it defines or changes, by name.
    #[serde(default)]
    pub contracts: Vec<String>,
    /// What an import or a plan had to say beside its text.
    #[serde(default)]
    pub notes: Vec<String>,
}

impl Task {
    /// A task with a title and nothing else.
    pub fn titled(id: TaskId, title: &str) -> Self {
        Self {
            id,
            title: title.to_owned(),
            goal: String::new(),
            criteria: Vec::new(),
            instructions: None,
            output: None,
            needs: Vec::new(),
            priority: DEFAULT_PRIORITY,
            role: None,
            writes: Vec::new(),
            must_not_touch: Vec::new(),
            checks: Vec::new(),
            parent: None,
            workflow: None,
            qa: false,
            ticket: None,
            repo: None,
            contracts: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// A task from words on the command line: they are its goal, and their first line is its title.
    pub fn from_words(id: TaskId, words: &str) -> Self {
        let title = words.trim().lines().next().unwrap_or_default();
        Self { goal: words.to_owned(), ..Self::titled(id, title.trim()) }.as_is()
    }

    /// Makes the title the criterion, if there is none.
    pub fn as_is(mut self) -> Self {
        if self.criteria.is_empty() {
            self.criteria.push(self.title.clone());
        }
        self
    }

    /// Where the old title stood in for the goal or the criteria, the new one does.
    pub fn retitle(&mut self, title: &str) {
        let old = std::mem::replace(&mut self.title, one_line(title));
        if self.criteria == [old.as_str()] {
            self.criteria = vec![self.title.clone()];
        }
        if self.goal == old {
            self.goal.clone_from(&self.title);
        }
    }

    /// Whether two versions differ only in their bounds, which `retry` can adopt.
    pub(crate) fn asks_the_same_as(&self, other: &Self) -> bool {
        let Self { role, writes, must_not_touch, checks, priority, .. } = other.clone();
        Self { role, writes, must_not_touch, checks, priority, ..self.clone() } == *other
    }

    /// All its text, wherever a secret could hide and whatever counts towards its size.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let single = [&self.instructions, &self.output, &self.role, &self.ticket].into_iter().flatten();
        let lists = [&self.criteria, &self.checks, &self.contracts, &self.notes].into_iter().flatten();
        let patterns = self.writes.iter().chain(&self.must_not_touch).map(Pattern::as_str);
        [&self.title, &self.goal].into_iter().chain(single).chain(lists).map(String::as_str).chain(patterns)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Draft,
    Queued,
    Active,
    Done,
    Partial,
    Failed,
    Cancelled,
}

impl Status {
    pub const ALL: [Self; 7] =
        [Self::Draft, Self::Queued, Self::Active, Self::Done, Self::Partial, Self::Failed, Self::Cancelled];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::Queued => "queued",
            Self::Active => "active",
            Self::Done => "done",
            Self::Partial => "partial",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }

    /// Whether the task is neither finished nor in a lane.
    pub fn is_unclaimed(self) -> bool {
        matches!(self, Self::Draft | Self::Queued)
    }
}

impl std::str::FromStr for Status {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let status = Self::ALL.into_iter().find(|status| status.as_str().eq_ignore_ascii_case(text));
        status.ok_or_else(|| format!("the statuses are {}", Self::ALL.map(Self::as_str).join(", ")))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
