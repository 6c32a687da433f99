//! `add`: tasks from words, files and folders.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fleetlane_core::graph::{Admitted, Entry, Source, Wanted};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::Gates;
use fleetlane_core::paths::Pattern;
use fleetlane_core::task::{self, Task};
use fleetlane_store::Txn;
use serde::Serialize;

use crate::home::read_config;
use crate::intake::{admit, read_small, vet};
use crate::view::{TaskView, Viewer};
use crate::workflows::Workflows;
use crate::{Error, Home, Result, repos};

#[derive(Clone, Debug, Default)]
pub struct Add {
    /// One argument with a space in it, or paths.
    pub inputs: Vec<String>,
    pub draft: bool,
    pub as_is: bool,
    pub id: Option<TaskId>,
    pub needs: Vec<TaskId>,
    pub parent: Option<TaskId>,
    pub repo: Option<String>,
    pub writes: Vec<Pattern>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Added {
    pub result: Admitted,
    /// What would keep it from being claimed.
    pub warning: Option<String>,
    #[serde(flatten)]
    pub task: TaskView,
}

/// The words that `inputs` are, if they are not ids or paths.
pub(super) fn words(inputs: &[String]) -> Option<&str> {
    match inputs {
        [one] if one.trim().contains(char::is_whitespace) => Some(one),
        _ => None,
    }
}

pub fn add(home: &mut Home, request: &Add) -> Result<Vec<Added>> {
    let words = words(&request.inputs).filter(|words| !Path::new(words).exists());
    let has_flags = request.id.is_some()
        || request.parent.is_some()
        || request.repo.is_some()
        || !request.needs.is_empty()
        || !request.writes.is_empty();
    if words.is_none() && has_flags {
        return Err(Error::usage(
            "--id, --needs, --parent, --repo and --writes go with words",
            "in a file, put them in its front matter",
        ));
    }
    let wanted = if request.draft { Wanted::Draft } else { Wanted::Queued };
    let entry = |task| Entry { as_is: request.as_is, ..Entry::new(task, wanted) };
    let added = match words {
        Some(words) => store(home, |txn| Ok(vec![(entry(from_words(txn, words, request)?), None)])),
        None => read_files(&request.inputs).and_then(|files| {
            store(home, |_| Ok(files.into_iter().map(|(path, task)| (entry(task), Some(path))).collect()))
        }),
    };
    added.map_err(|error| error.after("nothing was added"))
}

/// Adds tasks that are given as the texts of their files, each with its id.
pub fn add_texts(home: &mut Home, texts: &[(String, String)], draft: bool) -> Result<Vec<Added>> {
    let read = |(id, text): &(String, String)| {
        vet(id, [text.as_str()])?;
        let task = task::parse(id, text).map_err(|error| Error::usage(format!("{id}: {error}"), "correct its text"))?;
        Ok((Entry::new(task, if draft { Wanted::Draft } else { Wanted::Queued }), None))
    };
    store(home, |_| texts.iter().map(read).collect()).map_err(|error| error.after("nothing was added"))
}

/// Stores the operator's own tasks, each with the file that it came from.
pub(super) fn store(
    home: &mut Home,
    batch: impl FnOnce(&Txn) -> Result<Vec<(Entry, Option<PathBuf>)>>,
) -> Result<Vec<Added>> {
    let (repo, data) = (home.repo.clone(), home.data.clone());
    let config = std::cell::LazyCell::new(|| read_config(repo.root()).ok());
    let mut workflows = Workflows::new(repo.root());
    home.change_graph(|txn| {
        let (mut entries, mut origins, mut warnings) = (Vec::new(), Vec::new(), HashMap::new());
        for (entry, path) in batch(txn)? {
            let (task, path) = (&entry.task, path.map(|path| path.display().to_string()));
            if let (Some(name), Some(config)) = (&task.repo, task.repo.as_ref().and_then(|_| config.as_ref())) {
                repos::named(config, name).map_err(|error| error.after(path.as_deref().unwrap_or(task.id.as_str())))?;
            }
            if task.role.is_some() || task.workflow.is_some() {
                let at = path.clone().unwrap_or_else(|| task.id.to_string());
                let workflow = workflows.of(task, false).map_err(|error| error.after(&at))?;
                let unknown = config
                    .as_ref()
                    .filter(|_| task.repo.is_none())
                    .and_then(|config| Gates::new(config, task, workflow).err());
                warnings.extend(unknown.map(|unknown| (task.id.clone(), unknown.to_string())));
            }
            origins.extend(path.map(|path| (task.id.clone(), path)));
            entries.push(entry);
        }
        let results = admit(txn, &repo, entries, &origins)?.results;
        let views = Viewer::new(txn.with_fleet()?, &data)?.tasks(results.iter().map(|(id, _)| id))?;
        let added = |((id, result), task)| Added { result, warning: warnings.remove(&id), task };
        Ok(results.into_iter().zip(views).map(added).collect())
    })
}

/// The same words name the same task for as long as it is open, so that a command can be run again.
pub(super) fn from_words(txn: &Txn, words: &str, request: &Add) -> Result<Task> {
    vet(&"the task", [words])?;
    let task = |id| Task {
        needs: request.needs.clone(),
        parent: request.parent.clone(),
        repo: request.repo.clone(),
        writes: request.writes.clone(),
        ..Task::from_words(id, words)
    };
    if let Some(id) = &request.id {
        let is_other = txn.task(id)?.is_some_and(|stored| stored.goal != words);
        return if is_other {
            Err(Error::usage(format!("the id {id} is taken"), "choose another"))
        } else {
            Ok(task(id.clone()))
        };
    }
    let slug = TaskId::slug(words);
    let (mut id, mut number) = (slug.clone(), 1);
    while let Some(node) = txn.node(&id)? {
        if !node.status.is_finished() && txn.task(&id)? == Some(task(id.clone())) {
            break;
        }
        // Many tasks may begin with the same words, and the newest task's number is free at once.
        number = if number < 9 { number + 1 } else { u32::try_from(txn.last_number()?).unwrap_or(0).max(number) + 1 };
        id = slug.numbered(number);
    }
    Ok(task(id))
}

fn read_files(inputs: &[String]) -> Result<Vec<(PathBuf, Task)>> {
    let mut paths = Vec::new();
    for input in inputs {
        let path = Path::new(input);
        if path.is_dir() {
            let found = markdown_in(path)?;
            if found.is_empty() {
                return Err(Error::usage(format!("{input} has no Markdown files"), "a task file's name ends in .md"));
            }
            paths.extend(found);
        } else if path.exists() {
            paths.push(path.to_owned());
        } else {
            let hint =
                "name a task file or a folder, or describe a task in quotes: fleetlane add \"Fix the date test\"";
            return Err(Error::usage(format!("there is no file or folder {input}"), hint));
        }
    }
    let mut seen = std::collections::HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    paths.into_iter().map(|path| read_file(&path).map(|task| (path, task))).collect()
}

fn markdown_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_hidden =
        |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry)) {
        let path = entry.map_err(|error| Error::usage(error, "make the folder readable"))?.into_path();
        let ending = path.extension().unwrap_or_default();
        if (ending.eq_ignore_ascii_case("md") || ending.eq_ignore_ascii_case("markdown")) && !path.is_dir() {
            found.push(path);
        }
    }
    Ok(found)
}

fn read_file(path: &Path) -> Result<Task> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    task::parse(&stem, &read_small(path)?).map_err(|error| {
        Error::usage(format!("{}: {error}", path.display()), "correct the file; docs/tasks.md has the format")
    })
}
