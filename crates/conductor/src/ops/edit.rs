//! `edit`: a change to one task, by its fields or as a file.

use std::path::PathBuf;
use std::str::FromStr;

use fleetlane_core::graph::{Entry, Wanted};
use fleetlane_core::task::{self, Priority, Task};

use super::add::{Added, store};
use crate::find::find;
use crate::intake::{read_small, text_of, vet};
use crate::{Error, Home, Result};

/// An empty text clears a field, and a list takes the place of the old one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fields {
    pub title: Option<String>,
    pub goal: Option<String>,
    pub criteria: Option<Vec<String>>,
    pub needs: Option<Vec<String>>,
    pub parent: Option<String>,
    pub writes: Option<Vec<String>>,
    pub must_not_touch: Option<Vec<String>>,
    pub checks: Option<Vec<String>>,
    pub priority: Option<String>,
    pub role: Option<String>,
    pub workflow: Option<String>,
    pub ticket: Option<String>,
    pub repo: Option<String>,
    pub contracts: Option<Vec<String>>,
    pub qa: Option<bool>,
}

#[derive(Clone, Debug)]
pub enum Revision {
    Fields(Box<Fields>),
    /// `since` is the task's file as it was handed out, if it was.
    File {
        path: PathBuf,
        since: Option<String>,
    },
}

/// A task as a file.
pub fn task_file(home: &mut Home, id: &str) -> Result<String> {
    let txn = home.store.read()?;
    Ok(text_of(&txn, &find(&txn, id)?.id)?.to_markdown())
}

/// Returns the task, and its QA follow-up if it has one.
pub fn edit(home: &mut Home, id: &str, revision: &Revision) -> Result<Vec<Added>> {
    store(home, |txn| {
        let old = text_of(txn, &find(txn, id)?.id)?;
        let task = match revision {
            Revision::Fields(fields) => fields.apply(old)?,
            Revision::File { path, since } => revise(old, path, since.as_deref())?,
        };
        vet(&"the task", task.texts())?;
        Ok(vec![(Entry::new(task, Wanted::Same), None)])
    })
    .map_err(|error| error.after("nothing was changed"))
}

fn revise(old: Task, path: &std::path::Path, since: Option<&str>) -> Result<Task> {
    let (text, file) = (read_small(path)?, old.to_markdown());
    if since.is_some_and(|since| since != file) {
        return Err(Error::usage(format!("{} was changed while you edited it", old.id), "look at it again"));
    }
    if text == file {
        return Ok(old);
    }
    let task = task::parse(old.id.as_str(), &text)
        .map_err(|error| Error::usage(format!("{}: {error}", path.display()), "correct it"))?;
    if task.id != old.id {
        return Err(Error::usage(format!("the id of {} cannot change", old.id), "keep it, or add a new task"));
    }
    Ok(Task { notes: old.notes, ..task })
}

fn list<T: FromStr<Err: ToString>>(flag: &str, texts: &[String]) -> Result<Vec<T>> {
    let wrong = |error: T::Err| {
        Error::usage(format!("--{flag}: {}", error.to_string()), "`fleetlane edit --help` has examples")
    };
    texts
        .iter()
        .map(|text| text.trim())
        .filter(|text| !text.is_empty())
        .map(|text| text.parse().map_err(wrong))
        .collect()
}

fn set_list<T: FromStr<Err: ToString>>(field: &mut Vec<T>, flag: &str, texts: &Option<Vec<String>>) -> Result<()> {
    texts.iter().try_for_each(|texts| list(flag, texts).map(|items| *field = items))
}

fn set_one<T: FromStr<Err: ToString>>(field: &mut Option<T>, flag: &str, text: &Option<String>) -> Result<()> {
    text.iter().try_for_each(|text| list(flag, std::slice::from_ref(text)).map(|mut items| *field = items.pop()))
}

impl Fields {
    fn apply(&self, mut task: Task) -> Result<Task> {
        self.title.iter().for_each(|title| task.retitle(title));
        if task.title.is_empty() {
            return Err(Error::usage("a task needs a title", "give --title some words"));
        }
        let mut priority = Some(Priority(task.priority));
        set_one(&mut priority, "priority", &self.priority)?;
        task.priority = priority.map_or(task::DEFAULT_PRIORITY, |Priority(priority)| priority);
        task.goal = self.goal.clone().unwrap_or(task.goal);
        task.qa = self.qa.unwrap_or(task.qa);
        set_list(&mut task.criteria, "criterion", &self.criteria)?;
        set_list(&mut task.needs, "needs", &self.needs)?;
        set_list(&mut task.writes, "writes", &self.writes)?;
        set_list(&mut task.must_not_touch, "must-not-touch", &self.must_not_touch)?;
        set_list(&mut task.checks, "check", &self.checks)?;
        set_one(&mut task.parent, "parent", &self.parent)?;
        set_one(&mut task.role, "role", &self.role)?;
        set_one(&mut task.workflow, "workflow", &self.workflow)?;
        set_list(&mut task.contracts, "contract", &self.contracts)?;
        set_one(&mut task.repo, "repo", &self.repo)?;
        set_one(&mut task.ticket, "ticket", &self.ticket)?;
        Ok(task)
    }
}
