//! One line of a beads file.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::field::{is_set, list, name, text, time, word};
use crate::id::TaskId;
use crate::task::{self, Priority, Task};

const TYPES: [&str; 5] = ["task", "bug", "feature", "epic", "chore"];

/// Beads leaves out what is empty, and the tools around it differ on types.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Record {
    id: Value,
    /// Newer files also have lines that are no issues.
    #[serde(rename = "_type")]
    kind: Value,
    title: Value,
    description: Value,
    design: Value,
    acceptance_criteria: Value,
    notes: Value,
    status: Value,
    priority: Value,
    issue_type: Value,
    ephemeral: Value,
    /// What `ephemeral` was called for a while.
    wisp: Value,
    created_at: Value,
    updated_at: Value,
    close_reason: Value,
    external_ref: Value,
    labels: Value,
    comments: Value,
    dependencies: Value,
    /// Only Fleetlane's own export has both of these.
    format: Value,
    criteria: Value,
}

#[derive(Debug)]
pub struct Edge {
    pub kind: String,
    pub to: String,
}

impl Edge {
    /// A bare id is one that blocks.
    fn new(edge: &Value) -> Self {
        let to = if edge.is_object() { &edge["depends_on_id"] } else { edge };
        Self { kind: word(&edge["type"], "blocks").replace('_', "-"), to: name(to).unwrap_or_else(|| edge.to_string()) }
    }
}

impl Record {
    pub fn id(&self) -> Option<String> {
        name(&self.id)
    }

    pub fn status(&self) -> String {
        word(&self.status, "open")
    }

    pub fn is_fleetlanes(&self) -> bool {
        self.format.is_number() && self.criteria.is_array()
    }

    pub fn take_edges(&mut self) -> Vec<Edge> {
        list(self.dependencies.take()).iter().map(Edge::new).collect()
    }

    /// The id of its task, or why it is none, in a word or two.
    pub fn task_id(&self) -> Result<TaskId, String> {
        let (kind, issue_type) = (word(&self.kind, "issue"), word(&self.issue_type, "task"));
        match self.status().as_str() {
            _ if kind != "issue" => Err(format!("of type {kind}")),
            "tombstone" => Err("tombstone".to_owned()),
            _ if is_set(&self.ephemeral) || is_set(&self.wisp) => Err("ephemeral".to_owned()),
            _ if !TYPES.contains(&issue_type.as_str()) => Err(format!("of type {issue_type}")),
            _ => self.id().and_then(|id| id.parse().ok()).ok_or_else(|| super::NO_ID.to_owned()),
        }
    }

    pub fn created(&self) -> Option<Timestamp> {
        time(&name(&self.created_at)?)
    }

    pub fn updated(&self) -> Option<Timestamp> {
        time(&name(&self.updated_at)?)
    }

    /// Its task without edges, and the fields that made no sense. Their values are in its notes.
    pub fn into_task(self, id: TaskId) -> (Task, Vec<&'static str>) {
        let priority = name(&self.priority).and_then(|text| text.trim_end_matches(".0").parse::<Priority>().ok());
        let read = [
            ("priority", &self.priority, priority.is_some()),
            ("created_at", &self.created_at, self.created().is_some()),
        ];
        let unread =
            read.into_iter().filter_map(|(key, field, is_read)| Some((key, name(field).filter(|_| !is_read)?)));
        let (unread, notes): (Vec<_>, Vec<_>) =
            unread.map(|(key, value)| (key, format!("In beads its {key} is {value}."))).unzip();

        let title = text(self.title).map(|title| task::one_line(&title)).filter(|title| !title.is_empty());
        let mut task = Task { notes, ..Task::titled(id.clone(), title.as_deref().unwrap_or(id.as_str())) };
        task.priority = priority.map_or(task.priority, |Priority(priority)| priority);

        let (description, mut goal) = (text(self.description), Vec::new());
        if self.acceptance_criteria.is_array() {
            task.criteria = list(self.acceptance_criteria).into_iter().filter_map(text).collect();
        } else if let Some(criteria) = text(self.acceptance_criteria) {
            let (criteria, remarks) = task::read_criteria(&criteria);
            task.criteria = criteria;
            goal.extend(remarks);
        }
        if let Some(description) = description {
            // Many people write their criteria as a section of the description.
            let sections = task.criteria.is_empty().then(|| task::read_sections(task.clone(), &description));
            let sections = sections.filter(|sections| !sections.criteria.is_empty());
            task = sections.unwrap_or(Task { goal: description, ..task });
            goal.insert(0, std::mem::take(&mut task.goal));
        }
        goal.extend(text(self.design).map(|design| format!("### Design\n\n{design}")));
        goal.retain(|part| !part.is_empty());
        task.goal = goal.join("\n\n");

        let labels = text(self.labels).map(|labels| labels.replace('\n', ", "));
        let named = [("Labels", labels), ("Reference", text(self.external_ref)), ("Closed", text(self.close_reason))];
        task.notes.extend(text(self.notes));
        task.notes.extend(named.into_iter().filter_map(|(name, text)| Some(format!("{name}: {}", text?))));
        for comment in list(self.comments) {
            let by = name(&comment["author"]).map(|author| format!(" by {author}")).unwrap_or_default();
            let said = comment.get("text").cloned().unwrap_or(comment);
            task.notes.extend(text(said).map(|text| format!("Comment{by}: {text}")));
        }
        (task, unread)
    }
}
