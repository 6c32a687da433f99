//! Facts about a forge's issues, and about its repository as a whole.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// An issue as a ticket.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IssueState {
    pub is_open: bool,
    pub assignees: Vec<String>,
    /// Whose token asked.
    pub user: String,
    /// The open pull requests that would close it.
    pub pulls: Vec<Linked>,
}

/// An open pull request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Linked {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub author: String,
    pub branch: String,
    /// As in `Pull::closes`.
    pub closes: Vec<String>,
}

/// Which issues to read: these numbers in any state, or else the open ones with all these labels and this milestone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub numbers: Vec<u64>,
    pub labels: Vec<String>,
    /// Its title, or its number.
    pub milestone: Option<String>,
}

/// An issue as the source of a task. Its edges are written as in `Pull::closes`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Issue {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub body: String,
    pub author: String,
    pub is_open: bool,
    /// It was closed as not planned, or as a duplicate.
    pub is_dropped: bool,
    /// The number is a pull request's, and nothing else here need be filled in.
    pub is_pull: bool,
    pub labels: Vec<String>,
    pub created_at: Option<Timestamp>,
    pub parent: Option<String>,
    pub children: Vec<String>,
    pub blocked_by: Vec<String>,
}

/// What is going on in a repository.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stock {
    pub open_issues: u64,
    pub pulls: Vec<Linked>,
    pub branches: Vec<String>,
}

/// What a token may do in a repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    pub user: String,
    /// The variable or the command that gave the token.
    pub token_source: String,
    pub may_push: bool,
    pub is_admin: bool,
    pub is_archived: bool,
    pub has_issues: bool,
}
