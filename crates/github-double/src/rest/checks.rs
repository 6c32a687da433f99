//! One check run, and a job's log. Rollups are GraphQL's.

use serde_json::{Value, json};

use super::{Routed, ok};
use crate::http::Reply;
use crate::{ACTIONS, State};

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
        "checks/get" => {
            let run = run("check_run_id")?;
            let (word, is_over) = (run.state.to_lowercase(), !run.is_pending());
            ok(json!({
                "id": run.id, "name": run.name, "head_sha": run.sha, "external_id": null, "app": null,
                "status": if is_over { "completed" } else { &word }, "conclusion": is_over.then_some(&word),
                "started_at": run.started_at, "completed_at": is_over.then_some(run.started_at),
                "output": { "title": run.summary, "summary": run.summary, "text": null, "annotations_count": 0 },
                "check_suite": { "id": run.suite }, "pull_requests": [],
            }))
        }
        _ => return Ok(None),
    }))
}
