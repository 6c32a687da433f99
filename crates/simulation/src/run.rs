//! One seed: the clock, and the order in which things happen.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::rc::Rc;

use anyhow::{Result, ensure};
use fleetlane_core::config::Config;
use fleetlane_core::control::Control;
use fleetlane_core::event::Event;
use fleetlane_core::id::{IntentId, TaskId};
use fleetlane_core::outcome::Outcome;
use fleetlane_core::step::{Observation, Refusal};
use fleetlane_core::task::Task;
use jiff::Timestamp;

use crate::audit::Audit;
use crate::conductor::Conductor;
use crate::dice::Dice;
use crate::ledger::Ledger;
use crate::plan::{self, Setting};
use crate::records::{Records, Writer};
use crate::tally::Case;
use crate::world::World;

/// Far more than any run needs once the faults have stopped.
const PATIENCE: u32 = 20_000;

pub enum Happening {
    JobEnds(IntentId),
    Operator,
    ConductorStarts,
    // These die with the conductor.
    Turn,
    SlowTimer,
    /// The time that the fleet asked to be woken at.
    Alarm,
    Execute(IntentId),
    Report(IntentId, Outcome),
}

pub struct Run {
    pub world: World,
    pub records: Box<dyn Records>,
    pub conductor: Option<Conductor>,
    pub audit: Audit,
    pub ledger: Ledger,
    pub setting: Setting,
    /// Each repository's `fleetlane.toml` as it is now.
    pub configs: Vec<Rc<Config>>,
    pub tasks: BTreeMap<TaskId, Task>,
    /// Tasks that the operator has yet to add.
    pub backlog: Vec<Task>,
    /// Each task that goes on without another, and that other.
    pub waived: BTreeSet<(TaskId, TaskId)>,
    /// The prompts of the questions that are still wanted, by topic.
    pub asked: BTreeMap<String, String>,
    /// By the millisecond, and then in the order of planning.
    pub agenda: BTreeMap<(u64, u64), Happening>,
    pub log: Vec<Event>,
    /// What the last refusal advised.
    pub hint: String,
    now_ms: u64,
    planned: u64,
    is_traced: bool,
}

impl Run {
    pub fn new(seed: u64, records: Box<dyn Records>, is_traced: bool) -> Result<Self> {
        let mut dice = Dice::new(seed);
        let setting = Setting::new(&mut dice);
        let (configs, backlog) = (plan::configs(&mut dice, &setting)?, plan::tasks(&mut dice, &setting)?);
        let (conductor, audit, ledger, tasks, waived, asked, agenda, log, now_ms, planned) = Default::default();
        let world = World::new(dice, setting.repos);
        Ok(Self {
            world,
            records,
            conductor,
            audit,
            ledger,
            setting,
            configs,
            tasks,
            backlog,
            waived,
            asked,
            agenda,
            log,
            hint: String::new(),
            now_ms,
            planned,
            is_traced,
        })
    }

    pub fn play(&mut self) -> Result<()> {
        self.trace(format_args!("{:?}", self.configs));
        let first = if self.world.dice.one_in(3) { self.backlog.len().div_ceil(2) } else { self.backlog.len() };
        self.add_tasks(first)?;
        self.plan(0, Happening::ConductorStarts);
        let mut idle_visits = 0;
        for _ in 0..self.world.dice.roll(50..=3000) {
            if self.agenda.values().all(|happening| matches!(happening, Happening::SlowTimer)) {
                idle_visits += 1;
                if idle_visits > if self.records.fleet().lanes.is_empty() { 4 } else { 40 } {
                    break;
                }
                self.plan(10_000, Happening::Operator);
            }
            self.next()?;
        }
        self.trace(format_args!("the faults stop"));
        self.world.dice.calm = true;
        self.converge()
    }

    /// Goes on until nothing more will happen.
    pub fn come_to_rest(&mut self) -> Result<()> {
        for _ in 0..PATIENCE {
            self.next()?;
            if self.agenda.is_empty() {
                break;
            }
        }
        ensure!(self.agenda.is_empty(), "the fleet never comes to rest");
        ensure!(self.records.fleet().is_idle(), "an intent is left that nobody carries out");
        Ok(())
    }

    fn next(&mut self) -> Result<()> {
        let Some(((at, _), happening)) = self.agenda.pop_first() else { return Ok(()) };
        self.now_ms = at;
        self.world.now = Timestamp::from_millisecond(at.cast_signed())?;
        match happening {
            Happening::JobEnds(job) => self.job_ends(job)?,
            Happening::Operator => self.meddle()?,
            Happening::ConductorStarts => self.start_conductor(None)?,
            Happening::Turn | Happening::Alarm => self.turn(false)?,
            Happening::SlowTimer => self.turn(true)?,
            Happening::Execute(intent) => self.execute(intent)?,
            Happening::Report(intent, outcome) => self.report(intent, outcome),
        }
        while let Some((job, after)) = self.world.jobs.alarms.pop() {
            self.plan(after, Happening::JobEnds(job));
        }
        self.audit.limits_are_kept(&self.world)
    }

    pub fn plan(&mut self, after_ms: u32, happening: Happening) {
        self.planned += 1;
        self.agenda.insert((self.now_ms + u64::from(after_ms), self.planned), happening);
    }

    pub fn plan_within(&mut self, ms: u32, happening: Happening) {
        let after = self.world.dice.roll(0..=ms);
        self.plan(after, happening);
    }

    /// One step of the real core. The caller audits it, once the world knows what was asked.
    pub fn step(&mut self, by: Writer, seen: Vec<Observation>) -> Result<Result<(), Refusal>> {
        self.world.dice.count(Case::Step);
        let limits =
            seen.iter().find_map(|it| if let Observation::Configured(limits) = it { Some(*limits) } else { None });
        let events = match self.records.step(by, seen, self.world.now)? {
            Ok(_) if by == Writer::Doomed => Vec::new(),
            Ok(events) => events,
            Err(refusal) => return Ok(Err(refusal)),
        };
        if let Some(limits) = limits.filter(|_| by != Writer::Doomed) {
            self.audit.limits = limits;
        }
        for Event { task, kind, text, .. } in &events {
            self.trace(format_args!("  {} {kind:?}: {text}", task.as_ref().map_or("-", TaskId::as_str)));
        }
        self.log.extend(events);
        Ok(Ok(()))
    }

    /// What the fleet takes from home's configuration.
    pub fn settings(&self) -> Vec<Observation> {
        let home = &self.configs[0];
        vec![Observation::Configured(home.limits), Observation::Control(Control::Notify(home.notify.clone()))]
    }

    pub fn trace(&self, line: fmt::Arguments) {
        if self.is_traced {
            println!("{:>5}.{:03}  {line}", self.now_ms / 1000, self.now_ms % 1000);
        }
    }
}
