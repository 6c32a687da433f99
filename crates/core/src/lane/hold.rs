//! Holds: a recorded wait, with its trigger and the command that moves it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Assignment, Lane, Stage, State};
use crate::effect::Effect;
use crate::event::EventKind;
use crate::faults::Faults;
use crate::id::{Sha, TaskId};
use crate::outcome::{Commit, Outcome, ReportKind};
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
    due: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    AttemptsSpent,
    RoundsSpent,
    ReturnsSpent,
    Reported(ReportKind),
    NoVerdict,
    Secret,
    Stopped,
    Provider,
    Fault,
    BranchTaken,
    BranchInUse,
    BusyBase,
    /// `red` is the commit of the base that was last checked.
    RedBase {
        red: Option<Sha>,
    },
    InTheWay,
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
            _ => "the operator's decision to retry or skip".to_owned(),
        }
    }

    pub fn next_action(&self, task: &TaskId, base: &str) -> String {
        let (retry, branch) = (format!("fleetlane retry {task}"), task.branch());
        match self.cause {
            Cause::Reported(_) => format!("{retry} --note \"<your answer>\""),
            Cause::NoVerdict | Cause::Fault => format!("fix the cause (fleetlane logs {task}), then {retry}"),
            Cause::Secret => {
                format!("{retry} --fresh; or take it out of every commit on {branch}, then {retry} --gates-only")
            }
            Cause::Provider => format!("check the agent's login and limits, then {retry}"),
            Cause::BranchTaken => format!("git branch -m {branch} <another name>, then {retry}"),
            Cause::BranchInUse => format!("switch that checkout to another branch, then {retry}"),
            Cause::RedBase { .. } => format!("fix {base}, then fleetlane run; or, if this task is the fix, {retry}"),
            Cause::InTheWay => "commit, move or finish that, then fleetlane run".to_owned(),
            _ => retry,
        }
    }

    /// Whether the conductor can see for itself when it is over.
    pub fn is_watched(&self) -> bool {
        matches!(self.cause, Cause::RedBase { .. } | Cause::InTheWay)
    }
}

impl Step<'_> {
    pub(crate) fn hold(&mut self, lane: &mut Lane, cause: Cause, reason: String, evidence: &str) {
        let past_the_worker =
            !matches!(lane.state(), State::Queued | State::Running) && !matches!(lane.stage, Stage::Collecting(_));
        let at_fault = matches!(cause, Cause::Reported(_) | Cause::RedBase { .. });
        self.cancel_trials(lane);
        self.log(Some(&lane.task), EventKind::Held, &reason);
        lane.holds.push(Hold {
            // The base may have moved on from the red commit already.
            due: matches!(cause, Cause::RedBase { .. }),
            cause,
            reason,
            evidence: evidence.to_owned(),
            state: HoldState::Held,
            since: self.now,
            ended_by: None,
            resume: if past_the_worker && !at_fault { Resume::Gates } else { Resume::Worker },
        });
        lane.stage = Stage::Held;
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

    pub(crate) fn recheck_holds(&mut self, asked: bool) {
        for task in self.fleet.lanes.select(|lane| lane.hold().is_some_and(Hold::is_watched)) {
            self.with_lane(&task, |_, lane| {
                let Some(hold) = lane.hold_mut() else { return };
                hold.due = true;
                if let (Cause::RedBase { red }, true) = (&mut hold.cause, asked) {
                    *red = None;
                }
            });
        }
    }

    /// Checks a hold's trigger at the source, if that is due.
    pub(super) fn probe(&mut self, lane: &mut Lane) {
        if self.trials_of(lane).next().is_some() {
            return;
        }
        let (base, range) = (lane.gates.base.clone(), lane.base_sha.clone().zip(lane.head_sha.clone()));
        let Some(hold) = lane.hold_mut().filter(|hold| hold.due) else { return };
        hold.due = false;
        match (&hold.cause, range) {
            (Cause::RedBase { .. }, _) => self.ask(lane, Effect::ReadBase { base }, None),
            (Cause::InTheWay, Some((from, to))) => self.ask(lane, Effect::ReadCheckout { base, from, to }, None),
            _ => {}
        }
    }

    pub(super) fn probed(&mut self, lane: &mut Lane, outcome: Outcome) {
        match (lane.hold_mut().map(|hold| &mut hold.cause), outcome) {
            (Some(Cause::InTheWay), Outcome::Checkout { obstacle: None }) => {
                self.release_hold(lane, "the checkout is no longer in the way");
                lane.stage = Stage::Inspecting;
            }
            (Some(Cause::RedBase { red }), Outcome::Base(tip)) if red.as_ref() != Some(&tip.sha) => {
                *red = Some(tip.sha.clone());
                if self.passes_or_trial(lane, &tip, lane.gates.repository_checks.clone()).is_some() {
                    self.base_turned_green(lane, &tip);
                }
            }
            _ => {}
        }
    }

    pub(super) fn base_turned_green(&mut self, lane: &mut Lane, base: &Commit) {
        self.release_hold(lane, &format!("the checks pass on {} ({})", lane.gates.base, base.sha.short()));
        lane.assignment = Assignment { merge_base: true, merge_only: true, ..Assignment::default() };
        lane.stage = Stage::Queued;
    }

    fn release_hold(&mut self, lane: &mut Lane, by: &str) {
        self.end_hold(lane, HoldState::Released, by);
        self.log(Some(&lane.task), EventKind::Released, by);
    }
}

impl Lane {
    fn hold_mut(&mut self) -> Option<&mut Hold> {
        self.holds.last_mut().filter(|hold| hold.state == HoldState::Held)
    }
}
