//! Check runs and commit statuses.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use fleetlane_core::forge::{Check, CheckState};
use jiff::Timestamp;
use serde::Deserialize;

use super::GitHub;
use super::graph::{PAGE_INFO, Page};
use crate::Answer;
use crate::wire::{Oid, brief};

/// `isRequired` is why each pull request needs a selection of its own.
pub(super) fn contexts(number: u64, after: &str) -> String {
    let required = format!("isRequired(pullRequestNumber: {number})");
    format!(
        "contexts(first: 100 {after}) {{ {PAGE_INFO} nodes {{ __typename \
         ... on CheckRun {{ databaseId name status conclusion title detailsUrl {required} \
           checkSuite {{ createdAt app {{ databaseId }} workflowRun {{ databaseId event workflow {{ id }} }} }} }} \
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorkflowRun {
    database_id: Option<u64>,
    event: String,
    workflow: Workflow,
}

#[derive(Deserialize)]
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

/// A workflow run's jobs, of all its attempts.
#[derive(Deserialize)]
struct Jobs {
    jobs: Vec<Job>,
}

#[derive(Deserialize)]
struct Job {
    /// Its check run's too.
    id: u64,
    run_attempt: Option<u32>,
}

/// What reports must share for one to replace another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Identity {
    /// `workflow` has its id and the event that started it.
    Run {
        name: String,
        app: Option<u64>,
        workflow: Option<(String, String)>,
    },
    Status(String),
}

/// The attempt of each job of a workflow run, by its id.
type Attempts = BTreeMap<u64, u32>;

pub(super) type Checks = BTreeMap<Identity, Vec<Check>>;

impl Suite {
    fn app(&self) -> Option<u64> {
        self.app.as_ref()?.database_id
    }
}

impl Context {
    /// A queued run has no time yet, but ids only grow.
    fn age(&self) -> (u64, Option<Timestamp>) {
        match self {
            Self::CheckRun(run) => (run.database_id, None),
            Self::StatusContext(status) => (0, Some(status.created_at)),
        }
    }

    fn identity(&self) -> Identity {
        match self {
            Self::CheckRun(Run { name, check_suite: suite, .. }) => Identity::Run {
                name: name.clone(),
                app: suite.app(),
                workflow: suite.workflow_run.as_ref().map(|run| (run.workflow.id.clone(), run.event.clone())),
            },
            Self::StatusContext(status) => Identity::Status(status.context.clone()),
        }
    }

    /// The id of its workflow run, and its own, if it comes from Actions.
    fn job(&self) -> Option<(u64, u64)> {
        let Self::CheckRun(run) = self else { return None };
        Some((run.check_suite.workflow_run.as_ref()?.database_id?, run.database_id))
    }

    fn check(self) -> Check {
        match self {
            Self::CheckRun(run) => Check {
                id: format!("run:{}", run.database_id),
                name: run.name,
                state: match (run.status.as_str(), run.conclusion.as_deref()) {
                    ("COMPLETED", Some("SUCCESS" | "NEUTRAL")) => CheckState::Passed,
                    ("COMPLETED", Some("SKIPPED")) => CheckState::Skipped,
                    ("COMPLETED", Some("FAILURE" | "TIMED_OUT")) => CheckState::Failed,
                    ("COMPLETED", end) => other(end.unwrap_or("no conclusion")),
                    _ => CheckState::Pending,
                },
                app: run.check_suite.app(),
                url: run.details_url,
                summary: brief(&run.title.unwrap_or_default()),
                asked_at: Some(run.check_suite.created_at),
                is_required: run.is_required,
            },
            Self::StatusContext(status) => Check {
                id: format!("status:{}:{}", status.id, status.created_at.as_second()),
                name: status.context,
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
            },
        }
    }
}

fn other(word: &str) -> CheckState {
    CheckState::Other(brief(word).to_lowercase())
}

impl GitHub {
    /// All of a commit's current checks, of which `first` is the first page.
    pub(super) fn checks(&self, number: u64, commit: &Oid, first: Page<Context>) -> Answer<Checks> {
        let fields = |after: &str| {
            let contexts = contexts(number, after);
            format!(r#"object(oid: "{}") {{ ... on Commit {{ statusCheckRollup {{ {contexts} }} }} }}"#, commit.0)
        };
        let mut contexts = self.list(&self.polling, Some(first), "/object/statusCheckRollup/contexts", &fields)?;
        contexts.sort_by_key(Context::age);
        let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
        contexts.into_iter().for_each(|context| alike.entry(context.identity()).or_default().push(context));
        let mut known = BTreeMap::new();
        alike.into_iter().map(|(identity, reports)| Ok((identity, self.current(reports, &mut known)?))).collect()
    }

    /// Of the reports with one identity, oldest first, those that nothing has replaced. `known` is by workflow run.
    fn current(&self, mut reports: Vec<Context>, known: &mut BTreeMap<u64, Attempts>) -> Answer<Vec<Check>> {
        let Some((run, _)) = reports.last().and_then(Context::job) else {
            return Ok(reports.pop().into_iter().map(Context::check).collect());
        };
        reports.retain(|report| report.job().is_some_and(|(its, _)| its == run));
        // A workflow can have two jobs of one name, and only their attempts tell them from a job and its rerun.
        if reports.len() > 1 {
            let attempts = match known.entry(run) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(self.attempts(run)?),
            };
            let attempt = |report: &Context| attempts.get(&report.job()?.1);
            let last = reports.iter().filter_map(attempt).max();
            reports.retain(|report| attempt(report).is_none_or(|its| Some(its) == last));
        }
        Ok(reports.into_iter().map(Context::check).collect())
    }

    /// None is known if the token may not read Actions.
    fn attempts(&self, run: u64) -> Answer<Attempts> {
        let reply = self.polling.first_page(&format!("{}/actions/runs/{run}/jobs?filter=all", self.repo))?;
        if matches!(reply.status, 403 | 404) {
            return Ok(BTreeMap::new());
        }
        let jobs = self.polling.linked_in(reply, |page: Jobs| page.jobs)?;
        Ok(jobs.into_iter().filter_map(|job| Some((job.id, job.run_attempt?))).collect())
    }
}
