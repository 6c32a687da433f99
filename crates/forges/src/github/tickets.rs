//! An issue as a ticket.

use fleetlane_core::forge::IssueState;
use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::GitHub;
use super::graph::{PAGE_INFO, Page};
use super::links::{Closer, closers};
use super::proposals::State;
use crate::wire::{Text, User, no_ticket};
use crate::{Answer, Host};

#[derive(Deserialize)]
#[serde(tag = "__typename")]
enum Numbered {
    Issue(Ticket),
    PullRequest,
}

#[derive(Deserialize)]
struct Ticket {
    state: State,
    /// GitHub allows ten.
    assignees: Page<User>,
    closers: Page<Closer>,
}

fn closed_by(after: &str) -> String {
    format!("closers: closedByPullRequestsReferences(first: 25 {after}) {{ {} }}", closers())
}

impl GitHub {
    /// With the name that the repository has today. REST would take a pull request's number just as well.
    fn read_ticket(&self, number: u64) -> Answer<(Ticket, String)> {
        let fields = format!("state assignees(first: 100) {{ {PAGE_INFO} nodes {{ login }} }} {}", closed_by(""));
        let fields = format!("it: issueOrPullRequest(number: {number}) {{ __typename ... on Issue {{ {fields} }} }}");
        let outcome = self.ask(&self.http, &|| fields.clone())?;
        match outcome.take(&self.http, "/repository/it")? {
            Numbered::Issue(ticket) => Ok((ticket, outcome.part(&self.http, "/repository/nameWithOwner")?)),
            Numbered::PullRequest => Err(no_ticket(number)),
        }
    }

    pub(super) fn ticket(&self, number: u64) -> Answer<IssueState> {
        let (user, (ticket, own)) = (self.user()?, self.read_ticket(number)?);
        let fields = |after: &str| format!("issue(number: {number}) {{ {} }}", closed_by(after));
        let closers = self.list(&self.http, Some(ticket.closers), "/issue/closers", &fields)?;
        Ok(IssueState {
            is_open: ticket.state == State::Open,
            assignees: ticket.assignees.nodes.into_iter().map(|user| user.login).collect(),
            user,
            pulls: self.linked(&own, closers),
        })
    }

    /// Without the right to push, GitHub answers as if it had done so.
    pub(super) fn assign(&self, number: u64, method: Method) -> Answer<()> {
        let path = format!("{}/issues/{number}/assignees", self.repo);
        self.http.write(method, &path, &json!({"assignees": [self.user()?]}))?.success()
    }

    pub(super) fn close_ticket(&self, number: u64) -> Answer<()> {
        // A closed one keeps the reason that a person gave.
        if self.read_ticket(number)?.0.state != State::Open {
            return Ok(());
        }
        let change = json!({"state": "closed", "state_reason": "completed"});
        self.http.write(Method::PATCH, &format!("{}/issues/{number}", self.repo), &change)?.success()
    }

    pub(super) fn comment_once(&self, number: u64, text: &str) -> Answer<()> {
        let path = format!("{}/issues/{number}/comments", self.repo);
        if self.http.linked::<Text>(&path)?.iter().any(|comment| comment.says(text)) {
            return Ok(());
        }
        self.http.write(Method::POST, &path, &json!({"body": text}))?.success()
    }
}
