//! What every way into the graph has in common: reading text, refusing what may not be stored, and storing the rest.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use fleetlane_core::decision::{Choice, Decision};
use fleetlane_core::graph::{Admission, Edit, Entry, Failure, Intake};
use fleetlane_core::id::TaskId;
use fleetlane_core::mandate::Mandate;
use fleetlane_core::step::Observation;
use fleetlane_core::task::{MAX_TASK_BYTES, Task};
use fleetlane_git::Repo;
use fleetlane_jobs::Secrets;
use fleetlane_store::Txn;
use jiff::Timestamp;

use crate::home::decide;
use crate::{Error, Result, mandate};

pub(crate) type GraphFailure = Failure<fleetlane_store::Error>;

pub(crate) fn text(name: &str, bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        Error::usage(format!("{name}: line {line}: it is not UTF-8"), "save the file as UTF-8")
    })
}

/// The text of a file that is at most one task.
pub(crate) fn read_small(path: &Path) -> Result<String> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    let read = File::open(path).and_then(|file| file.take(MAX_TASK_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::usage(format!("{name}: {error}"), "name a file that can be read"))? as u64
        > MAX_TASK_BYTES
    {
        return Err(too_large(&name));
    }
    let text = text(&name, bytes)?;
    vet(&name, [text.as_str()]).map(|()| text)
}

/// Refuses text that is too large for one task, or that holds a secret.
pub(crate) fn vet<'a>(name: &dyn std::fmt::Display, texts: impl IntoIterator<Item = &'a str>) -> Result<()> {
    static SECRETS: LazyLock<Secrets> = LazyLock::new(Secrets::of_this_process);
    let mut bytes = 0;
    for text in texts {
        bytes += text.len() as u64;
        if let Some(variable) = SECRETS.find(text.as_bytes()) {
            return Err(Error::usage(
                format!("{name} holds the value of {variable}, which looks like a secret"),
                format!(
                    "write ${variable} there, and add it to `pass_env`; if it is no secret, unset it for this command"
                ),
            ));
        }
    }
    if bytes > MAX_TASK_BYTES { Err(too_large(name)) } else { Ok(()) }
}

fn too_large(name: &dyn std::fmt::Display) -> Error {
    Error::usage(format!("{name} is larger than 1 MiB"), "commit the long part as a file, and name that in the task")
}

pub(crate) fn reason(why: &str) -> Result<&str> {
    if why.trim().is_empty() { Err(Error::usage("a decision needs its reason", "say it with --why")) } else { Ok(why) }
}

/// The operator's word, for the record.
pub(crate) fn decision(repo: &Repo, choice: Choice, why: &str) -> Decision {
    let why = Secrets::of_this_process().redact_text(why);
    let operator = repo.committer().map_or("the operator".to_owned(), |(name, _)| name);
    let by = if mandate::current().is_some() { format!("an agent of {operator}") } else { operator };
    Decision { choice, by, at: Timestamp::now(), why }
}

/// Changes the graph for the operator. A held lane whose task gains a queued child makes way for that child.
pub(crate) fn edit<T>(
    txn: &mut Txn,
    repo: &Repo,
    change: impl FnOnce(&mut Edit<Txn>) -> Result<T, GraphFailure>,
) -> Result<Result<T, GraphFailure>> {
    let edited = txn.edit(Timestamp::now(), |edit| Ok::<_, GraphFailure>((change(edit)?, edit.overtaken()?)));
    let (result, overtaken) = match edited {
        Ok(edited) => edited,
        Err(failure) => return Ok(Err(failure)),
    };
    for task in overtaken {
        mandate::require(Mandate::Retry, &format!("giving up the lane of {task}"))?;
        let decision = decision(repo, Choice::Rework, "new children do the work");
        decide(txn, vec![Observation::Decide(task, decision)])?;
    }
    Ok(Ok(result))
}

/// Adds or changes the operator's own tasks. `origins` tell where each was written.
pub(crate) fn admit(
    txn: &mut Txn,
    repo: &Repo,
    entries: Vec<Entry>,
    origins: &[(TaskId, String)],
) -> Result<Admission> {
    entries.iter().try_for_each(|entry| mandate::require_for_a_change(txn, &entry.task))?;
    edit(txn, repo, |edit| edit.admit(entries, Intake::Operator))?.map_err(|failure| blame(failure, origins))
}

/// Names the files or the lines of the tasks that are at fault.
pub(crate) fn blame(failure: GraphFailure, origins: &[(TaskId, impl std::fmt::Display)]) -> Error {
    let Failure::Rejected(rejection) = &failure else { return failure.into() };
    let tasks = rejection.tasks();
    let is_culprit = |id: &TaskId| tasks.iter().any(|task| task.as_str().to_lowercase() == id.as_str().to_lowercase());
    let places: String = origins.iter().filter(|(id, _)| is_culprit(id)).map(|(_, at)| format!("\n{at}")).collect();
    Error::usage(format!("{rejection}{places}"), rejection.hint())
}

pub(crate) fn text_of(txn: &Txn, id: &TaskId) -> Result<Task> {
    fleetlane_core::graph::Source::task(txn, id)?.ok_or_else(|| Error::no_such_task(id))
}
