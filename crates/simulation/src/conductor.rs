//! The conductor's loop, and all the moments at which it can die.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Result, ensure};
use fleetlane_core::effect::{Effect, Intent};
use fleetlane_core::id::{IntentId, TaskId};
use fleetlane_core::lane::{Claim, Gates};
use fleetlane_core::outcome::Outcome;
use fleetlane_core::step::Observation;
use jiff::Timestamp;

use crate::records::Writer;
use crate::run::{Happening, Run};
use crate::tally::Case;

const SLOW_TIMER_MS: u32 = 15_000;

/// All that is lost in a crash.
#[derive(Default)]
pub struct Conductor {
    running: BTreeMap<IntentId, Intent>,
    /// The effects that wait for their job.
    waiting: BTreeSet<IntentId>,
    reports: Vec<Observation>,
    /// It was started by `stop` or `skip`, and does only what this lane needs to settle.
    only: Option<TaskId>,
    has_timer: bool,
    wakes_at: Option<Timestamp>,
    effects_done: u32,
}

impl Run {
    pub fn start_conductor(&mut self, only: Option<TaskId>) -> Result<()> {
        self.trace(format_args!("a conductor starts, for {}", only.as_ref().map_or("all", TaskId::as_str)));
        self.agenda.retain(|_, happening| !matches!(happening, Happening::ConductorStarts));
        self.records.reopen()?;
        self.conductor = Some(Conductor { only, ..Conductor::default() });
        self.turn(false)
    }

    fn crashes(&mut self, moment: Case) -> bool {
        let is_recovering = self.conductor.as_ref().is_some_and(|conductor| conductor.effects_done < 3);
        let dice = &mut self.world.dice;
        let crashes = dice.strikes(moment, 3) || (is_recovering && dice.strikes(Case::CrashInRecovery, 20));
        if crashes {
            self.trace(format_args!("the conductor dies ({moment:?})"));
            if self.world.dice.strikes(Case::PowerCut, 100) {
                self.world.jobs.kill_all();
            }
            if self.world.dice.one_in(6) {
                self.plan_within(5000, Happening::Operator);
            }
            self.leave();
        }
        crashes
    }

    fn leave(&mut self) {
        self.conductor = None;
        self.agenda.retain(|_, happening| matches!(happening, Happening::JobEnds(_) | Happening::Operator));
        self.plan_within(10_000, Happening::ConductorStarts);
    }

    pub fn turn(&mut self, by_timer: bool) -> Result<()> {
        let Some(conductor) = &mut self.conductor else { return Ok(()) };
        let (mut seen, only) = (std::mem::take(&mut conductor.reports), conductor.only.clone());
        let mut heard = Vec::new();
        for observation in &seen {
            if let Observation::Finished(id, outcome) = observation {
                heard.extend(conductor.running.remove(id).map(|intent| (*id, intent, outcome.clone())));
            }
        }
        let is_due = conductor.wakes_at.is_some_and(|at| at <= self.world.now);
        if by_timer {
            conductor.has_timer = false;
            if self.configs[0].limits != self.audit.limits {
                seen.extend(self.settings());
            }
            seen.extend(self.records.fleet().is_watching().then_some(Observation::Recheck { asked: false }));
        }
        if !seen.is_empty() || is_due {
            let by = if self.crashes(Case::CrashBeforeCommit) { Writer::Doomed } else { Writer::Conductor };
            self.step(by, seen)??;
            if by == Writer::Conductor {
                heard.iter().try_for_each(|(id, intent, outcome)| self.hear(*id, intent, outcome))?;
            }
            self.audit_step()?;
        }
        if self.conductor.is_some() && only.is_none() {
            self.claim_ready()?;
        }
        if self.conductor.is_none() || self.crashes(Case::CrashAfterCommit) {
            return Ok(());
        }
        self.start_effects()?;
        self.set_timers();
        if self.world.dice.strikes(Case::Visit, 12) {
            self.plan_within(100, Happening::Operator);
        }
        only.map_or(Ok(()), |task| self.leave_once_settled(&task))
    }

    fn claim_ready(&mut self) -> Result<()> {
        let mut claims = Vec::new();
        for node in self.records.ready()? {
            let (terms, gates) = self.terms(&node.id)?;
            let needs = self.merges_before(&terms);
            let excuse = self.ledger.excuse.clone();
            self.ledger.claimed(&terms, excuse.is_some());
            let gates = Gates { needs, ticket: terms.ticket.clone(), ..*gates };
            self.world.truth.claimed(terms)?;
            let earlier = self.records.lane(&node.id)?;
            if earlier.is_some() {
                self.world.dice.count(Case::SecondLane);
            }
            claims.push(Observation::Claim(Claim { node, gates, ancestors: Vec::new(), earlier, excuse }.into()));
        }
        if claims.is_empty() {
            return Ok(());
        }
        self.step(Writer::Conductor, self.settings().into_iter().chain(claims).collect())??;
        self.note_reopened_disputes();
        self.audit_step()
    }

