//! What a request is for, whichever of the two APIs it uses.

use jiff::Timestamp;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// Every request.
    Any,
    /// Every request that could change something.
    Write,
    /// Classic protection, a branch, or its rules.
    ReadPolicy,
    /// Pull requests by number.
    ReadPulls,
    CreatePull,
    UpdatePull,
    MarkReady,
    /// Every way to ask for a merge, the queue included.
    Merge,
    Dequeue,
    Comment,
    Assign,
    Unassign,
    UpdateIssue,
    /// One REST operation by its id, such as `pulls/list`, or any query with this field, such as `Repository.issue`.
    Named(&'static str),
}

/// A request that has arrived.
#[derive(Clone, Debug)]
pub struct Logged {
    pub method: String,
    /// With its query string.
    pub path: String,
    pub body: Value,
    pub token: Option<String>,
    /// The REST operation's id, or every `Type.field` in the GraphQL operation.
    pub names: Vec<String>,
    /// Its cost, if it is GraphQL.
    pub points: Option<u32>,
    pub at: Timestamp,
    pub had_fault: bool,
    /// Nothing, while it is held or if no reply was sent.
    pub status: Option<u16>,
}

impl Logged {
    pub fn is(&self, call: Call) -> bool {
        let names: &[&str] = match &call {
            Call::Any => return true,
            Call::Write if self.points.is_some() => return self.names.iter().any(|it| it.starts_with("Mutation.")),
            Call::Write => return self.method != "GET",
            Call::ReadPolicy => &["repos/get-branch", "repos/get-branch-protection", "repos/get-branch-rules"],
            Call::ReadPulls => &["pulls/get", "Repository.pullRequest"],
            Call::CreatePull => &["pulls/create"],
            Call::UpdatePull => &["pulls/update"],
            Call::MarkReady => &["Mutation.markPullRequestReadyForReview"],
            Call::Merge => {
                &["pulls/merge", "pulls/merge-async", "Mutation.mergePullRequest", "Mutation.enqueuePullRequest"]
            }
            Call::Dequeue => &["Mutation.dequeuePullRequest"],
            Call::Comment => &["issues/create-comment"],
            Call::Assign => &["issues/add-assignees"],
            Call::Unassign => &["issues/remove-assignees"],
            Call::UpdateIssue => &["issues/update"],
            Call::Named(name) => std::slice::from_ref(name),
        };
        self.names.iter().any(|name| names.contains(&name.as_str()))
    }
}
