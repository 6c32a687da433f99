//! Merging, and the merge queue.

use std::time::Duration;

use fleetlane_core::forge::MergeAnswer;
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::GitHub;
use super::graph::literal;
use crate::http::escape;
use crate::{Answer, Merge};

/// The pauses before each look at a merge in the background. Only there can the reason for a failure be read.
const PAUSES_MS: [u64; 5] = [100, 400, 1000, 1500, 2000];

#[derive(Deserialize)]
#[serde(tag = "status", content = "details", rename_all = "lowercase")]
enum Progress {
    Pending { uuid: String, expected_head_sha: String },
    Merged {},
    Enqueued {},
    Failed { message: String },
}

fn direct(merge: &Merge) -> Value {
    json!({
        "sha": merge.head.as_str(),
        "merge_method": merge.method.as_str(),
        "commit_title": merge.title,
        "commit_message": merge.message,
    })
}

impl GitHub {
    pub(super) fn ask_to_merge(&self, merge: &Merge) -> Answer<MergeAnswer> {
        let mut order = if merge.enqueue { json!({"sha": merge.head.as_str()}) } else { direct(merge) };
        order["merge_action"] = if merge.enqueue { "merge_queue" } else { "direct_merge" }.into();
        order["bypass_rules"] = false.into();
        let path = format!("{}/pulls/{}/merge-async", self.repo, merge.number);
        let reply = self.http.write(Method::PUT, &path, &order)?;
        match (reply.status, reply.parse()) {
            (404, _) if merge.enqueue => self.enqueue(merge),
            (404, _) => self.merge_at_once(merge),
            (409, Ok(Progress::Pending { expected_head_sha: head, .. })) if head != merge.head.as_str() => {
                Ok(MergeAnswer::Refused(format!("a merge of another head, {}, is under way", self.http.quote(&head))))
            }
            (200 | 202, progress) => Ok(self.await_end(&path, progress?)),
            (409, Ok(progress)) => Ok(self.await_end(&path, progress)),
            (400 | 405 | 409 | 422, _) => Ok(MergeAnswer::Refused(reply.reason())),
            _ => Err(reply.trouble()),
        }
    }

    fn await_end(&self, path: &str, mut progress: Progress) -> MergeAnswer {
        for pause in PAUSES_MS {
            let Progress::Pending { uuid, .. } = &progress else { break };
            std::thread::sleep(Duration::from_millis(pause));
            // The merge was accepted, whatever becomes of this look.
            let Ok(now) = self.http.get(&format!("{path}/{}", escape(uuid))).and_then(|it| it.json()) else { break };
            progress = now;
        }
        match progress {
            Progress::Pending { .. } | Progress::Merged {} => MergeAnswer::Accepted,
            Progress::Enqueued {} => MergeAnswer::Enqueued,
            Progress::Failed { message } => MergeAnswer::Refused(self.http.quote(&message)),
        }
    }

    fn merge_at_once(&self, merge: &Merge) -> Answer<MergeAnswer> {
        // This call lets an admin past the protection unasked, so GitHub's verdict for anybody else comes first.
        let fields = format!("pullRequest(number: {}) {{ mergeStateStatus }}", merge.number);
        let status: String = self.read(&self.http, "/pullRequest/mergeStateStatus", &fields)?;
        if !matches!(status.as_str(), "CLEAN" | "HAS_HOOKS" | "UNSTABLE") {
            let status = self.http.quote(&status).to_lowercase();
            return Ok(MergeAnswer::Refused(format!("GitHub gives its merge state as {status}")));
        }
        let path = format!("{}/pulls/{}/merge", self.repo, merge.number);
        let reply = self.http.write(Method::PUT, &path, &direct(merge))?;
        match reply.status {
            200 => Ok(MergeAnswer::Accepted),
            405 | 409 | 422 => Ok(MergeAnswer::Refused(reply.reason())),
            _ => Err(reply.trouble()),
        }
    }

    fn enqueue(&self, merge: &Merge) -> Answer<MergeAnswer> {
        let pull = self.handle(merge.number)?;
        if pull.is_in_merge_queue {
            return Ok(MergeAnswer::Enqueued);
        }
        let input = format!("pullRequestId: {}, expectedHeadOid: {}", literal(&pull.id), literal(merge.head.as_str()));
        let outcome = self.mutate("enqueuePullRequest", &input)?;
        match outcome.errors.iter().find(|fault| matches!(fault.kind.as_str(), "UNPROCESSABLE" | "STALE_DATA")) {
            Some(fault) => Ok(MergeAnswer::Refused(self.http.quote(&fault.message))),
            None => outcome.done(&self.http).map(|()| MergeAnswer::Enqueued),
        }
    }

    pub(super) fn leave_queue(&self, number: u64) -> Answer<()> {
        let pull = self.handle(number)?;
        if !pull.is_in_merge_queue {
            return Ok(());
        }
        let outcome = self.mutate("dequeuePullRequest", &format!("id: {}", literal(&pull.id)))?;
        // It may have left by itself meanwhile.
        outcome
            .done(&self.http)
            .or_else(|trouble| if self.handle(number)?.is_in_merge_queue { Err(trouble) } else { Ok(()) })
    }
}
