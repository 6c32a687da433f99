//! Bars: what a control record means for one lane. A barred lane is held at its next safe point, until the bar is gone.

use jiff::Timestamp;

use super::Trigger;
use crate::config::Role;
use crate::event::{count, gist, some_of};
use crate::fleet::Fleet;
use crate::id::TaskId;
use crate::lane::{Cause, HoldState, Lane, Resume, Stage};
use crate::step::Step;

/// A `teardown` that always fails would otherwise fill the disk overnight.
const MOST_KEPT: usize = 24;

pub(crate) struct Bar {
    pub cause: Cause,
    pub reason: String,
    pub evidence: String,
}

impl Bar {
    pub(super) fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self { cause, reason: reason.into(), evidence: String::new() }
    }
}

impl Fleet {
    /// Every bar in a lane's way, the most telling first. `kept` is the number of kept worktrees.
    fn bars<'a>(&'a self, lane: &'a Lane, kept: usize) -> impl Iterator<Item = Bar> + 'a {
        let resumes = lane.hold().map(|hold| hold.resume);
        let needs_worker =
            resumes.map_or(lane.stage == Stage::Queued && !lane.assignment.gates_only, |it| it == Resume::Worker);
        let is_new = needs_worker && lane.is_new();
        let needs_reviews = resumes == Some(Resume::Gates) || matches!(lane.stage, Stage::Reviewing { .. });
        let reviewers = lane
            .gates
            .reviewers
            .iter()
            .filter(move |reviewer| needs_reviews && lane.review_by(&reviewer.name).is_none());
        let builder = needs_worker.then(|| &self.stand_in(lane).unwrap_or(&lane.gates.builder).role);
        let roles = builder.into_iter().chain(reviewers.map(|reviewer| &reviewer.role));

        let controls = &self.common.controls;
        let pause =
            controls.pause.as_ref().filter(|_| needs_worker).map(|pause| {
                Bar::new(Cause::Paused { until: pause.until }, pause.decision.describe("paused the fleet"))
            });
        let pool = (needs_worker && kept >= MOST_KEPT && lane.worktree.is_none())
            .then(|| Bar::new(Cause::PoolFull, format!("{kept} worktrees could not be released, so no more are made")));
        let before_a_brief = is_new.then(|| self.instructions_bar(lane).into_iter().chain(self.open_tickets_bar()));
        let upgrades = self.unsettled_upgrades().filter(move |_| needs_worker);
        let upgrades = upgrades.map(|(agent, reason, evidence)| Bar {
            cause: Cause::Upgrade { agent: agent.to_owned() },
            reason,
            evidence,
        });
        self.own_bars(lane)
            .chain(pause)
            .chain(upgrades)
            .chain(roles.flat_map(|role| self.agent_bars(role)))
            .chain(before_a_brief.into_iter().flatten())
            .chain(pool)
    }

    /// Those that keep a lane from counting as done.
    pub(crate) fn own_bars<'a>(&'a self, lane: &'a Lane) -> impl Iterator<Item = Bar> + 'a {
        let orders = self.orders_of(&lane.task);
        orders
            .map(|(_, order)| Bar::new(Cause::Ordered(order.trigger.clone()), order.reason()))
            .chain(self.dispute_bars(lane))
    }

    /// Whether a bar that is gone has only got another trigger, so that its own has not come.
    fn is_replaced(&self, task: &TaskId, cause: &Cause) -> bool {
        match cause {
            Cause::Ordered(_) => self.orders_of(task).next().is_some(),
            Cause::Paused { .. } => self.common.controls.pause.is_some(),
            Cause::Follows(leader) => self.lanes.get(leader).is_some_and(|lane| !lane.is_finished()),
            _ => false,
        }
    }

    /// Whether a queued lane's worker may start now.
    pub(crate) fn may_start(&self, lane: &Lane) -> bool {
        let waits_for_tracker = lane.is_new() && self.is_closing_a_ticket();
        !waits_for_tracker && self.may_work(lane) && self.bars(lane, 0).next().is_none()
    }

