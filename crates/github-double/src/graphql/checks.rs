//! Commits, their rollups, and the check runs and statuses in those.

use serde_json::{Value, json};

use super::object::{Ask, Failure, Found};
use super::repository::{actor, node};
use crate::{ACTIONS, Check, REPO, State};

pub fn commit(sha: &str) -> Value {
    json!({ "__typename": "Commit", "id": format!("Commit:{sha}"), "oid": sha })
}

pub fn commit_field(state: &State, ask: &Ask) -> Found {
    let sha = ask.of["oid"].as_str().unwrap();
    Ok(match ask.field {
        "statusCheckRollup" => rollup(state, sha),
        "message" => json!(state.git.show(sha, "%B")),
        "parents" => state.git.show(sha, "%P").split_whitespace().map(commit).collect(),
        _ => return Err(Failure::NotModelled),
    })
}

/// Null until something has reported. A required check that has not is absent.
pub fn rollup(state: &State, sha: &str) -> Value {
    let all = state.rollup(sha);
    let word = match all.iter().find(|check| !check.has_passed()) {
        _ if all.is_empty() => return Value::Null,
        _ if all.iter().any(|check| !check.has_passed() && !check.is_pending()) => "FAILURE",
        Some(_) => "PENDING",
        None => "SUCCESS",
    };
    let contexts: Value = all.iter().map(|it| if it.is_hidden { Value::Null } else { check(state, it) }).collect();
    let id = format!("StatusCheckRollup:{sha}");
    json!({ "__typename": "StatusCheckRollup", "id": id, "state": word, "commit": commit(sha), "contexts": contexts })
}

pub fn app(id: u64) -> Value {
    let slug = if id == ACTIONS { "github-actions".into() } else { format!("app-{id}") };
    json!({ "id": format!("App:{id}"), "databaseId": id, "slug": slug, "name": slug })
}

pub fn check(state: &State, check: &Check) -> Value {
    let (id, at) = (check.id, check.started_at);
    let url = format!("{}/{REPO}/actions/runs/{}/job/{id}", state.url, check.suite);
    let Some(app_id) = check.app else {
        return json!({
            "__typename": "StatusContext", "id": format!("StatusContext:{id}"), "databaseId": id, "context": check.name,
            "state": check.state, "description": check.summary, "targetUrl": url, "createdAt": at, "updatedAt": at,
            "creator": actor("ci[bot]"), "commit": commit(&check.sha),
        });
    };
    let run = json!({
        "databaseId": check.suite, "event": "pull_request", "createdAt": check.asked_at,
        "runAttempt": state.checks.iter().filter(|other| other.suite == check.suite).map(|it| it.attempt).max(),
        "workflow": { "id": format!("Workflow:{}", check.workflow), "name": check.workflow },
    });
    let suite = json!({
        "id": format!("CheckSuite:{}", check.suite), "databaseId": check.suite, "createdAt": check.asked_at,
        "app": app(app_id), "workflowRun": (app_id == ACTIONS).then_some(run), "commit": commit(&check.sha),
    });
    let is_over = !check.is_pending();
    json!({
        "__typename": "CheckRun", "id": format!("CheckRun:{id}"), "databaseId": id, "name": check.name,
        "status": if is_over { "COMPLETED" } else { &check.state }, "conclusion": is_over.then_some(&check.state),
        "startedAt": (check.state != "QUEUED").then_some(at), "completedAt": is_over.then_some(at),
        "title": check.summary, "summary": check.summary, "text": null, "checkSuite": suite,
        "detailsUrl": url, "url": url, "permalink": url,
    })
}

pub fn check_field(state: &State, ask: &Ask) -> Found {
    if ask.field != "isRequired" {
        return Err(Failure::NotModelled);
    }
    let by_id = || node(state, &ask.arguments["pullRequestId"]).ok()?["number"].as_u64();
    let number = ask.arguments["pullRequestNumber"].as_u64().or_else(by_id).filter(|it| state.pulls.contains_key(it));
    let number = number.ok_or(Failure::Intended("UNPROCESSABLE", "A pull request ID or number is required.".into()))?;
    let check = state.checks.iter().find(|check| ask.of["databaseId"] == check.id).unwrap();
    Ok(json!(state.demands_of(number).checks.iter().any(|required| check.answers(required))))
}
