//! Lanes whose output is a report: QA and sign-off. They pass on evidence for every criterion, with no code changed.

use super::judge::BREACHES_KEPT;
use super::{Cause, InScope, Lane, Setback, Stage};
use crate::control::Bar;
use crate::event::{EventKind, some_of};
use crate::outcome::Change;
use crate::paths::Matcher;
use crate::step::Step;

impl Step<'_> {
    /// Any word but `done` has held the lane before this.
    pub(super) fn judge_report(&mut self, lane: &mut Lane, change: Change) {
        // Running the product may rewrite a lock file. That never lands, and spoils no evidence.
        let shared = Matcher::new(&lane.gates.scope.shared).ok();
        let is_own = |path: &String| shared.as_ref().is_none_or(|shared| !shared.matches(path));
        let paths: Vec<String> = change.paths.into_iter().filter(is_own).take(BREACHES_KEPT).collect();
        let missing = lane.owed();
        match &lane.report {
            _ if !paths.is_empty() => {
                // What it saw was not the base.
                lane.ticks.clear();
                self.fail_attempt(lane, Setback::Changed { paths });
            }
            None => {
                lane.assignment.keeps_ticks = true;
                self.fail_attempt(lane, Setback::Silent);
            }
            Some(report) if !missing.is_empty() => {
                let reason = format!("the worker reports done, without evidence for criterion {}", some_of(&missing));
                self.hold(lane, Cause::Unproven, reason, &report.note.clone().unwrap_or_default());
            }
            Some(_) => {
                lane.in_scope = Some(InScope {
                    base: change.base,
                    head: change.head,
                    files: 0,
                    folders: Vec::new(),
                    paths: Vec::new(),
                });
                lane.stage = Stage::Checking;
            }
        }
    }

    pub(super) fn reported(&mut self, lane: &mut Lane) {
        // It boards no train, so this is the last point at which it can be held.
        let bar = self.fleet.own_bars(lane).next();
        if let Some(Bar { cause, reason, evidence }) = bar {
            return self.hold(lane, cause, reason, &evidence);
        }
        if self.fleet.has_yet_to_hear(&lane.task) {
            return lane.reopen();
        }
        let text = format!("{0}: evidence for {1} of {1} criteria", lane.gates.workflow.name, lane.gates.criteria);
        self.log(Some(&lane.task), EventKind::Reported, text);
        lane.stage = Stage::Reported { retired: false };
        self.close_ticket(lane);
        self.task_ended(&lane.task, Some("has reported"));
    }
}

impl Lane {
    /// The criteria that it still owes evidence for. A change owes none, as the gates judge it.
    pub(super) fn owed(&self) -> Vec<usize> {
        (1..=self.gates.criteria).filter(|number| self.gates.reports() && !self.ticks.contains_key(number)).collect()
    }
}
