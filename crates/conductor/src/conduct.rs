//! The loop: take in what has finished, let the core decide, store that, and only then act on it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use fleetlane_core::control::Control;
use fleetlane_core::effect::Intent;
use fleetlane_core::id::{IntentId, TaskId};
use fleetlane_core::outcome::Outcome;
use fleetlane_core::step::Observation;
use fleetlane_store::Txn;
use jiff::Timestamp;

use crate::bells::{self, Bell};
use crate::claim::{Claimer, settings};
use crate::data::Data;
use crate::execute::{Executor, Executors, Known};
use crate::home::{decide, read_config};
use crate::lock::{Lock, await_orphaned_gits};
use crate::place::Place;
use crate::prune::{Allowance, Pruning};
use crate::{Home, Result, ops, pulses, scope};

/// The first argument that makes the binary a conductor in the background.
pub const CONDUCT: &str = "__conduct";

/// The slow timer: it covers a lost bell, and looks again at what holds wait for.
pub(crate) const SLOW_TIMER: Duration = Duration::from_secs(15);

pub(crate) struct Conductor {
    lock: Lock,
    executor: Arc<Executors>,
    claimer: Claimer,
    /// The reasons for refused claims that the operator has been told of.
    refusals: BTreeSet<String>,
    /// The effects that this process is carrying out, and whether it may leave before each has reported.
    running: BTreeMap<IntentId, bool>,
    report: mpsc::Sender<(IntentId, Outcome)>,
    reports: mpsc::Receiver<(IntentId, Outcome)>,
    last_recheck: Instant,
    last_beat: Option<Instant>,
    /// When it last looked for the graph's questions, and how far the log went then.
    last_survey: Option<(Instant, i64)>,
    /// When time alone next calls for a step.
    wakes_at: Option<Timestamp>,
    /// It stays for tasks that are yet to be queued.
    is_watching: bool,
    duty: Duty,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Duty {
    Everything,
    /// Only what these lanes need to settle. A `stop` must not set a halted fleet going again.
    Only(Vec<TaskId>),
    /// Hears what is under way, and starts nothing.
    Leaving,
}

impl Conductor {
    pub fn new(home: &mut Home, lock: Lock, duty: Duty) -> Result<Self> {
        let (tether, orphans_ended) = await_orphaned_gits(&home.data)?;
        let repo = home.repo.clone().tethered(tether);
        let txn = home.store.write()?;
        let place = Place::settle(&txn, &repo)?;
        txn.commit()?;
        let (report, reports) = mpsc::channel();
        Ok(Self {
            lock,
            claimer: Claimer::new(&home.repo),
            executor: Arc::new(Executors::new(Executor::new(repo, home.data.clone(), place)?, orphans_ended)?),
            refusals: BTreeSet::new(),
            wakes_at: None,
            is_watching: false,
            running: BTreeMap::new(),
            report,
            reports,
            last_recheck: Instant::now(),
            last_beat: None,
            last_survey: None,
            duty,
        })
    }

    /// One turn of the loop. Says whether anything is still under way.
    pub fn turn(&mut self, home: &mut Home, bell: &Bell) -> Result<bool> {
        let (mut observations, heard_pulses) = pulses::read(&home.data);
        for (id, outcome) in self.reports.try_iter() {
            self.running.remove(&id);
            observations.push(Observation::Finished(id, outcome));
        }
        let mut txn = home.store.write()?;
        if self.last_beat.is_none_or(|at| at.elapsed() >= SLOW_TIMER / 2) {
            self.last_beat = Some(Instant::now());
            pulses::beat(&home.data);
        }
        if self.last_recheck.elapsed() >= SLOW_TIMER && self.duty == Duty::Everything {
            self.last_recheck = Instant::now();
            self.claimer = Claimer::new(&home.repo);
            let fleet = txn.fleet()?;
            // A budget that was raised must not wait for the next claim.
            let config = read_config(home.repo.root()).ok().filter(|config| config.limits != fleet.common.limits);
            observations.extend(config.iter().flat_map(settings));
            observations.extend(fleet.is_watching().then_some(Observation::Recheck { asked: false }));
        }
        let is_due = self.wakes_at.is_some_and(|at| at <= Timestamp::now());
        let heard = !observations.is_empty() || is_due;
        if heard {
            decide(&mut txn, observations)?;
        }
        self.is_watching = self.duty == Duty::Everything && scope::take_in_newcomers(&txn)?;
        let claimed = self.duty == Duty::Everything && self.claim_due(&mut txn)?;
        self.survey(&mut txn, &home.data)?;
        let orders = self.new_orders(&mut txn)?;
        let fleet = txn.fleet()?;
        self.wakes_at =
            fleet.alarm().into_iter().chain(fleet.reminder()).min().filter(|_| self.duty == Duty::Everything);
        let pruning = if heard { Pruning::due(&mut txn)? } else { None };
        txn.commit()?;
        heard_pulses.into_iter().for_each(|file| drop(std::fs::remove_file(file)));
        if let Some(pruning) = pruning {
            let data = home.data.clone();
            std::thread::Builder::new().spawn(move || pruning.apply(&data, Allowance::USUAL))?;
        }
        if heard || claimed {
            bells::ring_others(&home.data);
        }
        for (id, intent, known) in orders {
            self.carry_out(id, intent, known, bell)?;
        }
        Ok(!self.running.is_empty() || self.wakes_at.is_some() || self.is_watching)
    }

