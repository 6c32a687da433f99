//! The keys for a hosted forge.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Config, ConfigError, MergeMethod, Until};
use crate::effect::Base;
use crate::forge::{Address, Kind, Policy, is_repo};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Forge {
    #[default]
    Local,
    GitHub,
    Gitea,
}

/// A hosted forge, and what the operator asks of its checks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hosted {
    pub address: Address,
    pub remote: String,
    /// The method, if the operator has named one.
    pub merge: Option<MergeMethod>,
    /// Written out as empty, it says that none is wanted.
    pub required_checks: Option<Vec<String>>,
    /// Required checks that start only once a pull request is ready.
    pub ready_checks: Vec<String>,
    pub ignore_checks: Vec<String>,
    /// How long a lane waits for the forge before a person is asked.
    pub patience: Duration,
}

impl Forge {
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Local => None,
            Self::GitHub => Some(Kind::GitHub),
            Self::Gitea => Some(Kind::Gitea),
        }
    }
}

impl Hosted {
    /// The operator's method if the forge allows it. If they have named none, the first that it allows.
    pub fn method(&self, policy: &Policy) -> Option<MergeMethod> {
        let methods = [MergeMethod::Squash, MergeMethod::Merge, MergeMethod::Rebase].into_iter();
        methods.filter(|method| self.merge.is_none_or(|named| named == *method)).find(|it| policy.methods.contains(it))
    }
}

impl Config {
    /// Where lanes start from.
    pub fn source(&self) -> Base {
        Base { branch: self.base.clone(), remote: self.forge.kind().map(|_| self.remote.clone()) }
    }

    pub fn until(&self) -> Until {
        self.until.unwrap_or(if self.forge == Forge::Local { Until::Merged } else { Until::PrOpenGreen })
    }

    /// Its forge, unless that is local. `remote_url` supplies what the file leaves out.
    pub fn hosted(&self, remote_url: &str) -> Result<Option<Hosted>, ConfigError> {
        let Some(kind) = self.forge.kind() else { return Ok(None) };
        let (url, repo) = Address::split_remote(remote_url).unzip();
        let missing = |key: &str| ConfigError {
            line: None,
            message: format!("`{key}` is missing, and the URL of the remote {} does not tell it", self.remote),
        };
        let url = self.forge_url.clone().or(url).ok_or_else(|| missing("forge_url"))?.trim_end_matches('/').to_owned();
        let repo = self.forge_repo.clone().or(repo.filter(|it| is_repo(it))).ok_or_else(|| missing("forge_repo"))?;
        Ok(Some(Hosted {
            address: Address { kind, url, repo },
            remote: self.remote.clone(),
            merge: self.merge,
            required_checks: self.required_checks.clone(),
            ready_checks: self.ready_checks.clone(),
            ignore_checks: self.ignore_checks.clone(),
            patience: self.limits.forge_wait,
        }))
    }

    pub(super) fn validate_forge(&self) -> Result<(), String> {
        let is_root = |url: &str| {
            let server = url.strip_prefix("https://").or(url.strip_prefix("http://"));
            server.is_some_and(|it| !it.is_empty() && !it.contains(['@', '?', '#', ' ']))
        };
        let only_hosted = [
            (self.until == Some(Until::PrOpenGreen), "`until = \"pr-open-green\"`"),
            (self.merge == Some(MergeMethod::Rebase), "`merge = \"rebase\"`"),
            (self.required_checks.as_ref().is_some_and(|checks| !checks.is_empty()), "`required_checks`"),
        ];
        match only_hosted.iter().find(|(is_set, _)| *is_set && self.forge == Forge::Local) {
            Some((_, key)) => Err(format!("{key} needs `forge = \"github\"` or `forge = \"gitea\"`")),
            None if self.forge_url.as_deref().is_some_and(|url| !is_root(url)) => {
                Err("`forge_url` must be the server's root, such as \"https://git.example.com\", with no login".into())
            }
            None if self.forge_repo.as_deref().is_some_and(|repo| !is_repo(repo)) => {
                Err("`forge_repo` must be \"owner/name\"".into())
            }
            None if self.remote.is_empty() || self.remote.starts_with('-') || self.remote.contains(':') => {
                Err("`remote` must be the name of a git remote, such as \"origin\"".into())
            }
            None => Ok(()),
        }
    }
}
