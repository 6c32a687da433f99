//! The home repository: its checkout, its configuration and its store.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use fleetlane_core::config::{self, Config};
use fleetlane_core::step::Observation;
use fleetlane_git::Repo;
use fleetlane_store::{Store, Txn};
use jiff::Timestamp;

use crate::data::{Data, STORE_FILE};
use crate::lock::ensure_conductor;
use crate::place::Place;
use crate::{Error, Result, bells};

pub struct Home {
    pub(crate) repo: Repo,
    pub(crate) data: Data,
    pub(crate) store: Store,
}

/// An ordinary checkout of this user's in which git has been asked before, or there would be no store.
fn known(folder: &Path) -> Option<Repo> {
    let folder = folder.canonicalize().ok().filter(|folder| !folder.iter().any(|name| name == ".git"))?;
    let (root, found) = folder.ancestors().find_map(|root| Some((root, root.join(".git").symlink_metadata().ok()?)))?;
    let is_ordinary = found.is_dir() && found.uid() == rustix::process::geteuid().as_raw();
    let is_home = root.join(config::FILE_NAME).exists() && Data::of(&root.join(".git")).has_a_store();
    let settings = fs::read_to_string(root.join(".git/config")).ok()?;
    let may_be_elsewhere = !settings.contains("bare = false") || settings.to_lowercase().contains("worktree");
    (is_ordinary && is_home && !may_be_elsewhere).then(|| Repo::at(root.to_owned(), root.join(".git")))
}

pub(crate) fn discover(folder: &Path) -> Result<Repo> {
    Repo::discover(folder).map_err(|error| match error {
        fleetlane_git::Error::NotRun(_) => Error::usage(error, "install git"),
        _ => Error::usage(
            format!("{} is not in a git checkout\n{error}", folder.display()),
            "go to your repository, or make one with `git init`; `fleetlane demo` needs none",
        ),
    })
}

fn no_config(root: &Path) -> Error {
    Error::usage(format!("{} has no {}", root.display(), config::FILE_NAME), "run `fleetlane init`")
}

/// Reads the configuration from the operator's checkout.
pub(crate) fn read_config(root: &Path) -> Result<Config> {
    match fs::read_to_string(root.join(config::FILE_NAME)) {
        Ok(text) => Ok(Config::parse(&text)?),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(no_config(root)),
        Err(error) => Err(Error::usage(format!("{}: {error}", config::FILE_NAME), "make it a readable file in UTF-8")),
    }
}

impl Home {
    /// Opens the home repository that `folder` is in.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut repo = known(folder).map_or_else(|| discover(folder), Ok)?;
        let data = Data::of(repo.common_dir());
        if !data.has_a_store() {
            if !repo.root().join(config::FILE_NAME).exists() {
                return Err(no_config(repo.root()));
            }
            data.create()?;
        }
        let mut store = Store::open(&data.join(STORE_FILE))?;
        // From inside a lane's worktree, home is still the operator's checkout: a lane must not configure itself.
        if repo.worktree(repo.root()).is_some() {
            let place = Place::stored(&store.read()?)?;
            repo = discover(&place.ok_or_else(|| no_config(repo.root()))?.root)?;
        }
        Ok(Self { repo, data, store })
    }

    /// The nearest one, for a hook, whose agent may be in any folder.
    pub(crate) fn around(folder: &Path) -> Result<Option<Self>> {
        let has_a_store = |repo: Repo| Data::of(repo.common_dir()).has_a_store();
        let mut checkouts = folder.ancestors().filter(|folder| folder.join(".git").exists());
        let is_home =
            |folder: &&Path| folder.join(config::FILE_NAME).exists() || discover(folder).is_ok_and(has_a_store);
        checkouts.find(is_home).map(Self::open).transpose()
    }

    pub fn root(&self) -> &Path {
        self.repo.root()
    }

    pub(crate) fn config(&self) -> Result<Config> {
        read_config(self.root())
    }

    /// Runs `change` in one transaction, and tells everyone who listens once it is on the disk.
    pub(crate) fn change<T>(&mut self, change: impl FnOnce(&mut Txn) -> Result<T>) -> Result<T> {
        let mut txn = self.store.write()?;
        let result = change(&mut txn)?;
        txn.commit()?;
        bells::ring_all(&self.data);
        Ok(result)
    }

    /// Has the pull requests read again, by a conductor, if there are any.
    pub(crate) fn poll(&mut self) -> Result<()> {
        let has_any = self.store.read()?.fleet()?.has_pulls_to_watch();
        if has_any { self.change_graph(|txn| decide(txn, vec![Observation::Poll])) } else { Ok(()) }
    }

    /// `change`, and a conductor for whatever it has set going.
    pub(crate) fn change_graph<T>(&mut self, change: impl FnOnce(&mut Txn) -> Result<T>) -> Result<T> {
        let (result, has_unblocked) = self.change(|txn| {
            let before: std::collections::HashSet<u64> = txn.due()?.iter().map(|node| node.number).collect();
            let was_idle = txn.fleet()?.is_idle();
            let result = change(txn)?;
            let is_due = txn.due()?.iter().any(|node| !before.contains(&node.number));
            Ok((result, is_due || (was_idle && !txn.fleet()?.is_idle())))
        })?;
        if has_unblocked {
            ensure_conductor(self)?;
        }
        Ok(result)
    }
}

/// One step of the core, at the present time.
pub(crate) fn decide(txn: &mut Txn, observations: Vec<Observation>) -> Result<()> {
    Ok(txn.step(observations, Timestamp::now())??)
}
