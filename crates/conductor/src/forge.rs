//! A repository's hosted forge, from its configuration and its remote.

use fleetlane_core::config::{Config, Forge, Hosted};
use fleetlane_git::Repo;

use crate::{Error, Result};

/// Nothing for the local forge. It makes no request.
pub(crate) fn hosted(repo: &Repo, config: &Config) -> Result<Option<Hosted>> {
    if config.forge == Forge::Local {
        return Ok(None);
    }
    let url = repo.remote_url(&config.remote)?.ok_or_else(|| {
        let hint = format!("run `git remote add {} URL`, or correct `remote` in fleetlane.toml", config.remote);
        Error::usage(format!("there is no remote {}", config.remote), hint)
    })?;
    Ok(config.hosted(&url)?)
}
