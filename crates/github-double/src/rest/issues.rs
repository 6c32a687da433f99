//! Issues, with their comments, assignees and edges.

use serde_json::json;

use super::{Routed, Served, invalid, ok, require_push, shapes};
use crate::http::Reply;
use crate::{Role, State, USER};

pub fn serve(state: &mut State, request: &Routed) -> Result<Option<Reply>, Reply> {
    let number = request.number("issue_number").unwrap_or_default();
    if request.get("issue_number").is_some() && !state.issues.contains_key(&number) {
        return Err(Reply::not_found());
    }
    let issues = |state: &State, numbers: Vec<u64>| request.page(state, numbers, |it| shapes::issue(state, it));
    let logins = request.body["assignees"].as_array().into_iter().flatten();
    let logins: Vec<_> = logins.filter_map(|it| it.as_str().or(it["login"].as_str())).collect();
    // Without push access a change of assignees succeeds, and does nothing.
    let logins = if state.role >= Role::Write { logins } else { Vec::new() };
    Ok(Some(match request.id() {
        "issues/get" if !state.has_issues && state.is_issue(number) => Reply::error(410, "Issues are disabled"),
        "issues/get" => ok(shapes::issue(state, number)),
        "issues/update" => update(state, request, number)?,
        "issues/list-for-repo" => {
            request.refuse_unmodelled(state, &["assignee", "type", "creator", "mentioned", "since"]);
            issues(state, list(state, request)?)
        }
        "issues/add-assignees" => {
            let assignees = &mut state.issue(number).assignees;
            for login in logins {
                if !assignees.iter().any(|it| it == login) {
                    assignees.push(login.into());
                }
            }
            Reply::new(201, shapes::issue(state, number))
        }
        "issues/remove-assignees" => {
            state.issue(number).assignees.retain(|login| !logins.contains(&login.as_str()));
            ok(shapes::issue(state, number))
        }
        "issues/create-comment" => {
            Reply::new(201, shapes::comment(&state.comment(number, USER, &request.text("body").unwrap())))
        }
        "issues/list-comments" => request.page(state, &state.issues[&number].comments, shapes::comment),
        "issues/get-parent" => ok(shapes::issue(state, state.issues[&number].parent.ok_or_else(Reply::not_found)?)),
        "issues/list-sub-issues" => issues(state, state.children(number)),
        "issues/list-dependencies-blocked-by" => issues(state, state.issues[&number].blocked_by.clone()),
        "issues/list-labels-for-repo" => request.page(state, state.all_labels(), |name| shapes::label(name)),
        "issues/get-label" => {
            let found = state.all_labels().into_iter().find(|it| it.eq_ignore_ascii_case(&request.values["name"]));
            ok(shapes::label(found.ok_or_else(Reply::not_found)?))
        }
        "issues/list-milestones" => {
            let count = if request.get("state") == Some("closed") { 0 } else { state.milestones.len() as u64 };
            request.page(state, 1..=count, |number| shapes::milestone(state, number))
        }
        "issues/get-milestone" => {
            let known = request.number("milestone_number").filter(|number| is_milestone(state, *number));
            ok(shapes::milestone(state, known.ok_or_else(Reply::not_found)?))
        }
        _ => return Ok(None),
    }))
}

fn is_milestone(state: &State, number: u64) -> bool {
    (1..=state.milestones.len() as u64).contains(&number)
}

/// Pull requests are among them.
fn list(state: &State, request: &Routed) -> Result<Vec<u64>, Reply> {
    let milestone = request.get("milestone");
    let is_known = request.number("milestone").is_some_and(|number| is_milestone(state, number));
    if !is_known && !matches!(milestone, None | Some("*" | "none")) {
        return Err(invalid("Issue", json!({ "field": "milestone", "code": "invalid", "value": milestone })));
    }
    Ok(request.select(state, |number| {
        let issue = &state.issues[&number];
        let mut labels = request.get("labels").unwrap_or_default().split(',').filter(|label| !label.is_empty());
        labels.all(|wanted| issue.labels.iter().any(|label| label.eq_ignore_ascii_case(wanted)))
            && match milestone {
                None => true,
                Some("*") => issue.milestone.is_some(),
                Some(_) => issue.milestone == request.number("milestone"),
            }
    }))
}

fn update(state: &mut State, request: &Routed, number: u64) -> Served {
    require_push(state)?;
    request.refuse_unmodelled(state, &["title", "body", "assignee", "assignees", "labels", "milestone", "type"]);
    match request.body["state"].as_str() {
        Some("closed") => state.close(number, request.body["state_reason"].as_str().unwrap_or("completed")),
        Some(_) => state.reopen(number),
        None => {}
    }
    Ok(ok(shapes::issue(state, number)))
}
