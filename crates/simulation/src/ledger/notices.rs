//! Notifications: none within the cool-down, and one for every decision that is left open.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, Lane};
use jiff::Timestamp;

use crate::run::Run;
use crate::tally::Case;

#[derive(Default)]
pub struct Notices {
    last_sent: Option<Timestamp>,
    /// The lanes that have been held since then.
    untold: BTreeSet<TaskId>,
}

impl Run {
    pub(super) fn audit_hold(&mut self, task: &TaskId) -> Result<()> {
        self.ledger.notices.untold.insert(task.clone());
        let held = self.records.fleet().lanes.get(task).and_then(|lane| Some((lane, lane.hold()?)));
        held.map_or(Ok(()), |(lane, hold)| self.audit_ticket_hold(lane, &hold.cause))
    }

    pub(super) fn audit_notice(&mut self, summary: &str) -> Result<()> {
        let cooldown = self.configs[0].notify.as_ref().context("nobody has asked for notifications")?.cooldown;
        let (now, notices) = (self.world.now, &mut self.ledger.notices);
        let last = notices.last_sent.replace(now);
        ensure!(last.is_none_or(|last| last + cooldown <= now), "a notification comes within the cool-down");
        ensure!(summary.lines().count() > 1, "a notification names no decision");
        notices.untold.clear();
        self.world.dice.count(Case::Notified);
        Ok(())
    }

    pub fn every_decision_was_announced(&self) -> Result<()> {
        let is_news = |lane: &Lane| {
            let is_own = |cause: &Cause| matches!(cause, Cause::Stopped | Cause::Paused { .. } | Cause::Ordered(_));
            lane.hold().is_some_and(|hold| hold.cause.needs_a_person() && !is_own(&hold.cause))
        };
        let lanes = &self.records.fleet().lanes;
        let missed = self.ledger.notices.untold.iter().find(|task| lanes.get(task).is_some_and(is_news));
        ensure!(self.configs[0].notify.is_none() || missed.is_none(), "nobody was told that {missed:?} needs a person");
        Ok(())
    }
}
