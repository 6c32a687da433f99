//! What a hosted forge can be asked. Each call is made once: whether to try again is for the core to say.

use std::collections::BTreeMap;

use fleetlane_core::config::MergeMethod;
use fleetlane_core::forge::{
    Access, Check, Issue, IssueState, MergeAnswer, Objection, Policy, Pull, PullState, Selection, Spent, Stock, Trouble,
};
use fleetlane_core::id::Sha;

pub type Answer<T> = Result<T, Trouble>;

/// A pull request as it was written.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub number: u64,
    pub url: String,
    pub state: PullState,
    pub head: Sha,
    pub is_draft: bool,
    pub body: String,
}

pub struct NewPull<'a> {
    pub branch: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
    pub is_draft: bool,
}

pub struct Merge<'a> {
    pub number: u64,
    /// No other head may merge.
    pub head: &'a Sha,
    pub method: MergeMethod,
    pub title: &'a str,
    pub message: &'a str,
    /// It goes into the merge queue.
    pub enqueue: bool,
}

pub trait Host: Send + Sync {
    /// Whose token it is, once that is known to reach the repository. A yes is remembered.
    fn user(&self) -> Answer<String>;
    fn access(&self) -> Answer<Access>;
    fn policy(&self, base: &str) -> Answer<Policy>;
    fn stock(&self) -> Answer<Stock>;
    /// What `policy` and `pulls` have cost since the last call.
    fn take_spent(&self) -> Spent;

    /// For each number, all its facts, or why not all of them are known.
    fn pulls(&self, numbers: &[u64]) -> Answer<BTreeMap<u64, Result<Pull, String>>>;
    /// From this branch of the repository itself: the open one, or else the newest.
    fn find_pull(&self, branch: &str) -> Answer<Option<Proposal>>;
    /// Nothing, if a draft was asked for and the repository has none.
    fn open_pull(&self, pull: &NewPull) -> Answer<Option<Proposal>>;
    fn set_body(&self, number: u64, body: &str) -> Answer<()>;
    /// One that is ready already stays so.
    fn mark_ready(&self, number: u64) -> Answer<()>;
    /// It never bypasses a rule.
    fn merge(&self, merge: &Merge) -> Answer<MergeAnswer>;
    /// Takes it out of the merge queue, if it is there.
    fn dequeue(&self, number: u64) -> Answer<()>;
    /// One that has merged or is closed stays as it is.
    fn close_pull(&self, number: u64) -> Answer<()>;
    /// The end of a check's log, at most 16 KiB. Empty if the forge has none to give.
    fn log(&self, check: &Check) -> Answer<String>;
    /// The text of a request for changes and its comments, each after its file and line.
    fn remarks(&self, number: u64, objection: &Objection) -> Answer<String>;

    fn issue(&self, number: u64) -> Answer<IssueState>;
    /// Adds the token's user to its assignees.
    fn claim_issue(&self, number: u64) -> Answer<()>;
    /// Takes the token's user off its assignees.
    fn release_issue(&self, number: u64) -> Answer<()>;
    fn close_issue(&self, number: u64) -> Answer<()>;
    /// On an issue or a pull request, unless it has this very comment already.
    fn comment(&self, number: u64, text: &str) -> Answer<()>;
    /// With their edges. A number that does not exist, and an unknown label or milestone, are denied.
    fn issues(&self, selection: &Selection) -> Answer<Vec<Issue>>;
}
