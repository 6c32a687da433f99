//! All the facts about some pull requests.

use std::collections::BTreeMap;

use fleetlane_core::forge::{Check, CheckState, Objection, Pull, Trouble};
use fleetlane_core::id::Sha;
use jiff::Timestamp;
use serde::Deserialize;

use super::proposals::PullRequest;
use super::{Gitea, draft};
use crate::Answer;
use crate::wire::{User, brief, login, or_default};

/// A page of the list is read only where it may save this many single reads.
const WORTH_A_PAGE: usize = 10;

#[derive(Deserialize)]
struct Combined {
    #[serde(deserialize_with = "or_default")]
    statuses: Vec<Status>,
}

#[derive(Deserialize)]
struct Status {
    id: u64,
    context: String,
    status: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    target_url: String,
    created_at: Timestamp,
}

#[derive(Deserialize)]
struct Review {
    id: u64,
    user: Option<User>,
    state: String,
    official: bool,
    dismissed: bool,
    submitted_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Event {
    #[serde(default)]
    old_title: String,
    #[serde(default)]
    new_title: String,
    created_at: Timestamp,
}

impl Gitea {
    pub(super) fn poll(&self, numbers: &[u64]) -> Answer<BTreeMap<u64, Result<Pull, String>>> {
        let mut listed = BTreeMap::new();
        for page in 1..=numbers.len() / WORTH_A_PAGE {
            let pulls: Vec<PullRequest> =
                self.polling.page(&format!("{}/pulls?state=open", self.repo), page)?.json()?;
            let is_last = pulls.is_empty();
            listed.extend(pulls.into_iter().map(|pull| (pull.number, pull)));
            if is_last || numbers.iter().filter(|number| !listed.contains_key(number)).count() < WORTH_A_PAGE {
                break;
            }
        }
        let mut all = BTreeMap::new();
        for &number in numbers {
            let pull = listed.remove(&number).map_or_else(|| self.read_pull(&self.polling, number), Ok);
            let facts = match pull.and_then(|pull| self.facts(pull)) {
                Ok(facts) => Ok(facts),
                Err(limit @ Trouble::Limited { .. }) => return Err(limit),
                // If the repository fails too, the others need not each wait for the same failure.
                Err(trouble) => self.repository(&self.polling).map(|_| Err(trouble.to_string()))?,
            };
            all.insert(number, facts);
        }
        Ok(all)
    }

    fn facts(&self, pull: PullRequest) -> Answer<Pull> {
        let (number, head) = (pull.number, pull.head()?.0);
        let checks = self.checks(&head)?;
        let (approvals, objections) =
            verdicts(self.polling.numbered(&format!("{}/pulls/{number}/reviews", self.repo))?);
        let has_skipped = checks.iter().any(|check| check.state == CheckState::Skipped);
        Ok(Pull {
            state: pull.state(),
            is_draft: pull.draft,
            ready_at: if has_skipped { self.ready_at(number)? } else { None },
            head,
            base_tip: pull.base.tip().map(|tip| tip.0),
            may_conflict: !pull.mergeable,
            checks,
            closes: pull.closes(&self.address),
            approvals,
            lacks_approval: false,
            objections,
            is_enqueued: false,
            stacked_on: Vec::new(),
            base: pull.base.label,
            url: pull.html_url,
        })
    }

    fn checks(&self, head: &Sha) -> Answer<Vec<Check>> {
        let path = format!("{}/commits/{head}/status", self.repo);
        let (mut statuses, total) = self.polling.numbered_in(&path, |page: Combined| page.statuses)?;
        // Gitea lists only the newest of each, so two of one name are from two workflows.
        statuses.sort_by(|one, other| (&one.context, one.id).cmp(&(&other.context, other.id)));
        statuses.dedup_by_key(|status| status.id);
        // A new status moves its context to the first page, which may have been read already.
        if total.is_some_and(|total| statuses.len() < total) {
            return Err(Trouble::Unknown(format!("the statuses of {} changed while they were read", head.short())));
        }
        Ok(statuses.into_iter().map(|status| self.check(status)).collect())
    }

    fn check(&self, status: Status) -> Check {
        let url = match status.target_url {
            // Gitea's own Actions give only a path.
            path if path.starts_with('/') => self.polling.server.own(&path),
            url => Some(url).filter(|url| !url.is_empty()),
        };
        Check {
            id: status.id.to_string(),
            name: status.context,
            state: match status.status.as_str() {
                "pending" => CheckState::Pending,
                "success" => CheckState::Passed,
                "skipped" => CheckState::Skipped,
                "failure" | "error" => CheckState::Failed,
                other => CheckState::Other(brief(other)),
            },
            app: None,
            url,
            summary: brief(&status.description),
            asked_at: Some(status.created_at),
            is_required: false,
        }
    }

    fn ready_at(&self, number: u64) -> Answer<Option<Timestamp>> {
        // Without a page it is given whole. With one, its count is only that page's.
        let path = format!("{}/issues/{number}/timeline", self.repo);
        let events = self.polling.get(&path)?.json::<Option<Vec<Event>>>()?.into_iter().flatten();
        let readied = events.filter(|it| draft::is_marked(&it.old_title) && !draft::is_marked(&it.new_title));
        Ok(readied.map(|event| event.created_at).max())
    }
}

/// The approvals that count, and the objections that stand. Anyone may review a public repository.
fn verdicts(mut reviews: Vec<Review>) -> (u32, Vec<Objection>) {
    reviews.retain(|review| matches!(review.state.as_str(), "APPROVED" | "REQUEST_CHANGES"));
    reviews.sort_by_key(|review| (review.submitted_at, review.id));
    let newest: BTreeMap<_, _> = reviews.into_iter().map(|review| (login(review.user.clone()), review)).collect();
    let (mut approvals, mut objections) = (0, Vec::new());
    for (by, review) in newest.into_iter().filter(|(_, review)| review.official && !review.dismissed) {
        match review.state.as_str() {
            "APPROVED" => approvals += 1,
            _ => objections.push(Objection { id: review.id, by }),
        }
    }
    (approvals, objections)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_each_persons_last_verdict_stands() {
        let reviews = [
            ("won-over", "REQUEST_CHANGES", true, false),
            ("won-over", "APPROVED", true, false),
            ("outsider", "APPROVED", false, false),
            ("doubter", "APPROVED", true, false),
            ("doubter", "REQUEST_CHANGES", true, false),
            ("doubter", "COMMENT", true, false),
            ("overruled", "REQUEST_CHANGES", true, true),
            ("stranger", "REQUEST_CHANGES", false, false),
            ("outdated", "APPROVED", true, true),
        ];
        let reviews = (0..).zip(reviews).map(|(id, (by, state, official, dismissed))| {
            let user = Some(User { login: by.into() });
            Review { id, user, state: state.into(), official, dismissed, submitted_at: None }
        });
        assert_eq!(verdicts(reviews.collect()), (1, vec![Objection { id: 4, by: "doubter".into() }]));
    }
}
