//! GitHub and its Enterprise Server. Facts come from GraphQL wherever it has them, as it can batch.

mod backlog;
mod checks;
mod graph;
mod links;
mod logs;
mod merge;
mod policy;
mod poll;
mod proposals;
mod repository;
mod rules;
mod tickets;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};

use fleetlane_core::forge::{
    Access, Address, Check, Issue, IssueState, MergeAnswer, Objection, Policy, Pull, Selection, Spent, Stock,
};
use serde_json::json;
use ureq::http::Method;

use crate::http::{Client, Meter};
use crate::{Answer, Host, Merge, NewPull, Proposal};

pub(crate) struct GitHub {
    address: Address,
    /// The repository's path in the REST API.
    repo: String,
    http: Client,
    polling: Client,
    meter: Arc<Meter>,
    user: OnceLock<String>,
    /// The optional fields that the server's schema does not have.
    lacks: Mutex<BTreeSet<&'static str>>,
    /// A stack, or a check on a test merge, has been seen. Asking about those doubles the cost of a poll.
    is_intricate: AtomicBool,
}

impl GitHub {
    pub fn new(address: &Address, http: Client) -> Self {
        let meter = Arc::default();
        Self {
            address: address.clone(),
            repo: format!("/repos/{}", address.repo),
            polling: http.metered(&meter),
            http,
            meter,
            user: OnceLock::new(),
            lacks: Mutex::default(),
            is_intricate: AtomicBool::new(false),
        }
    }
}

impl Host for GitHub {
    fn user(&self) -> Answer<String> {
        self.user.get().cloned().map_or_else(|| Ok(self.access()?.user), Ok)
    }

    fn access(&self) -> Answer<Access> {
        let access = self.read_access()?;
        self.user.get_or_init(|| access.user.clone());
        Ok(access)
    }

    fn policy(&self, base: &str) -> Answer<Policy> {
        self.read_policy(base)
    }

    fn stock(&self) -> Answer<Stock> {
        self.read_stock()
    }

    fn take_spent(&self) -> Spent {
        self.meter.take()
    }

    fn pulls(&self, numbers: &[u64]) -> Answer<BTreeMap<u64, Result<Pull, String>>> {
        self.poll(numbers)
    }

    fn find_pull(&self, branch: &str) -> Answer<Option<Proposal>> {
        self.find(branch)
    }

    fn open_pull(&self, pull: &NewPull) -> Answer<Option<Proposal>> {
        self.open(pull)
    }

    fn set_body(&self, number: u64, body: &str) -> Answer<()> {
        self.edit_pull(number, &json!({"body": body}))
    }

    fn mark_ready(&self, number: u64) -> Answer<()> {
        self.undraft(number)
    }

    fn merge(&self, merge: &Merge) -> Answer<MergeAnswer> {
        self.ask_to_merge(merge)
    }

    fn dequeue(&self, number: u64) -> Answer<()> {
        self.leave_queue(number)
    }

    fn close_pull(&self, number: u64) -> Answer<()> {
        self.withdraw(number)
    }

    fn log(&self, check: &Check) -> Answer<String> {
        self.read_log(check)
    }

    fn remarks(&self, number: u64, objection: &Objection) -> Answer<String> {
        self.read_remarks(number, objection)
    }

    fn issue(&self, number: u64) -> Answer<IssueState> {
        self.ticket(number)
    }

    fn claim_issue(&self, number: u64) -> Answer<()> {
        self.assign(number, Method::POST)
    }

    fn release_issue(&self, number: u64) -> Answer<()> {
        self.assign(number, Method::DELETE)
    }

    fn close_issue(&self, number: u64) -> Answer<()> {
        self.close_ticket(number)
    }

    fn comment(&self, number: u64, text: &str) -> Answer<()> {
        self.comment_once(number, text)
    }

    fn issues(&self, selection: &Selection) -> Answer<Vec<Issue>> {
        self.select(selection)
    }
}
