//! A pull request's checks, held against those that are required, whether or not they have reported.

use globset::Glob;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Snag;
use crate::config::Hosted;
use crate::forge::{Check, CheckState, Policy, Pull, Requirement};
use crate::lane::Publication;

/// A check that had not passed when the lane went on without it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Optional {
    pub name: String,
    pub url: Option<String>,
    pub state: String,
    pub since: Option<Timestamp>,
    /// Why it does not block.
    pub why: String,
}

pub(crate) struct Checks<'a> {
    required: Vec<Requirement>,
    hosted: &'a Hosted,
    pull: &'a Pull,
    own: &'a Publication,
}

fn is_named(pattern: &str, name: &str) -> bool {
    pattern == name || Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name))
}

fn covers(requirement: &Requirement, check: &Check) -> bool {
    if requirement.is_glob { is_named(&requirement.name, &check.name) } else { requirement.name == check.name }
}

impl<'a> Checks<'a> {
    pub fn new(hosted: &'a Hosted, policy: &Policy, pull: &'a Pull, own: &'a Publication) -> Self {
        let mut required = policy.required.clone();
        let declared = hosted.required_checks.iter().flatten().chain(&hosted.ready_checks);
        let declared = declared.map(|name| (name, name.contains('*')));
        let marked = pull.checks.iter().filter(|check| check.is_required).map(|check| (&check.name, false));
        for (name, is_glob) in declared.chain(marked) {
            if !required.iter().any(|known| known.name == *name) {
                required.push(Requirement { name: name.clone(), is_glob, app: None });
            }
        }
        Self { required, hosted, pull, own }
    }

    pub fn names(&self) -> Vec<String> {
        self.required.iter().map(|requirement| requirement.name.clone()).collect()
    }

    fn is_required(&self, check: &Check) -> bool {
        self.required.iter().any(|requirement| covers(requirement, check))
    }

    pub fn failed(&self) -> Vec<Check> {
        self.pull.checks.iter().filter(|it| it.state == CheckState::Failed && self.is_required(it)).cloned().collect()
    }

    /// Each required check that does not count as passed yet, with why.
    pub fn awaited(&self) -> Vec<String> {
        let mut awaited = Vec::new();
        for requirement @ Requirement { name, app, .. } in &self.required {
            let runs = || self.pull.checks.iter().filter(|check| covers(requirement, check));
            awaited.extend(runs().filter_map(|check| Some(format!("{} ({})", check.name, self.shortfall(check)?))));
            let starts_later =
                self.own.goes_ready_first || self.hosted.ready_checks.iter().any(|it| is_named(it, name));
            let is_due = !(self.pull.is_draft && starts_later);
            if is_due && !runs().any(|check| app.is_none() || check.app == *app) {
                let by = runs().next().map_or("", |_| " by the app that must report it");
                awaited.push(format!("{name} (not reported{by})"));
            }
        }
        awaited
    }

    fn shortfall<'c>(&self, check: &'c Check) -> Option<&'c str> {
        match &check.state {
            CheckState::Passed => None,
            // Only a ready pull request can make it run.
            CheckState::Skipped if self.pull.is_draft => None,
            CheckState::Skipped if self.was_asked_of_a_draft(check) => Some("skipped on the draft, and not run since"),
            CheckState::Skipped => None,
            state => Some(state.as_str()),
        }
    }

    /// The forge's clock counts whole seconds, so the runs that were seen on the draft are remembered too.
    fn was_asked_of_a_draft(&self, check: &Check) -> bool {
        let is_later = match self.pull.ready_at {
            Some(ready_at) => check.asked_at >= Some(ready_at),
            None => !self.own.was_a_draft,
        };
        !self.own.waived.contains(&Snag::Overdue) && (!is_later || self.own.draft_runs.contains(&check.id))
    }

    fn is_ignored(&self, check: &Check) -> bool {
        self.hosted.ignore_checks.iter().any(|pattern| is_named(pattern, &check.name))
    }

    /// The optional checks whose failure the operator has not accepted.
    pub fn failed_options(&self) -> Vec<String> {
        let failed = self.pull.checks.iter().filter(|it| it.state == CheckState::Failed && !self.is_required(it));
        let failed = failed.filter(|check| !self.is_ignored(check) && !self.own.waived_checks.contains(&check.name));
        failed.map(|check| check.name.clone()).collect()
    }

    pub fn passed_over(&self) -> Vec<Optional> {
        let is_open = |check: &&Check| !matches!(check.state, CheckState::Passed | CheckState::Skipped);
        let record = |check: &Check| Optional {
            name: check.name.clone(),
            url: check.url.clone(),
            state: check.state.as_str().to_owned(),
            since: check.asked_at,
            why: match check.state {
                _ if self.is_ignored(check) => "`ignore_checks` names it",
                CheckState::Failed => "the operator waived it",
                _ => "neither the forge nor `required_checks` requires it",
            }
            .to_owned(),
        };
        self.pull.checks.iter().filter(is_open).filter(|check| !self.is_required(check)).map(record).collect()
    }
}
