//! The core on a simulated hosted forge: late and lost replies, limits, CI, people at the pull requests, an operator.
//!
//! Its git is coarser than the local world's. `forge` refuses every write that would break a promise.

mod forge;
mod git;
mod operator;
mod people;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use fleetlane_core::config::Config;
use fleetlane_core::effect::Effect;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::forge::{PullState, Trouble};
use fleetlane_core::id::{IntentId, TaskId};
use fleetlane_core::lane::{Lane, Stage};
use fleetlane_core::outcome::Outcome;
use fleetlane_core::step::{Observation, steps};
use forge::Forge;
use git::Git;
use jiff::{SignedDuration, Timestamp};

const STORMY_TURNS: u32 = 600;
const CALM_TURNS: u32 = 20_000;
const SLOW_TIMER: SignedDuration = SignedDuration::from_secs(15);

/// Each stage and each cause of a hold that a lane has had.
pub type Met = BTreeSet<String>;

struct Run {
    rng: fastrand::Rng,
    /// Each seed has its own share of every fault. Without any, it is calm.
    weather: Option<u64>,
    trace: bool,
    now: Timestamp,
    config: Config,
    fleet: Fleet,
    git: Git,
    forge: Forge,
    /// Carried out, and not heard yet.
    done: BTreeMap<IntentId, Outcome>,
    /// The last intent before a limit was heard, and that limit's end.
    silence: Option<(IntentId, Timestamp)>,
    met: Met,
    /// A lane has ended while the forge could not be told.
    has_owed: bool,
}

pub fn play(seed: u64, trace: bool) -> Result<Met> {
    let mut run = Run::new(seed, trace)?;
    let lanes = run.rng.u64(1..=5);
    run.claim(lanes, true)?;
    for _ in 0..STORMY_TURNS {
        run.meddle()?;
        run.turn()?;
    }
    run.weather = None;
    for _ in 0..CALM_TURNS {
        if run.fleet.is_idle() && run.fleet.lanes.values().all(Lane::is_finished) {
            return run.audit_end().map(|()| run.met);
        }
        run.work_the_forge();
        if !run.turn()? {
            run.see_to_all()?;
        }
    }
    let left: Vec<_> = run.fleet.lanes.values().filter(|lane| !lane.is_finished()).map(|lane| &lane.stage).collect();
    bail!("it does not come to an end: {left:?}")
}

/// The points that the first hour of polls takes, with this many pull requests whose checks never stop changing.
pub fn points_of_an_hour(pulls: u64) -> Result<u32> {
    let mut run = Run::new(0, false)?;
    run.config = Config::parse(&format!("{}limits.workers = {pulls}\n", operator::CONFIG))?;
    (run.weather, run.forge) = (None, Forge::plain());
    run.claim(pulls, false)?;
    let end = run.now.checked_add(SignedDuration::from_hours(1))?;
    while run.now < end {
        run.forge.churn();
        run.turn()?;
    }
    ensure!(run.forge.pulls.len() as u64 == pulls, "only {} pull requests were opened", run.forge.pulls.len());
    Ok(run.forge.points)
}

impl Run {
    fn new(seed: u64, trace: bool) -> Result<Self> {
        let mut rng = fastrand::Rng::with_seed(seed);
        let until = if rng.u32(..3) == 0 { "pr-open-green" } else { "merged" };
        let limits =
            format!("limits = {{ workers = {}, forge_wait = '{}s' }}", rng.u32(1..4), [40, 3600][rng.usize(..2)]);
        let config = Config::parse(&format!("{}until = '{until}'\n{limits}\n", operator::CONFIG))?;
        let (fleet, git, done, silence, met, has_owed) = Default::default();
        let (forge, weather, now) = (Forge::new(&mut rng), Some(rng.u64(..)), "2027-01-01T00:00:00Z".parse()?);
        Ok(Self { rng, weather, trace, now, config, fleet, git, forge, done, silence, met, has_owed })
    }

