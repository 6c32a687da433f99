//! Reading tasks and their edges.

use fleetlane_core::graph::{Node, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::task::Task;
use rusqlite::{Params, Row};

use crate::{Error, Result, Txn, json, maybe, text, word};

macro_rules! nodes {
    ($also:literal, $rest:literal) => {
        concat!(
            "SELECT number, id, title, status, priority, needs, parent, ticket, has_criteria, claimed, marks,
                    unmet, children, open_children, chain, reach",
            $also,
            " FROM tasks ",
            $rest
        )
    };
    ($rest:literal) => {
        nodes!("", $rest)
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
        parent: maybe(row, 6)?.map(word).transpose()?,
        ticket: row.get(7)?,
        has_criteria: row.get(8)?,
        claimed: row.get(9)?,
        marks: maybe(row, 10)?.map(serde_json::from_str).transpose()?.unwrap_or_default(),
        unmet: row.get(11)?,
        children: row.get(12)?,
        open_children: row.get(13)?,
        chain: row.get(14)?,
        reach: row.get(15)?,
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
        self.ids("SELECT task FROM needs WHERE need = ?", [id.as_str()])
    }

    fn children(&self, id: &TaskId) -> Result<Vec<TaskId>> {
        self.ids("SELECT id FROM tasks WHERE parent = ? ORDER BY number", [id.as_str()])
    }

    fn alike(&self, likeness: &str) -> Result<Vec<TaskId>> {
        self.ids("SELECT task FROM likenesses WHERE likeness = ?", [likeness])
    }

    fn last_number(&self) -> Result<u64> {
        self.number("SELECT coalesce(max(number), 0) FROM tasks").map(i64::cast_unsigned)
    }
}

impl Txn<'_> {
    /// Every task, oldest first.
    pub fn nodes(&self) -> Result<Vec<Node>> {
        self.rows(nodes!("ORDER BY number"), [], read_node)
    }

    /// Every task with its text, oldest first and one at a time, until `take` says that it has had enough.
    pub fn each_task(&self, mut take: impl FnMut(Node, Task) -> bool) -> Result<()> {
        let mut statement = self.sql.prepare(nodes!(", json", "JOIN texts USING (number) ORDER BY number"))?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()?
            && take(read_node(row)?, json(row, 16)?)
        {}
        Ok(())
    }

    /// Those whose ids begin so, in any case.
    pub fn beginning_with(&self, text: &str) -> Result<Vec<Node>> {
        self.rows(nodes!("WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id"), [text], read_node)
    }

    /// The newest of the unfinished tasks.
    pub fn newest_open(&self, limit: u32) -> Result<Vec<Node>> {
        self.rows(nodes!("WHERE status NOT IN ('done', 'cancelled') ORDER BY number DESC LIMIT ?"), [limit], read_node)
    }

    pub fn drafts(&self) -> Result<Vec<TaskId>> {
        self.ids("SELECT id FROM tasks WHERE status = 'draft' ORDER BY number", [])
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

    /// The unfinished tasks that name a ticket or have it from an ancestor. An open parent stands for its children.
    pub fn open_with_ticket(&self, ticket: &str) -> Result<Vec<Node>> {
        let sql = nodes!(
            "WHERE status NOT IN ('done', 'cancelled') AND id IN (
                WITH RECURSIVE heirs (id, status) AS (
                    SELECT id, status FROM tasks WHERE ticket = ?
                    UNION ALL
                    SELECT tasks.id, tasks.status FROM heirs JOIN tasks ON parent = heirs.id COLLATE BINARY
                    WHERE ticket IS NULL AND heirs.status IN ('done', 'cancelled')
                ) SELECT id FROM heirs
            )"
        );
        self.rows(sql, [ticket], read_node)
    }

    pub(crate) fn ids(&self, sql: &str, params: impl Params) -> Result<Vec<TaskId>> {
        self.rows(sql, params, |row| word(text(row, 0)?))
    }
}
