//! A repository's hosted forge, from its configuration and its remote.

use fleetlane_core::config::{Config, Forge, Hosted};
use fleetlane_core::forge::Trouble;
use fleetlane_git::Repo;

use crate::{Error, Kind, Result};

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

impl From<Trouble> for Error {
    fn from(trouble: Trouble) -> Self {
        match &trouble {
            Trouble::Denied(_) => Self::usage(trouble, "put that right; `fleetlane doctor` checks the token"),
            Trouble::Limited { .. } => Self::new(Kind::Fault, trouble, "run the command again later"),
            Trouble::Unknown(_) => Self::new(Kind::Fault, trouble, "check the network, and run the command again"),
        }
    }
}
