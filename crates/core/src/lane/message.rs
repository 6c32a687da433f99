//! The operator's messages to a lane's worker: stored first, and delivered once.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Assignment, Cause, HoldState, Lane, Stage};
use crate::effect::{Effect, Owner};
use crate::event::{EventKind, gist};
use crate::id::TaskId;
use crate::outcome::{Ending, Outcome};
use crate::pulse::{Letter, Progress, Pulse};
use crate::step::{Refusal, Step};

const MOST_MESSAGES: usize = 200;
/// Workers that have ended without taking a message.
const MOST_TRIES: u32 = 3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    #[serde(flatten)]
    pub letter: Letter,
    pub by: String,
    pub at: Timestamp,
    pub state: Progress,
    /// When it reached that state.
    pub since: Timestamp,
    tries: u32,
}

impl Lane {
    pub(super) fn unread(&self) -> impl Iterator<Item = &Letter> {
        self.messages.iter().filter(|message| message.state == Progress::Stored).map(|message| &message.letter)
    }

    /// Those that a worker has had, and that a new conversation would lack.
    pub(super) fn read_earlier(&self) -> impl Iterator<Item = &Letter> {
        let read = self.messages.iter().filter(|message| message.state == Progress::Ended);
        read.map(|message| &message.letter).filter(|letter| letter.command().is_none())
    }

    /// Whether its hold waits for the operator's word to its worker.
    fn wants_a_word(&self) -> bool {
        use Cause::{AttemptsSpent, Reported, RoundsSpent, Unproven};
        self.hold().is_some_and(|hold| matches!(hold.cause, Reported(_) | Unproven | AttemptsSpent | RoundsSpent))
    }

    /// Whether a message has to take it back to its worker.
    pub(super) fn has_mail(&self) -> bool {
        let is_past_its_worker = match self.stage {
            Stage::Queued => self.assignment.gates_only || self.assignment.merge_only,
            Stage::Preparing | Stage::Working | Stage::Collecting(_) => false,
            Stage::Held => self.wants_a_word(),
            _ => !self.is_finished() && !self.is_being_merged(),
        };
        is_past_its_worker && self.unread().next().is_some()
    }
}

impl Step<'_> {
    pub(crate) fn send(&mut self, task: &TaskId, by: String, text: String) -> Result<(), Refusal> {
        let lane = self.open_lane(task)?;
        let refuse = |message, hint| Err(Refusal { message, hint });
        if self.fleet.is_landing(task) {
            return refuse(format!("{task} is being merged"), "add a task for what is left".to_owned());
        } else if lane.messages.len() >= MOST_MESSAGES {
            return refuse(
                format!("{task} has had {MOST_MESSAGES} messages"),
                format!("fleetlane plan --rework {task}"),
            );
        }
        self.with_lane(task, |step, lane| {
            let letter = Letter { id: lane.messages.len() as u32 + 1, text };
            step.log(Some(task), EventKind::Message, format!("{} from {by}: {}", letter.id, gist(&letter.text)));
            if let Some(job) = lane.pending.filter(|_| lane.stage == Stage::Working) {
                step.intend(Owner::Nobody, &None, Effect::Deliver { job, letter: letter.clone() });
            }
            // A message from before the stop does not undo that.
            if lane.is_held_for(&Cause::Stopped) && lane.interrupt.is_none() {
                step.reopen_for_mail(lane);
            }
            lane.messages.push(Message {
                letter,
                by,
                at: step.now,
                state: Progress::Stored,
                since: step.now,
                tries: 0,
            });
        });
        Ok(())
    }

    /// It spends no attempt. What the gates have found stands for as long as the change stays the same.
    pub(super) fn reopen_for_mail(&mut self, lane: &mut Lane) {
        self.cancel_trials(lane);
        self.log(Some(&lane.task), EventKind::SentBack, "for the operator's message");
        let (keeps_turn, assignment) = (lane.keeps_its_write_set(), std::mem::take(&mut lane.assignment));
        self.end_hold(lane, HoldState::Released, "the operator sent its worker a message");
        lane.assignment =
            Assignment { keeps_turn, spends_attempt: false, gates_only: false, merge_only: false, ..assignment };
        (lane.stage, lane.publication.has_turn) = (Stage::Queued, false);
    }

    pub(super) fn note_receipts(&mut self, lane: &mut Lane, pulse: &Pulse) {
        for message in &mut lane.messages {
            let Some(&(state, since)) = pulse.letters.get(&message.letter.id).filter(|it| it.0 > message.state) else {
                continue;
            };
            let (id, was_received) = (message.letter.id, message.state >= Progress::Received);
            if let (Progress::UnknownCommand, Some((name, _))) = (state, message.letter.command()) {
                self.log(Some(&lane.task), EventKind::Fault, format!("message {id}: the agent has no command /{name}"));
            } else if state == Progress::Undelivered {
                let text = format!("message {id}: the agent has turned it down");
                self.raise_fault(Some(&lane.task), lane.task.as_str(), &text);
            } else if state >= Progress::Received && !was_received {
                self.log(Some(&lane.task), EventKind::Message, format!("{id} is received"));
            }
            (message.state, message.since) = (state, since);
        }
    }

    /// At the end of a worker's job. What it has only queued is gone with it, and waits for the next.
    pub(super) fn settle_messages(&mut self, lane: &mut Lane, outcome: &Outcome) {
        // These end in a hold that a message releases. Every other end has a bound of its own.
        use Ending::{AgentFailed, BadResult, Exited, SetupFailed, TimedOut};
        let had_its_chance = matches!(outcome, Outcome::Ended(end) if matches!(end.ending, Exited(_) | TimedOut | AgentFailed(_) | BadResult(_) | SetupFailed(_)));
        for message in lane.messages.iter_mut().filter(|message| message.state < Progress::Ended) {
            message.tries += u32::from(had_its_chance);
            let state = match message.state {
                Progress::Working => Progress::Ended,
                _ if message.tries >= MOST_TRIES => Progress::Undelivered,
                Progress::Stored => continue,
                _ => Progress::Stored,
            };
            if state == Progress::Undelivered {
                let text = format!("message {}: {MOST_TRIES} workers have not taken it", message.letter.id);
                self.raise_fault(Some(&lane.task), lane.task.as_str(), &text);
            }
            (message.state, message.since) = (state, self.now);
        }
    }
}
