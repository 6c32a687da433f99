//! The objects that several routes return.

use serde_json::{Value, json};

use crate::{Comment, Method, REPO, Role, State};

pub fn joined(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

pub fn user(login: &str) -> Value {
    let (id, kind) = (login.bytes().map(u64::from).sum::<u64>(), if login.ends_with("[bot]") { "Bot" } else { "User" });
    json!({ "login": login, "id": id, "type": kind, "site_admin": false, "gravatar_id": "" })
}

pub fn repository(state: &State, owner: &str) -> Value {
    let (name, can_push) = (REPO.split_once('/').unwrap().1, state.role >= Role::Write);
    let open = state.issues.values().filter(|issue| issue.is_open()).count();
    let mut repository = json!({
        "id": if REPO.starts_with(owner) { 1 } else { 2 }, "node_id": "Repository:1", "name": name,
        "full_name": format!("{owner}/{name}"), "owner": user(owner), "private": true, "fork": !REPO.starts_with(owner),
        "html_url": format!("{}/{owner}/{name}", state.url), "default_branch": state.default_branch,
        "has_issues": state.has_issues, "archived": state.is_archived, "open_issues": open, "open_issues_count": open,
        "permissions": { "admin": state.role == Role::Admin, "push": can_push, "pull": true },
    });
    let unused = [
        (Value::Null, "description homepage language license"),
        (json!(false), "disabled has_discussions has_downloads has_pages has_projects has_wiki"),
        (json!(0), "forks forks_count network_count size stargazers_count subscribers_count watchers watchers_count"),
        (json!(state.clock), "created_at pushed_at updated_at"),
    ];
    for (value, keys) in unused {
        keys.split(' ').for_each(|key| repository[key] = value.clone());
    }
    // Only those who may merge are told how.
    if can_push {
        repository["allow_merge_commit"] = state.methods.contains(&Method::Merge).into();
        repository["allow_squash_merge"] = state.methods.contains(&Method::Squash).into();
        repository["allow_rebase_merge"] = state.methods.contains(&Method::Rebase).into();
        repository["delete_branch_on_merge"] = state.deletes_merged_branches.into();
    }
    repository
}

pub fn label(name: &str) -> Value {
    json!({
        "id": 1, "name": name, "description": "", "color": "ededed", "default": false,
        "archived_at": null, "archived_by": null,
    })
}

pub fn milestone(state: &State, number: u64) -> Value {
    let count = |open| state.issues.values().filter(|it| it.milestone == Some(number) && it.is_open() == open).count();
    json!({
        "id": 500 + number, "number": number, "title": state.milestones[number as usize - 1], "state": "open",
        "description": null, "creator": null, "open_issues": count(true), "closed_issues": count(false),
        "created_at": state.clock, "updated_at": state.clock, "closed_at": null, "due_on": null,
    })
}

pub fn comment(comment: &Comment) -> Value {
    json!({
        "id": comment.id, "user": user(&comment.author), "body": comment.body,
        "created_at": comment.at, "updated_at": comment.at,
    })
}

/// What issues and pull requests share.
fn item(state: &State, number: u64) -> Value {
    let issue = &state.issues[&number];
    let kind = if state.is_issue(number) { "Issue" } else { "PullRequest" };
    json!({
        "id": 900_000 + number, "node_id": format!("{kind}:{number}"), "number": number, "html_url": state.page(number),
        "state": if issue.is_open() { "open" } else { "closed" }, "locked": false, "author_association": "MEMBER",
        "title": issue.title, "body": Some(&issue.body).filter(|body| !body.is_empty()), "user": user(&issue.author),
        "labels": issue.labels.iter().map(|name| label(name)).collect::<Value>(),
        "milestone": issue.milestone.map(|number| milestone(state, number)),
        "assignee": issue.assignees.first().map(|login| user(login)),
        "assignees": issue.assignees.iter().map(|login| user(login)).collect::<Value>(),
        "created_at": issue.created_at, "updated_at": issue.created_at, "closed_at": issue.closed_at,
    })
}

pub fn issue(state: &State, number: u64) -> Value {
    let (issue, api) = (&state.issues[&number], format!("{}/api/v3/repos/{REPO}", state.url));
    let mut shape = joined(
        item(state, number),
        json!({
            "url": format!("{api}/issues/{number}"), "repository_url": api,
            "comments": issue.comments.len(), "state_reason": issue.state_reason,
        }),
    );
    if let Some(pull) = state.pulls.get(&number) {
        shape["pull_request"] =
            json!({ "html_url": state.page(number), "merged_at": pull.merged.as_ref().map(|it| it.at) });
    }
    if !state.lacks.contains("issues/list-sub-issues") {
        let children = state.children(number);
        let (total, done) = (children.len(), children.iter().filter(|child| !state.issues[child].is_open()).count());
        shape["parent_issue_url"] = json!(issue.parent.map(|parent| format!("{api}/issues/{parent}")));
        shape["sub_issues_summary"] =
            json!({ "total": total, "completed": done, "percent_completed": 100 * done / total.max(1) });
    }
    if !state.lacks.contains("issues/list-dependencies-blocked-by") {
        let blocking = || state.issues.values().filter(|other| other.blocked_by.contains(&number));
        shape["issue_dependencies_summary"] = json!({
            "blocked_by": issue.blocked_by.iter().filter(|other| state.issues[other].is_open()).count(),
            "total_blocked_by": issue.blocked_by.len(),
            "blocking": blocking().filter(|other| other.is_open()).count(), "total_blocking": blocking().count(),
        });
    }
    shape
}

pub fn head_owner(state: &State, number: u64) -> &str {
    if state.pulls[&number].is_from_fork { &state.issues[&number].author } else { REPO.split_once('/').unwrap().0 }
}

/// As lists give it.
pub fn short_pull(state: &State, number: u64) -> Value {
    let pull = &state.pulls[&number];
    let end = |owner: &str, branch: &str, sha: &str| {
        let repo = repository(state, owner);
        json!({ "label": format!("{owner}:{branch}"), "ref": branch, "sha": sha, "user": user(owner), "repo": repo })
    };
    let commit =
        if pull.merged.is_some() { state.merge_commit(number).map(Into::into) } else { state.test_merge(number) };
    let mut more = json!({
        "draft": pull.is_draft, "merged_at": pull.merged.as_ref().map(|merged| merged.at), "merge_commit_sha": commit,
        "head": end(head_owner(state, number), &pull.branch, &pull.head), "auto_merge": null,
        "base": end(REPO.split_once('/').unwrap().0, &pull.base, &pull.base_tip),
    });
    if let Some((stack, index)) = state.place_in_stack(number) {
        let (all, base) = (&state.stacks[stack - 1], &state.pulls[&state.stacks[stack - 1][0]]);
        let base = json!({ "ref": base.base, "sha": base.base_tip });
        more["stack"] = json!({ "id": stack, "number": stack, "size": all.len(), "position": index + 1, "base": base });
    }
    joined(item(state, number), more)
}

pub fn pull(state: &State, number: u64) -> Value {
    let pull = &state.pulls[&number];
    let more = json!({
        "merged": pull.merged.is_some(), "merged_by": null, "maintainer_can_modify": false,
        "mergeable": state.mergeable(number), "mergeable_state": state.merge_state(number).to_lowercase(),
        "comments": state.issues[&number].comments.len(), "commits": state.git.between(&pull.base_tip, &pull.head).len(),
        "review_comments": pull.reviews.iter().map(|review| review.comments.len()).sum::<usize>(),
        "additions": 0, "deletions": 0, "changed_files": 0,
    });
    joined(short_pull(state, number), more)
}
