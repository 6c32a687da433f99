//! Finding, opening and changing a pull request.

use fleetlane_core::forge::{Objection, PullState, Trouble};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::GitHub;
use super::graph::{PAGE_INFO, literal};
use crate::wire::{self, Oid, Text};
use crate::{Answer, NewPull, Proposal};

const LONGEST_TITLE: usize = 256;
pub(super) const FATE: &str = "url state isDraft headRefOid mergedAt mergeCommit { oid }";

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum State {
    Open,
    Closed,
    Merged,
}

#[derive(Deserialize)]
pub(super) struct Commit {
    pub oid: Oid,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Fate {
    pub url: String,
    state: State,
    pub is_draft: bool,
    pub head_ref_oid: Oid,
    merged_at: Option<Timestamp>,
    merge_commit: Option<Commit>,
}

impl Fate {
    pub fn state(&self) -> PullState {
        let commit = self.merge_commit.as_ref().map(|commit| commit.oid.0.clone());
        match self.state {
            State::Open => PullState::Open,
            State::Closed => PullState::Closed,
            State::Merged => PullState::Merged { commit, at: self.merged_at },
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    #[serde(flatten)]
    fate: Fate,
    number: u64,
    body: String,
    is_cross_repository: bool,
}

/// What a write needs to know first.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Handle {
    pub id: String,
    state: State,
    is_draft: bool,
    pub is_in_merge_queue: bool,
}

#[derive(Deserialize)]
struct Opened {
    number: u64,
    html_url: String,
    #[serde(default)]
    draft: bool,
    body: Option<String>,
    head: Head,
}

#[derive(Deserialize)]
struct Head {
    sha: Oid,
}

#[derive(Deserialize)]
struct Remark {
    pull_request_review_id: Option<u64>,
    path: String,
    body: String,
    line: Option<u64>,
    original_line: Option<u64>,
}

impl GitHub {
    pub(super) fn handle(&self, number: u64) -> Answer<Handle> {
        let fields = format!("pullRequest(number: {number}) {{ id state isDraft isInMergeQueue }}");
        self.read(&self.http, "/pullRequest", &fields)
    }

    pub(super) fn find(&self, branch: &str) -> Answer<Option<Proposal>> {
        let fields = |after: &str| {
            let nodes = format!("nodes {{ {FATE} number body isCrossRepository }}");
            format!("pullRequests(headRefName: {}, first: 50 {after}) {{ {PAGE_INFO} {nodes} }}", literal(branch))
        };
        let all: Vec<Found> = self.list(&self.http, None, "/pullRequests", &fields)?;
        let own = all.into_iter().filter(|pull| !pull.is_cross_repository);
        Ok(own.max_by_key(|pull| (pull.fate.state == State::Open, pull.number)).map(|pull| Proposal {
            number: pull.number,
            state: pull.fate.state(),
            url: pull.fate.url,
            head: pull.fate.head_ref_oid.0,
            is_draft: pull.fate.is_draft,
            body: pull.body,
        }))
    }

    pub(super) fn open(&self, pull: &NewPull) -> Answer<Option<Proposal>> {
        let title: String = pull.title.chars().take(LONGEST_TITLE).collect();
        let new =
            json!({"head": pull.branch, "base": pull.base, "title": title, "body": pull.body, "draft": pull.is_draft});
        let reply = self.http.write(Method::POST, &format!("{}/pulls", self.repo), &new)?;
        if reply.status == 422 {
            let message = reply.message().to_lowercase();
            if pull.is_draft && message.contains("draft pull requests") {
                return Ok(None);
            }
            // The next search will find it.
            if message.contains("already exists") {
                return Err(Trouble::Unknown(reply.message()));
            }
        }
        let opened: Opened = reply.json()?;
        Ok(Some(Proposal {
            number: opened.number,
            url: opened.html_url,
            state: PullState::Open,
            head: opened.head.sha.0,
            is_draft: opened.draft,
            body: opened.body.unwrap_or_default(),
        }))
    }

    pub(super) fn edit_pull(&self, number: u64, change: &Value) -> Answer<()> {
        self.http.write(Method::PATCH, &format!("{}/pulls/{number}", self.repo), change)?.success()
    }

    pub(super) fn undraft(&self, number: u64) -> Answer<()> {
        let pull = self.handle(number)?;
        if pull.is_draft {
            let input = format!("pullRequestId: {}", literal(&pull.id));
            self.mutate("markPullRequestReadyForReview", &input)?.done(&self.http)?;
        }
        Ok(())
    }

    pub(super) fn withdraw(&self, number: u64) -> Answer<()> {
        match self.handle(number)?.state {
            State::Open => self.edit_pull(number, &json!({"state": "closed"})),
            State::Closed | State::Merged => Ok(()),
        }
    }

    pub(super) fn read_remarks(&self, number: u64, objection: &Objection) -> Answer<String> {
        let path = format!("{}/pulls/{number}", self.repo);
        let review: Text = self.http.get(&format!("{path}/reviews/{}", objection.id))?.json()?;
        // The review's own list may give only positions in the diff, and no lines.
        let comments: Vec<Remark> = self.http.linked(&format!("{path}/comments"))?;
        let own = comments.into_iter().filter(|it| it.pull_request_review_id == Some(objection.id));
        Ok(wire::remarks(&review.body, own.map(|it| (it.path, it.line.or(it.original_line), it.body))))
    }
}
