//! `add`: tasks from words, files and folders.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use fleetlane_core::graph::{Admitted, Entry, Rejection, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::Gates;
use fleetlane_core::paths::Pattern;
use fleetlane_core::task::{self, MAX_TASK_BYTES, Task};
use fleetlane_jobs::Secrets;
use fleetlane_store::Txn;
use serde::Serialize;

use crate::view::{TaskView, Viewer};
use crate::{Error, Home, Result};

#[derive(Clone, Debug, Default)]
pub struct Add {
    /// One argument with a space in it, or paths.
    pub inputs: Vec<String>,
    pub draft: bool,
    pub as_is: bool,
    pub id: Option<TaskId>,
    pub needs: Vec<TaskId>,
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
    if words.is_none() && (request.id.is_some() || !request.needs.is_empty() || !request.writes.is_empty()) {
        return Err(Error::usage(
            "--id, --needs and --writes go with words",
            "in a file, put them in its front matter",
        ));
    }
    let files = if words.is_some() { Vec::new() } else { read_files(&request.inputs)? };
    let data = home.data.clone();
    let config = files.iter().any(|(_, task)| task.role.is_some()).then(|| home.config().ok()).flatten();
    home.change(|txn| {
        let (paths, mut tasks): (Vec<PathBuf>, Vec<Task>) = files.into_iter().unzip();
        tasks.extend(words.map(|words| from_words(txn, words, request)).transpose()?);
        let tasks: Vec<_> = tasks.into_iter().map(|task| if request.as_is { task.as_is() } else { task }).collect();
        let warning = |task: &Task| Gates::new(config.as_ref()?, task).err().map(|error| error.to_string());
        let warnings: Vec<_> = tasks.iter().map(warning).collect();
        let (ids, results) = admit(txn, tasks, request.draft, &paths)?;
        let views = Viewer::new(txn.with_fleet()?, &data)?.tasks(&ids)?;
        let added = results.into_iter().zip(warnings).zip(views);
        Ok(added.map(|((result, warning), task)| Added { result, warning, task }).collect())
    })
}

/// `paths` are the files that the tasks came from, if any.
pub(super) fn admit(
    txn: &Txn,
    tasks: Vec<Task>,
    draft: bool,
    paths: &[PathBuf],
) -> Result<(Vec<TaskId>, Vec<Admitted>)> {
    let ids: Vec<TaskId> = tasks.iter().map(|task| task.id.clone()).collect();
    let results = txn.admit(tasks.into_iter().map(|task| Entry { task, draft }).collect())?.map_err(|rejection| {
        let (culprit, hint) = match &rejection {
            Rejection::Twice(id) => {
                (Some(id), "give one of them another id; ids that differ only in case are the same")
            }
            Rejection::UnknownNeed { task, .. } => (Some(task), "correct the id, or add that task in the same command"),
            Rejection::Cycle(_) => (None, "remove one of these needs"),
            Rejection::Frozen { task, .. } => (Some(task), "add the new text under another id"),
            Rejection::TooMany => (None, "add fewer tasks"),
        };
        let files = ids
            .iter()
            .zip(paths)
            .filter(|(id, _)| Some(*id) == culprit)
            .map(|(_, path)| format!("\n{}", path.display()));
        Error::usage(format!("nothing was added: {rejection}{}", files.collect::<String>()), hint)
    })?;
    Ok((ids, results))
}

/// The same words name the same task for as long as it is open, so that a command can be run again.
pub(super) fn from_words(txn: &Txn, words: &str, request: &Add) -> Result<Task> {
    vet("the task", words)?;
    let task =
        |id| Task { needs: request.needs.clone(), writes: request.writes.clone(), ..Task::from_words(id, words) };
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

fn vet(name: &str, text: &str) -> Result<()> {
    if text.len() as u64 > MAX_TASK_BYTES {
        return Err(too_large(name));
    }
    static SECRETS: std::sync::LazyLock<Secrets> = std::sync::LazyLock::new(Secrets::of_this_process);
    match SECRETS.find(text.as_bytes()) {
        Some(variable) => Err(Error::usage(
            format!("nothing was added: {name} holds the value of {variable}, which looks like a secret"),
            format!("write ${variable} there, and add it to `pass_env`; if it is no secret, unset it for this command"),
        )),
        None => Ok(()),
    }
}

fn too_large(name: &str) -> Error {
    Error::usage(
        format!("nothing was added: {name} is larger than 1 MiB"),
        "commit the long part as a file, and name that in the task",
    )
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
    let name = path.display().to_string();
    let refuse =
        |why: &dyn ToString, hint| Error::usage(format!("nothing was added: {name}: {}", why.to_string()), hint);
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_TASK_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| refuse(&error, "make the file readable"))? as u64 > MAX_TASK_BYTES {
        return Err(too_large(&name));
    }
    let text = String::from_utf8(bytes).map_err(|error| refuse(&error, "save the file as UTF-8"))?;
    vet(&name, &text)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    task::parse(&stem, &text).map_err(|error| refuse(&error, "correct the file; docs/tasks.md has the format"))
}
