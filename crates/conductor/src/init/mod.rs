//! `init`: a first configuration, from what is found.

mod ecosystem;
mod render;
mod roles;
mod survey;

use std::fs;
use std::path::{Path, PathBuf};

use fleetlane_core::config::FILE_NAME;
use fleetlane_git::Repo;
pub use render::render;
pub use roles::ProposedRole;
use serde::Serialize;
pub use survey::{Survey, survey};

use crate::home::discover;
use crate::{Error, Result};

#[derive(Clone, Debug, Serialize)]
pub struct Initialized {
    pub path: PathBuf,
    pub base: String,
    #[serde(flatten)]
    pub survey: Survey,
}

/// Writes `fleetlane.toml` at the root of the checkout that `folder` is in. Only with `force` does it replace one.
pub fn init(folder: &Path, base: Option<&str>, force: bool) -> Result<Initialized> {
    let repo = discover(folder)?;
    let path = repo.root().join(FILE_NAME);
    if path.exists() && !force {
        return Err(Error::usage(
            format!("{} exists already", path.display()),
            "edit it, or replace it with `fleetlane init --force`",
        ));
    }
    let base = find_base(&repo, base)?;
    let mut survey = survey(repo.root(), &|program| which::which(program).is_ok());
    if let Some(current) = repo.current_branch()?.filter(|current| *current != base) {
        survey
            .warnings
            .push(format!("lanes start from {base} and land on it, though you are on {current}: see `base`"));
    }
    fs::write(&path, render(&base, &survey)).map_err(|error| Error::file(&path, error))?;
    Ok(Initialized { path, base, survey })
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
