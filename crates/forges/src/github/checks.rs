//! Check runs and commit statuses, and their logs.

use std::collections::BTreeMap;

use fleetlane_core::forge::{Check, CheckState};
use jiff::Timestamp;
use serde::Deserialize;

use super::GitHub;
use super::graph::{PAGE_INFO, Page};
use crate::Answer;
use crate::wire::{Oid, brief, end_of};

const LONGEST_LOG: usize = 16 * 1024;

/// `isRequired` is why each pull request needs a selection of its own.
pub(super) fn contexts(number: u64, after: &str) -> String {
    let required = format!("isRequired(pullRequestNumber: {number})");
    format!(
        "contexts(first: 100 {after}) {{ {PAGE_INFO} nodes {{ __typename \
         ... on CheckRun {{ databaseId name status conclusion title detailsUrl {required} \
           checkSuite {{ createdAt app {{ databaseId }} workflowRun {{ event workflow {{ id }} }} }} }} \
         ... on StatusContext {{ id context state description targetUrl createdAt {required} }} }} }}"
    )
}

#[derive(Deserialize)]
#[serde(tag = "__typename")]
pub(super) enum Context {
    CheckRun(Run),
    StatusContext(Status),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Run {
    database_id: u64,
    name: String,
    status: String,
    conclusion: Option<String>,
    title: Option<String>,
    details_url: Option<String>,
    is_required: bool,
    check_suite: Suite,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Suite {
    created_at: Timestamp,
    app: Option<App>,
    workflow_run: Option<WorkflowRun>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct App {
    database_id: Option<u64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct WorkflowRun {
    event: String,
    workflow: Workflow,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Workflow {
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status {
    id: String,
    context: String,
    state: String,
    description: Option<String>,
    target_url: Option<String>,
    created_at: Timestamp,
    is_required: bool,
}

/// What makes two reports runs of one check.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Identity {
    name: String,
    /// A run's app and workflow. A status has neither.
    source: Option<(Option<u64>, Option<WorkflowRun>)>,
}

impl Context {
    /// A queued run has no time yet, but ids only grow.
    fn age(&self) -> (u64, Option<Timestamp>) {
        match self {
            Self::CheckRun(run) => (run.database_id, None),
            Self::StatusContext(status) => (0, Some(status.created_at)),
        }
    }

    fn check(self) -> (Identity, Check) {
        match self {
            Self::CheckRun(run) => {
                let suite = run.check_suite;
                let check = Check {
                    id: format!("run:{}", run.database_id),
                    name: run.name.clone(),
                    state: match (run.status.as_str(), run.conclusion.as_deref()) {
                        ("COMPLETED", Some("SUCCESS" | "NEUTRAL")) => CheckState::Passed,
                        ("COMPLETED", Some("SKIPPED")) => CheckState::Skipped,
                        ("COMPLETED", Some("FAILURE" | "TIMED_OUT")) => CheckState::Failed,
                        ("COMPLETED", end) => other(end.unwrap_or("no conclusion")),
                        _ => CheckState::Pending,
                    },
                    app: suite.app.and_then(|app| app.database_id),
                    url: run.details_url,
                    summary: brief(&run.title.unwrap_or_default()),
                    asked_at: Some(suite.created_at),
                    is_required: run.is_required,
                };
                (Identity { name: run.name, source: Some((check.app, suite.workflow_run)) }, check)
            }
            Self::StatusContext(status) => {
                let check = Check {
                    id: format!("status:{}:{}", status.id, status.created_at.as_second()),
                    name: status.context.clone(),
                    state: match status.state.as_str() {
                        "SUCCESS" => CheckState::Passed,
                        "FAILURE" | "ERROR" => CheckState::Failed,
                        "PENDING" | "EXPECTED" => CheckState::Pending,
                        end => other(end),
                    },
                    app: None,
                    url: status.target_url,
                    summary: brief(&status.description.unwrap_or_default()),
                    asked_at: Some(status.created_at),
                    is_required: status.is_required,
                };
                (Identity { name: status.context, source: None }, check)
            }
        }
    }
}

fn other(word: &str) -> CheckState {
    CheckState::Other(brief(word).to_lowercase())
}

fn newest(mut contexts: Vec<Context>) -> BTreeMap<Identity, Check> {
    contexts.sort_by_key(Context::age);
    contexts.into_iter().map(Context::check).collect()
}

#[derive(Deserialize)]
struct Report {
    output: Output,
}

#[derive(Deserialize)]
struct Output {
    summary: Option<String>,
    text: Option<String>,
}

impl GitHub {
    /// All of a commit's checks, of which `first` is the first page.
    pub(super) fn checks(&self, number: u64, commit: &Oid, first: Page<Context>) -> Answer<BTreeMap<Identity, Check>> {
        let fields = |after: &str| {
            let contexts = contexts(number, after);
            format!(r#"object(oid: "{}") {{ ... on Commit {{ statusCheckRollup {{ {contexts} }} }} }}"#, commit.0)
        };
        self.list(&self.polling, Some(first), "/object/statusCheckRollup/contexts", &fields).map(newest)
    }

    pub(super) fn read_log(&self, check: &Check) -> Answer<String> {
        let Some(id) = check.id.strip_prefix("run:").and_then(|id| id.parse::<u64>().ok()) else {
            return Ok(String::new());
        };
        // A job of Actions has the id of its check run. Other apps put their words into the run itself.
        let log = self.http.tail(&format!("{}/actions/jobs/{id}/logs", self.repo), LONGEST_LOG)?;
        if !log.is_empty() {
            return Ok(log);
        }
        let reply = self.http.get(&format!("{}/check-runs/{id}", self.repo))?;
        if matches!(reply.status, 403 | 404) {
            return Ok(log);
        }
        let Output { summary, text } = reply.json::<Report>()?.output;
        let parts: Vec<_> = summary.into_iter().chain(text).collect();
        Ok(end_of(parts.join("\n\n").trim(), LONGEST_LOG).to_owned())
    }
}
