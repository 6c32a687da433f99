//! Holds: a recorded wait, with its trigger and the command that moves it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Gates, Lane, Stage};
use crate::event::EventKind;
use crate::faults::Faults;
use crate::id::Sha;
use crate::outcome::ReportKind;
use crate::step::Step;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub cause: Cause,
    pub reason: String,
    pub evidence: String,
    pub state: HoldState,
    pub since: Timestamp,
    /// What ended it.
    pub ended_by: Option<String>,
    pub resume: Resume,
    /// Its trigger is due to be checked at the source.
    pub(super) due: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    AttemptsSpent,
    RoundsSpent,
    ReturnsSpent,
    Reported(ReportKind),
    /// A lane that only reports has said `done` without the evidence.
    Unproven,
    NoVerdict,
    Secret,
    Stopped,
    Provider,
    Fault,
    BranchTaken,
    BranchInUse,
    BusyBase,
    NeedGone,
    /// `red` is the commit of the base that was last checked.
    RedBase {
        red: Option<Sha>,
    },
    InTheWay,
    /// Too many worktrees are kept for another to be made.
    PoolFull,
    /// The landing of this commit failed, and may have taken effect all the same.
    Unconfirmed {
        commit: Sha,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HoldState {
    Held,
    Released,
    Cancelled,
}

/// Where a plain `retry` takes the lane up again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Resume {
    Worker,
    /// The work was not at fault, so no worker is paid to look at it again.
    Gates,
}

impl Hold {
    /// What releases it.
    pub fn trigger(&self, base: &str) -> String {
        match self.cause {
            Cause::RedBase { .. } => format!("the checks pass on {base}"),
            Cause::InTheWay => format!("the checkout of {base} is no longer in the way"),
            Cause::PoolFull => "fewer worktrees are kept".to_owned(),
            Cause::Unconfirmed { .. } => format!("git tells whether {base} has its commit"),
            _ => "the operator's decision to retry or skip".to_owned(),
        }
    }

    pub fn next_action(&self, lane: &Lane) -> String {
        let Lane { task, gates: Gates { base, .. }, .. } = lane;
        let (retry, branch) = (format!("fleetlane retry {task}"), task.branch());
        let rework = format!("fleetlane plan --rework {task}");
        match self.cause {
            Cause::Reported(_) | Cause::Unproven if lane.gates.reports() => {
                format!("{rework}, to plan the repair from its note; or {retry}")
            }
            Cause::Reported(ReportKind::Partial | ReportKind::Failed) => {
                format!("{retry} --note \"<your answer>\"; or {rework}")
            }
            Cause::RoundsSpent => format!("{retry}; or fleetlane decide {task} overrule --why \"<reason>\""),
            Cause::Reported(_) => format!("{retry} --note \"<your answer>\""),
            Cause::NoVerdict | Cause::Fault => format!("fix the cause (fleetlane logs {task}), then {retry}"),
            Cause::Secret => {
                format!("{retry} --fresh; or take it out of every commit on {branch}, then {retry} --gates-only")
            }
            Cause::Provider => format!("check the agent's login and limits, then {retry}"),
            Cause::BranchTaken => format!("git branch -m {branch} <another name>, then {retry}"),
            Cause::NeedGone => format!("put that work back on {base}, or choose to go without it; then {retry}"),
            Cause::BranchInUse => format!("switch that checkout to another branch, then {retry}"),
            Cause::RedBase { .. } => format!("fix {base}, then fleetlane run; or, if this task is the fix, {retry}"),
            Cause::PoolFull => "put right what keeps them, then fleetlane clean".to_owned(),
            Cause::InTheWay => "commit, move or finish that, then fleetlane run".to_owned(),
            Cause::Unconfirmed { .. } => format!("make sure that git can read {base}, then fleetlane run"),
            _ => retry,
        }
    }

    /// Whether the conductor can see for itself when it is over.
    pub fn is_watched(&self) -> bool {
        self.resumes_itself() || self.is_unconfirmed()
    }

    /// Whether its end sets the lane going again, so that a `stop` still has something to prevent.
    pub fn resumes_itself(&self) -> bool {
        matches!(self.cause, Cause::RedBase { .. } | Cause::InTheWay | Cause::PoolFull)
    }

    pub(super) fn is_unconfirmed(&self) -> bool {
        matches!(self.cause, Cause::Unconfirmed { .. })
    }
}

impl Step<'_> {
    pub(crate) fn hold(&mut self, lane: &mut Lane, cause: Cause, reason: String, evidence: &str) {
        let past_the_worker = match lane.stage {
            Stage::Queued => lane.assignment.gates_only,
            Stage::Preparing | Stage::Working | Stage::Collecting(_) => false,
            // One hold takes the place of another.
            Stage::Held => lane.holds.last().is_some_and(|hold| hold.resume == Resume::Gates),
            _ => true,
        };
        let at_fault = matches!(cause, Cause::Reported(_) | Cause::RedBase { .. });
        self.cancel_trials(lane);
        self.log(Some(&lane.task), EventKind::Held, &reason);
        lane.holds.push(Hold {
            // The base may have moved on from the red commit already, or have taken the landing.
            due: matches!(cause, Cause::RedBase { .. } | Cause::Unconfirmed { .. }),
            cause,
            reason,
            evidence: evidence.to_owned(),
            state: HoldState::Held,
            since: self.now,
            ended_by: None,
            resume: if past_the_worker && !at_fault { Resume::Gates } else { Resume::Worker },
        });
        lane.stage = Stage::Held;
        lane.assignment.keeps_turn = false;
        lane.faults = Faults::default();
    }

    pub(super) fn end_hold(&mut self, lane: &mut Lane, state: HoldState, by: &str) {
        self.cancel_trials(lane);
        // A look at the trigger changes nothing, so its answer can simply be dropped.
        if let (Stage::Held, Some(probe)) = (&lane.stage, lane.pending) {
            self.fleet.intents.remove(&probe);
            lane.pending = None;
        }
        if let Some(hold) = lane.hold_mut() {
            hold.state = state;
            hold.ended_by = Some(by.to_owned());
        }
    }
}

impl Lane {
    pub(super) fn hold_mut(&mut self) -> Option<&mut Hold> {
        self.holds.last_mut().filter(|hold| hold.state == HoldState::Held)
    }
}
