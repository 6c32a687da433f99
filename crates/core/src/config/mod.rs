//! `fleetlane.toml`.

mod budget;
mod commands;
mod container;
mod forge;
mod limits;
mod repos;
mod role;
mod schema;
mod values;

use std::collections::BTreeMap;

pub use budget::Budget;
pub use commands::{Notify, Tracker};
pub use container::{Container, Engine, Settings, Size, too_large};
pub use forge::{Forge, Hosted};
pub use limits::Limits;
pub use repos::Repository;
pub use role::{Permissions, Role, Runner};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use values::{list, read_duration, some_list, write_duration};
pub use values::{parse_duration, show_duration};

use crate::paths::Pattern;

pub const FILE_NAME: &str = "fleetlane.toml";
pub const DEFAULT_ROLE: &str = "builder";
pub const SHAPER: &str = "shaper";
pub const PREMISE: &str = "premise";

/// Fleetlane's configuration, read from the operator's checkout.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The branch that lanes start from and land on.
    #[serde(default = "default_base")]
    pub base: String,
    /// Where lanes land. `local` is the repository itself, where nothing is fetched or pushed.
    #[serde(default)]
    pub forge: Forge,
    /// On a hosted forge: where the base is fetched from, and lanes are pushed to.
    #[serde(default = "default_remote")]
    pub remote: String,
    /// The forge's root. By default, the remote's URL tells.
    forge_url: Option<String>,
    /// `owner/name`. By default, the remote's URL tells.
    forge_repo: Option<String>,
    /// Checks on the forge that are required beside those that it requires itself. `*` matches any text.
    #[serde(default, deserialize_with = "some_list")]
    #[schemars(with = "values::List", !default)]
    required_checks: Option<Vec<String>>,
    /// Required checks that start only on a ready pull request. A draft does not wait for them; the merge does.
    #[serde(default, deserialize_with = "list")]
    #[schemars(with = "values::List")]
    ready_checks: Vec<String>,
    /// Optional checks on the forge that may fail.
    #[serde(default, deserialize_with = "list")]
    #[schemars(with = "values::List")]
    ignore_checks: Vec<String>,
    /// Where a lane ends. The default is `merged`, and on a hosted forge `pr-open-green`: a person merges.
    until: Option<Until>,
    /// `squash` makes one commit a lane; `merge` keeps the worker's commits, unless the base was rewound under them;
    /// `rebase` is for a hosted forge. The default is the first of these that the forge allows.
    merge: Option<MergeMethod>,
    /// Commands for `sh -c`, run in order in one clean checkout. `[]` must be written out.
    // Optional only here, so that a misspelt key is reported before the missing one. `parse` requires both.
    #[serde(default, deserialize_with = "some_list")]
    #[schemars(with = "values::List", !default)]
    checks: Option<Vec<String>>,
    /// Roles that each review every change. With `[]`, merges are marked "unreviewed". Required, but another
    /// repository may take those of home.
    #[serde(default, deserialize_with = "some_list")]
    #[schemars(with = "values::List", !default)]
    reviewers: Option<Vec<String>>,
    /// Runs each time a worktree is readied for a worker, for checks or for a review.
    pub setup: Option<String>,
    /// Runs when that use ends, after the work is saved.
    pub teardown: Option<String>,
    /// Ignored build caches that stay in a recycled worktree.
    #[serde(default, deserialize_with = "list")]
    #[schemars(with = "values::List")]
    pub keep: Vec<Pattern>,
    /// Untracked files to bring in from your checkout, such as `.env`.
    #[serde(default, deserialize_with = "list")]
    #[schemars(with = "values::List")]
    pub copy: Vec<Pattern>,
    /// Paths that any lane may write, such as a lockfile.
    #[serde(default, deserialize_with = "list")]
    #[schemars(with = "values::List")]
    pub shared: Vec<Pattern>,
    /// Variables that jobs get although their names look like secrets.
    #[serde(default, deserialize_with = "list")]
    #[schemars(with = "values::List")]
    pub pass_env: Vec<String>,
    /// Bounds for the whole fleet.
    #[serde(default)]
    pub limits: Limits,
    /// Named ways to run an agent. A task's worker is `builder`, unless the task or its workflow names another.
    #[serde(default)]
    pub roles: BTreeMap<String, Role>,
    /// Other repositories that tasks may name.
    #[serde(default)]
    repos: BTreeMap<String, repos::Entry>,
    /// Commands that read, claim and close tickets. Each gets the ticket's id as its last argument.
    pub tracker: Option<Tracker>,
    /// A command that is called when something comes to need you.
    pub notify: Option<Notify>,
    /// The one that it is for, unless that is home.
    #[serde(skip)]
    pub repository: Option<Repository>,
    /// The one whose `[tracker]` it has, unless that is home.
    #[serde(skip)]
    pub tracker_repo: Option<Repository>,
}

