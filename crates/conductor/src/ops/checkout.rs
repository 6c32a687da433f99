//! The repository that a command is about.

use fleetlane_core::config::Config;
use fleetlane_git::Repo;

use crate::{Home, Result, repos};

/// The checkout and the configuration of this one of `[repos.*]`, or else home's.
pub(super) fn open(home: &Repo, of_home: &Config, name: Option<&str>) -> Result<(Repo, Config)> {
    let Some(name) = name else { return Ok((home.clone(), of_home.clone())) };
    let repository = repos::named(of_home, name)?;
    let repo = repos::open(home, &Some(repository.clone()))?;
    repos::config(of_home, repository, repo.root()).map(|config| (repo, config))
}

/// The other repositories that can be reached.
pub(super) fn others(home: &Home, config: &Config) -> Vec<(Repo, Config)> {
    config.repositories().filter_map(|it| open(&home.repo, config, Some(&it.name)).ok()).collect()
}
