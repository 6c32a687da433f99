//! The other repositories that tasks may name.

use std::path::Path;

use fleetlane_core::config::{Config, FILE_NAME, Repository};
use fleetlane_git::Repo;

use crate::{Error, Result, intake};

/// Home, or the checkout that `[repos.*]` names.
pub(crate) fn open(home: &Repo, repository: &Option<Repository>) -> Result<Repo> {
    let Some(Repository { name, path }) = repository else { return Ok(home.clone()) };
    let wrong = |why: &str| {
        let hint = format!("put it back, or correct `path` in [repos.{name}] of fleetlane.toml");
        Error::usage(format!("the repository {name} {why}: {path}"), hint)
    };
    let root = home.root().join(path).canonicalize().map_err(|_| wrong("is missing"))?;
    // Git would take a folder that is no checkout for a part of any repository above it.
    let repo =
        Repo::discover(&root).ok().filter(|repo| repo.root() == root).ok_or_else(|| wrong("is no git checkout"))?;
    if repo.common_dir() == home.common_dir() { Err(wrong("is the home repository itself")) } else { Ok(repo) }
}

pub(crate) fn named(config: &Config, name: &str) -> Result<Repository> {
    config.repository(name).ok_or_else(|| {
        Error::usage(format!("there is no repository {name}"), format!("add a [repos.{name}] table to fleetlane.toml"))
    })
}

/// The configuration that another repository's lanes get.
pub(crate) fn config(home: &Config, repository: Repository, root: &Path) -> Result<Config> {
    let name = format!("{}/{FILE_NAME}", repository.path.trim_end_matches('/'));
    let hint = format!("run `fleetlane init` in {}", repository.path);
    let bytes = std::fs::read(root.join(FILE_NAME)).map_err(|error| Error::usage(format!("{name}: {error}"), hint))?;
    let (path, text) = (repository.path.clone(), intake::text(&name, bytes)?);
    let config = home.of_repository(repository, &root.to_string_lossy(), &text);
    config.map_err(|error| Error::from(error).after(&format!("in {path}")))
}
