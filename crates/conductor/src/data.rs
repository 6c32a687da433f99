//! Fleetlane's own folder, and the files in it.

use crate::{Error, Result};
use fleetlane_core::id::IntentId;
use fleetlane_jobs::Folder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub(crate) const STORE_FILE: &str = "store.db";

/// Fleetlane's folder in git's common directory, where `git clean` cannot reach it.
#[derive(Clone, Debug)]
pub(crate) struct Data(PathBuf);

impl Data {
    pub fn of(common_dir: &Path) -> Self {
        Self(common_dir.join("fleetlane"))
    }

    /// Logs and prompts are for the repository's owner alone.
    pub fn create(&self) -> Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.0).map_err(|error| Error::file(&self.0, error))
    }

    pub fn has_a_store(&self) -> bool {
        self.join(STORE_FILE).exists()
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
