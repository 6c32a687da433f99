//! What `doctor` finds, and what a forge's facts mean for a run.

use serde::Serialize;

use crate::config::{Config, Hosted, Until};
use crate::event::count;
use crate::forge::{Access, Policy, Protection};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Warning,
    /// It would stop a run.
    Stop,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub subject: String,
    pub level: Level,
    pub text: String,
    pub next_action: Option<String>,
}

impl Finding {
    pub fn ok(subject: &str, text: impl Into<String>) -> Self {
        Self { subject: subject.to_owned(), level: Level::Ok, text: text.into(), next_action: None }
    }

    pub fn warning(subject: &str, text: impl Into<String>, next_action: impl Into<String>) -> Self {
        Self { level: Level::Warning, next_action: Some(next_action.into()), ..Self::ok(subject, text) }
    }

    pub fn stop(subject: &str, text: impl Into<String>, next_action: impl Into<String>) -> Self {
        Self { level: Level::Stop, ..Self::warning(subject, text, next_action) }
    }
}

/// The gates that the configuration itself sets.
pub fn gates(config: &Config) -> [Finding; 2] {
    let gate = |key, items: &[String], without: &str| match items {
        [] => Finding::warning(key, without, format!("fill in `{key}` in fleetlane.toml")),
        _ => Finding::ok(key, items.join(", ")),
    };
    [
        gate("checks", config.checks(), "none, so nothing is run before a change lands"),
        gate("reviewers", config.reviewers(), "none, so changes land unreviewed"),
    ]
}

pub fn access(access: &Access) -> Vec<Finding> {
    let Access { user, token_source, .. } = access;
    let permissions = match access {
        Access { is_archived: true, .. } => Finding::stop("permissions", "the repository is archived", "unarchive it"),
        Access { may_push: false, .. } => Finding::stop(
            "permissions",
            format!("{user} may not write to the repository"),
            format!("give {user} write access, or use another token"),
        ),
        Access { is_admin: true, .. } => Finding::ok("permissions", "admin; Fleetlane bypasses no rule"),
        _ => Finding::ok("permissions", "write"),
    };
    let issues = (!access.has_issues).then(|| {
        let text = "they are turned off, so there are none to import or to name as a ticket";
        Finding::warning("issues", text, "turn them on in the repository's settings, if you need them")
    });
    [Finding::ok("token", format!("{user}'s, from {token_source}")), permissions].into_iter().chain(issues).collect()
}

pub fn policy(policy: &Policy, hosted: &Hosted, config: &Config) -> Vec<Finding> {
    let (base, merges) = (&config.base, config.until() == Until::Merged);
    let mut findings = vec![required_checks(policy, hosted, config), merging(policy, hosted, config)];
    if policy.approvals > 0 {
        let text = format!("{base} demands {}", count(policy.approvals as usize, "approval"));
        findings.push(match merges {
            true => {
                Finding::warning("approvals", text + ", so each lane waits for a person", "approve each on the forge")
            }
            false => Finding::ok("approvals", text),
        });
    }
    if policy.has_queue {
        findings.push(Finding::ok("merge queue", format!("pull requests reach {base} through it")));
    } else if policy.up_to_date {
        findings.push(Finding::ok("up to date", format!("a branch must contain {base}, so lanes merge one at a time")));
    }
    if *base != policy.default_branch {
        let default = &policy.default_branch;
        let text = format!("it is {default}, so a closing keyword in a pull request for {base} may close no issue");
        findings.push(Finding::warning(
            "default branch",
            text,
            format!("set base = {default:?}, unless {base} is meant"),
        ));
    }
    findings
}

/// By name, from the forge and from the configuration.
pub fn required_names(policy: &Policy, hosted: &Hosted) -> Vec<String> {
    let own = hosted.required_checks.iter().flatten().chain(&hosted.ready_checks).cloned();
    let mut names: Vec<_> = policy.required.iter().map(|it| it.name.clone()).chain(own).collect();
    names.sort();
    names.dedup();
    names
}

