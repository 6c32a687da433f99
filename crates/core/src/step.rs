//! The one function that decides: records, an observation and the time in; new records and intents out.

use std::time::Duration;

use jiff::Timestamp;

use crate::config::Limits;
use crate::decision::Decision;
use crate::effect::{Effect, Intent, Owner};
use crate::event::{Event, EventKind};
use crate::fleet::Fleet;
use crate::id::{IntentId, TaskId};
use crate::inquiry::Question;
use crate::lane::{Claim, Gates, Lane, Retry};
use crate::outcome::Outcome;

#[derive(Clone, Debug)]
pub enum Observation {
    /// An effect has reported back.
    Finished(IntentId, Outcome),
    Configured(Limits),
    Claim(Box<Claim>),
    Stop(TaskId),
    Skip(TaskId),
    Retry(TaskId, Box<Gates>, Retry),
    Decide(TaskId, Decision),
    Ask(Box<Question>),
    /// The inquiry on this topic is no longer wanted.
    Dismiss(String),
    Clean {
        teardown: Option<String>,
    },
    /// Time to look again at what holds wait for. `asked` by an operator, it also reruns a red base that has not moved.
    Recheck {
        asked: bool,
    },
}

/// A rule forbids what was asked. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub message: String,
    pub hint: String,
}

/// Applies one observation and starts all that can start. New effects are left in `fleet.intents`.
pub fn step(fleet: &mut Fleet, observation: Observation, now: Timestamp) -> Result<Vec<Event>, Refusal> {
    steps(fleet, [observation], now)
}

/// `step` for observations that came together, so that what starts is chosen knowing them all.
/// A refusal leaves those before it applied, so the caller must then drop the records.
pub fn steps(
    fleet: &mut Fleet,
    observations: impl IntoIterator<Item = Observation>,
    now: Timestamp,
) -> Result<Vec<Event>, Refusal> {
    let mut step = Step { fleet, now, events: Vec::new() };
    for observation in observations {
        step.observe(observation)?;
    }
    step.advance_train();
    step.start_trials();
    step.watch_pool();
    step.start_workers();
    Ok(step.events)
}

pub(crate) struct Step<'a> {
    pub fleet: &'a mut Fleet,
    pub now: Timestamp,
    events: Vec<Event>,
}

impl Step<'_> {
    fn observe(&mut self, observation: Observation) -> Result<(), Refusal> {
        match observation {
            Observation::Finished(id, outcome) => self.finish(id, outcome),
            Observation::Configured(limits) => self.fleet.common.limits = limits,
            Observation::Claim(claim) => self.claim(*claim)?,
            Observation::Stop(task) => self.stop(&task)?,
            Observation::Skip(task) => self.skip(&task)?,
            Observation::Retry(task, gates, how) => self.retry(&task, *gates, how)?,
            Observation::Decide(task, decision) => self.decide(&task, decision)?,
            Observation::Ask(question) => self.inquire(*question),
            Observation::Dismiss(topic) => self.dismiss(&topic),
            Observation::Clean { teardown } => self.clean(teardown.as_ref()),
            Observation::Recheck { asked } => self.recheck_holds(asked),
        }
        Ok(())
    }

    fn finish(&mut self, id: IntentId, outcome: Outcome) {
        // An outcome that comes twice finds no intent the second time.
        let Some(intent) = self.fleet.intents.remove(&id) else { return };
        match (intent.owner, intent.effect) {
            (Owner::Lane(task), _) => self.with_lane(&task, |step, lane| step.lane_heard(lane, id, outcome)),
            (Owner::Trial(trial), _) => self.trial_heard(trial, id, outcome),
            (Owner::Pool, Effect::Release(release)) => self.worktree_heard(release, outcome),
            (Owner::Train, effect) => self.train_heard(effect, outcome),
            (Owner::Pool | Owner::Nobody, _) => {}
        }
    }

    /// Changes a lane, and then lets it take its next step.
    pub fn with_lane(&mut self, task: &TaskId, change: impl FnOnce(&mut Self, &mut Lane)) {
        let Some(mut lane) = self.fleet.lanes.remove(task) else { return };
        change(self, &mut lane);
        self.advance_lane(&mut lane);
        self.fleet.lanes.insert(task.clone(), lane);
    }

    pub fn intend(&mut self, owner: Owner, effect: Effect, delay: Duration) -> IntentId {
        self.fleet.common.last_intent += 1;
        let id = IntentId(self.fleet.common.last_intent);
        self.fleet.intents.insert(id, Intent { owner, effect, delay });
        id
    }

    /// Ends the job of an effect, if it has one. The effect still reports back.
    pub fn interrupt(&mut self, id: IntentId) {
        if self.fleet.intents.get(&id).is_some_and(|intent| intent.effect.has_job()) {
            self.intend(Owner::Nobody, Effect::Stop(id), Duration::ZERO);
        }
    }

    pub fn log(&mut self, task: Option<&TaskId>, kind: EventKind, text: impl Into<String>) {
        self.events.push(Event { at: self.now, task: task.cloned(), kind, text: text.into() });
    }
}