    /// What keeps a role's jobs from starting until a person has acted.
    pub(crate) fn agent_bars(&self, role: &Role) -> impl Iterator<Item = Bar> + use<> {
        let (budget, controls) = (self.common.limits.budget, &self.common.controls);
        let spent = budget.is_reached_by(&controls.spent).then(|| {
            Bar::new(
                Cause::Budget,
                format!("the budget of {budget} is reached: {} spent", budget.share(&controls.spent)),
            )
        });
        let refused = controls.limits.get(&role.agent).filter(|limit| limit.needs_a_person()).map(|limit| Bar {
            cause: Cause::Refused { agent: role.agent.clone() },
            reason: format!("{} {}: {}", role.agent, limit.kind, gist(&limit.why)),
            evidence: limit.why.clone(),
        });
        spent.into_iter().chain(refused)
    }

    fn open_tickets_bar(&self) -> Option<Bar> {
        let open: Vec<_> = self
            .common
            .controls
            .tickets
            .iter()
            .filter_map(|(id, ticket)| Some((id, ticket, ticket.left_open()?)))
            .collect();
        let (_, first, why) = open.first()?;
        let reason = match open.len() {
            1 => format!("{} has merged, and {why}", first.task),
            many => format!(
                "{} of merged tasks are open: {}",
                count(many, "ticket"),
                some_of(&open.iter().map(|it| it.0).collect::<Vec<_>>())
            ),
        };
        let evidence = open.iter().map(|(_, _, why)| format!("{why}\n")).collect();
        Some(Bar { cause: Cause::TicketOpen, reason, evidence })
    }

    /// The time that ends a lane's hold, if one does.
    pub fn wakes_at(&self, lane: &Lane) -> Option<Timestamp> {
        match lane.hold()?.cause {
            Cause::Ordered(Trigger::Time(at)) => Some(at),
            Cause::Paused { until } => until,
            _ => None,
        }
    }

    /// Whether a hold would cut nothing short.
    fn is_at_a_safe_point(&self, lane: &Lane) -> bool {
        match lane.stage {
            _ if lane.interrupt.is_some() => false,
            Stage::Queued | Stage::Awaiting | Stage::Open => !lane.is_busy(),
            Stage::Ready => !self.is_landing(&lane.task),
            Stage::Reviewing { .. } => {
                self.trials.values().all(|trial| trial.worktree.is_none() || trial.lane() != Some(&lane.task))
            }
            _ => false,
        }
    }
}

impl Step<'_> {
    pub(crate) fn apply_bars(&mut self) {
        let kept = self.fleet.worktrees.values().filter(|worktree| worktree.is_kept()).count();
        let fleet = &*self.fleet;
        let is_free = |lane: &Lane| {
            let cause = lane.hold().map(|hold| &hold.cause).filter(|cause| cause.is_bar() && lane.interrupt.is_none());
            cause.is_some_and(|cause| !fleet.bars(lane, kept).any(|bar| bar.cause == *cause))
        };
        for task in fleet.lanes.select(is_free) {
            self.with_lane(&task, |step, lane| {
                let Some(cause) = lane.hold().map(|hold| hold.cause.clone()) else { return };
                if step.fleet.is_replaced(&lane.task, &cause) {
                    step.requeue(lane, HoldState::Cancelled, "another hold has taken its place");
                } else {
                    step.resume(lane, &cause.trigger(&lane.gates.base));
                }
            });
        }
        self.pass_choices_on();
        let fleet = &*self.fleet;
        let barred = fleet.lanes.values().filter(|lane| fleet.is_at_a_safe_point(lane));
        let barred = barred.filter_map(|lane| Some((lane.task.clone(), fleet.bars(lane, kept).next()?)));
        for (task, Bar { cause, reason, evidence }) in barred.collect::<Vec<_>>() {
            self.with_lane(&task, |step, lane| step.hold(lane, cause, reason, &evidence));
        }
    }
}
