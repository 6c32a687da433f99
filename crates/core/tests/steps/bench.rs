//! A fleet in the `World`, where a test withholds or replaces the outcomes that it is about.

pub use Says::{Nothing, This, Usual};
pub use fleetlane_core::config::{Config, MergeMethod};
pub use fleetlane_core::control::{Control, Order, Pause, Trigger};
pub use fleetlane_core::decision::{Choice, Decision};
pub use fleetlane_core::effect::*;
use fleetlane_core::event::Event;
use fleetlane_core::fleet::Fleet;
pub use fleetlane_core::forge::*;
use fleetlane_core::graph::Node;
pub use fleetlane_core::id::{Sha, TaskId};
pub use fleetlane_core::lane::{Cause, Claim, Gates, HoldState, Lane, Retry, Stage};
pub use fleetlane_core::outcome::*;
pub use fleetlane_core::step::Observation;
use fleetlane_core::step::step;
use fleetlane_core::task::Status;
pub use fleetlane_core::task::Task;
pub use fleetlane_core::verdict::Verdict;
use fleetlane_core::workflow::Workflow;
pub use jiff::{SignedDuration, Timestamp};

pub use crate::world::*;

const CONFIG: &str = "checks = 'test'\nreviewers = ['one', 'two']
roles = { builder.agent = 'claude', one.agent = 'codex', two.agent = 'opencode' }";
pub const HOSTED: &str = "forge = 'github'\nuntil = 'merged'\n";

pub enum Says {
    Usual,
    /// The effect stays under way.
    Nothing,
    This(Outcome),
}

pub struct Bench {
    pub fleet: Fleet,
    pub world: World,
    pub now: Timestamp,
    pub config: Config,
    /// All that have reported back, in order.
    pub effects: Vec<Effect>,
    events: Vec<Event>,
}

pub fn id(text: &str) -> TaskId {
    text.parse().unwrap()
}

pub fn fails() -> Says {
    This(ends(Ending::Exited(1)))
}

pub fn faults() -> Says {
    This(Outcome::Failed("git broke".into()))
}

/// The commit that an effect checks for a train.
pub fn train_check(effect: &Effect) -> Option<&str> {
    let Effect::Check { site: Site { task: None, head, .. }, .. } = effect else { return None };
    head.as_ref().map(Sha::as_str)
}

/// The commit that an effect checks for a lane: its head, or the base.
pub fn lane_check(effect: &Effect) -> Option<&str> {
    let Effect::Check { site: Site { task: Some(_), head, .. }, .. } = effect else { return None };
    head.as_ref().map(Sha::as_str)
}

impl Bench {
    /// `changes` replace keys of the usual configuration.
    pub fn new(changes: &str) -> Self {
        let mut keys: toml::Table = CONFIG.parse().unwrap();
        keys.extend(changes.parse::<toml::Table>().unwrap());
        let (config, now) = (Config::parse(&keys.to_string()).unwrap(), "2027-01-01T00:00:00Z".parse().unwrap());
        let (fleet, effects, events) = Default::default();
        let mut bench = Self { fleet, world: World::new(), now, config, effects, events };
        bench.observe(Observation::Configured(bench.config.limits));
        bench.control(Control::Notify(bench.config.notify.clone()));
        bench
    }

    pub fn with(changes: &str, tasks: &str) -> Self {
        let mut bench = Self::new(changes);
        tasks.split(' ').for_each(|task| bench.claim(task, |_| {}));
        bench
    }

    pub fn claim(&mut self, task: &str, edit: impl FnOnce(&mut Task)) {
        let mut task = Task::titled(id(task), "A task");
        edit(&mut task);
        let hosted = self.config.hosted("https://forge.invalid/o/app").unwrap();
        let workflow = task.workflow.as_deref().and_then(Workflow::built_in).unwrap_or_default();
        let gates = Gates { hosted, ..Gates::new(&self.config, &task, workflow).unwrap() };
        let (priority, needs, parent, ticket, marks, zero) = Default::default();
        let (id, title, status, has_criteria, claimed) = (task.id, task.title, Status::Queued, true, false);
        let ([unmet, children, open_children, chain, reach], number) =
            ([zero; 5], self.fleet.lanes.iter().count() as u64);
        #[rustfmt::skip]
        let node = Node {
            id, number, title, status, priority, needs, parent, ticket, has_criteria, claimed, marks, unmet, children,
            open_children, chain, reach,
        };
        self.observe(Observation::Claim(
            Claim { node, gates, ancestors: Vec::new(), earlier: None, excuse: None }.into(),
        ));
    }

