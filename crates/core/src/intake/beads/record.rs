//! One line of a beads file.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::task::{self, DEFAULT_PRIORITY, Priority, Task};

const TYPES: [&str; 5] = ["task", "bug", "feature", "epic", "chore"];

/// Beads leaves out what is empty, and other tools write `null` for it.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Record {
    pub id: Option<String>,
    /// Newer files also have lines that are no issues.
    #[serde(rename = "_type")]
    kind: Option<String>,
    title: Option<String>,
    description: Option<String>,
    design: Option<String>,
    acceptance_criteria: Option<String>,
    notes: Option<String>,
    status: Option<String>,
    priority: Value,
    issue_type: Option<String>,
    ephemeral: Option<bool>,
    created_at: Option<String>,
    updated_at: Option<String>,
    close_reason: Option<String>,
    external_ref: Option<String>,
    labels: Option<Vec<String>>,
    comments: Option<Vec<Comment>>,
    pub dependencies: Option<Vec<Dependency>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Comment {
    author: Option<String>,
    text: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Dependency {
    pub depends_on_id: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

/// A status or a type, however it was typed.
fn word(text: Option<&str>, default: &str) -> String {
    text.map(str::trim).filter(|text| !text.is_empty()).unwrap_or(default).to_lowercase()
}

fn said(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

fn time(name: &str, text: Option<&str>) -> Result<Option<Timestamp>, String> {
    let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) else { return Ok(None) };
    let in_utc = || jiff::tz::Offset::UTC.to_timestamp(text.parse().ok()?).ok();
    let time = text.parse().ok().or_else(in_utc);
    time.map(Some).ok_or_else(|| format!("`{name}` is {text:?}, which is no time such as 2027-01-02T09:30:00Z"))
}

impl Dependency {
    pub fn kind(&self) -> String {
        word(self.kind.as_deref(), "blocks").replace('_', "-")
    }
}

impl Record {
    pub fn status(&self) -> String {
        word(self.status.as_deref(), "open")
    }

    /// Why it is no task, in a word or two.
    pub fn left_out_as(&self) -> Option<String> {
        let (kind, issue_type) = (word(self.kind.as_deref(), "issue"), word(self.issue_type.as_deref(), "task"));
        match self.status().as_str() {
            _ if kind != "issue" => Some(format!("of type {kind}")),
            "tombstone" => Some("tombstone".to_owned()),
            _ if self.ephemeral == Some(true) => Some("ephemeral".to_owned()),
            _ => (!TYPES.contains(&issue_type.as_str())).then(|| format!("of type {issue_type}")),
        }
    }

    pub fn created(&self) -> Result<Option<Timestamp>, String> {
        time("created_at", self.created_at.as_deref())
    }

    pub fn updated(&self) -> Result<Option<Timestamp>, String> {
        time("updated_at", self.updated_at.as_deref())
    }

    /// Without its edges.
    pub fn into_task(self) -> Result<Task, String> {
        let id = self.id.ok_or("it has no `id`")?;
        let title = said(self.title).map_or(id.clone(), |title| title.split_whitespace().collect::<Vec<_>>().join(" "));
        let mut task = Task::titled(id.trim().parse().map_err(|error| format!("{error}"))?, &title);
        task.priority = match &self.priority {
            Value::Null => Ok(Priority(DEFAULT_PRIORITY)),
            Value::String(text) => text.trim().parse(),
            other => other.to_string().parse(),
        }
        .map_err(|why| format!("`priority`: {why}"))?
        .0;

        let description = self.description.unwrap_or_default();
        let mut goal = Vec::new();
        if let Some(criteria) = said(self.acceptance_criteria) {
            let (criteria, remarks) = task::read_criteria(&criteria);
            task.criteria = criteria;
            goal.extend(said(Some(description)).into_iter().chain(remarks));
        } else {
            // Many people write their criteria as a section of the description.
            let sections = task::read_sections(task.clone(), &description);
            task = if sections.criteria.is_empty() { Task { goal: description, ..task } } else { sections };
            goal.extend(said(Some(std::mem::take(&mut task.goal))));
        }
        goal.extend(said(self.design).map(|design| format!("### Design\n\n{design}")));
        task.goal = goal.join("\n\n");

        let labels = self.labels.filter(|labels| !labels.is_empty()).map(|labels| labels.join(", "));
        let named = [("Labels", labels), ("Reference", self.external_ref), ("Closed", self.close_reason)];
        task.notes.extend(said(self.notes));
        task.notes.extend(named.into_iter().filter_map(|(name, text)| Some(format!("{name}: {}", said(text)?))));
        for Comment { author, text } in self.comments.unwrap_or_default() {
            let by = said(author).map(|author| format!(" by {author}")).unwrap_or_default();
            task.notes.extend(said(text).map(|text| format!("Comment{by}: {text}")));
        }
        Ok(task)
    }
}
