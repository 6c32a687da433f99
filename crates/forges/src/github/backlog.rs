//! Issues as the source of tasks, with their edges.

use fleetlane_core::forge::{Issue, Selection};
use jiff::Timestamp;
use serde::Deserialize;

use super::GitHub;
use super::graph::{PAGE_INFO, Page, literal};
use super::links::{LINK, Link, links};
use super::proposals::State;
use crate::Answer;
use crate::wire::{Named, User, login, unknown_name};

/// With three connections each, this many cost a point.
const BATCH: usize = 49;

#[derive(Deserialize)]
#[serde(tag = "__typename")]
enum Numbered {
    Issue(Box<Entry>),
    PullRequest,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    number: u64,
    url: String,
    title: String,
    body: String,
    author: Option<User>,
    state: State,
    state_reason: Option<String>,
    created_at: Timestamp,
    /// GitHub allows 100.
    labels: Page<Named>,
    parent: Option<Link>,
    sub_issues: Option<Page<Link>>,
    blocked_by: Option<Page<Link>>,
}

#[derive(Deserialize)]
struct Milestone {
    number: u64,
    title: String,
}

impl GitHub {
    pub(super) fn select(&self, selection: &Selection) -> Answer<Vec<Issue>> {
        if selection.numbers.is_empty() { self.search(selection) } else { self.by_number(&selection.numbers) }
    }

    fn entry_fields(&self) -> String {
        let edges = [format!("parent {{ {LINK} }}"), links("subIssues", ""), links("blockedBy", "")];
        let edges = edges.each_ref().map(|edge| self.optional(edge)).join(" ");
        format!(
            "number url title body author {{ login }} state stateReason createdAt \
             labels(first: 100) {{ {PAGE_INFO} nodes {{ name }} }} {edges}"
        )
    }

    fn by_number(&self, numbers: &[u64]) -> Answer<Vec<Issue>> {
        let mut all = Vec::new();
        for batch in numbers.chunks(BATCH) {
            let outcome = self.ask(&self.http, &|| {
                let fields = format!("__typename ... on Issue {{ {} }}", self.entry_fields());
                batch.iter().map(|it| format!("i{it}: issueOrPullRequest(number: {it}) {{ {fields} }} ")).collect()
            })?;
            let own: String = outcome.take(&self.http, "/repository/nameWithOwner")?;
            for &number in batch {
                all.push(match outcome.part(&self.http, &format!("/repository/i{number}"))? {
                    Numbered::Issue(entry) => self.with_edges(&own, *entry)?,
                    Numbered::PullRequest => Issue { number, is_pull: true, ..Issue::default() },
                });
            }
        }
        Ok(all)
    }

    fn search(&self, selection: &Selection) -> Answer<Vec<Issue>> {
        let labels = selection.labels.iter().map(|name| self.label(name)).collect::<Answer<Vec<_>>>()?;
        let mut filter = "states: [OPEN]".to_owned();
        // GitHub takes several labels to mean any of them, so the others are checked here.
        if let Some(label) = labels.first() {
            filter += &format!(", labels: [{}]", literal(label));
        }
        if let Some(name) = &selection.milestone {
            filter += &format!(r#", filterBy: {{ milestoneNumber: "{}" }}"#, self.milestone(name)?);
        }
        let fields = |after: &str| {
            format!("issues({filter}, first: {BATCH} {after}) {{ {PAGE_INFO} nodes {{ {} }} }}", self.entry_fields())
        };
        let first = self.ask(&self.http, &|| fields(""))?;
        let own: String = first.take(&self.http, "/repository/nameWithOwner")?;
        let mut entries: Vec<Entry> =
            self.list(&self.http, Some(first.part(&self.http, "/repository/issues")?), "/issues", &fields)?;
        entries.retain(|entry| labels.iter().all(|name| entry.labels.nodes.iter().any(|label| label.name == *name)));
        entries.sort_by_key(|entry| entry.number);
        entries.into_iter().map(|entry| self.with_edges(&own, entry)).collect()
    }

    /// As GitHub spells it.
    fn label(&self, name: &str) -> Answer<String> {
        let label: Option<Named> =
            self.read(&self.http, "/label", &format!("label(name: {}) {{ name }}", literal(name)))?;
        label.map(|label| label.name).ok_or_else(|| unknown_name(&self.address, "label", name))
    }

    fn milestone(&self, name: &str) -> Answer<u64> {
        let fields = |after: &str| format!("milestones(first: 100 {after}) {{ {PAGE_INFO} nodes {{ number title }} }}");
        let all: Vec<Milestone> = self.list(&self.http, None, "/milestones", &fields)?;
        let titled = all.iter().find(|it| it.title.to_lowercase() == name.to_lowercase());
        let found = titled.or_else(|| all.iter().find(|it| name.parse() == Ok(it.number)));
        found.map(|it| it.number).ok_or_else(|| unknown_name(&self.address, "milestone", name))
    }

    fn with_edges(&self, own: &str, entry: Entry) -> Answer<Issue> {
        let owner = format!("issue(number: {})", entry.number);
        let edges = |field, first: Option<Page<Link>>| {
            first.map_or(Ok(Vec::new()), |first| self.follow(&self.http, own, (&owner, field), first))
        };
        let is_open = entry.state == State::Open;
        Ok(Issue {
            number: entry.number,
            url: entry.url,
            title: entry.title,
            body: entry.body,
            author: login(entry.author),
            is_open,
            is_dropped: !is_open && matches!(entry.state_reason.as_deref(), Some("NOT_PLANNED" | "DUPLICATE")),
            is_pull: false,
            labels: entry.labels.nodes.into_iter().map(|label| label.name).collect(),
            created_at: Some(entry.created_at),
            parent: entry.parent.map(|link| self.refer(own, &link)),
            children: edges("subIssues", entry.sub_issues)?,
            blocked_by: edges("blockedBy", entry.blocked_by)?,
        })
    }
}
