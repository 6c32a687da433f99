//! The repository as a whole: the token's rights, a branch's protection, and what is open.

use fleetlane_core::config::MergeMethod;
use fleetlane_core::forge::{Access, Policy, Protection, Requirement, Stock};
use serde::Deserialize;

use super::Gitea;
use crate::Answer;
use crate::http::{Client, escape};
use crate::wire::{Named, Permissions, User, allowed, or_default};

#[derive(Deserialize)]
pub(super) struct Repository {
    pub full_name: String,
    default_branch: String,
    archived: bool,
    has_issues: bool,
    open_issues_count: u64,
    #[serde(default)]
    permissions: Permissions,
    allow_squash_merge: bool,
    allow_merge_commits: bool,
    allow_rebase: bool,
    internal_tracker: Option<Tracker>,
}

#[derive(Deserialize)]
struct Tracker {
    enable_issue_dependencies: bool,
}

impl Repository {
    pub fn has_dependencies(&self) -> bool {
        self.internal_tracker.as_ref().is_some_and(|tracker| tracker.enable_issue_dependencies)
    }
}

#[derive(Deserialize)]
struct Branch {
    required_approvals: u32,
    enable_status_check: bool,
    #[serde(deserialize_with = "or_default")]
    status_check_contexts: Vec<String>,
    /// Empty for all but an admin.
    #[serde(default)]
    effective_branch_protection_name: String,
}

#[derive(Deserialize)]
struct Rule {
    block_on_outdated_branch: bool,
}

impl Branch {
    fn required(&self) -> Vec<Requirement> {
        let named =
            |name: &str| Requirement { name: name.into(), is_glob: name.contains(['*', '?', '[', '{']), app: None };
        match &self.status_check_contexts[..] {
            _ if !self.enable_status_check => Vec::new(),
            // Gitea then wants some status, and all that there are to pass.
            [] => vec![named("*")],
            names => names.iter().map(|name| named(name)).collect(),
        }
    }
}

impl Gitea {
    pub(super) fn repository(&self, http: &Client) -> Answer<Repository> {
        http.get(&self.repo)?.json()
    }

    pub(super) fn read_access(&self) -> Answer<Access> {
        let user: User = self.http.get("/user")?.json()?;
        let repository = self.repository(&self.http)?;
        Ok(Access {
            user: user.login,
            token_source: self.http.token.source.clone(),
            may_push: repository.permissions.push,
            is_admin: repository.permissions.admin,
            is_archived: repository.archived,
            has_issues: repository.has_issues,
        })
    }

    pub(super) fn read_policy(&self, base: &str) -> Answer<Policy> {
        let (http, repo) = (&self.polling, &self.repo);
        let repository = self.repository(http)?;
        let methods = [
            (MergeMethod::Squash, repository.allow_squash_merge),
            (MergeMethod::Merge, repository.allow_merge_commits),
            (MergeMethod::Rebase, repository.allow_rebase),
        ];
        let mut policy = Policy {
            protection: Protection::Known,
            required: Vec::new(),
            approvals: 0,
            up_to_date: false,
            has_queue: false,
            methods: allowed(methods),
            default_branch: repository.default_branch,
        };
        let reply = http.get(&format!("{repo}/branches/{}", escape(base)))?;
        if reply.status == 403 {
            return Ok(Policy { protection: Protection::Unreadable(reply.trouble().to_string()), ..policy });
        }
        let branch: Branch = reply.json()?;
        (policy.required, policy.approvals) = (branch.required(), branch.required_approvals);
        if !branch.effective_branch_protection_name.is_empty() {
            let reply =
                http.get(&format!("{repo}/branch_protections/{}", escape(&branch.effective_branch_protection_name)))?;
            policy.up_to_date = reply.status != 403 && reply.json::<Rule>()?.block_on_outdated_branch;
        }
        Ok(policy)
    }

    pub(super) fn read_stock(&self) -> Answer<Stock> {
        let branches = self.http.numbered::<Named>(&format!("{}/branches", self.repo))?;
        Ok(Stock {
            open_issues: self.repository(&self.http)?.open_issues_count,
            pulls: self.open_pulls()?,
            branches: branches.into_iter().map(|branch| branch.name).collect(),
        })
    }
}
