//! The changes to a pull request that GraphQL offers.

use serde_json::json;

use super::object::{Ask, Failure, Found};
use super::pull::queue_entry;
use super::repository::node;
use crate::model::{Order, Refusal};
use crate::{Method, Role, State};

fn unprocessable(message: &str) -> Failure {
    Failure::Intended("UNPROCESSABLE", message.into())
}

pub fn field(state: &mut State, ask: &Ask) -> Found {
    let input = &ask.arguments["input"];
    let id = match ask.field {
        "dequeuePullRequest" => &input["id"],
        "markPullRequestReadyForReview" | "mergePullRequest" | "enqueuePullRequest" => &input["pullRequestId"],
        _ => return Err(Failure::NotModelled),
    };
    let pull = node(state, id)?;
    if pull["__typename"] != "PullRequest" {
        return Err(Failure::Intended("NOT_FOUND", format!("Could not resolve to a PullRequest with the id {id}.")));
    }
    if state.role < Role::Write || state.is_archived {
        return Err(Failure::Intended("FORBIDDEN", "Resource not accessible by personal access token".into()));
    }
    let (number, text) = (pull["number"].as_u64().unwrap(), |key: &str| input[key].as_str().map(str::to_owned));
    let order = Order {
        number,
        sha: text("expectedHeadOid"),
        method: text("mergeMethod").and_then(|name| Method::parse(&name)),
        title: text("commitHeadline"),
        message: text("commitBody"),
    };
    let refused = |refusal: Refusal| unprocessable(refusal.message());
    match ask.field {
        "mergePullRequest" => drop(state.merge_alone(&order).map_err(refused)?),
        "enqueuePullRequest" => state.enqueue(&order).map_err(refused)?,
        "dequeuePullRequest" if state.pulls[&number].is_enqueued => state.leave_queue(number),
        "dequeuePullRequest" => return Err(unprocessable("The pull request is not in the merge queue.")),
        _ if state.issues[&number].is_open() => state.set_draft(number, false),
        _ => return Err(unprocessable("The pull request is closed.")),
    }
    let entry = queue_entry(state, number);
    Ok(json!({ "clientMutationId": input["clientMutationId"], "pullRequest": pull, "mergeQueueEntry": entry }))
}