fn default_base() -> String {
    "main".to_owned()
}

fn default_remote() -> String {
    "origin".to_owned()
}

/// A lane's terminal condition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Until {
    #[default]
    Merged,
    /// Its pull request is open, ready and green, and a person merges it.
    PrOpenGreen,
    /// A workflow's choice, and never a repository's.
    #[schemars(skip)]
    Reported,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MergeMethod {
    #[default]
    Squash,
    Merge,
    Rebase,
}

impl MergeMethod {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Squash => "squash",
            Self::Merge => "merge",
            Self::Rebase => "rebase",
        }
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{FILE_NAME}{}: {message}", .line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct ConfigError {
    pub line: Option<usize>,
    pub message: String,
}

impl Config {
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        Self::read(text)?.validated()
    }

    fn read(text: &str) -> Result<Self, ConfigError> {
        toml::from_str(text).map_err(|error| ConfigError {
            line: error.span().map(|span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1),
            message: error
                .message()
                .replace("unknown field", "unknown key")
                .replace("unknown variant", "unknown value"),
        })
    }

    fn validated(self) -> Result<Self, ConfigError> {
        self.validate().map(|()| self).map_err(|message| ConfigError { line: None, message })
    }

    pub fn merge(&self) -> MergeMethod {
        self.merge.unwrap_or_default()
    }

    pub fn checks(&self) -> &[String] {
        self.checks.as_deref().unwrap_or_default()
    }

    pub fn reviewers(&self) -> &[String] {
        self.reviewers.as_deref().unwrap_or_default()
    }

    /// The `shaper` or the `premise` role. One that is not defined borrows an agent that can be made read-only.
    pub fn reader(&self, name: &str) -> Option<Role> {
        let others = [SHAPER, DEFAULT_ROLE].into_iter().chain(self.reviewers().iter().map(String::as_str));
        let lender = others.filter_map(|other| self.roles.get(other)).find(|role| role.command.is_empty());
        let borrowed = lender.map(|role| Role { permissions: None, prompt: None, persona: None, ..role.clone() });
        self.roles.get(name).cloned().or(borrowed)
    }

    fn validate(&self) -> Result<(), String> {
        if self.checks.is_none() {
            return Err("`checks` is missing: list the commands that prove a change, or write `checks = []`".into());
        }
        if self.reviewers.is_none() {
            return Err("`reviewers` is missing: list the roles that review, or write `reviewers = []`".into());
        }
        self.validate_forge()?;
        if self.until == Some(Until::Reported) {
            return Err("`until = \"reported\"` would land nothing: it belongs in a workflow".into());
        }
        if self.checks().iter().any(|check| check.trim().is_empty()) {
            return Err("`checks` has an empty command, which would always pass".into());
        }
        if self.tracker.as_ref().is_some_and(|tracker| tracker.state.is_empty()) {
            return Err("`state` in [tracker] names no command".into());
        }
        if self.notify.as_ref().is_some_and(|notify| notify.command.is_empty()) {
            return Err("`command` in [notify] names no command".into());
        }
        for (name, fallback) in self.roles.iter().filter_map(|(name, role)| Some((name, role.fallback.as_ref()?))) {
            if !self.roles.contains_key(fallback) || fallback == name {
                return Err(format!(
                    "the `fallback` of [roles.{name}] must name another role, and \"{fallback}\" is none"
                ));
            }
            if self.roles[name].runner.is_contained() && !self.roles[fallback].runner.is_contained() {
                return Err(format!(
                    "the `fallback` of [roles.{name}] would run its lanes on the host: contain it too"
                ));
            }
        }
        for (name, role) in &self.roles {
            role.validate_container().map_err(|why| format!("[roles.{name}] {why}"))?;
        }
        let asks_nobody = |role: &Role| role.permissions == Some(Permissions::Ask) && !role.runner.has_panes();
        if let Some((name, _)) = self.roles.iter().find(|(_, role)| asks_nobody(role)) {
            return Err(format!("`permissions = \"ask\"` in [roles.{name}] needs a pane: set `runner = \"tmux\"`"));
        }
        for name in [SHAPER, PREMISE] {
            if self.roles.get(name).is_some_and(|role| role.permissions.is_some_and(|it| it != Permissions::ReadOnly)) {
                return Err(format!("[roles.{name}] must have `permissions = \"read-only\"`, or none"));
            }
        }
        for (position, name) in self.reviewers().iter().enumerate() {
            let Some(role) = self.roles.get(name) else {
                return Err(format!("the reviewer \"{name}\" has no [roles.{name}] table"));
            };
            if self.reviewers()[..position].contains(name) {
                return Err(format!("the reviewer \"{name}\" is listed twice"));
            }
            if role.permissions.is_some_and(|permissions| permissions != Permissions::ReadOnly) {
                return Err(format!("the reviewer \"{name}\" must have `permissions = \"read-only\"`, or none"));
            }
        }
        match self.roles.iter().find(|(_, role)| role.prompt.as_ref().is_some_and(|text| !text.contains("{brief}"))) {
            Some((name, _)) => Err(format!("the prompt of [roles.{name}] must contain {{brief}}")),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEAST: &str = "checks = []\nreviewers = []\n";

    fn error(text: &str) -> String {
        Config::parse(text).unwrap_err().to_string()
    }

    #[test]
    fn an_unknown_key_is_named_with_its_line() {
        assert!(error("base = 'main'\nchekcs = []\n").starts_with("fleetlane.toml, line 2: unknown key `chekcs`"));
        assert!(error(&format!("{LEAST}[limits]\nwokers = 2")).contains("line 4: unknown key `wokers`"));
        assert!(error(&format!("{LEAST}[roles.x]\nagent = 'a'\nmodle = 'b'")).contains("line 5: unknown key `modle`"));
    }

    #[test]
    fn no_gate_is_off_unless_that_is_written_out() {
        assert!(error("reviewers = []").contains("`checks` is missing"));
        assert!(error("checks = []").contains("`reviewers` is missing"));
        assert!(error("checks = ['']\nreviewers = []").contains("always pass"));
    }

    #[test]
    fn reviewers_are_distinct_read_only_roles() {
        assert!(error("checks = []\nreviewers = ['x']").contains("no [roles.x]"));
        assert!(error("checks = []\nreviewers = ['x', 'x']\n[roles.x]\nagent = 'a'").contains("twice"));
        assert!(
            error("checks = []\nreviewers = 'x'\n[roles.x]\nagent = 'a'\npermissions = 'work'").contains("read-only")
        );
    }

    #[test]
    fn limits_that_would_stall_are_refused() {
        for limit in ["workers = 0", "lanes = 0", "timeout = '0s'", "timeout = 'soon'"] {
            assert!(error(&format!("{LEAST}[limits]\n{limit}")).contains("line 4"), "{limit}");
        }
    }

    #[test]
    fn a_file_from_windows_reads_like_a_clean_one() {
        let clean = Config::parse("checks = ['make']\nreviewers = []\n[limits]\ntimeout = '90s'\n").unwrap();
        let saved =
            Config::parse("\u{feff}checks = 'make'\r\nreviewers = []\r\n[limits]\r\ntimeout = '1m 30s'").unwrap();
        assert_eq!(clean, saved);
        assert_eq!((clean.limits.timeout.as_secs(), clean.limits.lanes()), (90, 12));
    }
}
