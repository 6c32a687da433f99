//! What a base demands: the union of its classic protection and its rulesets.

use fleetlane_core::config::MergeMethod;
use fleetlane_core::forge::{Policy, Protection, Trouble};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::GitHub;
use super::graph::literal;
use super::rules::{Branch, Classic, Rule, ViewersRule};
use crate::Answer;
use crate::http::{Reply, escape};
use crate::wire::{Named, allowed};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    squash_merge_allowed: bool,
    merge_commit_allowed: bool,
    rebase_merge_allowed: bool,
    viewer_permission: Option<String>,
    default_branch_ref: Option<Named>,
    merge_queue: Option<IgnoredAny>,
    base: Option<Base>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Base {
    ref_update_rule: Option<ViewersRule>,
}

/// What a refusal to show rules means, if the reply is one.
fn refusal(reply: &Reply) -> Option<Protection> {
    match reply.status {
        403 if reply.message().contains("Upgrade to") => Some(Protection::NotOffered),
        403 | 404 => Some(Protection::Unreadable(reply.trouble().to_string())),
        _ => None,
    }
}

impl GitHub {
    pub(super) fn read_policy(&self, base: &str) -> Answer<Policy> {
        let fields = format!(
            "squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed viewerPermission defaultBranchRef {{ name }} \
             mergeQueue(branch: {}) {{ id }} base: ref(qualifiedName: {}) {{ refUpdateRule {{ \
               requiredApprovingReviewCount requiredStatusCheckContexts requiresLinearHistory }} }}",
            literal(base),
            literal(&format!("refs/heads/{base}")),
        );
        let outcome = self.ask(&self.polling, &|| fields.clone())?;
        // The rule is only a stand-in for the protection, so the lack of it is judged there.
        if let Some(fault) = outcome.errors.iter().find(|it| it.kind != "FORBIDDEN" || !it.is_at("refUpdateRule")) {
            return Err(fault.trouble(&self.polling));
        }
        let settings: Settings = outcome.part(&self.polling, "/repository")?;
        let (Some(default), Some(branch)) = (settings.default_branch_ref, settings.base) else {
            return Err(Trouble::Denied(format!(
                "{} has no branch {base}: push it, or change `base`",
                self.address.repo
            )));
        };
        let methods = [
            (MergeMethod::Squash, settings.squash_merge_allowed),
            (MergeMethod::Merge, settings.merge_commit_allowed),
            (MergeMethod::Rebase, settings.rebase_merge_allowed),
        ];
        let mut policy = Policy {
            protection: Protection::Known,
            required: Vec::new(),
            approvals: 0,
            up_to_date: false,
            has_queue: settings.merge_queue.is_some(),
            methods: allowed(methods),
            default_branch: default.name,
        };
        // That rule leaves out what the viewer is exempt from.
        let is_bound = settings.viewer_permission.is_some_and(|role| role != "ADMIN");
        let classic = self.add_classic(base, branch.ref_update_rule, is_bound, &mut policy)?;
        policy.protection = match (classic, self.add_rulesets(base, &mut policy)?) {
            (Protection::Unreadable(why), _) | (_, Protection::Unreadable(why)) => Protection::Unreadable(why),
            (Protection::Known, Protection::Known) => Protection::Known,
            _ => Protection::NotOffered,
        };
        Ok(policy)
    }

    fn add_classic(
        &self,
        base: &str,
        rule: Option<ViewersRule>,
        is_bound: bool,
        to: &mut Policy,
    ) -> Answer<Protection> {
        let path = format!("{}/branches/{}", self.repo, escape(base));
        let reply = self.polling.get(&format!("{path}/protection"))?;
        let unreadable = match refusal(&reply) {
            Some(_) if reply.message() == "Branch not protected" => return Ok(Protection::Known),
            Some(Protection::NotOffered) => return Ok(Protection::NotOffered),
            Some(unreadable) => unreadable,
            None => {
                reply.json::<Classic>()?.add(to);
                return Ok(Protection::Known);
            }
        };
        // Only admins get the above. For others the branch itself names the checks, and GraphQL the rest.
        let reply = self.polling.get(&path)?;
        let has_checks = refusal(&reply).is_none() && reply.json::<Branch>()?.add(to);
        let has_rule = rule.map(|rule| rule.add(to)).is_some();
        Ok(if has_checks || (has_rule && is_bound) { Protection::Known } else { unreadable })
    }

    fn add_rulesets(&self, base: &str, to: &mut Policy) -> Answer<Protection> {
        let reply = self.polling.first_page(&format!("{}/rules/branches/{}", self.repo, escape(base)))?;
        if let Some(refusal) = refusal(&reply) {
            return Ok(refusal);
        }
        let mut protection = Protection::Known;
        for rule in self.polling.linked_in(reply, |page: Vec<Value>| page)? {
            match Rule::deserialize(&rule) {
                Ok(rule) => rule.add(to),
                Err(error) => {
                    protection = Protection::Unreadable(self.polling.unreadable("a ruleset", &error).to_string())
                }
            }
        }
        Ok(protection)
    }
}
