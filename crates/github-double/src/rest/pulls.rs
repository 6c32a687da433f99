//! Pull requests and their reviews.

use serde_json::{Value, json};

use super::{Routed, Served, invalid, ok, require_push, shapes};
use crate::http::Reply;
use crate::{Review, State, USER};

const LONGEST_BODY: usize = 65_536;

pub fn serve(state: &mut State, request: &Routed) -> Result<Option<Reply>, Reply> {
    Ok(Some(match request.id() {
        "pulls/create" => create(state, request)?,
        "pulls/update" => update(state, request)?,
        "pulls/get" => ok(shapes::pull(state, request.pull(state)?)),
        "pulls/list" => {
            // Without its owner, `head` filters nothing.
            let head = request.get("head").and_then(|head| head.split_once(':'));
            let numbers = request.select(state, |number| {
                state.pulls.get(&number).is_some_and(|pull| {
                    head.is_none_or(|head| head == (shapes::head_owner(state, number), &pull.branch))
                        && request.get("base").is_none_or(|base| base == pull.base)
                })
            });
            request.page(state, numbers, |number| shapes::short_pull(state, number))
        }
        "pulls/list-reviews" => request.page(state, &state.pulls[&request.pull(state)?].reviews, review),
        "pulls/get-review" => ok(review(named_review(state, request)?)),
        "pulls/list-comments-for-review" => request.page(state, comments(named_review(state, request)?), |it| it),
        "pulls/list-review-comments" => {
            request.page(state, state.pulls[&request.pull(state)?].reviews.iter().flat_map(comments), |it| it)
        }
        _ => return Ok(None),
    }))
}

fn custom(message: &str) -> Reply {
    invalid("PullRequest", json!({ "code": "custom", "message": message }))
}

fn tip(state: &State, field: &str, branch: &str) -> Result<String, Reply> {
    state.tip(branch).ok_or_else(|| invalid("PullRequest", json!({ "field": field, "code": "invalid" })))
}

fn body(request: &Routed) -> Result<Option<String>, Reply> {
    match request.text("body") {
        Some(body) if body.chars().count() > LONGEST_BODY => {
            Err(custom("body is too long (maximum is 65536 characters)"))
        }
        body => Ok(body),
    }
}

fn create(state: &mut State, request: &Routed) -> Served {
    require_push(state)?;
    request.refuse_unmodelled(state, &["issue", "head_repo"]);
    let (head, base) = (request.text("head").unwrap(), request.text("base").unwrap());
    let (branch, is_draft) = (head.strip_prefix("acme:").unwrap_or(&head), request.body["draft"] == true);
    let (head_tip, base_tip) = (tip(state, "head", branch)?, tip(state, "base", &base)?);
    let title = request.text("title").filter(|title| (1..=256).contains(&title.chars().count()));
    let title = title.ok_or_else(|| invalid("PullRequest", json!({ "field": "title", "code": "invalid" })))?;
    let mut open = state.pulls.iter().filter(|(number, pull)| state.issues[number].is_open() && !pull.is_from_fork);
    if open.any(|(_, pull)| pull.branch == branch && pull.base == base) {
        return Err(custom(&format!("A pull request already exists for acme:{branch}.")));
    }
    if state.git.contains(&base_tip, &head_tip) {
        return Err(custom(&format!("No commits between {base} and {branch}")));
    }
    if is_draft && !state.has_drafts {
        return Err(custom("Draft pull requests are not supported in this repository."));
    }
    let number = state.open_issue(&title, &body(request)?.unwrap_or_default());
    state.issue(number).author = USER.into();
    state.propose(number, branch, &base, is_draft);
    Ok(Reply::new(201, shapes::pull(state, number)))
}

fn update(state: &mut State, request: &Routed) -> Served {
    require_push(state)?;
    let (number, body) = (request.pull(state)?, body(request)?);
    match request.body["state"].as_str() {
        Some(_) if state.pulls[&number].merged.is_some() => return Err(custom("A merged pull request stays closed.")),
        Some("closed") => state.close(number, "not_planned"),
        Some(_) => state.reopen(number),
        None => {}
    }
    if let Some(base) = request.text("base") {
        state.pull(number).base_tip = tip(state, "base", &base)?;
        state.pull(number).base = base;
    }
    if let Some(title) = request.text("title") {
        state.issue(number).title = title;
    }
    if let Some(body) = body {
        state.issue(number).body = body;
    }
    Ok(ok(shapes::pull(state, number)))
}

fn named_review<'a>(state: &'a State, request: &Routed) -> Result<&'a Review, Reply> {
    let mut reviews = state.pulls[&request.pull(state)?].reviews.iter();
    reviews.find(|review| Some(review.id) == request.number("review_id")).ok_or_else(Reply::not_found)
}

fn review(review: &Review) -> Value {
    json!({
        "id": review.id, "node_id": format!("PullRequestReview:{}", review.id), "user": shapes::user(&review.author),
        "body": review.body, "state": review.state, "commit_id": review.sha, "submitted_at": review.at,
        "author_association": if review.author == crate::OUTSIDER { "NONE" } else { "MEMBER" },
    })
}

fn comments(review: &Review) -> impl Iterator<Item = Value> {
    review.comments.iter().zip(review.id * 1000..).map(|((path, line, body), id)| {
        json!({
            "id": id, "pull_request_review_id": review.id, "user": shapes::user(&review.author), "body": body,
            "path": path, "line": line, "original_line": line, "position": 1, "original_position": 1, "diff_hunk": "",
            "commit_id": review.sha, "original_commit_id": review.sha, "author_association": "MEMBER",
            "created_at": review.at, "updated_at": review.at,
        })
    })
}
