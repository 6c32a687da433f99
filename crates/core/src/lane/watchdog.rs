//! What a running job's pulse means for its lane: turns that have ended, dialogs, alerts.

use super::{Job, JobKind, Lane};
use crate::effect::Owner;
use crate::event::{EventKind, gist};
use crate::fleet::Fleet;
use crate::id::IntentId;
use crate::pulse::{Activity, Pulse};
use crate::step::Step;

impl Lane {
    /// Its running jobs that have given a pulse.
    pub fn pulses(&self) -> impl Iterator<Item = (&Job, &Pulse)> {
        self.jobs.iter().filter_map(|job| Some((job, job.pulse.as_deref()?)))
    }

    /// The job that shows a dialog, and that dialog.
    pub fn dialog(&self) -> Option<(&Job, &str)> {
        self.pulses().find_map(|(job, pulse)| match &pulse.activity {
            Activity::Waiting(dialog) if self.interrupt.is_none() => Some((job, dialog.as_str())),
            _ => None,
        })
    }
}

impl Fleet {
    /// Whether all that is under way, if anything is, waits for a person to answer a dialog.
    pub fn is_at_a_standstill(&self) -> bool {
        let waits = |(id, owner): (&IntentId, &Owner)| match owner {
            Owner::Lane(task) => self.lanes.get(task).and_then(Lane::dialog).is_some_and(|(job, _)| job.id == *id),
            _ => false,
        };
        self.intents.iter().map(|(id, intent)| (id, &intent.owner)).all(waits) && self.alarm().is_none()
    }
}

impl Step<'_> {
    pub(crate) fn pulse_heard(&mut self, job: IntentId, pulse: &Pulse) {
        for task in self.fleet.lanes.select(|lane| lane.jobs.iter().any(|it| it.id == job && it.ended_at.is_none())) {
            self.with_lane(&task, |step, lane| step.feel(lane, job, pulse));
        }
    }

    pub(super) fn feel(&mut self, lane: &mut Lane, id: IntentId, pulse: &Pulse) {
        let Some(job) = lane.jobs.iter_mut().rfind(|job| job.id == id) else { return };
        if job.pulse.as_ref().is_some_and(|old| old.serial >= pulse.serial) {
            return;
        }
        let (old, task) = (job.pulse.replace(pulse.clone().into()).unwrap_or_default(), Some(&lane.task));
        let (who, is_worker) = (job.kind.actor(), matches!(job.kind, JobKind::Worker { .. }));
        let known = old.turns.last().map_or(0, |turn| turn.number);
        for turn in pulse.turns.iter().filter(|turn| is_worker && turn.number > known) {
            let words = turn.last_words.as_deref().map(|words| format!(": {}", gist(words))).unwrap_or_default();
            self.log(task, EventKind::TurnEnd, format!("the worker's turn {}{words}", gist(&turn.reason)));
        }
        let trouble = |pulse: &Pulse| match &pulse.activity {
            Activity::Waiting(dialog) => Some(format!("waits for input: {dialog}")),
            _ => pulse.alert.clone(),
        };
        match trouble(pulse) {
            same if same == trouble(&old) => {}
            Some(trouble) => {
                let attach = pulse.pane.as_ref().map(|_| format!(" (fleetlane attach {})", lane.task));
                let text = format!("{who} {}{}", gist(&trouble), attach.unwrap_or_default());
                self.log(task, EventKind::Alert, &text);
                self.raise(lane.task.as_str(), &text);
            }
            None => self.take_back(lane.task.as_str()),
        }
        self.note_receipts(lane, pulse);
    }
}
