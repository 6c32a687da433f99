//! Listing and deleting files.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::command::{At, Result};

/// What is in `folder`. One that cannot be read has nothing.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Whether no link leads `path` out of `root`.
pub(crate) fn stays_within(root: &Path, path: &Path) -> bool {
    !path.ancestors().any(|above| !above.as_os_str().is_empty() && root.join(above).is_symlink())
}

pub(crate) fn remove_if_there(path: &Path) -> Result<()> {
    let removed = if is_folder(path) { remove_folder(path) } else { fs::remove_file(path) };
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) }).at(path)
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

fn remove_folder(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder).or_else(|_| {
        make_writable(folder);
        fs::remove_dir_all(folder)
    })
}

/// Some build tools leave folders that their owner may not change.
pub(crate) fn make_writable(folder: &Path) {
    let mut open = vec![folder.to_owned()];
    while let Some(folder) = open.pop() {
        if let Ok(found) = folder.symlink_metadata()
            && found.is_dir()
        {
            drop(fs::set_permissions(&folder, Permissions::from_mode(found.permissions().mode() | 0o700)));
            open.extend(entries(&folder));
        }
    }
}