fn required_checks(policy: &Policy, hosted: &Hosted, config: &Config) -> Finding {
    const SUBJECT: &str = "required checks";
    const DECLARE: &str = "name the checks that must pass in `required_checks`, or write `required_checks = []`";
    let (names, base) = (required_names(policy, hosted), &config.base);
    match &policy.protection {
        Protection::Unreadable(why) => Finding::stop(
            SUBJECT,
            format!("what {base} demands cannot be read: {why}"),
            "use a token that may read the branch's protection",
        ),
        _ if !names.is_empty() => Finding::ok(SUBJECT, names.join(", ")),
        _ if hosted.required_checks.is_some() => Finding::ok(SUBJECT, "none, as `required_checks` says"),
        _ if config.checks().is_empty() => Finding::stop(SUBJECT, "none, and `checks` is empty too", DECLARE),
        Protection::NotOffered => {
            Finding::warning(SUBJECT, "none: the repository's plan offers no protection", DECLARE)
        }
        Protection::Known => Finding::warning(SUBJECT, format!("none: {base} demands no check"), DECLARE),
    }
}

fn merging(policy: &Policy, hosted: &Hosted, config: &Config) -> Finding {
    let allowed: Vec<_> = policy.methods.iter().map(|method| method.as_str()).collect();
    match (hosted.method(policy), allowed.first()) {
        _ if config.until() != Until::Merged => Finding::ok("merging", "a person merges each green pull request"),
        _ if policy.has_queue => Finding::ok("merging", "Fleetlane enqueues each green pull request"),
        (Some(method), _) => Finding::ok("merging", format!("Fleetlane merges, by {}", method.as_str())),
        (None, None) => {
            Finding::stop("merging", "the forge allows none of squash, merge and rebase", "allow one there")
        }
        (None, Some(first)) => Finding::stop(
            "merging",
            format!("the forge does not allow {}, but only {}", config.merge().as_str(), allowed.join(", ")),
            format!("set merge = {first:?} in fleetlane.toml"),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::MergeMethod;

    /// The subjects that are not ok, when a plain policy is changed so.
    fn trouble(keys: &str, change: impl FnOnce(&mut Policy)) -> Vec<String> {
        let config = Config::parse(&format!("checks = 'make'\nreviewers = []\nforge = 'github'\n{keys}")).unwrap();
        let mut plain = Policy {
            protection: Protection::Known,
            required: Vec::new(),
            approvals: 0,
            up_to_date: true,
            has_queue: false,
            methods: vec![MergeMethod::Squash],
            default_branch: "main".into(),
        };
        change(&mut plain);
        let findings = policy(&plain, &config.hosted("git@github.com:o/app").unwrap().unwrap(), &config);
        findings.iter().filter(|it| it.level != Level::Ok).map(|it| format!("{:?} {}", it.level, it.subject)).collect()
    }

    #[test]
    fn no_required_check_is_a_warning_unless_it_is_meant_and_an_unread_policy_always_stops() {
        assert_eq!(trouble("", |_| {}), ["Warning required checks"]);
        assert_eq!(trouble("", |it| it.protection = Protection::NotOffered), ["Warning required checks"]);
        assert!(trouble("required_checks = []", |_| {}).is_empty());
        let unreadable = |it: &mut Policy| it.protection = Protection::Unreadable("403".into());
        assert_eq!(trouble("required_checks = 'ci'", unreadable), ["Stop required checks"]);
    }

    #[test]
    fn the_method_and_approvals_matter_only_where_fleetlane_merges() {
        let (keys, strict) = ("required_checks = 'ci'\nmerge = 'rebase'\n", |it: &mut Policy| it.approvals = 1);
        assert!(trouble(keys, strict).is_empty());
        let keys = format!("{keys}until = 'merged'");
        assert_eq!(trouble(&keys, strict), ["Stop merging", "Warning approvals"]);
        assert!(trouble(&keys, |it| it.has_queue = true).is_empty());
        assert!(
            trouble("required_checks = []\nuntil = 'merged'", |it| it.methods = vec![MergeMethod::Rebase]).is_empty()
        );
    }

    #[test]
    fn a_base_that_is_not_the_default_branch_is_a_warning() {
        assert_eq!(trouble("required_checks = 'ci'\nbase = 'next'", |_| {}), ["Warning default branch"]);
    }
}
