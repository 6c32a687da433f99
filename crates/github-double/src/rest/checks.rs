//! One check run, a workflow run's jobs, and a job's log. Rollups are GraphQL's.

use serde_json::{Value, json};

use super::shapes::joined;
use super::{Routed, ok};
use crate::http::Reply;
use crate::{ACTIONS, Check, State};

pub fn serve(state: &mut State, request: &Routed) -> Result<Option<Reply>, Reply> {
    let run = |name| {
        let mut runs = state.checks.iter().filter(|check| check.app.is_some());
        runs.find(|check| Some(check.id) == request.number(name)).ok_or_else(Reply::not_found)
    };
    Ok(Some(match request.id() {
        // A job has its check run's id.
        "actions/download-job-logs-for-workflow-run" => match run("job_id")? {
            job if job.app != Some(ACTIONS) || job.log.is_none() => Reply::not_found(),
            job => Reply::new(302, Value::Null).with("location", format!("{}/logs/{}", state.storage_url, job.id)),
        },
        "actions/list-jobs-for-workflow-run" => {
            let is_of_the_run = |job: &&Check| job.app == Some(ACTIONS) && Some(job.suite) == request.number("run_id");
            let mut jobs: Vec<_> = state.checks.iter().filter(is_of_the_run).collect();
            let last = jobs.iter().map(|job| job.attempt).max().ok_or_else(Reply::not_found)?;
            jobs.retain(|job| job.attempt == last || request.get("filter") == Some("all"));
            let mut reply = request.page(state, jobs.iter().copied(), job);
            reply.body = json!({ "total_count": jobs.len(), "jobs": reply.body });
            reply
        }
        "checks/get" => {
            let run = run("check_run_id")?;
            ok(joined(
                progress(run),
                json!({
                    "external_id": null, "app": null, "check_suite": { "id": run.suite }, "pull_requests": [],
                    "output": { "title": run.summary, "summary": run.summary, "text": null, "annotations_count": 0 },
                }),
            ))
        }
        _ => return Ok(None),
    }))
}

/// What a check run and a job share.
fn progress(run: &Check) -> Value {
    let (word, is_over) = (run.state.to_lowercase(), !run.is_pending());
    json!({
        "id": run.id, "name": run.name, "head_sha": run.sha,
        "status": if is_over { "completed" } else { &word }, "conclusion": is_over.then_some(&word),
        "started_at": run.started_at, "completed_at": is_over.then_some(run.started_at),
    })
}

fn job(job: &Check) -> Value {
    let own = json!({
        "run_id": job.suite, "run_attempt": job.attempt, "workflow_name": job.workflow, "head_branch": null,
        "created_at": job.started_at, "labels": [],
        "runner_id": null, "runner_name": null, "runner_group_id": null, "runner_group_name": null,
    });
    joined(progress(job), own)
}
