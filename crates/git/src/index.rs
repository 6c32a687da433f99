//! The entries of the index that `git status` does not tell all about.

use std::path::PathBuf;

use crate::command::{Git, Result, fields, path};

#[derive(Default)]
pub(crate) struct Index {
    /// Submodules, and other repositories that were added as if they were.
    pub gitlinks: Vec<PathBuf>,
    /// Files that git was told to assume unchanged, or to leave out of the checkout.
    pub overlooked: Vec<PathBuf>,
}

impl Git {
    pub(crate) fn index(&self) -> Result<Index> {
        let output = self.run(["ls-files", "-z", "--stage", "-v"]).bytes()?;
        let mut index = Index::default();
        for record in fields(&output) {
            let mut parts = record.splitn(2, |&byte| byte == b'\t');
            let (Some([tag, b' ', facts @ ..]), Some(name)) = (parts.next(), parts.next()) else { continue };
            if facts.starts_with(b"160000") {
                index.gitlinks.push(path(name));
            }
            if tag.is_ascii_lowercase() || *tag == b'S' {
                index.overlooked.push(path(name));
            }
        }
        Ok(index)
    }
}
