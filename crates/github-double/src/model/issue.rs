//! Issues, and what pull requests share with them.

use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;

use super::State;
use crate::REPO;

#[derive(Clone, Debug, Default)]
pub struct Issue {
    pub title: String,
    pub body: String,
    pub author: String,
    pub labels: Vec<String>,
    /// Its number.
    pub milestone: Option<u64>,
    pub assignees: Vec<String>,
    pub comments: Vec<Comment>,
    pub parent: Option<u64>,
    pub blocked_by: Vec<u64>,
    pub created_at: Timestamp,
    pub closed_at: Option<Timestamp>,
    /// `completed`, `not_planned`, `duplicate` or `reopened`.
    pub state_reason: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub at: Timestamp,
}

impl Issue {
    pub fn is_open(&self) -> bool {
        self.closed_at.is_none()
    }
}

impl State {
    /// Returns its number.
    pub fn open_issue(&mut self, title: &str, body: &str) -> u64 {
        let number = self.issues.keys().last().map_or(1, |last| last + 1);
        let (title, body, author, created_at) = (title.into(), body.into(), "reporter".into(), self.tick());
        self.issues.insert(number, Issue { title, body, author, created_at, ..Issue::default() });
        number
    }

    /// An issue, or a pull request's title, body and comments.
    #[track_caller]
    pub fn issue(&mut self, number: u64) -> &mut Issue {
        self.issues.get_mut(&number).expect("no such issue")
    }

    /// Closes an issue or a pull request.
    pub fn close(&mut self, number: u64, reason: &str) {
        let now = self.tick();
        let issue = self.issue(number);
        issue.closed_at.get_or_insert(now);
        issue.state_reason = Some(reason.into());
        if self.pulls.contains_key(&number) {
            self.leave_queue(number);
        }
    }

    pub fn reopen(&mut self, number: u64) {
        let issue = self.issue(number);
        (issue.closed_at, issue.state_reason) = (None, Some("reopened".into()));
    }

    pub fn comment(&mut self, number: u64, author: &str, body: &str) -> Comment {
        let comment = Comment { id: self.next_id(), author: author.into(), body: body.into(), at: self.tick() };
        self.issue(number).comments.push(comment.clone());
        comment
    }

    pub(crate) fn is_issue(&self, number: u64) -> bool {
        self.issues.contains_key(&number) && !self.pulls.contains_key(&number)
    }

    pub(crate) fn children(&self, number: u64) -> Vec<u64> {
        self.issues.iter().filter(|(_, issue)| issue.parent == Some(number)).map(|(child, _)| *child).collect()
    }

    pub(crate) fn all_labels(&self) -> Vec<&String> {
        let mut labels: Vec<_> = self.issues.values().flat_map(|issue| &issue.labels).chain(&self.labels).collect();
        labels.sort();
        labels.dedup();
        labels
    }

    /// The issues that a pull request's body closes. Keywords work only towards the default branch.
    pub fn closes(&self, number: u64) -> Vec<u64> {
        let is_default = self.pulls[&number].base == self.default_branch;
        if is_default { self.named_by_keywords(&self.issues[&number].body) } else { Vec::new() }
    }

    pub(super) fn named_by_keywords(&self, text: &str) -> Vec<u64> {
        static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
            let keyword = "close|closes|closed|fix|fixes|fixed|resolve|resolves|resolved";
            let prefix = format!("#|gh-|{REPO}#|http://[0-9.:]+/{REPO}/issues/");
            Regex::new(&format!(r"(?i-u)\b(?:{keyword}):?[ \t]+(?:{prefix})([0-9]+)\b")).unwrap()
        });
        let mut numbers: Vec<u64> = CLOSING.captures_iter(text).filter_map(|found| found[1].parse().ok()).collect();
        numbers.retain(|number| self.is_issue(*number));
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }
}
