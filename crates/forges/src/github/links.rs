//! References from one issue or pull request to others.

use fleetlane_core::forge::Linked;
use serde::Deserialize;

use super::GitHub;
use super::graph::{PAGE_INFO, Page};
use super::proposals::State;
use crate::Answer;
use crate::http::Client;
use crate::wire::{User, login, reference};

pub(super) const LINK: &str = "number repository { nameWithOwner }";

#[derive(Deserialize)]
pub(super) struct Link {
    number: u64,
    repository: Home,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Home {
    name_with_owner: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Closer {
    number: u64,
    url: String,
    title: String,
    state: State,
    author: Option<User>,
    head_ref_name: String,
    closing_issues_references: Page<Link>,
}

pub(super) fn links(field: &str, after: &str) -> String {
    format!("{field}(first: 100 {after}) {{ {PAGE_INFO} nodes {{ {LINK} }} }}")
}

/// The inside of a connection of `Closer`.
pub(super) fn closers() -> String {
    let closes = links("closingIssuesReferences", "");
    format!("{PAGE_INFO} nodes {{ number url title state author {{ login }} headRefName {closes} }}")
}

impl GitHub {
    /// `own` is the name that the repository has today.
    pub(super) fn refer(&self, own: &str, link: &Link) -> String {
        reference(&self.address, own, &link.repository.name_with_owner, link.number)
    }

    /// All of a connection that begins with `first`, and is `field` of `owner`, such as `issue(number: 1)`.
    pub(super) fn follow(
        &self,
        http: &Client,
        own: &str,
        (owner, field): (&str, &str),
        first: Page<Link>,
    ) -> Answer<Vec<String>> {
        let fields = |after: &str| format!("it: {owner} {{ {} }}", links(field, after));
        let all = self.list(http, Some(first), &format!("/it/{field}"), &fields)?;
        Ok(all.iter().map(|link| self.refer(own, link)).collect())
    }

    /// The open ones. Of each, the first 100 issues are enough to tell what it is about.
    pub(super) fn linked(&self, own: &str, closers: Vec<Closer>) -> Vec<Linked> {
        let linked = |pull: Closer| Linked {
            number: pull.number,
            url: pull.url,
            title: pull.title,
            author: login(pull.author),
            branch: pull.head_ref_name,
            closes: pull.closing_issues_references.nodes.iter().map(|link| self.refer(own, link)).collect(),
        };
        closers.into_iter().filter(|pull| pull.state == State::Open).map(linked).collect()
    }
}
