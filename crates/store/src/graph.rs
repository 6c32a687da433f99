//! Tasks and their edges.

use fleetlane_core::graph::{Admitted, Changes, Edit, Entry, Node, Rejection, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::task::{Status, Task};
use rusqlite::Row;

use crate::{Error, Result, Txn, text, word};

macro_rules! nodes {
    ($rest:literal) => {
        concat!("SELECT number, id, title, status, priority, needs, unmet, chain FROM tasks ", $rest)
    };
}

fn read_node(row: &Row) -> Result<Node> {
    Ok(Node {
        number: row.get::<_, i64>(0)?.cast_unsigned(),
        id: word(text(row, 1)?)?,
        title: row.get(2)?,
        status: word(text(row, 3)?)?,
        priority: row.get(4)?,
        needs: text(row, 5)?.split_whitespace().map(word).collect::<Result<_>>()?,
        unmet: row.get(6)?,
        chain: row.get(7)?,
    })
}

impl Source for Txn<'_> {
    type Error = Error;

    fn node(&self, id: &TaskId) -> Result<Option<Node>> {
        Ok(self.rows(nodes!("WHERE id = ?"), [id.as_str()], read_node)?.pop())
    }

    fn task(&self, id: &TaskId) -> Result<Option<Task>> {
        self.record("SELECT json FROM texts JOIN tasks USING (number) WHERE id = ?", [id.as_str()])
    }

    fn dependents(&self, id: &TaskId) -> Result<Vec<TaskId>> {
        self.rows("SELECT task FROM needs WHERE need = ?", [id.as_str()], |row| word(text(row, 0)?))
    }

    fn last_number(&self) -> Result<u64> {
        let last = self.rows("SELECT max(number) FROM tasks", [], |row| Ok(row.get::<_, Option<i64>>(0)?))?;
        Ok(last.into_iter().flatten().sum::<i64>().cast_unsigned())
    }
}

impl Txn<'_> {
    /// Every task, oldest first.
    pub fn nodes(&self) -> Result<Vec<Node>> {
        self.rows(nodes!("ORDER BY number"), [], read_node)
    }

    /// The ready tasks, in the order of `Node::rank`.
    pub fn ready(&self, limit: Option<u32>) -> Result<Vec<Node>> {
        let limit = limit.map_or(-1, i64::from);
        self.rows(nodes!("WHERE ready ORDER BY priority, chain DESC, number LIMIT ?"), [limit], read_node)
    }

    /// The ready tasks that are in the scope of a `run`, in the same order.
    pub fn due(&self) -> Result<Vec<Node>> {
        self.rows(nodes!("WHERE ready AND wanted ORDER BY priority, chain DESC, number"), [], read_node)
    }

    /// The queued tasks that are in no run's scope.
    pub fn unwanted(&self) -> Result<Vec<TaskId>> {
        self.rows("SELECT id FROM tasks WHERE status = 'queued' AND NOT wanted", [], |row| word(text(row, 0)?))
    }

    pub fn is_wanted(&self, id: &TaskId) -> Result<bool> {
        Ok(!self.rows("SELECT 1 FROM tasks WHERE id = ? AND wanted", [id.as_str()], |_| Ok(()))?.is_empty())
    }

    /// Puts tasks in the scope that every conductor serves.
    pub fn want<'i>(&self, ids: impl IntoIterator<Item = &'i TaskId>) -> Result<()> {
        ids.into_iter()
            .try_for_each(|id| self.execute("UPDATE tasks SET wanted = 1 WHERE id = ? AND NOT wanted", [id.as_str()]))
    }

    pub fn want_nothing(&self) -> Result<()> {
        self.execute("UPDATE tasks SET wanted = 0 WHERE wanted", [])
    }

    /// The queued tasks that are in a run's scope.
    pub fn wanted(&self) -> Result<Vec<TaskId>> {
        self.rows("SELECT id FROM tasks WHERE status = 'queued' AND wanted", [], |row| word(text(row, 0)?))
    }

    pub fn admit(&self, batch: Vec<Entry>) -> Result<Result<Vec<Admitted>, Rejection>> {
        let mut edit = Edit::new(self);
        let admitted = edit.admit(batch)?;
        if admitted.is_ok() {
            self.save_graph(&edit.finish())?;
        }
        Ok(admitted)
    }

    pub fn set_status(&self, id: &TaskId, status: Status) -> Result<()> {
        let mut edit = Edit::new(self);
        edit.set_status(id, status)?;
        self.save_graph(&edit.finish())
    }

    fn save_graph(&self, changes: &Changes) -> Result<()> {
        for task in &changes.tasks {
            let id = task.id.as_str();
            for old in self.node(&task.id)?.into_iter().flat_map(|node| node.needs) {
                self.execute("DELETE FROM needs WHERE need = ? AND task = ?", (old.as_str(), id))?;
            }
            for need in &task.needs {
                self.execute("INSERT INTO needs VALUES (?, ?)", (need.as_str(), id))?;
            }
            if let Some(node) = changes.nodes.get(&task.id) {
                self.execute(
                    "REPLACE INTO texts VALUES (?, ?)",
                    (node.number.cast_signed(), serde_json::to_string(task)?),
                )?;
            }
        }
        for node in changes.nodes.values() {
            let needs = node.needs.iter().map(TaskId::as_str).collect::<Vec<_>>().join(" ");
            let (number, id, status) = (node.number.cast_signed(), node.id.as_str(), node.status.as_str());
            self.execute(
                "INSERT INTO tasks (number, id, title, status, priority, needs, unmet, chain, ready)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
                 ON CONFLICT (number) DO UPDATE
                 SET title = ?3, status = ?4, priority = ?5, needs = ?6, unmet = ?7, chain = ?8, ready = ?9",
                (number, id, &node.title, status, node.priority, needs, node.unmet, node.chain, node.is_ready()),
            )?;
        }
        Ok(())
    }
}
