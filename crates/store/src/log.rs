//! The append-only log. An entry's cursor is its place in it.

use fleetlane_core::event::{Event, EventKind};
use fleetlane_core::id::TaskId;
use rusqlite::Row;

use crate::{Result, Txn, json};

fn read_event(row: &Row) -> Result<(i64, Event)> {
    Ok((row.get(0)?, json(row, 1)?))
}

impl Txn<'_> {
    pub fn last_cursor(&self) -> Result<i64> {
        self.number("SELECT coalesce(max(cursor), 0) FROM events")
    }

    pub fn events_after(&self, cursor: i64) -> Result<Vec<(i64, Event)>> {
        self.rows("SELECT cursor, json FROM events WHERE cursor > ? ORDER BY cursor", [cursor], read_event)
    }

    /// At most `limit` of them: of these tasks, or of all.
    pub fn some_events_after(&self, cursor: i64, tasks: Option<&[TaskId]>, limit: u32) -> Result<Vec<(i64, Event)>> {
        let Some(tasks) = tasks else {
            let sql = "SELECT cursor, json FROM events WHERE cursor > ? ORDER BY cursor LIMIT ?";
            return self.rows(sql, (cursor, limit), read_event);
        };
        let sql = "SELECT cursor, json FROM events INDEXED BY events_of_task
                   WHERE task IN (SELECT value FROM json_each(?)) AND cursor > ? ORDER BY cursor LIMIT ?";
        self.rows(sql, (serde_json::to_string(tasks)?, cursor, limit), read_event)
    }

    /// The operator's answers between two cursors.
    pub fn decisions(&self, after: i64, until: Option<i64>) -> Result<Vec<Event>> {
        use EventKind::{Cancelled, Decided, Retried, Skipped};
        self.events_of_kinds(&[Decided, Retried, Skipped, Cancelled], after, until)
    }

    pub fn events_of_kinds(&self, kinds: &[EventKind], after: i64, until: Option<i64>) -> Result<Vec<Event>> {
        let sql = "SELECT json FROM events WHERE cursor > ? AND cursor <= ?
                   AND json ->> 'kind' IN (SELECT value FROM json_each(?)) ORDER BY cursor";
        self.rows(sql, (after, until.unwrap_or(i64::MAX), serde_json::to_string(kinds)?), |row| json(row, 0))
    }

    pub fn events_of(&self, task: &TaskId) -> Result<Vec<(i64, Event)>> {
        self.rows("SELECT cursor, json FROM events WHERE task = ? ORDER BY cursor", [task.as_str()], read_event)
    }

    pub fn append(&self, events: &[Event]) -> Result<()> {
        for event in events {
            let task = event.task.as_ref().map(TaskId::as_str);
            self.execute("INSERT INTO events (task, json) VALUES (?, ?)", (task, serde_json::to_string(event)?))?;
        }
        Ok(())
    }
}