    /// Whether a fault strikes now. About half of them never do on one seed.
    fn strikes(&mut self, fault: &str, per_mille: u32) -> bool {
        let Some(weather) = self.weather else { return false };
        let name = fault.bytes().fold(weather, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        let strikes = self.rng.u32(..1000) < per_mille * fastrand::Rng::with_seed(name).u32(..6).saturating_sub(2);
        if strikes && self.trace {
            println!("{:.0} ! {fault}", self.now);
        }
        strikes
    }

    /// Says whether the core took them.
    fn observe(&mut self, observations: Vec<Observation>) -> Result<bool> {
        let is_a_command = !matches!(observations.first(), Some(Observation::Finished(..)) | None);
        let (before, known) = (is_a_command.then(|| self.fleet.clone()), self.fleet.last_intent());
        let Ok(events) = steps(&mut self.fleet, observations, self.now) else {
            self.fleet = before.context("an outcome was refused")?;
            return Ok(false);
        };
        for event in events.iter().filter(|_| self.trace) {
            println!("{:.0} {:?} {:?}: {}", self.now, event.task.as_ref().map(TaskId::as_str), event.kind, event.text);
        }
        if let Some((heard, _)) = self.silence.filter(|(_, until)| self.now < *until) {
            let mut new = self.fleet.intents.iter().filter(|(id, _)| **id > known.max(heard));
            let asked = new.find(|(_, intent)| forge::is_unprompted(&intent.effect));
            ensure!(asked.is_none(), "the forge is asked during its limit: {asked:?}");
        }
        self.audit().map(|()| true)
    }

    /// Carries an effect out, hears one, or lets time pass. Says whether anything was left to do.
    fn turn(&mut self) -> Result<bool> {
        let ids: Vec<IntentId> = self.fleet.intents.select(|_| true);
        self.done.retain(|id, _| ids.contains(id));
        let Some(&id) = ids.get(self.rng.usize(..ids.len().max(1))) else {
            let alarm = self.fleet.alarm();
            self.now = alarm.unwrap_or(self.now.checked_add(SLOW_TIMER)?).max(self.now);
            self.observe(Vec::from_iter(alarm.is_none().then_some(Observation::Recheck { asked: false })))?;
            return Ok(alarm.is_some());
        };
        self.now = self.now.checked_add(SignedDuration::from_millis(self.rng.i64(1..200)))?;
        match self.done.remove(&id) {
            Some(_) if self.strikes("a crash before it is heard", 30) => {}
            Some(outcome) => {
                let effect = self.fleet.intents.get(&id).map(|intent| &intent.effect);
                if let (Some(Effect::Call(..)), Outcome::Troubled(Trouble::Limited { until: Some(until), .. })) =
                    (effect, &outcome)
                {
                    self.silence = Some((self.fleet.last_intent(), *until));
                }
                self.observe(vec![Observation::Finished(id, outcome)])?;
            }
            None => {
                let effect = self.fleet.intents.get(&id).context("no such intent")?.effect.clone();
                let outcome = self.execute(&effect)?;
                if self.trace {
                    let short = |text: String| text.chars().take(150).collect::<String>();
                    println!("    {id} {} -> {}", short(format!("{effect:?}")), short(format!("{outcome:?}")));
                }
                self.done.insert(id, outcome);
            }
        }
        Ok(true)
    }

    fn audit(&mut self) -> Result<()> {
        let is_idle = self.fleet.is_idle();
        self.has_owed |= !self.fleet.common.controls.outbox.is_empty();
        let has_open_holder = self.fleet.lanes.values().any(|lane| lane.stage == Stage::Open && lane.has_write_set());
        for lane in self.fleet.lanes.values() {
            let stage = format!("{:?}", lane.stage);
            self.met.extend(stage.split([' ', '(']).next().map(str::to_owned));
            self.met.extend(lane.hold().map(|hold| format!("{:?}", hold.cause)));
            let may_rest = !lane.is_moving() || (lane.stage == Stage::Queued && has_open_holder);
            ensure!(!is_idle || may_rest, "{} stalls in silence, at {stage}", lane.task);
            ensure!(!is_idle || !self.fleet.will_move(lane), "`wait` would wait for {} for ever", lane.task);
            ensure!(lane.merge.is_none() || self.forge.has_merged(&lane.task), "{} has not merged", lane.task);
            ensure!(lane.stage != Stage::Open || lane.is_proven(), "{} is green, and unproven", lane.task);
        }
        let overlapping = self.fleet.holders().count();
        ensure!(overlapping <= 1, "{overlapping} lanes have one write set at once");
        Ok(())
    }

    fn audit_end(&self) -> Result<()> {
        for lane in self.fleet.lanes.values() {
            ensure!(self.fleet.is_settled(lane) && lane.worktree.is_none(), "{} has not let go", lane.task);
            ensure!(lane.merge.is_some() || lane.stage == Stage::Skipped, "{} has ended otherwise", lane.task);
            let is_owed = !self.fleet.common.controls.outbox.is_empty();
            let is_open = self.forge.pulls.iter().any(|(of, pull)| *of == lane.task && pull.state == PullState::Open);
            ensure!(is_owed || !is_open, "{} has left its pull request open", lane.task);
            let is_missed = lane.merge.is_none() && self.forge.has_merged(&lane.task);
            ensure!(!is_missed || self.has_owed, "{} has merged, and counts as skipped", lane.task);
        }
        Ok(())
    }
}
