//! Finding a task's workflow: the project's own file, or else the built-in one.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use fleetlane_core::task::Task;
use fleetlane_core::workflow::{FOLDER, Workflow};

use crate::{Error, Result, intake};

/// Read from the operator's checkout, each file once.
pub(crate) struct Workflows {
    root: PathBuf,
    known: BTreeMap<String, Result<Workflow>>,
}

impl Workflows {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), known: BTreeMap::new() }
    }

    pub fn of(&mut self, task: &Task, is_parent: bool) -> Result<Workflow> {
        Workflow::of(task, is_parent, |name| {
            self.known.entry(name.to_owned()).or_insert_with(|| read(&self.root, name)).clone()
        })
    }
}

fn read(root: &Path, name: &str) -> Result<Workflow> {
    let path = format!("{FOLDER}/{name}.md");
    let found = if Workflow::is_name(name) { std::fs::read(root.join(&path)) } else { Err(ErrorKind::NotFound.into()) };
    let bytes = match found {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let own = if Workflow::is_name(name) { path } else { format!("{FOLDER}/NAME.md") };
            let hint = format!("use change, qa or sign-off, or write {own}");
            return Workflow::built_in(name).ok_or_else(|| Error::usage(format!("there is no workflow {name}"), hint));
        }
        bytes => bytes.map_err(|error| Error::usage(format!("{path}: {error}"), "make the file readable"))?,
    };
    Workflow::parse(name, &intake::text(&path, bytes)?)
        .map_err(|error| Error::usage(format!("{path}: {error}"), "correct the file; docs/workflows.md has the format"))
}
