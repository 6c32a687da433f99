//! Which tasks may be claimed: a run's scope, and a campaign's set.

use fleetlane_core::control::Campaign;
use fleetlane_core::id::TaskId;

use crate::{Result, Txn, json};

impl Txn<'_> {
    /// The queued tasks that are in no run's scope, and that no campaign shuts out.
    pub fn unwanted(&self) -> Result<Vec<TaskId>> {
        let sql = "SELECT id FROM tasks WHERE status = 'queued' AND NOT wanted";
        match self.campaign()? {
            Some((id, _)) => self.ids(&format!("{sql} AND id IN (SELECT task FROM members WHERE campaign = ?)"), [id]),
            None => self.ids(sql, []),
        }
    }

    /// The queued tasks that are in a run's scope.
    pub fn wanted(&self) -> Result<Vec<TaskId>> {
        self.ids("SELECT id FROM tasks WHERE status = 'queued' AND wanted", [])
    }

    pub fn is_wanted(&self, id: &TaskId) -> Result<bool> {
        Ok(!self.ids("SELECT id FROM tasks WHERE id = ? AND wanted", [id.as_str()])?.is_empty())
    }

    /// Why the run that wants a task does not mind uncommitted instructions.
    pub fn excuse(&self, id: &TaskId) -> Result<Option<String>> {
        let sql = "SELECT excuse FROM tasks WHERE id = ? AND wanted";
        Ok(self.rows(sql, [id.as_str()], |row| Ok(row.get(0)?))?.pop().flatten())
    }

    /// Puts tasks in the scope that every conductor serves.
    pub fn want<'i>(&self, ids: impl IntoIterator<Item = &'i TaskId>, excuse: Option<&str>) -> Result<()> {
        let sql = "UPDATE tasks SET wanted = 1, excuse = ?2 WHERE id = ?1 AND (NOT wanted OR excuse IS NOT ?2)";
        ids.into_iter().try_for_each(|id| self.execute(sql, (id.as_str(), excuse)))
    }

    pub fn unwant<'i>(&self, ids: impl IntoIterator<Item = &'i TaskId>) -> Result<()> {
        ids.into_iter().try_for_each(|id| self.execute("UPDATE tasks SET wanted = 0 WHERE id = ?", [id.as_str()]))
    }

    pub fn want_nothing(&self) -> Result<()> {
        self.execute("UPDATE tasks SET wanted = 0 WHERE wanted", [])
    }

    /// The campaign that is under way, and its number.
    pub fn campaign(&self) -> Result<Option<(i64, Campaign)>> {
        Ok(self.last_campaign()?.filter(|(_, campaign)| campaign.ended_at.is_none()))
    }

    pub fn last_campaign(&self) -> Result<Option<(i64, Campaign)>> {
        let sql = "SELECT id, json FROM campaigns ORDER BY id DESC LIMIT 1";
        Ok(self.rows(sql, [], |row| Ok((row.get(0)?, json(row, 1)?)))?.pop())
    }

    /// Stores a campaign, and takes these tasks into its set.
    pub fn save_campaign<'i>(
        &self,
        id: i64,
        campaign: &Campaign,
        tasks: impl IntoIterator<Item = &'i TaskId>,
    ) -> Result<()> {
        self.execute("REPLACE INTO campaigns VALUES (?, ?)", (id, serde_json::to_string(campaign)?))?;
        tasks.into_iter().try_for_each(|task| self.execute("REPLACE INTO members VALUES (?, ?)", (id, task.as_str())))
    }

    pub fn members(&self, campaign: i64) -> Result<Vec<TaskId>> {
        self.ids("SELECT id FROM members JOIN tasks ON id = task WHERE campaign = ? ORDER BY number", [campaign])
    }

    pub fn is_member(&self, campaign: i64, task: &TaskId) -> Result<bool> {
        Ok(!self.ids("SELECT task FROM members WHERE campaign = ? AND task = ?", (campaign, task.as_str()))?.is_empty())
    }
}
