//! Gitea, through its REST API.

mod draft;
mod issues;
mod poll;
mod proposals;
mod repository;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use fleetlane_core::forge::{
    Access, Address, Check, Issue, IssueState, MergeAnswer, Objection, Policy, Pull, Selection, Spent, Stock,
};
use serde_json::json;

use crate::http::{Client, Meter};
use crate::{Answer, Host, Merge, NewPull, Proposal};

pub(crate) struct Gitea {
    address: Address,
    /// The repository's path in the API.
    repo: String,
    http: Client,
    polling: Client,
    meter: Arc<Meter>,
    user: OnceLock<String>,
}

impl Gitea {
    pub fn new(address: &Address, http: Client) -> Self {
        let (meter, repo) = (Arc::default(), format!("/repos/{}", address.repo));
        Self { address: address.clone(), repo, polling: http.metered(&meter), http, meter, user: OnceLock::new() }
    }
}

impl Host for Gitea {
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
        self.open(pull).map(Some)
    }

    fn set_body(&self, number: u64, body: &str) -> Answer<()> {
        self.edit_pull(number, &json!({"body": body})).map(drop)
    }

    fn mark_ready(&self, number: u64) -> Answer<()> {
        self.undraft(number)
    }

    fn merge(&self, merge: &Merge) -> Answer<MergeAnswer> {
        self.ask_to_merge(merge)
    }

    /// Gitea has no merge queue.
    fn dequeue(&self, _: u64) -> Answer<()> {
        Ok(())
    }

    fn close_pull(&self, number: u64) -> Answer<()> {
        if self.read_pull(&self.http, number)?.is_open() {
            self.edit_pull(number, &json!({"state": "closed"}))?;
        }
        Ok(())
    }

    /// A status only links to a page.
    fn log(&self, _: &Check) -> Answer<String> {
        Ok(String::new())
    }

    fn remarks(&self, number: u64, objection: &Objection) -> Answer<String> {
        self.read_remarks(number, objection)
    }

    fn issue(&self, number: u64) -> Answer<IssueState> {
        self.ticket(number)
    }

    fn claim_issue(&self, number: u64) -> Answer<()> {
        self.assign(number, true)
    }

    fn release_issue(&self, number: u64) -> Answer<()> {
        self.assign(number, false)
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
