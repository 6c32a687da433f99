//! The user, the repository, its branches and their policy.

use serde_json::{Value, json};

use super::shapes::{self, joined};
use super::{Routed, ok};
use crate::http::Reply;
use crate::{Classic, PolicyView, REPO, Required, Role, Rule, State, USER};

pub fn serve(state: &mut State, request: &Routed) -> Result<Option<Reply>, Reply> {
    let branch = request.get("branch").unwrap_or_default();
    let missing = || Reply::error(404, "Branch not found");
    Ok(Some(match request.id() {
        "users/get-authenticated" => {
            let profile = json!({
                "user_view_type": "public", "name": null, "company": null, "blog": null, "location": null,
                "email": null, "hireable": null, "bio": null, "public_repos": 0, "public_gists": 0, "followers": 0,
                "following": 0, "created_at": state.clock, "updated_at": state.clock, "node_id": "User:1",
            });
            let mut user = joined(shapes::user(USER), profile);
            let links = "avatar_ events_ followers_ following_ gists_ html_ organizations_ received_events_ repos_";
            for link in links.split(' ').chain(["starred_", "subscriptions_", ""]) {
                user[format!("{link}url")] = format!("{}/{USER}", state.url).into();
            }
            ok(user)
        }
        "repos/get" => ok(shapes::repository(state, REPO.split_once('/').unwrap().0)),
        "repos/list-branches" => {
            request.refuse_unmodelled(state, &["protected"]);
            request.page(
                state,
                &state.branches,
                |(name, sha)| json!({ "name": name, "commit": { "sha": sha }, "protected": is_protected(state, name) }),
            )
        }
        "repos/get-branch" => ok(whole_branch(state, branch, &state.tip(branch).ok_or_else(missing)?)),
        "repos/get-branch-protection" => {
            may_read_policy(state)?;
            if state.role != Role::Admin {
                return Err(Reply::not_found());
            }
            state.tip(branch).ok_or_else(missing)?;
            ok(protection(state.classic.get(branch).ok_or_else(|| Reply::error(404, "Branch not protected"))?))
        }
        "repos/get-branch-rules" => {
            may_read_policy(state)?;
            request.page(state, state.rules_of(branch).zip(1..), |(it, id): (_, u32)| {
                joined(
                    rule(it),
                    json!({ "ruleset_source_type": "Repository", "ruleset_source": REPO, "ruleset_id": id }),
                )
            })
        }
        _ => return Ok(None),
    }))
}

fn may_read_policy(state: &State) -> Result<(), Reply> {
    let refusal = match state.policy_view {
        PolicyView::Forbidden => "Resource not accessible by personal access token",
        PolicyView::NotInPlan => "Upgrade to GitHub Pro or make this repository public to enable this feature.",
        PolicyView::Readable | PolicyView::AdminsOnly => return Ok(()),
    };
    Err(Reply::error(403, refusal))
}

fn is_protected(state: &State, branch: &str) -> bool {
    state.classic.contains_key(branch) || state.rules_of(branch).next().is_some()
}

fn whole_branch(state: &State, name: &str, sha: &str) -> Value {
    let (classic, view) = (state.classic.get(name), state.policy_view);
    let is_hidden = view == PolicyView::Forbidden || (view == PolicyView::AdminsOnly && state.role != Role::Admin);
    let level = match classic.filter(|classic| !classic.checks.is_empty()) {
        None => "off",
        Some(classic) if classic.enforce_admins => "everyone",
        Some(_) => "non_admins",
    };
    let checks = joined(checks(classic.map_or(&[], |it| &it.checks)), json!({ "enforcement_level": level }));
    let summary = json!({ "enabled": classic.is_some(), "required_status_checks": checks });
    let commit = json!({
        "author": null, "committer": null, "message": state.git.show(sha, "%B"), "comment_count": 0,
        "tree": { "sha": state.git.show(sha, "%T") },
    });
    let parents: Value = state.git.show(sha, "%P").split_whitespace().map(|sha| json!({ "sha": sha })).collect();
    json!({
        "name": name, "protected": is_protected(state, name), "protection": if is_hidden { json!({}) } else { summary },
        "commit": { "sha": sha, "commit": commit, "author": {}, "committer": {}, "parents": parents },
    })
}

fn checks(required: &[Required]) -> Value {
    json!({
        "contexts": required.iter().map(|it| json!(it.name)).collect::<Value>(),
        "checks": required.iter().map(|it| json!({ "context": it.name, "app_id": it.app })).collect::<Value>(),
    })
}

fn protection(classic: &Classic) -> Value {
    let mut protection = json!({
        "enforce_admins": { "enabled": classic.enforce_admins },
        "required_linear_history": { "enabled": classic.linear },
    });
    if classic.strict || !classic.checks.is_empty() {
        protection["required_status_checks"] = joined(checks(&classic.checks), json!({ "strict": classic.strict }));
    }
    if classic.approvals > 0 || classic.code_owners {
        protection["required_pull_request_reviews"] = json!({
            "dismiss_stale_reviews": false, "require_code_owner_reviews": classic.code_owners,
            "required_approving_review_count": classic.approvals,
        });
    }
    protection
}

fn rule(rule: &Rule) -> Value {
    let check = |required: &Required| match required.app {
        Some(app) => json!({ "context": required.name, "integration_id": app }),
        None => json!({ "context": required.name }),
    };
    match rule {
        Rule::Checks { required, strict } => json!({ "type": "required_status_checks", "parameters": {
            "required_status_checks": required.iter().map(check).collect::<Value>(),
            "strict_required_status_checks_policy": strict,
        }}),
        Rule::Pull { approvals, methods } => json!({ "type": "pull_request", "parameters": {
            "allowed_merge_methods": methods.iter().map(|method| method.name()).collect::<Value>(),
            "required_approving_review_count": approvals, "dismiss_stale_reviews_on_push": false,
            "require_code_owner_review": false, "require_last_push_approval": false,
            "required_review_thread_resolution": false,
        }}),
        Rule::Queue => json!({ "type": "merge_queue", "parameters": {
            "check_response_timeout_minutes": 60, "grouping_strategy": "ALLGREEN", "merge_method": "SQUASH",
            "max_entries_to_build": 5, "max_entries_to_merge": 5, "min_entries_to_merge": 1,
            "min_entries_to_merge_wait_minutes": 5,
        }}),
        Rule::Linear => json!({ "type": "required_linear_history" }),
        Rule::Other(kind) => json!({ "type": kind }),
    }
}
