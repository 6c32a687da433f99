//! The repository as a whole: the token's rights, and what is open.

use fleetlane_core::forge::{Access, Stock};
use serde::Deserialize;

use super::GitHub;
use super::graph::{PAGE_INFO, Page};
use super::links::{Closer, closers};
use crate::Answer;
use crate::wire::{Named, Permissions, User};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rights {
    /// An app has none.
    viewer_permission: Option<String>,
    is_archived: bool,
    has_issues_enabled: bool,
}

#[derive(Deserialize)]
struct Granted {
    #[serde(default)]
    permissions: Permissions,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Overview {
    name_with_owner: String,
    issues: Count,
    pull_requests: Page<Closer>,
    refs: Page<Named>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Count {
    total_count: u64,
}

impl GitHub {
    pub(super) fn read_access(&self) -> Answer<Access> {
        let rights: Rights = self.read(&self.http, "", "viewerPermission isArchived hasIssuesEnabled")?;
        // REST would not tell an app who it is.
        let user: User = self.send("query { viewer { login } }")?.take(&self.http, "/viewer")?;
        let permissions = match rights.viewer_permission.as_deref() {
            Some(role) => Permissions { admin: role == "ADMIN", push: matches!(role, "ADMIN" | "MAINTAIN" | "WRITE") },
            None => self.http.get(&self.repo)?.json::<Granted>()?.permissions,
        };
        Ok(Access {
            user: user.login,
            token_source: self.http.token.source.clone(),
            may_push: permissions.push,
            is_admin: permissions.admin,
            is_archived: rights.is_archived,
            has_issues: rights.has_issues_enabled,
        })
    }

    pub(super) fn read_stock(&self) -> Answer<Stock> {
        let pulls = |after: &str| format!("pullRequests(states: [OPEN], first: 50 {after}) {{ {} }}", closers());
        let refs = |after: &str| {
            format!(r#"refs(refPrefix: "refs/heads/", first: 100 {after}) {{ {PAGE_INFO} nodes {{ name }} }}"#)
        };
        let fields = format!("issues(states: [OPEN]) {{ totalCount }} {} {}", pulls(""), refs(""));
        let first: Overview = self.read(&self.http, "", &fields)?;
        let pulls = self.list(&self.http, Some(first.pull_requests), "/pullRequests", &pulls)?;
        let branches = self.list(&self.http, Some(first.refs), "/refs", &refs)?;
        Ok(Stock {
            open_issues: first.issues.total_count,
            pulls: self.linked(&first.name_with_owner, pulls),
            branches: branches.into_iter().map(|branch| branch.name).collect(),
        })
    }
}
