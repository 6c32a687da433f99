//! When an agent may be given a job: pauses, the budget, providers' limits and fallbacks.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use fleetlane_core::control::RefusalKind;
use fleetlane_core::effect::{Effect, Work};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::Stage;
use fleetlane_core::outcome::{Ending, JobEnd, ReportKind};
use fleetlane_core::usage::{Conversation, Usage};
use jiff::{SignedDuration, Timestamp};

use crate::run::Run;
use crate::tally::Case;

/// The bounds of a pause that no reset time sets.
const SHORTEST_PAUSE: SignedDuration = SignedDuration::from_secs(5);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(10);

#[derive(Default)]
pub struct Agents {
    pub paused_until: Timestamp,
    spent: Usage,
    /// By agent, since the operator last let it try again.
    refusals: BTreeMap<String, Refusals>,
}

#[derive(Default)]
struct Refusals {
    is_locked_out: bool,
    /// Its pause lasts at least this long.
    until: Timestamp,
    /// And at most this long.
    at_most: Timestamp,
    has_spent_quota: bool,
    /// The lanes and reviewers that it has turned away, until one of its jobs gets through.
    reviews: BTreeSet<(TaskId, String)>,
}

/// What a lane's next worker must have in common with its last.
#[derive(Default)]
pub struct Worker {
    has_fallen_back: bool,
    /// The attempt and the conversation that a provider cut off.
    pub cut_off: Option<(u32, Option<Conversation>)>,
}

impl Agents {
    pub fn resume(&mut self, renew: bool) {
        *self = Self { spent: if renew { Usage::default() } else { self.spent }, ..Self::default() };
    }

    pub fn forgive(&mut self, agent: &str) {
        self.refusals.remove(agent);
    }

    pub fn forgive_logins(&mut self) {
        self.refusals.retain(|_, refusals| !refusals.is_locked_out);
    }

    pub fn is_locked_out(&self, agent: &str) -> bool {
        self.refusals.get(agent).is_some_and(|refusals| refusals.is_locked_out)
    }

    pub fn drop_reviews(&mut self, task: &TaskId) {
        self.refusals.values_mut().for_each(|refusals| refusals.reviews.retain(|(lane, _)| lane != task));
    }
}

impl Run {
    pub(super) fn is_over_budget(&self) -> bool {
        self.audit.limits.budget.is_reached_by(&self.ledger.agents.spent)
    }

    pub(super) fn hear_of_agent(&mut self, effect: &Effect, end: &JobEnd) {
        let (Some(role), now, agents) = (effect.role(), self.world.now, &mut self.ledger.agents) else { return };
        agents.spent = agents.spent + end.usage;
        let Some(refusal) = end.refusal else {
            let known = agents.refusals.get_mut(&role.agent);
            known
                .filter(|it| end.ending == Ending::SUCCESS && it.until <= now)
                .into_iter()
                .for_each(|it| it.reviews.clear());
            return;
        };
        let known = agents.refusals.entry(role.agent.clone()).or_default();
        // One that comes during a pause need not lengthen it.
        let least = if known.at_most < now { SHORTEST_PAUSE } else { SignedDuration::from_millis(1) };
        known.until = known.until.max(now + least).max(refusal.resets_at.unwrap_or(now));
        known.at_most = known.until.max(now + LONGEST_PAUSE);
        known.is_locked_out |= refusal.kind == RefusalKind::Login;
        known.has_spent_quota |= refusal.kind == RefusalKind::Quota;
        match effect {
            Effect::Review(review) => {
                // The review of a lane that has been stopped since is not made again.
                let fleet = self.records.fleet();
                let is_reviewing =
                    fleet.lanes.get(&review.task).is_some_and(|it| matches!(it.stage, Stage::Reviewing { .. }));
                let is_wanted = fleet.trials.values().any(|trial| {
                    trial.lane() == Some(&review.task) && trial.role() == Some(role) && trial.worktree.is_none()
                });
                known
                    .reviews
                    .extend((is_reviewing && is_wanted).then(|| (review.task.clone(), review.reviewer.name.clone())));
            }
            Effect::Work(work) if end.report.as_ref().is_none_or(|report| report.result == ReportKind::Done) => {
                let conversation = end.conversation.clone().or(work.resume.clone());
                let lane = self.ledger.lanes.get_mut(&work.task);
                lane.into_iter().for_each(|lane| lane.worker.cut_off = Some((work.attempt, conversation.clone())));
            }
            _ => {}
        }
    }

