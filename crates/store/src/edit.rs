//! Changing tasks and their edges.

use fleetlane_core::event::Event;
use fleetlane_core::graph::{Changes, Edit, Marks, Node, Notice};
use fleetlane_core::id::TaskId;
use fleetlane_core::task::Status;
use jiff::Timestamp;

use crate::{Error, Result, Txn};

impl Txn<'_> {
    /// Saves what `change` has done to the graph, if it succeeds.
    pub fn edit<T, E: From<Error>>(
        &self,
        now: Timestamp,
        change: impl FnOnce(&mut Edit<Self>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut edit = Edit::new(self);
        let result = change(&mut edit)?;
        self.save_graph(edit.finish(), now)?;
        Ok(result)
    }

    fn save_graph(&self, Changes { nodes, texts, notices }: Changes, now: Timestamp) -> Result<()> {
        let mut insert = self.sql.prepare_cached("REPLACE INTO texts VALUES (?, ?)")?;
        for (number, task) in &texts {
            insert.execute((number.cast_signed(), serde_json::to_string(task)?))?;
        }
        self.save_nodes(&nodes)?;
        self.save_index("needs", "need", &nodes, |node| node.needs.iter().map(TaskId::to_string).collect())?;
        self.save_index("likenesses", "likeness", &nodes, |node| {
            if node.status.is_finished() { Vec::new() } else { node.likenesses().into_iter().flatten().collect() }
        })?;
        let event = |Notice { task, kind, text }| Event { at: now, task: Some(task), kind, text };
        self.append(&notices.into_iter().map(event).collect::<Vec<_>>())
    }

    fn save_nodes(&self, nodes: &[(Option<Node>, Node)]) -> Result<()> {
        if nodes.is_empty() {
            return Ok(());
        }
        // A run's scope is for what was approved, so a task leaves it when it becomes a draft or is cancelled.
        let mut upsert = self.sql.prepare_cached(
            "INSERT INTO tasks (number, id, title, status, priority, needs, parent, ticket, has_criteria, claimed,
                                marks, unmet, children, open_children, chain, reach, ready)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17)
             ON CONFLICT (number) DO UPDATE
             SET (title, status, priority, needs, parent, ticket, has_criteria, claimed, marks, unmet, children,
                  open_children, chain, reach, ready, wanted)
               = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, wanted AND ?18)",
        )?;
        for (_, node) in nodes {
            let marks = (*node.marks != Marks::default()).then(|| serde_json::to_string(&node.marks)).transpose()?;
            upsert.execute(rusqlite::params![
                node.number.cast_signed(),
                node.id.as_str(),
                node.title,
                node.status.as_str(),
                node.priority,
                node.needs.iter().map(TaskId::as_str).collect::<Vec<_>>().join(" "),
                node.parent.as_ref().map(TaskId::as_str),
                node.ticket,
                node.has_criteria,
                node.claimed,
                marks,
                node.unmet,
                node.children,
                node.open_children,
                node.chain,
                node.reach,
                node.is_ready(),
                !matches!(node.status, Status::Draft | Status::Cancelled),
            ])?;
        }
        Ok(())
    }

    /// Brings a table of keys and tasks in line with what `keys` says of each node.
    fn save_index(
        &self,
        table: &str,
        column: &str,
        nodes: &[(Option<Node>, Node)],
        keys: impl Fn(&Node) -> Vec<String>,
    ) -> Result<()> {
        let (mut gone, mut added) = (Vec::new(), Vec::new());
        for (stored, node) in nodes {
            let (old, new) = (stored.as_ref().map(&keys).unwrap_or_default(), keys(node));
            if old != new {
                gone.extend(old.into_iter().map(|key| (key, node.id.as_str())));
                added.extend(new.into_iter().map(|key| (key, node.id.as_str())));
            }
        }
        // In the table's own order, a large batch fills one page after another.
        added.sort_unstable();
        let delete = format!("DELETE FROM {table} WHERE {column} = ? AND task = ?");
        for (sql, rows) in [(delete, gone), (format!("INSERT OR IGNORE INTO {table} VALUES (?, ?)"), added)] {
            if !rows.is_empty() {
                let mut statement = self.sql.prepare_cached(&sql)?;
                rows.into_iter().try_for_each(|row| statement.execute(row).map(drop))?;
            }
        }
        Ok(())
    }
}
