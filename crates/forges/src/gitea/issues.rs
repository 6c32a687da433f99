//! Issues, as tickets and as the source of tasks.

use fleetlane_core::forge::{Issue, IssueState, Selection, Trouble};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use ureq::http::Method;

use super::Gitea;
use super::proposals::State;
use crate::http::escape;
use crate::wire::{Named, Text, User, login, no_ticket, or_default, reference, unknown_name};
use crate::{Answer, Host};

#[derive(Deserialize)]
struct Entry {
    number: u64,
    html_url: String,
    title: String,
    #[serde(default, deserialize_with = "or_default")]
    body: String,
    user: Option<User>,
    state: State,
    #[serde(default, deserialize_with = "or_default")]
    labels: Vec<Named>,
    #[serde(default, deserialize_with = "or_default")]
    assignees: Vec<User>,
    milestone: Option<Milestone>,
    created_at: Option<Timestamp>,
    pull_request: Option<IgnoredAny>,
    repository: Option<Home>,
}

#[derive(Deserialize)]
struct Home {
    full_name: String,
}

#[derive(Deserialize)]
struct Milestone {
    id: u64,
    title: String,
}

impl Gitea {
    fn entry(&self, number: u64) -> Answer<Entry> {
        self.http.get(&format!("{}/issues/{number}", self.repo))?.json()
    }

    /// Gitea numbers pull requests among the issues, and would assign or close one just as well.
    fn ticket_entry(&self, number: u64) -> Answer<Entry> {
        let entry = Some(self.entry(number)?).filter(|entry| entry.pull_request.is_none());
        entry.ok_or_else(|| no_ticket(number))
    }

    fn edit_issue(&self, number: u64, change: &Value) -> Answer<()> {
        self.http.write(Method::PATCH, &format!("{}/issues/{number}", self.repo), change)?.success()
    }

    pub(super) fn ticket(&self, number: u64) -> Answer<IssueState> {
        let (user, entry) = (self.user()?, self.ticket_entry(number)?);
        let mut pulls = self.open_pulls()?;
        pulls.retain(|pull| pull.closes.contains(&format!("#{number}")));
        let assignees = entry.assignees.into_iter().map(|user| user.login).collect();
        Ok(IssueState { is_open: entry.state == State::Open, assignees, user, pulls })
    }

    /// Gitea takes only the whole list.
    pub(super) fn assign(&self, number: u64, is_wanted: bool) -> Answer<()> {
        let user = self.user()?;
        let assignees = self.ticket_entry(number)?.assignees.into_iter().map(|user| user.login);
        let (own, mut others): (Vec<_>, Vec<_>) = assignees.partition(|name| *name == user);
        if own.is_empty() != is_wanted {
            return Ok(());
        }
        others.extend(is_wanted.then_some(user));
        self.edit_issue(number, &json!({"assignees": others}))
    }

    pub(super) fn close_ticket(&self, number: u64) -> Answer<()> {
        match self.ticket_entry(number)?.state {
            State::Open => self.edit_issue(number, &json!({"state": "closed"})),
            State::Closed => Ok(()),
        }
    }

    pub(super) fn comment_once(&self, number: u64, text: &str) -> Answer<()> {
        // This list has no pages.
        let path = format!("{}/issues/{number}/comments", self.repo);
        if self.http.get(&path)?.json::<Vec<Text>>()?.iter().any(|comment| comment.says(text)) {
            return Ok(());
        }
        self.http.write(Method::POST, &path, &json!({"body": text}))?.success()
    }

    fn blockers(&self, number: u64) -> Answer<Vec<Entry>> {
        self.http.numbered(&format!("{}/issues/{number}/dependencies", self.repo))
    }

    fn refer(&self, own: &str, entry: &Entry) -> String {
        reference(&self.address, own, entry.repository.as_ref().map_or(own, |it| &it.full_name), entry.number)
    }

    pub(super) fn open_blockers(&self, number: u64) -> Answer<Vec<String>> {
        let (own, blockers) = (self.repository(&self.http)?.full_name, self.blockers(number)?);
        Ok(blockers.iter().filter(|it| it.state == State::Open).map(|it| self.refer(&own, it)).collect())
    }

