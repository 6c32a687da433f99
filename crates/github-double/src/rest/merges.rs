//! The synchronous merge, and the asynchronous one.

use serde_json::{Value, json};

use super::{Routed, Served, ok, require_push};
use crate::http::Reply;
use crate::model::{AsyncMerge, Order, Outcome, Refusal};
use crate::{Method, State};

pub fn serve(state: &mut State, request: &Routed) -> Result<Option<Reply>, Reply> {
    Ok(Some(match request.id() {
        "pulls/merge" => match state.merge_alone(&order(state, request)?) {
            Ok(sha) => ok(json!({ "sha": sha, "merged": true, "message": "Pull Request successfully merged" })),
            Err(refusal @ Refusal::HeadMoved) => Reply::error(409, refusal.message()),
            Err(refusal) => Reply::error(405, refusal.message()),
        },
        "pulls/merge-async" => begin(state, request)?,
        "pulls/get-merge-async-result" => {
            let index = (0..state.async_merges.len()).find(|index| request.get("uuid") == Some(&uuid(*index)));
            ok(progress(state, index.ok_or_else(Reply::not_found)?))
        }
        _ => return Ok(None),
    }))
}

fn order(state: &State, request: &Routed) -> Result<Order, Reply> {
    require_push(state)?;
    Ok(Order {
        number: request.pull(state)?,
        sha: request.text("sha"),
        method: request.text("merge_method").and_then(|name| Method::parse(&name)),
        title: request.text("commit_title"),
        message: request.text("commit_message"),
    })
}

/// Rules are not run at this stage: they fail the merge later.
fn begin(state: &mut State, request: &Routed) -> Served {
    let mut order = order(state, request)?;
    if request.body["bypass_rules"] == true {
        request.refuse_unmodelled(state, &["bypass_rules"]);
    }
    let (number, pull) = (order.number, &state.pulls[&order.number]);
    if let Some(merged) = &pull.merged {
        return Ok(ok(result(&Outcome::Merged(merged.commit.clone()))));
    }
    if pull.is_enqueued {
        return Ok(ok(result(&Outcome::Enqueued)));
    }
    if pull.is_draft || !state.issues[&number].is_open() {
        return Err(Reply::new(400, result(&Outcome::Failed("The pull request is closed or a draft.".into()))));
    }
    let is_pending = |merge: &AsyncMerge| merge.order.number == number && merge.outcome == Outcome::Pending;
    if let Some(index) = state.async_merges.iter().position(is_pending) {
        return Err(Reply::new(409, progress(state, index)));
    }
    order.sha.get_or_insert(pull.head.clone());
    let action = request.text("merge_action").unwrap_or("default".into());
    state.async_merges.push(AsyncMerge { order, action, outcome: Outcome::Pending });
    Ok(Reply::new(202, progress(state, state.async_merges.len() - 1)))
}

fn uuid(index: usize) -> String {
    format!("00000000-0000-4000-8000-{index:012}")
}

fn progress(state: &State, index: usize) -> Value {
    let AsyncMerge { order, action, outcome } = &state.async_merges[index];
    let mut progress = result(outcome);
    if *outcome == Outcome::Pending {
        progress["details"] = json!({
            "message": "The merge is pending.", "uuid": uuid(index), "expected_head_sha": order.sha,
            "merge_method": order.method.map_or("default", Method::name), "merge_action": action,
        });
    }
    progress
}

fn result(outcome: &Outcome) -> Value {
    match outcome {
        Outcome::Pending => json!({ "status": "pending" }),
        Outcome::Merged(sha) => json!({ "status": "merged", "details": { "message": "It has merged.", "sha": sha } }),
        Outcome::Enqueued => json!({ "status": "enqueued", "details": { "message": "It is in the merge queue." } }),
        Outcome::Failed(why) => json!({ "status": "failed", "details": { "message": why } }),
    }
}
