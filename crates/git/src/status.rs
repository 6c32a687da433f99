//! `git status`, read.

use std::path::PathBuf;

use fleetlane_core::id::Sha;

use crate::Repo;
use crate::command::{Call, Git, Result, fields, lossy, path};

const FORMAT: [&str; 6] =
    ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=none"];

#[derive(Debug, Default)]
pub(crate) struct Status {
    /// Unset on a branch without commits.
    pub head: Option<Sha>,
    pub branch: Option<String>,
    pub entries: Vec<Entry>,
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub path: PathBuf,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The index differs from HEAD, and the file is as in the index.
    Staged,
    Modified,
    Unmerged,
    Untracked,
    /// A repository inside this one that is no submodule.
    Repository,
    /// A submodule with uncommitted or untracked files.
    DirtySubmodule,
    /// A file or folder that an ignore rule names.
    Ignored,
}

impl Repo {
    /// The files with one of these names, or below one, that the operator's checkout has changed or does not track.
    pub fn uncommitted(&self, names: &[&str]) -> Result<Vec<String>> {
        let patterns = names.iter().flat_map(|name| [format!(":(glob)**/{name}"), format!(":(glob)**/{name}/**")]);
        let call = self.git.run(["--no-literal-pathspecs", "status", "--untracked-files=all"]);
        let status = read_status(call.args(FORMAT).args(["--"]).args(patterns))?;
        let files =
            status.entries.into_iter().filter(|entry| !matches!(entry.kind, Kind::Repository | Kind::DirtySubmodule));
        Ok(files.map(|entry| entry.path.to_string_lossy().into_owned()).collect())
    }
}

impl Git {
    pub(crate) fn status(&self, untracked: bool) -> Result<Status> {
        self.read_status(&[if untracked { "--untracked-files=all" } else { "--untracked-files=no" }])
    }

    pub(crate) fn status_with_ignored(&self) -> Result<Status> {
        self.read_status(&["--untracked-files=all", "--ignored=matching"])
    }

    fn read_status(&self, breadth: &[&str]) -> Result<Status> {
        read_status(self.run(["status"]).args(breadth).args(FORMAT))
    }
}

fn read_status(call: Call) -> Result<Status> {
    let output = call.bytes()?;
    let mut status = Status::default();
    for record in fields(&output) {
        let parts = |count| record.splitn(count, |&byte| byte == b' ').collect::<Vec<_>>();
        let (kind, name) = match (record[0], &parts(3)[..]) {
            (b'#', [_, b"branch.oid", oid]) if *oid != b"(initial)" => {
                status.head = Some(Sha::new(&lossy(oid)));
                continue;
            }
            (b'#', [_, b"branch.head", name]) if *name != b"(detached)" => {
                status.branch = Some(lossy(name));
                continue;
            }
            (b'1', [_, _, [b'S', _, modified, untracked, ..]]) if *modified != b'.' || *untracked != b'.' => {
                (Kind::DirtySubmodule, parts(9).pop())
            }
            (b'1', [_, [_, b'.'], _]) => (Kind::Staged, parts(9).pop()),
            (b'1', _) => (Kind::Modified, parts(9).pop()),
            (b'u', _) => (Kind::Unmerged, parts(11).pop()),
            (b'?', _) => match record.strip_suffix(b"/") {
                Some(folder) => (Kind::Repository, folder.get(2..)),
                None => (Kind::Untracked, record.get(2..)),
            },
            (b'!', _) => (Kind::Ignored, record.strip_suffix(b"/").unwrap_or(record).get(2..)),
            _ => continue,
        };
        status.entries.extend(name.map(|name| Entry { path: path(name), kind }));
    }
    Ok(status)
}
