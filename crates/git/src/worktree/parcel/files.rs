//! Files that are no part of the history, as a stream for `git fast-import`. They never enter the repository.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::command::{At, Result};

/// A file that travels with the code.
pub struct Enclosure {
    pub path: PathBuf,
    pub content: Content,
}

pub enum Content {
    Text(String),
    Script(String),
    /// Of this file or link.
    Copy(PathBuf),
}

/// Each group becomes the tree of `refs/parcel/NAME`.
pub(super) fn write(to: &Path, groups: &[(&str, &[Enclosure])]) -> Result<()> {
    let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(to).at(to)?;
    let mut out = BufWriter::new(file);
    for (name, files) in groups {
        writeln!(out, "commit refs/parcel/{name}\ncommitter parcel <> 0 +0000\ndata 0").at(to)?;
        files.iter().try_for_each(|file| file.write(&mut out).at(&file.path))?;
    }
    out.write_all(b"done\n").and_then(|()| out.flush()).at(to)
}

impl Enclosure {
    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut entry = |mode: &str, size: u64, bytes: &mut dyn Read| {
            let path: String = self.path.as_os_str().as_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect();
            writeln!(out, "M {mode} inline \"{path}\"\ndata {size}")?;
            if io::copy(&mut bytes.take(size), out)? < size {
                return Err(io::Error::other("it shrank while it was being read"));
            }
            writeln!(out)
        };
        match &self.content {
            Content::Text(text) => entry("100644", text.len() as u64, &mut text.as_bytes()),
            Content::Script(text) => entry("100755", text.len() as u64, &mut text.as_bytes()),
            Content::Copy(from) if let Ok(target) = fs::read_link(from) => {
                let mut target = target.as_os_str().as_bytes();
                entry("120000", target.len() as u64, &mut target)
            }
            Content::Copy(from) => {
                let mut file = File::open(from)?;
                let facts = file.metadata()?;
                entry(if facts.permissions().mode() & 0o100 == 0 { "100644" } else { "100755" }, facts.len(), &mut file)
            }
        }
    }
}
