//! The home repository: its checkout, its configuration and its store.

use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use fleetlane_core::config::{self, Config};
use fleetlane_core::graph::{Edit, Node, Source};
use fleetlane_core::id::{IntentId, TaskId};
use fleetlane_core::step::Observation;
use fleetlane_core::task::Status;
use fleetlane_git::Repo;
use fleetlane_jobs::Folder;
use fleetlane_store::{Store, Txn};
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::lock::ensure_conductor;
use crate::place::Place;
use crate::{Error, Result, bells};

pub(crate) const STORE_FILE: &str = "store.db";

pub struct Home {
    pub(crate) repo: Repo,
    pub(crate) data: Data,
    pub(crate) store: Store,
}

/// Fleetlane's folder in git's common directory, where `git clean` cannot reach it.
#[derive(Clone, Debug)]
pub(crate) struct Data(PathBuf);

impl Data {
    pub fn of(common_dir: &Path) -> Self {
        Self(common_dir.join("fleetlane"))
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Removes what is known to be bookkeeping. Anything else in the folder was set aside because it may hold work.
    pub fn remove(&self) -> io::Result<()> {
        const OURS: &[&str] = &[
            STORE_FILE,
            "jobs",
            "old-jobs-",
            "bells",
            "pulses",
            "bin",
            "conductor.",
            "git.lock",
            "git-locks",
            "wakes",
        ];
        for entry in fs::read_dir(&self.0)?.flatten() {
            if OURS.iter().any(|name| entry.file_name().to_string_lossy().starts_with(name)) {
                if entry.path().is_dir() { fs::remove_dir_all(entry.path()) } else { fs::remove_file(entry.path()) }?;
            }
        }
        drop(fs::remove_dir(&self.0));
        Ok(())
    }

    /// A JSON file of its own. One that is missing reads as the default.
    pub fn read<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        let path = self.join(name);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
            bytes => bytes.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(|it| Error::file(&path, it)),
        }
    }

    pub fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        replace(&self.join(name), &serde_json::to_string(value).map_err(Error::fault)?)
    }

    pub fn job(&self, id: IntentId) -> Folder {
        Folder::new(self.join("jobs").join(id.to_string()))
    }
}

/// An ordinary checkout of this user's in which git has been asked before, or there would be no store.
fn known(folder: &Path) -> Option<Repo> {
    let folder = folder.canonicalize().ok().filter(|folder| !folder.iter().any(|name| name == ".git"))?;
    let (root, found) = folder.ancestors().find_map(|root| Some((root, root.join(".git").symlink_metadata().ok()?)))?;
    let is_ordinary = found.is_dir() && found.uid() == rustix::process::geteuid().as_raw();
    let is_home = root.join(config::FILE_NAME).exists() && Data::of(&root.join(".git")).join(STORE_FILE).exists();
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

/// The task that an argument names.
pub(crate) fn find(txn: &Txn, id: &str) -> Result<Node> {
    let node = id.parse().ok().map(|id| txn.node(&id)).transpose()?.flatten();
    node.ok_or_else(|| Error::no_such_task(id))
}

pub(crate) fn find_ids(txn: &Txn, ids: &[String]) -> Result<Vec<TaskId>> {
    ids.iter().map(|id| Ok(find(txn, id)?.id)).collect()
}

/// The tasks that the arguments name and all below them, each once.
pub(crate) fn find_families(txn: &Txn, ids: &[String]) -> Result<Vec<Node>> {
    Ok(Edit::new(txn).family(&find_ids(txn, ids)?)?)
}

/// The tasks that the arguments name, and those below them that are neither drafts nor finished.
pub(crate) fn find_with_open_parts(txn: &Txn, ids: &[String]) -> Result<Vec<Node>> {
    let (named, mut nodes) = (find_ids(txn, ids)?, find_families(txn, ids)?);
    nodes.retain(|node| is_open(node) || named.contains(&node.id));
    Ok(nodes)
}

pub(crate) fn is_open(node: &Node) -> bool {
    !node.status.is_finished() && node.status != Status::Draft
}

impl Home {
    /// Opens the home repository that `folder` is in.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut repo = known(folder).map_or_else(|| discover(folder), Ok)?;
        let data = Data::of(repo.common_dir());
        if !data.join(STORE_FILE).exists() {
            if !repo.root().join(config::FILE_NAME).exists() {
                return Err(no_config(repo.root()));
            }
            create_private(&data.0).map_err(|error| Error::file(&data.0, error))?;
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
        let has_a_store = |repo: Repo| Data::of(repo.common_dir()).join(STORE_FILE).exists();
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

/// Logs and prompts are for the repository's owner alone.
fn create_private(folder: &Path) -> io::Result<()> {
    std::os::unix::fs::DirBuilderExt::mode(fs::DirBuilder::new().recursive(true), 0o700).create(folder)
}

/// Writes a file whole or not at all. It keeps its mode, and a link to it stays a link.
pub(crate) fn replace(path: &Path, text: &str) -> Result<()> {
    let path = path.canonicalize().unwrap_or(path.to_owned());
    let write = || {
        let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        let mode = path.metadata().map_or(fs::Permissions::from_mode(0o666), |old| old.permissions());
        let mut draft = tempfile::Builder::new().permissions(mode).tempfile_in(folder)?;
        draft.write_all(text.as_bytes()).and_then(|()| draft.as_file().sync_all())?;
        Ok(draft.persist(&path).map(drop)?)
    };
    write().map_err(|error| Error::file(&path, error))
}
