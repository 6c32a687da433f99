//! Stores, tasks and claims for the tests.

use std::path::PathBuf;

use fleetlane_core::config::Config;
use fleetlane_core::graph::{Admitted, Entry, Rejection, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::Gates;
use fleetlane_core::step::Observation;
use fleetlane_core::task::Task;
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
    txn.admit(tasks.into_iter().map(|task| Entry { task, draft: false }).collect()).unwrap()
}

pub fn gates(txn: &Txn, task: &TaskId) -> Box<Gates> {
    let config = Config::parse("checks = ['test']\nreviewers = []\n[roles.builder]\nagent = 'claude'").unwrap();
    Box::new(Gates::new(&config, &txn.task(task).unwrap().unwrap()).unwrap())
}

pub fn claim(txn: &Txn, name: &str) -> Observation {
    Observation::Claim(Box::new(txn.node(&id(name)).unwrap().unwrap()), gates(txn, &id(name)))
}