    pub(super) fn select(&self, selection: &Selection) -> Answer<Vec<Issue>> {
        let repository = self.repository(&self.http)?;
        let entries = match &selection.numbers[..] {
            [] => self.search(selection)?,
            numbers => numbers.iter().map(|number| self.entry(*number)).collect::<Answer<_>>()?,
        };
        let issue = |entry: Entry| {
            let is_pull = entry.pull_request.is_some();
            let blockers =
                if is_pull || !repository.has_dependencies() { Vec::new() } else { self.blockers(entry.number)? };
            Ok(Issue {
                number: entry.number,
                url: entry.html_url,
                title: entry.title,
                body: entry.body,
                author: login(entry.user),
                is_open: entry.state == State::Open,
                is_pull,
                labels: entry.labels.into_iter().map(|label| label.name).collect(),
                created_at: entry.created_at,
                blocked_by: blockers.iter().map(|it| self.refer(&repository.full_name, it)).collect(),
                ..Issue::default()
            })
        };
        entries.into_iter().map(issue).collect()
    }

    /// Gitea drops a filter that it does not know and splits one at commas, so each is checked here too.
    fn search(&self, selection: &Selection) -> Answer<Vec<Entry>> {
        let mut path = format!("{}/issues?state=open&type=issues", self.repo);
        let milestone = selection.milestone.as_deref().map(|name| self.milestone(name)).transpose()?;
        if let Some(milestone) = milestone.as_ref().filter(|it| !it.title.contains(',')) {
            path += &format!("&milestones={}", escape(&milestone.title));
        }
        if let Some(label) = self.own_label(&selection.labels)? {
            path += &format!("&labels={}", escape(&label));
        }
        let mut entries: Vec<Entry> = self.http.numbered(&path)?;
        entries.retain(|entry| {
            selection.labels.iter().all(|name| find(&entry.labels, name).is_some())
                && milestone.as_ref().is_none_or(|it| entry.milestone.as_ref().is_some_and(|own| own.id == it.id))
        });
        entries.sort_by_key(|entry| entry.number);
        entries.dedup_by_key(|entry| entry.number);
        Ok(entries)
    }

    fn milestone(&self, name: &str) -> Answer<Milestone> {
        let mut all: Vec<Milestone> = self.http.numbered(&format!("{}/milestones?state=all", self.repo))?;
        let titled = all.iter().position(|it| it.title.to_lowercase() == name.to_lowercase());
        let found = titled.or_else(|| all.iter().position(|it| name.parse() == Ok(it.id)));
        found.map(|at| all.swap_remove(at)).ok_or_else(|| unknown_name(&self.address, "milestone", name))
    }

    /// One of these labels by which the server can filter, once all are known to exist.
    fn own_label(&self, names: &[String]) -> Answer<Option<String>> {
        if names.is_empty() {
            return Ok(None);
        }
        let own: Vec<Named> = self.http.numbered(&format!("{}/labels", self.repo))?;
        let owner = self.address.repo.split('/').next().unwrap_or_default();
        let shared: Vec<Named> = match self.http.numbered(&format!("/orgs/{owner}/labels")) {
            // The owner is a person.
            Err(Trouble::Denied(_)) => Vec::new(),
            shared => shared?,
        };
        if let Some(name) = names.iter().find(|name| find(&own, name).or(find(&shared, name)).is_none()) {
            return Err(unknown_name(&self.address, "label", name));
        }
        let is_plain = |name: &&String| {
            !name.contains(',') && own.iter().chain(&shared).filter(|it| is_called(it, name)).count() == 1
        };
        Ok(names.iter().filter(is_plain).find_map(|name| find(&own, name)).map(|label| label.name.clone()))
    }
}

fn is_called(label: &Named, name: &str) -> bool {
    label.name.to_lowercase() == name.to_lowercase()
}

fn find<'a>(labels: &'a [Named], name: &str) -> Option<&'a Named> {
    labels.iter().find(|label| is_called(label, name))
}