    fn start_effects(&mut self) -> Result<()> {
        let (Some(conductor), fleet) = (&mut self.conductor, self.records.fleet()) else { return Ok(()) };
        let mut started = Vec::new();
        for (id, intent) in fleet.intents.iter() {
            let is_mine =
                conductor.only.as_ref().is_none_or(|task| fleet.winds_down(intent, std::slice::from_ref(task)));
            if is_mine && !conductor.running.contains_key(id) {
                conductor.running.insert(*id, intent.clone());
                let ticket =
                    if let Effect::CountTasks { ticket, .. } = &intent.effect { Some(ticket.clone()) } else { None };
                started.push((*id, intent.delay.as_millis() as u32, ticket));
            }
        }
        for (id, delay, ticket) in started {
            ticket.map(|ticket| self.count_tasks(id, &ticket)).transpose()?;
            if self.world.jobs.live.contains_key(&id) {
                self.world.dice.count(Case::JobAdopted);
            }
            let after = delay + self.world.dice.roll(0..=200);
            self.plan(after, Happening::Execute(id));
        }
        Ok(())
    }

    fn set_timers(&mut self) {
        let Some(conductor) = self.conductor.as_mut().filter(|conductor| conductor.only.is_none()) else { return };
        let (fleet, now) = (self.records.fleet(), self.world.now);
        let wakes_at = fleet.alarm().into_iter().chain(fleet.reminder()).min();
        let is_new = std::mem::replace(&mut conductor.wakes_at, wakes_at) != wakes_at;
        // The slow timer stops with the faults, so that a run can come to rest.
        if !conductor.has_timer && !self.world.dice.calm && fleet.is_watching() {
            conductor.has_timer = true;
            self.plan(SLOW_TIMER_MS, Happening::SlowTimer);
        }
        if is_new || wakes_at.is_some_and(|at| at <= now) {
            self.agenda.retain(|_, happening| !matches!(happening, Happening::Alarm));
            if let Some(at) = wakes_at {
                self.plan(at.duration_since(now).as_millis().max(0) as u32, Happening::Alarm);
            }
        }
    }

    fn leave_once_settled(&mut self, task: &TaskId) -> Result<()> {
        let fleet = self.records.fleet();
        let lane = fleet.lanes.get(task);
        if lane.is_none_or(|lane| fleet.is_settled(lane) || (lane.is_moving() && lane.interrupt.is_none())) {
            self.leave();
        }
        let is_stuck = self.conductor.as_ref().is_some_and(|conductor| conductor.running.is_empty());
        ensure!(!is_stuck, "the command that halted {task} waits for ever");
        Ok(())
    }

    pub fn execute(&mut self, id: IntentId) -> Result<()> {
        if self.crashes(Case::CrashBeforeEffect) {
            return Ok(());
        }
        let Some(conductor) = &mut self.conductor else { return Ok(()) };
        let Some(intent) = conductor.running.get(&id) else { return Ok(()) };
        let outcome = self.world.execute(id, intent)?;
        let moves_train = matches!(intent.effect, Effect::Couple(_) | Effect::Land { .. });
        conductor.effects_done += 1;
        conductor.waiting.extend(outcome.is_none().then_some(id));
        if let Some(Intent { effect, .. }) = self.conductor.as_ref().and_then(|conductor| conductor.running.get(&id)) {
            self.trace(format_args!("#{id} {} => {outcome:?}", Gist(effect)));
        }
        if moves_train && self.world.dice.strikes(Case::VisitAtTrain, 100) {
            self.plan_within(50, Happening::Operator);
        }
        if let (false, Some(outcome)) = (self.crashes(Case::CrashAfterEffect), outcome) {
            if self.world.dice.strikes(Case::RepeatedOutcome, 15) {
                let after = 60_000 + self.world.dice.roll(1..=5000);
                self.plan(after, Happening::Report(id, outcome.clone()));
            }
            let within = if self.world.dice.strikes(Case::LateOutcome, 40) { 60_000 } else { 100 };
            self.plan_within(within, Happening::Report(id, outcome));
        }
        Ok(())
    }

    pub fn job_ends(&mut self, id: IntentId) -> Result<()> {
        let Some(ending) = self.world.end_job(id)?.map(|end| end.ending.clone()) else { return Ok(()) };
        self.trace(format_args!("#{id} {ending}"));
        if self.conductor.as_mut().is_some_and(|conductor| conductor.waiting.remove(&id)) {
            self.plan(0, Happening::Execute(id));
        }
        Ok(())
    }

    pub fn report(&mut self, id: IntentId, outcome: Outcome) {
        let Some(conductor) = &mut self.conductor else { return };
        conductor.reports.push(Observation::Finished(id, outcome));
        self.ring();
    }

    pub fn ring(&mut self) {
        let within = if self.world.dice.strikes(Case::LostBell, 20) { SLOW_TIMER_MS } else { 20 };
        self.plan_within(within, Happening::Turn);
    }
}

/// An effect in a few words, for the trace.
struct Gist<'a>(&'a Effect);

impl fmt::Display for Gist<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Effect::Prepare(it) => write!(f, "prepare {} in {}: {:?}", it.task, it.site.worktree, it.branch),
            Effect::Work(it) => write!(f, "work on {} in {}", it.task, it.site.worktree),
            Effect::Collect { task, .. } => write!(f, "collect {task}"),
            Effect::Checkout { site, commit } => write!(f, "check {commit} out in {}", site.worktree),
            Effect::Check { site, command } => write!(f, "`{command}` in {}", site.worktree),
            Effect::Review(it) => write!(f, "{} reviews {} in {}", it.reviewer.name, it.task, it.site.worktree),
            Effect::Ask { site, question } => write!(f, "ask {} in {}", question.prompt, site.worktree),
            Effect::Release(it) => write!(f, "release {}, saving {:?}", it.site.worktree, it.save),
            other => write!(f, "{other:?}"),
        }
    }
}
