//! The root, the repository and its branches.

use serde_json::{Value, json};

use super::object::{Ask, Failure, Found};
use super::survey::Survey;
use super::{checks, issue, pull};
use crate::{Method, PolicyView, REPO, Role, State, USER};

pub fn actor(login: &str) -> Value {
    let (kind, login) = login.strip_suffix("[bot]").map_or(("User", login), |app| ("Bot", app));
    json!({ "__typename": kind, "id": format!("{kind}:{login}"), "login": login, "name": null, "databaseId": 1 })
}

pub fn repository() -> Value {
    let (owner, name) = REPO.split_once('/').unwrap();
    json!({ "__typename": "Repository", "id": "Repository:1", "name": name, "nameWithOwner": REPO, "owner": actor(owner) })
}

pub fn branch(state: &State, name: &str) -> Value {
    json!(state.tip(name).map(|sha| json!({ "name": name, "prefix": "refs/heads/", "target": checks::commit(&sha) })))
}

fn missing(what: String) -> Failure {
    Failure::Intended("NOT_FOUND", format!("Could not resolve to {what}."))
}

pub fn node(state: &State, id: &Value) -> Found {
    let (kind, key) = id.as_str().and_then(|id| id.split_once(':')).unwrap_or_default();
    let number = key.parse().unwrap_or_default();
    let found = match kind {
        _ if state.role == Role::Stranger => None,
        "Repository" => Some(repository()),
        "Issue" | "PullRequest" => state.issues.contains_key(&number).then(|| issue::item(state, number)),
        "Commit" => Some(checks::commit(key)),
        "StatusCheckRollup" => Some(checks::rollup(state, key)),
        "CheckRun" | "StatusContext" => {
            state.checks.iter().find(|it| it.id == number).map(|it| checks::check(state, it))
        }
        "PullRequestReview" => {
            state.pulls.values().flat_map(|pull| &pull.reviews).find(|it| it.id == number).map(pull::review)
        }
        _ => None,
    };
    found.ok_or_else(|| missing(format!("a node with the global id of {id}")))
}

pub fn root(state: &State, ask: &Ask, survey: &Survey) -> Found {
    let text = |name: &str| ask.arguments[name].as_str().unwrap_or_default();
    match ask.field {
        "viewer" => Ok(actor(USER)),
        "node" => node(state, &ask.arguments["id"]),
        "nodes" => ask.arguments["ids"].as_array().into_iter().flatten().map(|id| node(state, id)).collect(),
        "repository" => match format!("{}/{}", text("owner"), text("name")) {
            name if name.eq_ignore_ascii_case(REPO) && state.role != Role::Stranger => Ok(repository()),
            name => Err(missing(format!("a Repository with the name '{name}'"))),
        },
        "rateLimit" => {
            let (usage, left) = (&state.usage, state.usage.remaining(true));
            Ok(json!({
                "cost": survey.points(), "nodeCount": survey.nodes, "limit": usage.hourly, "remaining": left,
                "used": usage.hourly - left, "resetAt": usage.reset,
            }))
        }
        _ => Err(Failure::NotModelled),
    }
}

pub fn field(state: &State, ask: &Ask) -> Found {
    let number = ask.arguments["number"].as_u64().unwrap_or_default();
    let text = |name: &str| ask.arguments[name].as_str().unwrap_or_default();
    let item = |exists: bool, kind: &str| {
        exists.then(|| issue::item(state, number)).ok_or_else(|| missing(format!("{kind} with the number of {number}")))
    };
    let milestones = || (1..=state.milestones.len() as u64).map(|number| issue::milestone(state, number));
    Ok(match ask.field {
        "url" => json!(format!("{}/{REPO}", state.url)),
        "databaseId" => json!(1),
        "isPrivate" => json!(true),
        "isArchived" => json!(state.is_archived),
        "hasIssuesEnabled" => json!(state.has_issues),
        "viewerPermission" => json!(format!("{:?}", state.role).to_uppercase()),
        "viewerCanAdminister" => json!(state.role == Role::Admin),
        "mergeCommitAllowed" => json!(state.methods.contains(&Method::Merge)),
        "squashMergeAllowed" => json!(state.methods.contains(&Method::Squash)),
        "rebaseMergeAllowed" => json!(state.methods.contains(&Method::Rebase)),
        "deleteBranchOnMerge" => json!(state.deletes_merged_branches),
        "defaultBranchRef" => branch(state, &state.default_branch),
        "ref" => branch(state, text("qualifiedName").trim_start_matches("refs/heads/")),
        "refs" if text("refPrefix") == "refs/heads/" => state.branches.keys().map(|name| branch(state, name)).collect(),
        "object" if !text("oid").is_empty() => {
            json!(state.git.ask(&["cat-file", "-e", text("oid")]).map(|_| checks::commit(text("oid"))))
        }
        "mergeQueue" => {
            let branch = ask.arguments["branch"].as_str().unwrap_or(&state.default_branch);
            pull::queue(state, branch)
        }
        "pullRequest" => item(state.pulls.contains_key(&number), "a PullRequest")?,
        "issue" => item(state.is_issue(number), "an Issue")?,
        "issueOrPullRequest" => item(state.issues.contains_key(&number), "an issue or pull request")?,
        "issues" | "pullRequests" => issue::list(state, ask)?,
        "labels" => state.all_labels().into_iter().map(|name| issue::label(name)).collect(),
        "label" => {
            let found = state.all_labels().into_iter().find(|name| name.eq_ignore_ascii_case(text("name")));
            json!(found.map(|name| issue::label(name)))
        }
        "milestones" => milestones().filter(|it| it["title"].as_str().unwrap().contains(text("query"))).collect(),
        "milestone" => json!(milestones().find(|it| it["number"] == number)),
        _ => return Err(Failure::NotModelled),
    })
}

pub fn ref_field(state: &State, ask: &Ask) -> Found {
    let name = ask.of["name"].as_str().unwrap();
    let is_shown = match ask.field {
        // Only what is enforced on the viewer.
        "refUpdateRule" => !state.is_exempt(name) && state.policy_view == PolicyView::Readable,
        "branchProtectionRule" => state.role == Role::Admin && state.policy_view != PolicyView::Forbidden,
        _ => return Err(Failure::NotModelled),
    };
    let Some(classic) = state.classic.get(name).filter(|_| is_shown) else { return Ok(Value::Null) };
    let check = |it: &crate::Required| json!({ "context": it.name, "app": it.app.map(checks::app) });
    Ok(json!({
        "pattern": name, "isAdminEnforced": classic.enforce_admins, "requiresLinearHistory": classic.linear,
        "requiredStatusCheckContexts": classic.checks.iter().map(|it| json!(it.name)).collect::<Value>(),
        "requiredStatusChecks": classic.checks.iter().map(check).collect::<Value>(),
        "requiresStatusChecks": !classic.checks.is_empty(), "requiresStrictStatusChecks": classic.strict,
        "requiresApprovingReviews": classic.approvals > 0, "requiredApprovingReviewCount": classic.approvals,
        "requiresCodeOwnerReviews": classic.code_owners, "requiresConversationResolution": false,
        "requiresSignatures": false,
    }))
}
