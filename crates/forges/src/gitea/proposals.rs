//! Finding, opening, changing and merging a pull request.

use fleetlane_core::forge::{Address, Linked, MergeAnswer, Objection, PullState, Trouble, linkage};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::{Gitea, draft};
use crate::http::Client;
use crate::wire::{self, Oid, Text, User, login, or_default};
use crate::{Answer, Merge, NewPull, Proposal};

/// Gitea cannot list by branch, and reading all closed pull requests for every lane would take minutes.
const CLOSED_PAGES: usize = 4;

#[derive(Deserialize)]
pub(super) struct PullRequest {
    pub number: u64,
    pub html_url: String,
    title: String,
    #[serde(default, deserialize_with = "or_default")]
    body: String,
    user: Option<User>,
    state: State,
    pub draft: bool,
    pub mergeable: bool,
    merged: bool,
    merged_at: Option<Timestamp>,
    merge_commit_sha: Option<String>,
    pub head: Side,
    pub base: Side,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum State {
    Open,
    Closed,
}

#[derive(Deserialize)]
pub(super) struct Side {
    /// The branch's name. `ref` loses it when the branch is deleted.
    pub label: String,
    sha: String,
    repo_id: i64,
}

impl Side {
    pub fn tip(&self) -> Option<Oid> {
        self.sha.clone().try_into().ok()
    }
}

impl PullRequest {
    pub fn is_open(&self) -> bool {
        self.state() == PullState::Open
    }

    pub fn state(&self) -> PullState {
        let commit = self.merge_commit_sha.clone().and_then(|hex| Oid::try_from(hex).ok()).map(|oid| oid.0);
        match self.state {
            _ if self.merged => PullState::Merged { commit, at: self.merged_at },
            State::Open => PullState::Open,
            State::Closed => PullState::Closed,
        }
    }

    pub fn head(&self) -> Answer<Oid> {
        self.head.tip().ok_or_else(|| Trouble::Unknown(format!("Gitea names no head for #{}", self.number)))
    }

    pub fn closes(&self, home: &Address) -> Vec<String> {
        linkage::closed_by(&format!("{}\n{}", self.title, self.body), home)
    }

    fn proposal(self) -> Answer<Proposal> {
        let (state, head) = (self.state(), self.head()?.0);
        Ok(Proposal { number: self.number, url: self.html_url, state, head, is_draft: self.draft, body: self.body })
    }
}

#[derive(Deserialize)]
struct Remark {
    path: String,
    body: String,
    /// The line on the new side, or 0.
    position: u64,
    original_position: u64,
}

impl Gitea {
    pub(super) fn read_pull(&self, http: &Client, number: u64) -> Answer<PullRequest> {
        http.get(&format!("{}/pulls/{number}", self.repo))?.json()
    }

    pub(super) fn edit_pull(&self, number: u64, change: &Value) -> Answer<PullRequest> {
        self.http.write(Method::PATCH, &format!("{}/pulls/{number}", self.repo), change)?.json()
    }

    fn list_open(&self) -> Answer<Vec<PullRequest>> {
        self.http.numbered(&format!("{}/pulls?state=open", self.repo))
    }

    pub(super) fn open_pulls(&self) -> Answer<Vec<Linked>> {
        let linked = |pull: PullRequest| Linked {
            closes: pull.closes(&self.address),
            number: pull.number,
            url: pull.html_url,
            title: pull.title,
            author: login(pull.user),
            branch: pull.head.label,
        };
        Ok(self.list_open()?.into_iter().map(linked).collect())
    }

    pub(super) fn find(&self, branch: &str) -> Answer<Option<Proposal>> {
        let newest = |pulls: Vec<PullRequest>| {
            let own = pulls.into_iter().filter(|it| it.head.label == branch && it.head.repo_id == it.base.repo_id);
            own.max_by_key(|pull| (pull.is_open(), pull.number))
        };
        if let Some(open) = newest(self.list_open()?) {
            return open.proposal().map(Some);
        }
        // Open ones too, as one may have slipped between two pages above.
        let (path, mut recent) = (format!("{}/pulls?state=all&sort=recentupdate", self.repo), Vec::new());
        for number in 1..=CLOSED_PAGES {
            let reply = self.http.page(&path, number)?;
            recent.extend(reply.json::<Vec<PullRequest>>()?);
            if reply.header("x-total-count") == Some(&recent.len().to_string()) {
                break;
            }
        }
        newest(recent).map(PullRequest::proposal).transpose()
    }

    pub(super) fn open(&self, pull: &NewPull) -> Answer<Proposal> {
        let title = if pull.is_draft { draft::marked(pull.title) } else { draft::unmarked(pull.title).to_owned() };
        let new = json!({"head": pull.branch, "base": pull.base, "title": title, "body": pull.body});
        self.http.write(Method::POST, &format!("{}/pulls", self.repo), &new)?.json::<PullRequest>()?.proposal()
    }

    pub(super) fn undraft(&self, number: u64) -> Answer<()> {
        let mut pull = self.read_pull(&self.http, number)?;
        if draft::is_marked(&pull.title) {
            pull = self.edit_pull(number, &json!({"title": draft::unmarked(&pull.title)}))?;
        }
        if pull.draft {
            let why = format!("Gitea takes the title of #{number} for a draft's: remove the prefix from it");
            return Err(Trouble::Denied(why));
        }
        Ok(())
    }

    pub(super) fn ask_to_merge(&self, merge: &Merge) -> Answer<MergeAnswer> {
        let order = json!({
            "Do": merge.method.as_str(),
            "head_commit_id": merge.head.as_str(),
            "MergeTitleField": merge.title,
            "MergeMessageField": merge.message,
            "force_merge": false,
        });
        let reply = self.http.write(Method::POST, &format!("{}/pulls/{}/merge", self.repo, merge.number), &order)?;
        match reply.status {
            200 => Ok(MergeAnswer::Accepted),
            405 | 409 => Ok(MergeAnswer::Refused(reply.reason())),
            // An open dependency is answered like a crash.
            500 => match self.open_blockers(merge.number) {
                Ok(open) if !open.is_empty() => {
                    Ok(MergeAnswer::Refused(format!("it depends on what is still open: {}", open.join(", "))))
                }
                _ => Err(reply.trouble()),
            },
            _ => Err(reply.trouble()),
        }
    }

    pub(super) fn read_remarks(&self, number: u64, objection: &Objection) -> Answer<String> {
        let path = format!("{}/pulls/{number}/reviews/{}", self.repo, objection.id);
        let review: Text = self.http.get(&path)?.json()?;
        let comments: Option<Vec<Remark>> = self.http.get(&format!("{path}/comments"))?.json()?;
        let placed = |it: Remark| (it.path, [it.position, it.original_position].into_iter().find(|n| *n > 0), it.body);
        Ok(wire::remarks(&review.body, comments.into_iter().flatten().map(placed)))
    }
}
