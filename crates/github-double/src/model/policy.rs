//! Classic protection and rulesets, and what they make of a pull request.

use super::State;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The repository is private, and seems not to exist.
    Stranger,
    Read,
    Write,
    Admin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Merge,
    Squash,
    Rebase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolicyView {
    /// An admin reads classic protection whole. Others get 404, and see only its checks, on the branch.
    Readable,
    /// As above, but others see only that the branch is protected.
    AdminsOnly,
    /// The token is refused both protection and rules.
    Forbidden,
    /// A private repository on the free plan.
    NotInPlan,
}

#[derive(Clone, Debug)]
pub struct Required {
    pub name: String,
    pub app: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Classic {
    pub checks: Vec<Required>,
    /// A branch must be up to date.
    pub strict: bool,
    pub approvals: u32,
    /// The account `code-owner` must approve.
    pub code_owners: bool,
    pub linear: bool,
    pub queue: bool,
    pub enforce_admins: bool,
}

#[derive(Clone, Debug)]
pub enum Rule {
    Checks {
        required: Vec<Required>,
        strict: bool,
    },
    Pull {
        approvals: u32,
        methods: Vec<Method>,
    },
    Queue,
    Linear,
    /// One without parameters, by its type, such as `deletion`. It is listed, and not enforced.
    Other(&'static str),
}

impl Method {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Merge => "merge",
            Self::Squash => "squash",
            Self::Rebase => "rebase",
        }
    }

    pub(crate) fn parse(name: &str) -> Option<Self> {
        [Self::Merge, Self::Squash, Self::Rebase].into_iter().find(|method| method.name().eq_ignore_ascii_case(name))
    }
}

fn from_any_app(names: &[&str]) -> Vec<Required> {
    names.iter().map(|name| Required { name: (*name).into(), app: None }).collect()
}

impl Classic {
    pub fn requiring(names: &[&str]) -> Self {
        Self { checks: from_any_app(names), ..Self::default() }
    }
}

impl Rule {
    pub fn requiring(names: &[&str]) -> Self {
        Self::Checks { required: from_any_app(names), strict: false }
    }
}

impl State {
    pub fn protect(&mut self, branch: &str, protection: Classic) {
        self.classic.insert(branch.into(), protection);
    }

    /// Adds a ruleset with this one rule.
    pub fn rule(&mut self, branch: &str, rule: Rule) {
        self.rules.push((branch.into(), rule));
    }

    pub(crate) fn rules_of(&self, branch: &str) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(move |(of, _)| of == branch).map(|(_, rule)| rule)
    }

    /// Whether the token's user is exempt from this branch's classic protection.
    pub(crate) fn is_exempt(&self, branch: &str) -> bool {
        self.role == Role::Admin && self.classic.get(branch).is_none_or(|classic| !classic.enforce_admins)
    }

    /// The union of a branch's rulesets and, unless one is exempt from it, its classic protection.
    pub(crate) fn demands(&self, branch: &str, is_exempt: bool) -> Classic {
        let mut all = self.classic.get(branch).filter(|_| !is_exempt).cloned().unwrap_or_default();
        for rule in self.rules_of(branch) {
            match rule {
                Rule::Checks { required, strict } => {
                    all.checks.extend(required.iter().cloned());
                    all.strict |= strict;
                }
                Rule::Pull { approvals, .. } => all.approvals = all.approvals.max(*approvals),
                Rule::Queue => all.queue = true,
                Rule::Linear => all.linear = true,
                Rule::Other(_) => {}
            }
        }
        all
    }

    pub(crate) fn demands_of(&self, number: u64) -> Classic {
        self.demands(&self.pulls[&number].base, false)
    }

    pub(super) fn allows(&self, branch: &str, method: Method) -> bool {
        let forbids = |rule: &Rule| matches!(rule, Rule::Pull { methods, .. } if !methods.contains(&method));
        let is_linear = self.demands(branch, self.is_exempt(branch)).linear;
        self.methods.contains(&method) && !self.rules_of(branch).any(forbids) && !(is_linear && method == Method::Merge)
    }

    /// Nothing, where no review is demanded.
    pub(crate) fn review_decision(&self, number: u64, demands: &Classic) -> Option<&'static str> {
        let reviews = self.pulls[&number].opinions(true);
        let is_approved = reviews.len() >= demands.approvals as usize
            && (!demands.code_owners || reviews.iter().any(|review| review.author == "code-owner"));
        (demands.approvals > 0 || demands.code_owners).then(|| match is_approved {
            _ if reviews.iter().any(|review| review.state == "CHANGES_REQUESTED") => "CHANGES_REQUESTED",
            true => "APPROVED",
            false => "REVIEW_REQUIRED",
        })
    }

    /// The `mergeStateStatus` that these demands give a pull request, and the reason, if they stop it.
    pub(super) fn obstacle(&self, number: u64, demands: &Classic) -> Option<(&'static str, String)> {
        let pull = &self.pulls[&number];
        if self.test_merge(number).is_none() {
            return Some(("DIRTY", "Pull Request is not mergeable".into()));
        }
        if demands.strict && !demands.queue && !self.git.contains(&pull.head, &pull.base_tip) {
            return Some(("BEHIND", "Head branch is out of date.".into()));
        }
        let checks = self.governing(number);
        for required in &demands.checks {
            let mut reported = checks.iter().filter(|check| check.answers(required)).peekable();
            if reported.peek().is_none() || !reported.all(|check| check.has_passed()) {
                return Some(("BLOCKED", format!("Required status check \"{}\" is expected.", required.name)));
            }
        }
        let lacks_review = self.review_decision(number, demands).is_some_and(|decision| decision != "APPROVED");
        lacks_review.then(|| ("BLOCKED", "An approving review is required by reviewers with write access.".into()))
    }

    pub(crate) fn merge_state(&self, number: u64) -> &'static str {
        if self.mergeable(number).is_none() {
            return "UNKNOWN";
        }
        match self.obstacle(number, &self.demands_of(number)) {
            Some((status, _)) => status,
            None if self.governing(number).iter().all(|check| check.has_passed()) => "CLEAN",
            None => "UNSTABLE",
        }
    }
}
