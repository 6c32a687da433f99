//! Records in the real store. The conductor has one connection, and each command opens its own.

use anyhow::{Result, ensure};
use fleetlane_core::event::Event;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::graph::{Node, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::Lane;
use fleetlane_core::step::{Observation, Refusal};
use fleetlane_core::task::Task;
use fleetlane_store::Store;
use jiff::Timestamp;
use tempfile::TempDir;

use super::{Order, Records, Writer};

/// How often the conductor's cached fleet is held against the file, which is slow.
const READS_PER_COMPARISON: u32 = 16;

pub struct Sqlite {
    store: Store,
    fleet: Fleet,
    reads: u32,
    folder: TempDir,
}

fn open(folder: &TempDir) -> Result<Store> {
    Ok(Store::open(&folder.path().join("store"))?)
}

impl Sqlite {
    pub fn new() -> Result<Self> {
        // Each commit waits for the disk, unless the file is in memory.
        let folder = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new())?;
        Ok(Self { store: open(&folder)?, fleet: Fleet::default(), reads: 0, folder })
    }

    fn read_fleet(&mut self) -> Result<()> {
        self.fleet = self.store.read()?.fleet()?.clone();
        self.reads += 1;
        if self.reads.is_multiple_of(READS_PER_COMPARISON) {
            let stored = format!("{:?}", open(&self.folder)?.read()?.fleet()?);
            ensure!(stored == format!("{:?}", self.fleet), "the stored fleet is not the one that the conductor has");
        }
        Ok(())
    }
}

impl Records for Sqlite {
    fn step(&mut self, by: Writer, seen: Vec<Observation>, now: Timestamp) -> Result<Result<Vec<Event>, Refusal>> {
        let mut own = (by == Writer::Command).then(|| open(&self.folder)).transpose()?;
        let mut txn = own.as_mut().unwrap_or(&mut self.store).write()?;
        let cursor = txn.last_cursor()?;
        if let Err(refusal) = txn.step(seen, now)? {
            return Ok(Err(refusal));
        }
        let events = txn.events_after(cursor)?.into_iter().map(|(_, event)| event).collect();
        if by == Writer::Doomed {
            drop(txn);
        } else {
            txn.commit()?;
        }
        self.read_fleet()?;
        Ok(Ok(events))
    }

    fn edit(&mut self, order: Order) -> Result<Vec<TaskId>> {
        let txn = self.store.write()?;
        let tasks = txn.edit(Timestamp::UNIX_EPOCH, |edit| order.apply(edit))?;
        txn.commit()?;
        Ok(tasks)
    }

    fn reopen(&mut self) -> Result<()> {
        self.store = open(&self.folder)?;
        self.read_fleet()
    }

    fn fleet(&self) -> &Fleet {
        &self.fleet
    }

    fn lane(&mut self, task: &TaskId) -> Result<Option<Lane>> {
        Ok(self.store.read()?.lane(task)?)
    }

    fn task(&mut self, task: &TaskId) -> Result<Option<Task>> {
        Ok(self.store.read()?.task(task)?)
    }

    fn nodes(&mut self) -> Result<Vec<Node>> {
        Ok(self.store.read()?.nodes()?)
    }

    fn ready(&mut self) -> Result<Vec<Node>> {
        Ok(self.store.read()?.ready(None)?)
    }

    fn open_with_ticket(&mut self, ticket: &str) -> Result<u32> {
        Ok(self.store.read()?.open_with_ticket(ticket)?.len() as u32)
    }
}
