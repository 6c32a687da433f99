//! Stores, tasks and claims for the tests.

use std::path::PathBuf;

use fleetlane_core::config::Config;
use fleetlane_core::decision::{Choice, Decision};
use fleetlane_core::graph::{Admission, Admitted, Entry, Failure, Intake, Rejection, Source, Wanted};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Claim, Gates, Retry};
use fleetlane_core::step::Observation;
use fleetlane_core::task::{Status, Task};
use fleetlane_core::workflow::Workflow;
use fleetlane_store::{Store, Txn};
use jiff::Timestamp;
use tempfile::TempDir;

pub const NOW: Timestamp = Timestamp::UNIX_EPOCH;

/// Where a store is, or will be.
pub struct Place(TempDir);

impl Place {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("store")
    }

    pub fn open(&self) -> Store {
        Store::open(&self.path()).unwrap()
    }

    pub fn raw(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path()).unwrap()
    }
}

pub fn id(text: &str) -> TaskId {
    text.parse().unwrap()
}

pub fn task(name: &str, needs: &[&str]) -> Task {
    Task { needs: needs.iter().map(|need| id(need)).collect(), ..Task::titled(id(name), name).as_is() }
}

pub fn admit(txn: &Txn, tasks: impl IntoIterator<Item = Task>) -> Result<Vec<Admitted>, Rejection> {
    let batch = tasks.into_iter().map(|task| Entry::new(task, Wanted::Queued)).collect();
    Ok(admit_from(txn, batch, Intake::Operator)?.results.into_iter().map(|(_, result)| result).collect())
}

pub fn admit_from(txn: &Txn, batch: Vec<Entry>, intake: Intake) -> Result<Admission, Rejection> {
    txn.edit(NOW, |edit| edit.admit(batch, intake)).map_err(|failure| match failure {
        Failure::Rejected(rejection) => rejection,
        other => panic!("{other}"),
    })
}

pub fn set_status(txn: &Txn, task: &TaskId, status: Status) {
    txn.edit(NOW, |edit| edit.set_status(task, status)).unwrap();
}

pub fn decision(choice: Choice) -> Decision {
    Decision { choice, by: "the operator".into(), at: NOW, why: "it is better so".into() }
}

pub fn gates(txn: &Txn, task: &TaskId) -> Box<Gates> {
    let config = Config::parse("checks = ['test']\nreviewers = []\n[roles.builder]\nagent = 'claude'").unwrap();
    let (text, is_parent) = (txn.task(task).unwrap().unwrap(), !txn.children(task).unwrap().is_empty());
    let workflow = Workflow::of(&text, is_parent, |name| Workflow::built_in(name).ok_or(())).unwrap();
    Box::new(Gates::new(&config, &text, workflow).unwrap())
}

pub fn claim(txn: &Txn, name: &str) -> Observation {
    let node = txn.node(&id(name)).unwrap().unwrap();
    let (gates, earlier) = (*gates(txn, &node.id), txn.lane(&node.id).unwrap());
    Observation::Claim(Box::new(Claim { node, gates, ancestors: Vec::new(), earlier, excuse: None }))
}

pub fn retry(txn: &Txn, task: &TaskId) -> Observation {
    Observation::Retry(task.clone(), gates(txn, task), Retry::Again { note: None }, decision(Choice::Retry))
}

/// A parent without criteria.
pub fn folder(name: &str, needs: &[&str]) -> Task {
    Task { criteria: Vec::new(), ..task(name, needs) }
}

pub fn under(parent: &str, task: Task) -> Task {
    Task { parent: Some(id(parent)), ..task }
}
