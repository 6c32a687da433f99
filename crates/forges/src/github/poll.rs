//! All the facts about some pull requests, in few queries.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use fleetlane_core::forge::{Objection, Pull, Trouble};
use jiff::Timestamp;
use serde::Deserialize;

use super::GitHub;
use super::checks::{Context, contexts};
use super::graph::{Outcome, PAGE_INFO, Page};
use super::links::{Link, links};
use super::proposals::{Commit, FATE, Fate, State};
use crate::Answer;
use crate::wire::{Oid, User, login};

/// GitHub charges a point for 100 connections, and ends a query after ten seconds.
const BATCH: usize = 25;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Facts {
    #[serde(flatten)]
    fate: Fate,
    base_ref_name: String,
    base_ref: Option<Base>,
    mergeable: String,
    review_decision: Option<String>,
    is_in_merge_queue: bool,
    closing_issues_references: Page<Link>,
    latest_opinionated_reviews: Page<Review>,
    timeline_items: Nodes<Readied>,
    status_check_rollup: Option<Rollup>,
    potential_merge_commit: Option<TestMerge>,
    stack_entry: Option<Place>,
}

#[derive(Deserialize)]
struct Nodes<T> {
    nodes: Vec<T>,
}

#[derive(Deserialize)]
struct Base {
    target: Commit,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review {
    full_database_id: String,
    state: String,
    author: Option<User>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Readied {
    created_at: Timestamp,
}

#[derive(Deserialize)]
struct Rollup {
    commit: Commit,
    contexts: Option<Page<Context>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestMerge {
    parents: Option<Nodes<Commit>>,
    status_check_rollup: Option<Rollup>,
}

#[derive(Deserialize)]
struct Place {
    position: u64,
    stack: Option<Stack>,
}

#[derive(Deserialize)]
struct Stack {
    entries: Page<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    position: u64,
    pull_request: Stacked,
}

#[derive(Deserialize)]
struct Stacked {
    number: u64,
    state: State,
}

impl GitHub {
    pub(super) fn poll(&self, numbers: &[u64]) -> Answer<BTreeMap<u64, Result<Pull, String>>> {
        let (http, mut all, mut timeouts) = (&self.polling, BTreeMap::new(), 0);
        let mut batches: Vec<_> = numbers.chunks(BATCH).rev().collect();
        while let Some(batch) = batches.pop() {
            let is_intricate = self.is_intricate.load(Relaxed);
            let outcome = self.ask(http, &|| batch.iter().map(|it| self.selection(*it, is_intricate)).collect())?;
            let timeout = outcome.errors.iter().find(|fault| fault.is_timeout());
            if timeout.is_some() && batch.len() > 1 {
                let (first, second) = batch.split_at(batch.len() / 2);
                batches.extend([second, first]);
            } else if let Some(fault) = outcome.errors.iter().find(|fault| fault.field().is_none()) {
                // One pull request may be too much for the server. With two in a row, the server is at fault.
                timeouts += 1;
                let (&[number], true) = (batch, fault.is_timeout() && timeouts < numbers.len().min(2)) else {
                    return Err(fault.trouble(http));
                };
                all.insert(number, Err(fault.trouble(http).to_string()));
            } else if !is_intricate && batch.iter().any(|number| has_intricacy(&outcome, *number)) {
                self.is_intricate.store(true, Relaxed);
                batches.push(batch);
            } else {
                timeouts = 0;
                let own: String = outcome.part(http, "/repository/nameWithOwner")?;
                for &number in batch {
                    match self.facts(&outcome, &own, number) {
                        Err(limit @ Trouble::Limited { .. }) => return Err(limit),
                        facts => all.insert(number, facts.map_err(|trouble| trouble.to_string())),
                    };
                }
            }
        }
        Ok(all)
    }

    fn selection(&self, number: u64, is_intricate: bool) -> String {
        let (closes, contexts) = (links("closingIssuesReferences", ""), contexts(number, ""));
        let entries =
            format!("entries(first: 100) {{ {PAGE_INFO} nodes {{ position pullRequest {{ number state }} }} }}");
        let (parents, merge_contexts, stack) = if is_intricate {
            ("parents(first: 2) { nodes { oid } }", contexts.as_str(), format!("stack {{ {entries} }}"))
        } else {
            ("", "", String::new())
        };
        let place = format!("stackEntry {{ position {stack} }}");
        let place = self.optional(&place);
        format!(
            "p{number}: pullRequest(number: {number}) {{ {FATE} {closes} {place} \
             baseRefName baseRef {{ target {{ oid }} }} mergeable reviewDecision isInMergeQueue \
             latestOpinionatedReviews(first: 100, writersOnly: true) {{ \
               {PAGE_INFO} nodes {{ fullDatabaseId state author {{ login }} }} }} \
             timelineItems(last: 1, itemTypes: [READY_FOR_REVIEW_EVENT]) {{ \
               nodes {{ ... on ReadyForReviewEvent {{ createdAt }} }} }} \
             statusCheckRollup {{ commit {{ oid }} {contexts} }} \
             potentialMergeCommit {{ {parents} statusCheckRollup {{ commit {{ oid }} {merge_contexts} }} }} }} "
        )
    }

    fn facts(&self, outcome: &Outcome, own: &str, number: u64) -> Answer<Pull> {
        let (http, alias) = (&self.polling, format!("p{number}"));
        if let Some(fault) = outcome.errors.iter().find(|fault| fault.field() == Some(&alias)) {
            return Err(fault.trouble(http));
        }
        let facts: Facts = outcome.part(http, &format!("/repository/{alias}"))?;
        let lacking = |what: &str| http.unreadable("a query", &format!("not all {what} of #{number} are in it"));
        let head = &facts.fate.head_ref_oid;

        // Both lag behind a push. Where the test merge has a check too, that one governs.
        let of_head = facts.status_check_rollup.filter(|rollup| rollup.commit.oid == *head);
        let of_merge = facts.potential_merge_commit.filter(|merge| merge.is_of(head));
        let mut checks = BTreeMap::new();
        for rollup in of_head.into_iter().chain(of_merge.and_then(|merge| merge.status_check_rollup)) {
            checks.extend(self.checks(
                number,
                &rollup.commit.oid,
                rollup.contexts.ok_or_else(|| lacking("checks"))?,
            )?);
        }

        let reviews = whole(facts.latest_opinionated_reviews).ok_or_else(|| lacking("reviews"))?;
        let approvals = reviews.iter().filter(|review| review.state == "APPROVED").count();
        let objections = reviews.into_iter().filter(|review| review.state == "CHANGES_REQUESTED").map(|review| {
            Ok(Objection {
                id: review.full_database_id.parse().map_err(|_| lacking("reviews"))?,
                by: login(review.author),
            })
        });
        let connection = (&*format!("pullRequest(number: {number})"), "closingIssuesReferences");
        Ok(Pull {
            state: facts.fate.state(),
            is_draft: facts.fate.is_draft,
            ready_at: facts.timeline_items.nodes.last().map(|event| event.created_at),
            head: facts.fate.head_ref_oid.0,
            url: facts.fate.url,
            base: facts.base_ref_name,
            base_tip: facts.base_ref.map(|base| base.target.oid.0),
            may_conflict: facts.mergeable != "MERGEABLE",
            checks: checks.into_values().flatten().collect(),
            closes: self.follow(http, own, connection, facts.closing_issues_references)?,
            approvals: approvals.try_into().unwrap_or(u32::MAX),
            lacks_approval: facts.review_decision.as_deref() == Some("REVIEW_REQUIRED"),
            objections: objections.collect::<Answer<_>>()?,
            is_enqueued: facts.is_in_merge_queue,
            stacked_on: facts
                .stack_entry
                .map_or(Some(Vec::new()), Place::below)
                .ok_or_else(|| lacking("stacked ones"))?,
        })
    }
}

impl TestMerge {
    fn is_of(&self, head: &Oid) -> bool {
        self.parents.iter().flat_map(|parents| &parents.nodes).any(|parent| parent.oid == *head)
    }
}

impl Place {
    fn below(self) -> Option<Vec<u64>> {
        let entries = if self.position > 1 { whole(self.stack?.entries)? } else { Vec::new() };
        let below = entries.into_iter().filter(|entry| entry.position < self.position).map(|entry| entry.pull_request);
        Some(below.filter(|pull| pull.state == State::Open).map(|pull| pull.number).collect())
    }
}

fn whole<T>(page: Page<T>) -> Option<Vec<T>> {
    (!page.page_info.has_next_page).then_some(page.nodes)
}

fn has_intricacy(outcome: &Outcome, number: u64) -> bool {
    let pull = &outcome.data["repository"][format!("p{number}")];
    pull["potentialMergeCommit"]["statusCheckRollup"].is_object() || pull["stackEntry"]["position"].as_u64() > Some(1)
}
