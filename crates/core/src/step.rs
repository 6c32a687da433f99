//! The one function that decides: records, an observation and the time in; new records and intents out.

use std::time::Duration;

use jiff::Timestamp;

use crate::config::{Limits, Repository};
use crate::control::Control;
use crate::decision::Decision;
use crate::effect::{Effect, Intent, Owner};
use crate::event::{Event, EventKind, gist};
use crate::fleet::Fleet;
use crate::forge::Trouble;
use crate::id::{IntentId, TaskId};
use crate::inquiry::Question;
use crate::lane::{Claim, Gates, Lane, Retry};
use crate::outcome::Outcome;
use crate::pulse::Pulse;

#[derive(Clone, Debug)]
pub enum Observation {
    /// An effect has reported back.
    Finished(IntentId, Outcome),
    /// A job that is running has news.
    Pulse(IntentId, Box<Pulse>),
    Send {
        task: TaskId,
        by: String,
        text: String,
    },
    Configured(Limits),
    Claim(Box<Claim>),
    Stop(TaskId),
    Skip(TaskId, Decision),
    Retry(TaskId, Box<Gates>, Retry, Decision),
    Control(Control),
    Decide(TaskId, Decision),
    Ask(Box<Question>),
    /// The inquiry on this topic is no longer wanted.
    Dismiss(String),
    Clean {
        /// Each repository's.
        teardowns: Vec<(Option<Repository>, Option<String>)>,
    },
    /// Time to look again at what holds wait for. `asked` by an operator, it also reruns a red base that has not moved.
    Recheck {
        asked: bool,
    },
    /// A command is about to rely on what people may have done to pull requests since the last poll.
    Poll,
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
    step.expire_limits();
    // An agent's end may reach the budget or bring a pause, which must stop the review that another outcome starts.
    let (ends, others): (Vec<_>, Vec<_>) = observations.into_iter().partition(|it| step.is_an_agents_end(it));
    for observation in ends.into_iter().chain(others) {
        step.observe(observation)?;
    }
    step.keep_time();
    step.settle();
    step.send_notices();
    Ok(step.events)
}

pub(crate) struct Step<'a> {
    pub fleet: &'a mut Fleet,
    pub now: Timestamp,
    events: Vec<Event>,
}

impl Step<'_> {
    /// Starts all that can start. What starts may send a lane on, to where a bar has to stop it.
    fn settle(&mut self) {
        self.send_briefs();
        self.apply_bars();
        self.advance_trains();
        self.apply_bars();
        self.turn_inquiries_away();
        self.start_trials();
        self.start_workers();
        self.poll_forges();
    }

    fn is_an_agents_end(&self, observation: &Observation) -> bool {
        let Observation::Finished(id, _) = observation else { return false };
        self.fleet.intents.get(id).is_some_and(|intent| intent.effect.role().is_some())
    }

    fn observe(&mut self, observation: Observation) -> Result<(), Refusal> {
        match observation {
            Observation::Finished(id, outcome) => self.finish(id, outcome),
            Observation::Pulse(job, pulse) => self.pulse_heard(job, &pulse),
            Observation::Send { task, by, text } => self.send(&task, by, text)?,
            Observation::Configured(limits) => self.fleet.common.limits = limits,
            Observation::Claim(claim) => self.claim(*claim)?,
            Observation::Stop(task) => self.stop(&task)?,
            Observation::Skip(task, decision) => self.skip(&task, decision)?,
            Observation::Retry(task, gates, how, decision) => self.retry(&task, *gates, how, decision)?,
            Observation::Control(control) => self.control(control)?,
            Observation::Decide(task, decision) => self.decide(&task, decision)?,
            Observation::Ask(question) => self.inquire(*question)?,
            Observation::Dismiss(topic) => self.dismiss(&topic),
            Observation::Clean { teardowns } => self.clean(&teardowns),
            Observation::Poll => self.poll_if_rested(jiff::SignedDuration::ZERO),
            Observation::Recheck { asked } => {
                self.recheck_holds(asked);
                self.recheck_controls(asked);
            }
        }
        Ok(())
    }

    fn finish(&mut self, id: IntentId, outcome: Outcome) {
        // An outcome that comes twice finds no intent the second time.
        let Some(intent) = self.fleet.intents.remove(&id) else { return };
        if let Outcome::Ended(end) = &outcome {
            let task = intent.effect.site().and_then(|site| site.task.clone());
            end.remarks.iter().for_each(|remark| self.log(task.as_ref(), EventKind::Fault, gist(remark)));
        }
        if let (Some(role), Outcome::Ended(end)) = (intent.effect.role(), &outcome) {
            self.controls().spent = self.controls().spent + end.usage;
            self.agent_ended(&role.agent, end);
        }
        if let (Some(address), Outcome::Troubled(Trouble::Limited { why, until })) = (intent.effect.address(), &outcome)
        {
            self.forge_limited(address, why, *until);
        }
        match (intent.owner, intent.effect) {
            (Owner::Poller, Effect::Call(address, _)) => self.poll_heard(&address, id, outcome),
            (Owner::Lane(task), _) => self.with_lane(&task, |step, lane| step.lane_heard(lane, id, outcome)),
            (Owner::Trial(trial), _) => self.trial_heard(trial, id, outcome),
            (Owner::Pool, Effect::Release(release)) => self.worktree_heard(release, outcome),
            (Owner::Train, effect) => self.line(&intent.repo).train_heard(effect, outcome),
            (Owner::Ticket(ticket), _) => self.ticket_heard(ticket, id, outcome),
            (Owner::Order(task), _) => self.order_heard(&task, id, outcome),
            (Owner::Instructions, _) => self.instructions_heard(&intent.repo, outcome),
            (Owner::Errand(name), Effect::Errand(errand)) => self.errand_heard(&name, errand.task.as_ref(), &outcome),
            (Owner::Outbox, _) => self.outbox_heard(id, outcome),
            (Owner::Pool | Owner::Errand(_) | Owner::Poller | Owner::Nobody, _) => {}
        }
    }

    /// Changes a lane, and then lets it take its next step.
    pub fn with_lane(&mut self, task: &TaskId, change: impl FnOnce(&mut Self, &mut Lane)) {
        let Some(mut lane) = self.fleet.lanes.remove(task) else { return };
        change(self, &mut lane);
        self.advance_lane(&mut lane);
        self.fleet.lanes.insert(task.clone(), lane);
    }

    pub fn intend(&mut self, owner: Owner, repo: &Option<Repository>, effect: Effect) -> IntentId {
        self.intend_after(Duration::ZERO, owner, repo, effect)
    }

    pub fn intend_after(
        &mut self,
        delay: Duration,
        owner: Owner,
        repo: &Option<Repository>,
        effect: Effect,
    ) -> IntentId {
        self.fleet.common.last_intent += 1;
        let id = IntentId(self.fleet.common.last_intent);
        self.fleet.intents.insert(id, Intent { owner, repo: repo.clone(), effect, delay });
        id
    }

    /// Ends the job of an effect, if it has one. The effect still reports back.
    pub fn interrupt(&mut self, id: IntentId) {
        if self.fleet.intents.get(&id).is_some_and(|intent| intent.effect.has_job()) {
            self.intend(Owner::Nobody, &None, Effect::Stop(id));
        }
    }

    pub fn log(&mut self, task: Option<&TaskId>, kind: EventKind, text: impl Into<String>) {
        self.events.push(Event { at: self.now, task: task.cloned(), kind, text: text.into() });
    }
}
