//! Workers that only report, and what must be so when their task is called done.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use fleetlane_core::effect::Work;
use fleetlane_core::id::TaskId;
use fleetlane_core::outcome::ReportKind;

use super::World;
use super::git::Patch;
use crate::tally::Case;

impl World {
    /// Returns the worker's word and its evidence.
    pub(super) fn examine(&mut self, work: &Work) -> Result<(Option<ReportKind>, BTreeMap<usize, String>)> {
        let (task, id) = (&work.task, work.site.worktree);
        let base = self.git.tree(self.git.find(&work.base)?).clone();
        if !self.dice.strikes(Case::Stubborn, 150) {
            let worktree = self.worktree(id)?;
            (worktree.astray, worktree.nested) = (false, false);
            for edit in std::mem::replace(&mut worktree.files, base.clone()).difference(&base) {
                self.truth.work.remove(edit);
            }
        }
        if self.dice.strikes(Case::Meddles, 150) {
            let edit = self.random_work(task);
            self.worktree(id)?.files.insert(edit);
        }
        let patch = Patch::between(&base, &self.worktree(id)?.files);
        let saw_the_base = self.git.paths(&patch).iter().all(|path| path == "lock");
        let ticks: Vec<_> = work.owed.iter().copied().filter(|_| !self.dice.strikes(Case::Forgets, 100)).collect();
        let evidence = &mut self.truth.lane(task)?.evidence;
        evidence.extend(ticks.iter().filter(|_| saw_the_base).map(|number| (*number, work.base.clone())));
        let word = (!self.dice.strikes(Case::Silent, 150)).then_some(ReportKind::Done);
        Ok((word, ticks.into_iter().map(|number| (number, "seen".to_owned())).collect()))
    }

    /// The core has called a lane `reported`.
    pub fn witness_report(&mut self, task: &TaskId) -> Result<()> {
        let origin = *self.git.origins.get(task).context("a lane has reported, and never began")?;
        let (base, lane) = (self.git.describe(origin).sha, self.truth.lane(task)?);
        ensure!(lane.terms.reports, "{task} is called reported, and was to change code");
        ensure!(lane.said_done, "{task} is called reported, and its last worker did not say `done`");
        for number in 1..=lane.terms.task.criteria.len() {
            let is_proven = lane.evidence.contains(&(number, base.clone()));
            ensure!(is_proven, "{task} is called reported, and nobody saw criterion {number} hold on its base");
        }
        lane.reported = true;
        self.dice.count(if lane.terms.task.workflow.is_some() { Case::QaReported } else { Case::SignedOff });
        Ok(())
    }
}