    pub(super) fn audit_agent(&mut self, effect: &Effect) -> Result<()> {
        let (Some(role), now) = (effect.role(), self.world.now) else { return Ok(()) };
        let agent = &role.agent;
        ensure!(!self.is_over_budget(), "{agent} gets a job, and the budget is reached");
        let known = self.ledger.agents.refusals.get_mut(agent);
        // A question is the operator's own try, and they are told at once if it fails.
        let is_out = known.as_ref().is_some_and(|it| it.is_locked_out || now < it.until);
        ensure!(!is_out || matches!(effect, Effect::Ask { .. }), "{agent} gets a job while its provider turns it away");
        match effect {
            Effect::Review(review) => {
                let (name, config) = (&review.reviewer.name, &self.world.truth.lane(&review.task)?.terms.config);
                let is_configured = config.reviewers().contains(name) && config.roles[name] == *role;
                ensure!(is_configured, "{} is reviewed by {name}, which is not its reviewer", review.task);
                if known.is_some_and(|it| it.reviews.remove(&(review.task.clone(), name.clone()))) {
                    self.world.dice.count(Case::ReviewFirst);
                }
                Ok(())
            }
            Effect::Work(work) => {
                // A review whose checkout has failed for good waits no more.
                let is_given_up = |(task, name): &&(TaskId, String)| {
                    let stage = self.records.fleet().lanes.get(task).map(|lane| &lane.stage);
                    matches!(stage, Some(Stage::Reviewing { silent }) if silent.iter().any(|(role, _)| role == name))
                };
                let overtaken = known.and_then(|it| it.reviews.iter().find(|review| !is_given_up(review)));
                ensure!(overtaken.is_none(), "a worker of {agent} starts before its review {overtaken:?}");
                ensure!(self.ledger.agents.paused_until <= now, "{} gets a worker during a pause", work.task);
                self.audit_worker(work)
            }
            _ => Ok(()),
        }
    }

    fn audit_worker(&mut self, work: &Work) -> Result<()> {
        let (task, now) = (&work.task, self.world.now);
        let terms = self.world.truth.lane(task)?.terms.clone();
        let builder = &terms.config.roles["builder"];
        let known = self.ledger.agents.refusals.get(&builder.agent);
        let is_out = known.is_some_and(|it| it.is_locked_out || (it.has_spent_quota && now < it.at_most));
        let worker = &mut self.ledger.lane(task)?.worker;
        let cut_off = worker.cut_off.take();
        let falls_back = work.gates.builder.name != "builder" && !std::mem::replace(&mut worker.has_fallen_back, true);
        if falls_back {
            ensure!(builder.fallback.as_ref() == Some(&work.gates.builder.name), "{task} goes to a stranger");
            ensure!(is_out, "{task} falls back, and {} has its login and its quota", builder.agent);
            ensure!(work.resume.is_none(), "the fallback of {task} is given another agent's conversation");
            self.world.dice.count(Case::FellBack);
        }
        if let Some((attempt, conversation)) = cut_off {
            ensure!(work.attempt == attempt, "a provider's refusal has cost {task} an attempt");
            // A report that has to follow a choice begins again.
            let may_differ = falls_back || (terms.reports && work.note.is_some());
            ensure!(may_differ || work.resume == conversation, "a provider's refusal has cost {task} its conversation");
            if work.resume.is_some() {
                self.world.dice.count(Case::Resumed);
            }
        }
        Ok(())
    }
}
