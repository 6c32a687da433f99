//! The four forms in which GitHub states a branch's rules, and what each adds to a policy.

use fleetlane_core::config::MergeMethod;
use fleetlane_core::forge::{Policy, Requirement};
use serde::Deserialize;

/// Classic protection, as an admin reads it.
#[derive(Deserialize)]
pub(super) struct Classic {
    required_status_checks: Option<Checks>,
    required_pull_request_reviews: Option<Reviews>,
    required_linear_history: Option<Switch>,
}

#[derive(Deserialize)]
struct Checks {
    contexts: Vec<String>,
    #[serde(default)]
    checks: Vec<Pinned>,
    #[serde(default)]
    strict: bool,
}

#[derive(Deserialize)]
struct Pinned {
    context: String,
    /// -1 means any.
    #[serde(alias = "integration_id")]
    app_id: Option<i64>,
}

#[derive(Deserialize)]
pub(super) struct Reviews {
    #[serde(default)]
    required_approving_review_count: u32,
    allowed_merge_methods: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Switch {
    enabled: bool,
}

/// A branch, as anybody reads it. A ruleset also makes it `protected`.
#[derive(Deserialize)]
pub(super) struct Branch {
    protected: bool,
    protection: Option<Outline>,
}

#[derive(Deserialize)]
struct Outline {
    enabled: Option<bool>,
    required_status_checks: Option<Checks>,
}

/// The classic protection that binds the token's user.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ViewersRule {
    required_approving_review_count: Option<u32>,
    required_status_check_contexts: Option<Vec<String>>,
    requires_linear_history: bool,
}

/// One rule of a ruleset.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Rule {
    RequiredStatusChecks {
        parameters: RuleChecks,
    },
    PullRequest {
        parameters: Option<Reviews>,
    },
    RequiredLinearHistory,
    MergeQueue,
    /// It names no check, and GitHub itself refuses a merge that breaks it.
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(super) struct RuleChecks {
    required_status_checks: Vec<Pinned>,
    strict_required_status_checks_policy: bool,
}

fn require(to: &mut Policy, pinned: Vec<Pinned>, names: Vec<String>) {
    let pinned = pinned.into_iter().map(|it| (it.context, it.app_id.and_then(|id| u64::try_from(id).ok())));
    for (name, app) in pinned.chain(names.into_iter().map(|name| (name, None))) {
        // A demand for one app's word covers a demand for anybody's.
        if !to.required.iter().any(|it| it.name == name && (app.is_none() || it.app == app)) {
            to.required.retain(|it| it.name != name || it.app.is_some());
            to.required.push(Requirement { name, is_glob: false, app });
        }
    }
}

fn keep_linear(to: &mut Policy, is_linear: bool) {
    to.methods.retain(|method| !is_linear || *method != MergeMethod::Merge);
}

impl Checks {
    fn add(self, to: &mut Policy) {
        to.up_to_date |= self.strict;
        require(to, self.checks, self.contexts);
    }
}

impl Reviews {
    fn add(self, to: &mut Policy) {
        to.approvals = to.approvals.max(self.required_approving_review_count);
        if let Some(allowed) = self.allowed_merge_methods {
            to.methods.retain(|method| allowed.iter().any(|it| it.eq_ignore_ascii_case(method.as_str())));
        }
    }
}

impl Classic {
    pub fn add(self, to: &mut Policy) {
        self.required_status_checks.into_iter().for_each(|checks| checks.add(to));
        self.required_pull_request_reviews.into_iter().for_each(|reviews| reviews.add(to));
        keep_linear(to, self.required_linear_history.is_some_and(|it| it.enabled));
    }
}

impl Branch {
    /// Whether it tells which checks classic protection demands.
    pub fn add(self, to: &mut Policy) -> bool {
        match self.protection {
            Some(Outline { required_status_checks: Some(checks), .. }) => {
                checks.add(to);
                true
            }
            Some(Outline { enabled: Some(false), .. }) => true,
            _ => !self.protected,
        }
    }
}

impl ViewersRule {
    pub fn add(self, to: &mut Policy) {
        to.approvals = to.approvals.max(self.required_approving_review_count.unwrap_or(0));
        require(to, Vec::new(), self.required_status_check_contexts.unwrap_or_default());
        keep_linear(to, self.requires_linear_history);
    }
}

impl Rule {
    pub fn add(self, to: &mut Policy) {
        match self {
            Self::RequiredStatusChecks { parameters } => {
                // Without a check to be strict about, the switch does nothing.
                to.up_to_date |=
                    parameters.strict_required_status_checks_policy && !parameters.required_status_checks.is_empty();
                require(to, parameters.required_status_checks, Vec::new());
            }
            Self::PullRequest { parameters } => parameters.into_iter().for_each(|reviews| reviews.add(to)),
            Self::RequiredLinearHistory => keep_linear(to, true),
            Self::MergeQueue => to.has_queue = true,
            Self::Other => {}
        }
    }
}
