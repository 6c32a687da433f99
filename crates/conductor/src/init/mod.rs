//! `init`: a first configuration, from what is found.

mod ecosystem;
mod hosting;
mod render;
mod roles;
mod survey;

use std::fs;
use std::path::{Path, PathBuf};

use fleetlane_core::config::{FILE_NAME, Forge, Until};
use fleetlane_core::forge::Address;
use fleetlane_git::Repo;
pub use hosting::Hosting;
pub use render::render;
pub use roles::ProposedRole;
use serde::Serialize;
pub use survey::{Survey, survey};

use crate::home::discover;
use crate::{Error, Result};

/// What the operator has chosen. The rest is found.
#[derive(Clone, Debug, Default)]
pub struct Init {
    pub base: Option<String>,
    pub forge: Option<Forge>,
    pub until: Option<Until>,
    /// It may replace a configuration.
    pub force: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Initialized {
    pub path: PathBuf,
    pub base: String,
    /// Unless it is local.
    pub forge: Option<Hosting>,
    #[serde(flatten)]
    pub survey: Survey,
}

/// Writes `fleetlane.toml` at the root of the checkout that `folder` is in. `ask` may tell who merges.
pub fn init(folder: &Path, init: &Init, ask: impl FnOnce(&Address) -> Option<Until>) -> Result<Initialized> {
    let repo = discover(folder)?;
    let path = repo.root().join(FILE_NAME);
    if path.exists() && !init.force {
        return Err(Error::usage(
            format!("{} exists already", path.display()),
            "edit it, or replace it with `fleetlane init --force`",
        ));
    }
    let base = find_base(&repo, init.base.as_deref())?;
    let mut survey = survey(repo.root(), &|program| which::which(program).is_ok());
    if let Some(current) = repo.current_branch()?.filter(|current| *current != base) {
        survey
            .warnings
            .push(format!("lanes start from {base} and land on it, though you are on {current}: see `base`"));
    }
    let forge = hosting::find(&repo, init, ask, &mut survey.warnings)?;
    fs::write(&path, render(&base, forge.as_ref(), &survey)).map_err(|error| Error::file(&path, error))?;
    Ok(Initialized { path, base, forge, survey })
}

fn find_base(repo: &Repo, asked: Option<&str>) -> Result<String> {
    let current = repo.current_branch()?;
    let candidates: Vec<String> = match asked {
        Some(asked) => vec![asked.to_owned()],
        None => {
            let usual = ["main", "master", "trunk", "develop"];
            let usual_and_current = current.clone().filter(|current| usual.contains(&current.as_str()));
            [repo.remote_default_branch()?, usual_and_current]
                .into_iter()
                .flatten()
                .chain(usual.map(String::from))
                .chain(current.clone())
                .collect()
        }
    };
    for candidate in candidates {
        if repo.has_branch(&candidate)? {
            return Ok(candidate);
        }
    }
    Err(match (asked, current) {
        (Some(asked), _) => Error::usage(format!("there is no branch {asked}"), "name a local branch that has commits"),
        (None, Some(_)) => Error::usage("this repository has no commits", "make a first commit: lanes start from one"),
        (None, None) => Error::usage("no base branch was found", "name it with `fleetlane init --base BRANCH`"),
    })
}
