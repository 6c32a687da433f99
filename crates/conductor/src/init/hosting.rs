//! The forge of a first configuration, and who merges there.

use fleetlane_core::config::{Forge, Until};
use fleetlane_core::forge::{Address, Kind, Recognized, recognize};
use fleetlane_git::Repo;
use serde::Serialize;

use super::Init;
use crate::{Error, Result};

const REMOTE: &str = "origin";

#[derive(Clone, Debug, Serialize)]
pub struct Hosting {
    #[serde(flatten)]
    pub address: Address,
    pub until: Until,
}

/// Nothing for the local forge. `ask` is called only if it is open who merges.
pub fn find(
    repo: &Repo,
    init: &Init,
    ask: impl FnOnce(&Address) -> Option<Until>,
    warnings: &mut Vec<String>,
) -> Result<Option<Hosting>> {
    let place = repo.remote_url(REMOTE)?.and_then(|url| Address::split_remote(&url));
    let address = match (init.forge.map(Forge::kind), place) {
        (Some(None), _) | (None, None) => None,
        (Some(Some(kind)), Some((url, repo))) => Some(Address { kind, url, repo }),
        (Some(Some(kind)), None) => {
            let hint =
                format!("run `git remote add {REMOTE} URL`; or run `fleetlane init`, and set `forge` and `remote`");
            return Err(Error::usage(format!("there is no remote {REMOTE} that names a repository on {kind}"), hint));
        }
        (None, Some((url, repo))) => {
            kind_of(&url).map_err(|why| warnings.push(why)).ok().map(|kind| Address { kind, url, repo })
        }
    };
    if address.is_none() && init.until == Some(Until::PrOpenGreen) {
        return Err(Error::usage("the local forge has no pull requests", "pass --forge github or --forge gitea too"));
    }
    Ok(address
        .map(|address| Hosting { until: init.until.or_else(|| ask(&address)).unwrap_or(Until::PrOpenGreen), address }))
}

/// Or else why lanes will land locally.
fn kind_of(url: &str) -> Result<Kind, String> {
    const LOCAL: &str = "so lanes land in this repository, and nothing is pushed";
    match recognize(url) {
        Recognized::As(kind) => Ok(kind),
        Recognized::Unsupported => Err(format!("{url} is neither GitHub nor Gitea, {LOCAL}")),
        Recognized::Unknown => fleetlane_forges::identify(url).ok_or_else(|| {
            format!(
                "{url} did not answer as GitHub or Gitea, {LOCAL}: \
                 if it is one, run `fleetlane init --force` with `--forge github` or `--forge gitea`"
            )
        }),
    }
}