    #[track_caller]
    pub fn observe(&mut self, observation: Observation) {
        self.events.extend(step(&mut self.fleet, observation, self.now).unwrap());
    }

    #[track_caller]
    pub fn control(&mut self, control: Control) {
        self.observe(Observation::Control(control));
    }

    pub fn decision(&self, choice: Choice) -> Decision {
        Decision { choice, by: "the operator".into(), at: self.now, why: "why".into() }
    }

    #[track_caller]
    pub fn decide(&mut self, task: &str, choice: Choice) {
        self.control(Control::Decide(id(task), self.decision(choice)));
    }

    pub fn hold(&mut self, task: &str, trigger: Trigger) {
        self.control(Control::Hold(id(task), Order::new(trigger, self.decision(Choice::Hold), Default::default())));
    }

    #[track_caller]
    pub fn retry(&mut self, task: &str) {
        let (gates, how) = (self.lane(task).gates.clone().into(), Retry::Again { note: None });
        self.observe(Observation::Retry(id(task), gates, how, self.decision(Choice::Retry)));
    }

    /// Hears effects, oldest first, until `script` withholds all that are left. No time passes.
    pub fn play(&mut self, mut script: impl FnMut(&Effect, &mut World) -> Says) {
        for _ in 0..5000 {
            let heard = self.fleet.intents.iter().find_map(|(id, Intent { effect, .. })| {
                let outcome = match script(effect, &mut self.world) {
                    Usual => self.world.carry_out(effect),
                    Nothing => return None,
                    This(outcome) => outcome,
                };
                Some((*id, effect.clone(), outcome))
            });
            let Some((id, effect, outcome)) = heard else { return };
            self.effects.push(effect);
            self.observe(Observation::Finished(id, outcome));
        }
        panic!("it does not come to rest");
    }

    /// `play`, and again at each alarm of the next `seconds`.
    pub fn play_for(&mut self, seconds: i64, mut script: impl FnMut(&Effect, &mut World) -> Says) {
        let end = self.after(seconds);
        for _ in 0..5000 {
            self.play(&mut script);
            let alarm = self.fleet.alarm().filter(|alarm| *alarm <= end);
            self.now = alarm.unwrap_or(end).max(self.now);
            self.observe(Observation::Configured(self.config.limits));
            if alarm.is_none() {
                return self.play(script);
            }
        }
        panic!("time stands still");
    }

    /// A minute of the usual.
    pub fn run(&mut self) {
        self.play_for(60, |_, _| Usual);
    }

    /// `run`, with a fresh look at all that is waited for.
    pub fn run_again(&mut self) {
        self.observe(Observation::Recheck { asked: true });
        self.run();
    }

    pub fn after(&self, seconds: i64) -> Timestamp {
        self.now.checked_add(SignedDuration::from_secs(seconds)).unwrap()
    }

    #[track_caller]
    pub fn lane(&self, task: &str) -> &Lane {
        self.fleet.lanes.get(&id(task)).unwrap()
    }

    /// The reason of its hold; or what it waits for on the forge; or else its state.
    pub fn standing(&self, task: &str) -> String {
        let lane = self.lane(task);
        let waits = lane.publication.waits_for.clone().filter(|_| lane.stage == Stage::Awaiting);
        lane.hold().map(|hold| hold.reason.clone()).or(waits).unwrap_or(format!("{:?}", lane.state()))
    }

    pub fn under_way(&self) -> impl Iterator<Item = &Effect> {
        self.fleet.intents.values().map(|intent| &intent.effect)
    }

    /// What `pick` finds in the effects that have reported back.
    pub fn past<'a, T>(&'a self, pick: impl Fn(&'a Effect) -> Option<T>) -> Vec<T> {
        self.effects.iter().filter_map(pick).collect()
    }

    pub fn count(&self, which: impl Fn(&Effect) -> bool) -> usize {
        self.effects.iter().filter(|effect| which(effect)).count()
    }

    #[track_caller]
    pub fn has_logged(&self, text: &str) {
        let log: Vec<_> = self.events.iter().map(|event| event.text.as_str()).collect();
        assert!(log.contains(&text), "no {text:?} in {log:#?}");
    }
}
