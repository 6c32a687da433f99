//! Lanes, trials, inquiries, worktrees and intents, and the step that changes them.

use fleetlane_core::fleet::Fleet;
use fleetlane_core::id::{IntentId, TaskId, TrialId, WorktreeId};
use fleetlane_core::lane::Lane;
use fleetlane_core::step::{Observation, Refusal, steps};
use fleetlane_core::table::Table;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, Txn, json};

impl Txn<'_> {
    /// All that is under way. It is read again only if another process has changed it.
    pub fn fleet(&mut self) -> Result<&Fleet> {
        self.refresh()?;
        Ok(&self.cache.fleet)
    }

    /// `fleet`, for callers that also query while they hold it.
    pub fn with_fleet(&mut self) -> Result<(&Self, &Fleet)> {
        self.refresh()?;
        Ok((self, &self.cache.fleet))
    }

    /// A lane, open or closed.
    pub fn lane(&self, task: &TaskId) -> Result<Option<Lane>> {
        self.record("SELECT json FROM lanes WHERE task = ?", [task.as_str()])
    }

    /// Decides, and stores the records, the log entries and the intents together. After a refusal, do not commit.
    pub fn step(&mut self, observations: Vec<Observation>, now: Timestamp) -> Result<Result<(), Refusal>> {
        let revision = self.refresh()? + 1;
        self.cache.revision = None;
        self.revision = None;
        self.has_stepped = true;
        let mut fleet = std::mem::take(&mut self.cache.fleet);
        let events = match steps(&mut fleet, observations, now) {
            Ok(events) => events,
            Err(refusal) => return Ok(Err(refusal)),
        };
        self.append(&events)?;
        self.save(&mut fleet, now)?;
        self.set_meta("revision", &revision)?;
        self.cache.fleet = fleet;
        self.revision = Some(revision);
        Ok(Ok(()))
    }

    fn refresh(&mut self) -> Result<u64> {
        if let Some(revision) = self.revision {
            return Ok(revision);
        }
        let revision = self.meta("revision")?.unwrap_or(0);
        if self.cache.revision != Some(revision) {
            let lanes = self.rows("SELECT json FROM lanes WHERE open", [], |row| json::<Lane>(row, 0))?;
            self.cache.fleet = Fleet {
                lanes: lanes.into_iter().map(|lane| (lane.task.clone(), lane)).collect(),
                trials: self.load_table("trials", TrialId)?,
                inquiries: self.load_table("inquiries", TrialId)?,
                worktrees: self.load_table("worktrees", WorktreeId)?,
                intents: self.load_table("intents", IntentId)?,
                common: self.meta("common")?.unwrap_or_default(),
            };
            // After a step, what was read may still be rolled back.
            *(if self.has_stepped { &mut self.revision } else { &mut self.cache.revision }) = Some(revision);
        }
        Ok(revision)
    }

    fn save(&self, fleet: &mut Fleet, now: Timestamp) -> Result<()> {
        for task in fleet.lanes.take_touched() {
            let Some(lane) = fleet.lanes.get(&task) else { continue };
            let open = !(lane.is_finished() && fleet.is_settled(lane));
            self.execute("REPLACE INTO lanes VALUES (?, ?, ?)", (task.as_str(), open, serde_json::to_string(lane)?))?;
            self.edit(now, |edit| edit.set_status(&task, lane.status()))?;
            if !open {
                fleet.lanes.forget(&task);
            }
        }
        self.save_table("trials", &mut fleet.trials, |id| id.0)?;
        self.save_table("inquiries", &mut fleet.inquiries, |id| id.0)?;
        self.save_table("worktrees", &mut fleet.worktrees, |id| id.0)?;
        self.save_table("intents", &mut fleet.intents, |id| id.0)?;
        self.set_meta("common", &fleet.common)
    }

    fn load_table<K: Ord, V: DeserializeOwned>(&self, name: &str, key: fn(u64) -> K) -> Result<Table<K, V>> {
        let read = |row: &rusqlite::Row| Ok((key(row.get::<_, i64>(0)?.cast_unsigned()), json(row, 1)?));
        Ok(self.rows(&format!("SELECT id, json FROM {name}"), [], read)?.into_iter().collect())
    }

    fn save_table<K: Ord + Clone, V: Serialize>(
        &self,
        name: &str,
        table: &mut Table<K, V>,
        number: fn(&K) -> u64,
    ) -> Result<()> {
        for key in table.take_touched() {
            let id = number(&key).cast_signed();
            match table.get(&key) {
                Some(row) => {
                    self.execute(&format!("REPLACE INTO {name} VALUES (?, ?)"), (id, serde_json::to_string(row)?))?
                }
                None => self.execute(&format!("DELETE FROM {name} WHERE id = ?"), [id])?,
            }
        }
        Ok(())
    }
}
