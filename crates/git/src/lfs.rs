//! Git LFS: the contents that a commit's pointers stand for.

use std::fs::File;
use std::io::Seek;
use std::path::PathBuf;

use fleetlane_core::id::Sha;

use crate::Repo;
use crate::command::{At, Result};

/// Begins the line of a pointer that names its contents.
pub(crate) const OID: &str = "oid sha256:";

/// The folder in which Git LFS keeps contents.
pub(crate) struct Objects(PathBuf);

impl Objects {
    /// The file that this line of a pointer names, if it is here.
    pub fn file(&self, line: &[u8]) -> Option<PathBuf> {
        let id = str::from_utf8(line.strip_prefix(OID.as_bytes())?).ok()?.trim_end();
        let id = Some(id).filter(|id| id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        Some(self.0.join(&id[..2]).join(&id[2..4]).join(id)).filter(|file| file.is_file())
    }
}

impl Repo {
    /// Nothing, until Git LFS has stored contents here.
    pub(crate) fn lfs_objects(&self) -> Result<Option<Objects>> {
        let storage = match self.lfs_storage.get() {
            Some(known) => known,
            None => {
                let settings = self.git.settings(r"^lfs\.storage$")?;
                let named = settings.get("lfs.storage").filter(|path| !path.is_empty());
                self.lfs_storage.get_or_init(|| self.common_dir().join(named.unwrap_or("lfs")))
            }
        };
        Ok(Some(storage.join("objects")).filter(|folder| folder.is_dir()).map(Objects))
    }

    /// Whether a commit made here would hold pointers, where its attributes ask for them.
    pub(crate) fn has_lfs_filter(&self) -> Result<bool> {
        let settings = self.git.settings(r"^filter\.lfs\.(clean|process)$")?;
        Ok(settings.current().any(|(_, command)| !command.is_empty()))
    }

    /// Stores a blob's contents, and returns its pointer. A pointer is its own.
    pub(crate) fn lfs_pointer(&self, blob: &Sha) -> Result<Sha> {
        let folder = self.common_dir();
        let mut contents = tempfile::tempfile_in(folder).at(folder)?;
        self.git.run(["cat-file", "blob", blob.as_str()]).write_to(&contents)?;
        contents.rewind().at(folder)?;
        // Given a path, it would take the size of the checkout's file for that of its input.
        let pointer = self.git.run(["lfs", "clean"]).read_from(contents).bytes()?;
        // Git LFS leaves this to the system, and the job's result is deleted next.
        let objects = self.lfs_objects()?;
        for object in pointer.split(|&byte| byte == b'\n').filter_map(|line| objects.as_ref()?.file(line)) {
            File::open(&object).and_then(|file| file.sync_all()).at(&object)?;
        }
        self.git.run(["hash-object", "-w", "--no-filters", "--stdin"]).input(pointer).sha()
    }
}