    /// How long it may sleep, if no bell rings.
    pub fn nap(&self) -> Duration {
        let left = self.wakes_at.map(|at| Duration::try_from(at.duration_since(Timestamp::now())).unwrap_or_default());
        left.unwrap_or(SLOW_TIMER).min(SLOW_TIMER)
    }

    /// It reads the whole graph, so it is done seldom while lanes move.
    fn survey(&mut self, txn: &mut Txn, data: &Data) -> Result<()> {
        let fleet = txn.fleet()?;
        let is_time = fleet.is_idle() || self.last_survey.is_none_or(|(at, _)| at.elapsed() >= SLOW_TIMER);
        if !(is_time && fleet.notifies() && self.duty == Duty::Everything) {
            return Ok(());
        }
        let cursor = txn.last_cursor()?;
        if self.last_survey.replace((Instant::now(), cursor)).is_some_and(|(_, seen)| seen == cursor) {
            return Ok(());
        }
        let questions = ops::unraised(txn, data)?;
        decide(txn, vec![Observation::Control(Control::Asks(questions))])
    }

    fn claim_due(&mut self, txn: &mut Txn) -> Result<bool> {
        let (due, mut claims, mut refusals) = (txn.due()?, Vec::new(), Vec::new());
        for (node, claim) in due.iter().zip(self.claimer.claims(txn, &due)?) {
            match claim {
                Ok(claim) => claims.push(claim),
                Err(error) if self.refusals.insert(error.message.clone()) => {
                    refusals.push(Observation::Control(Control::Unclaimable(node.id.clone(), error.message)));
                }
                Err(_) => {}
            }
        }
        if claims.is_empty() && refusals.is_empty() {
            return Ok(false);
        }
        decide(txn, self.claimer.observations(claims).into_iter().chain(refusals).collect()).map(|()| true)
    }

    /// The stored intents that are not being carried out, with what each needs from the store.
    fn new_orders(&mut self, txn: &mut Txn) -> Result<Vec<(IntentId, Intent, Known)>> {
        let (txn, fleet) = txn.with_fleet()?;
        let mut orders = Vec::new();
        for (id, intent) in fleet.intents.iter().filter(|(id, _)| !self.running.contains_key(id)) {
            let is_mine = match &self.duty {
                Duty::Everything => true,
                Duty::Only(tasks) => fleet.winds_down(intent, tasks),
                Duty::Leaving => false,
            };
            if is_mine {
                orders.push((*id, intent.clone(), Known::of(txn, &mut self.claimer, intent)?));
            }
        }
        Ok(orders)
    }

    fn carry_out(&mut self, id: IntentId, intent: Intent, known: Known, bell: &Bell) -> Result<()> {
        let (executor, report, ring) = (self.executor.clone(), self.report.clone(), bell.ringer());
        self.running.insert(id, intent.effect.may_be_left());
        std::thread::Builder::new().spawn(move || {
            std::thread::sleep(intent.delay);
            let execute = std::panic::AssertUnwindSafe(|| executor.execute(id, &intent, &known));
            // An effect that never reported would stall its lane in silence.
            let outcome =
                std::panic::catch_unwind(execute).unwrap_or_else(|_| Outcome::Failed("Fleetlane met a bug".into()));
            drop(executor);
            drop(report.send((id, outcome)));
            ring();
        })?;
        Ok(())
    }

    /// Lets git finish what it is doing, a landing above all. Jobs run on for the next conductor to adopt.
    pub fn leave(mut self, home: &mut Home, bell: &Bell) -> Result<Lock> {
        self.duty = Duty::Leaving;
        while self.turn(home, bell)? && self.running.values().any(|may_be_left| !may_be_left) {
            bell.wait(SLOW_TIMER);
        }
        pulses::stop_beating(&home.data);
        Ok(self.lock)
    }
}

pub(crate) fn can_claim(txn: &Txn, claimer: &mut Claimer) -> Result<bool> {
    Ok(claimer.claims(txn, &txn.due()?)?.iter().any(Result::is_ok))
}

/// Whether a conductor would find something to do, or to stay for.
pub(crate) fn needs_conductor(home: &mut Home) -> Result<bool> {
    let mut txn = home.store.read()?;
    Ok(txn.fleet()?.reminder().is_some()
        || !txn.fleet()?.is_idle()
        || scope::is_watched(&txn)?
        || can_claim(&txn, &mut Claimer::new(&home.repo))?)
}

/// Conducts until nothing can move. Standard input must be the conductor's lock, held.
pub fn conduct_in_background(folder: &Path) -> Result<()> {
    // It fails only for the leader of a process group, which is apart from its parent's already.
    let _ = rustix::process::setsid();
    let mut lock = Some(Lock::inherited()?);
    let mut home = Home::open(folder)?;
    let bell = Bell::hang(&home.data)?;
    bell.catch_interrupts()?;
    while let Some(held) = lock {
        let mut conductor = Conductor::new(&mut home, held, Duty::Everything)?;
        while !bell.is_interrupted() && conductor.turn(&mut home, &bell)? {
            bell.wait(conductor.nap());
        }
        conductor.leave(&mut home, &bell)?.release()?;
        // A command may have stored work and found the lock taken, just before we let go of it.
        let more = !bell.is_interrupted() && needs_conductor(&mut home)?;
        lock = if more { Lock::take(&home.data)? } else { None };
    }
    Ok(())
}
