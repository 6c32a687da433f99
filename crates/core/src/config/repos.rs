//! `[repos.*]`: the other repositories that tasks may name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Config, ConfigError};

/// A repository other than home. Where one is optional, none means home.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Repository {
    pub name: String,
    /// From the root of the home checkout.
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    /// Its checkout, from the root of this one. It has a `fleetlane.toml` of its own.
    path: String,
}

impl Config {
    pub fn repository(&self, name: &str) -> Option<Repository> {
        self.repos.get(name).map(|entry| Repository { name: name.to_owned(), path: entry.path.clone() })
    }

    pub fn repositories(&self) -> impl Iterator<Item = Repository> {
        self.repos.keys().filter_map(|name| self.repository(name))
    }

    /// The configuration of another repository, whose file is `text` and whose checkout is at `root`.
    /// Limits are the fleet's, and so home's. Roles, reviewers and the tracker are home's unless it has its own.
    pub fn of_repository(&self, repository: Repository, root: &str, text: &str) -> Result<Self, ConfigError> {
        let mut own = Self::read(text)?;
        let commands = own.roles.values_mut().flat_map(|role| &mut role.command);
        commands.for_each(|argument| *argument = argument.replace("{root}", root));
        let has_own_tickets = own.tracker.is_some() || (self.tracker.is_none() && own.forge.kind().is_some());
        let merged = Self {
            reviewers: own.reviewers.or_else(|| self.reviewers.clone()),
            roles: self.roles.clone().into_iter().chain(own.roles).collect(),
            tracker_repo: has_own_tickets.then(|| repository.clone()),
            tracker: own.tracker.or_else(|| self.tracker.clone()),
            limits: self.limits,
            notify: self.notify.clone(),
            repository: Some(repository),
            ..own
        };
        merged.validated()
    }
}
