//! Issues, and the fields that pull requests share with them.

use serde_json::{Value, json};

use super::object::{Ask, Failure, Found};
use super::repository::{actor, repository};
use crate::{Comment, State, USER};

/// An issue or a pull request.
pub fn item(state: &State, number: u64) -> Value {
    let kind = if state.is_issue(number) { "Issue" } else { "PullRequest" };
    json!({ "__typename": kind, "id": format!("{kind}:{number}"), "number": number })
}

pub fn items(state: &State, numbers: impl IntoIterator<Item = u64>) -> Value {
    numbers.into_iter().map(|number| item(state, number)).collect()
}

pub fn label(name: &str) -> Value {
    json!({ "id": format!("Label:{name}"), "name": name, "description": null, "color": "ededed" })
}

pub fn milestone(state: &State, number: u64) -> Value {
    json!({ "number": number, "title": state.milestones[number as usize - 1], "description": null, "dueOn": null })
}

fn comment(comment: &Comment) -> Value {
    json!({
        "id": format!("IssueComment:{}", comment.id), "databaseId": comment.id, "author": actor(&comment.author),
        "body": comment.body, "createdAt": comment.at, "viewerDidAuthor": comment.author == USER,
    })
}

fn state_word(state: &State, number: u64) -> &'static str {
    match state.pulls.get(&number) {
        Some(pull) if pull.merged.is_some() => "MERGED",
        _ if state.issues[&number].is_open() => "OPEN",
        _ => "CLOSED",
    }
}

/// The repository's `issues` or `pullRequests`. Unlike in REST, any one of the labels is enough.
pub fn list(state: &State, ask: &Ask) -> Found {
    let filter = &ask.arguments["filterBy"];
    let is_modelled = |key: &str| matches!(key, "states" | "labels" | "milestoneNumber" | "viewerSubscribed");
    if filter.as_object().into_iter().flatten().any(|(key, value)| !value.is_null() && !is_modelled(key)) {
        return Err(Failure::NotModelled);
    }
    let fits = |ask: &Ask, number: u64| {
        let (issue, pull) = (&state.issues[&number], state.pulls.get(&number));
        ask.admits("states", state_word(state, number))
            && (ask.arguments["labels"].is_null() || issue.labels.iter().any(|label| ask.admits("labels", label)))
            && ask.admits("milestoneNumber", &issue.milestone.unwrap_or_default().to_string())
            && pull.is_none_or(|pull| ask.admits("headRefName", &pull.branch) && ask.admits("baseRefName", &pull.base))
    };
    let of_kind = state.issues.keys().copied().filter(|number| state.is_issue(*number) == (ask.field == "issues"));
    Ok(items(state, of_kind.filter(|number| fits(ask, *number) && fits(&Ask { arguments: filter, ..*ask }, *number))))
}

pub fn field(state: &State, ask: &Ask) -> Found {
    let (number, issue) = (ask.number(), &state.issues[&ask.number()]);
    Ok(match ask.field {
        "url" => json!(state.page(number)),
        "title" => json!(issue.title),
        "body" => json!(issue.body),
        "author" => actor(&issue.author),
        "repository" => repository(),
        "state" => json!(state_word(state, number)),
        "stateReason" => match issue.state_reason.as_deref() {
            Some("duplicate") if ask.arguments["enableDuplicate"] != true => json!("NOT_PLANNED"),
            reason => json!(reason.map(str::to_uppercase)),
        },
        "closed" => json!(!issue.is_open()),
        "closedAt" => json!(issue.closed_at),
        "createdAt" | "updatedAt" => json!(issue.created_at),
        "labels" => issue.labels.iter().map(|name| label(name)).collect(),
        "milestone" => json!(issue.milestone.map(|number| milestone(state, number))),
        "assignees" | "assignedActors" => issue.assignees.iter().map(|login| actor(login)).collect(),
        "comments" => issue.comments.iter().map(comment).collect(),
        "parent" => json!(issue.parent.map(|parent| item(state, parent))),
        "subIssues" => items(state, state.children(number)),
        "blockedBy" => items(state, issue.blocked_by.clone()),
        "closedByPullRequestsReferences" => {
            let is_listed =
                |pull: u64| ask.arguments["includeClosedPrs"] == true || state_word(state, pull) != "CLOSED";
            items(state, state.pulls.keys().copied().filter(|it| is_listed(*it) && state.closes(*it).contains(&number)))
        }
        _ => return Err(Failure::NotModelled),
    })
}
