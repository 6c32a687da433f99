//! Telling the operator that a decision has come up, no more often than the cool-down allows.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::reading::failure;
use crate::config::Notify;
use crate::effect::{Effect, Errand, Owner};
use crate::event::{EventKind, count};
use crate::fleet::Fleet;
use crate::id::TaskId;
use crate::outcome::Outcome;
use crate::step::Step;

const TIMEOUT: Duration = Duration::from_secs(30);
const MOST_KEPT: usize = 100;
const LINES_SENT: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Notices {
    notify: Option<Notify>,
    /// By what the decision is about.
    unsent: BTreeMap<String, String>,
    last_sent: Option<Timestamp>,
    /// The questions that follow from the graph, as they last stood.
    #[serde(default)]
    asked: BTreeMap<String, String>,
}

impl Notices {
    pub fn configure(&mut self, notify: Option<Notify>) {
        self.unsent.retain(|_, _| notify.is_some());
        self.notify = notify;
    }

    pub fn due(&self) -> Option<Timestamp> {
        let cooldown = self.notify.as_ref().filter(|_| !self.unsent.is_empty())?.cooldown;
        self.last_sent.map_or(Some(Timestamp::UNIX_EPOCH), |last| last.checked_add(cooldown).ok())
    }
}

impl Fleet {
    pub fn notifies(&self) -> bool {
        self.common.controls.notices.notify.is_some()
    }
}

impl Step<'_> {
    /// No step brings these about, so each is raised when it is first seen.
    pub(super) fn graph_asks(&mut self, questions: &BTreeMap<String, String>) {
        let notices = &mut self.controls().notices;
        let before = std::mem::replace(&mut notices.asked, questions.clone());
        // A lane's hold may have the same subject.
        notices.unsent.retain(|subject, text| before.get(subject) != Some(text) || questions.contains_key(subject));
        for (subject, text) in questions.iter().filter(|(subject, text)| before.get(*subject) != Some(text)) {
            self.raise(subject, text);
        }
    }

    pub(crate) fn raise(&mut self, subject: &str, text: &str) {
        let notices = &mut self.controls().notices;
        if notices.notify.is_some() && notices.unsent.len() < MOST_KEPT {
            notices.unsent.insert(subject.to_owned(), text.to_owned());
        }
    }

    /// A fault that the operator should hear of.
    pub(crate) fn raise_fault(&mut self, task: Option<&TaskId>, subject: &str, text: &str) {
        self.log(task, EventKind::Fault, text);
        self.raise(subject, text);
    }

    pub(crate) fn is_unsent(&self, subject: &str) -> bool {
        self.fleet.common.controls.notices.unsent.contains_key(subject)
    }

    /// What was settled during the cool-down is no news any more.
    pub(crate) fn take_back(&mut self, subject: &str) {
        self.controls().notices.unsent.remove(subject);
    }

    pub(crate) fn send_notices(&mut self) {
        let now = self.now;
        let notices = &mut self.controls().notices;
        let Some(notify) = notices.notify.clone().filter(|_| notices.due().is_some_and(|due| due <= now)) else {
            return;
        };
        let unsent = std::mem::take(&mut notices.unsent);
        notices.last_sent = Some(now);
        let lines = unsent.iter().take(LINES_SENT).map(|(subject, text)| format!("\n{subject}: {text}"));
        let summary =
            format!("Fleetlane has {} for you{}", count(unsent.len(), "new decision"), lines.collect::<String>());
        let summary = summary.replace(|c: char| c.is_control() && c != '\n', " ");
        let errand = Errand { argv: [notify.command, vec![summary]].concat(), task: None, timeout: TIMEOUT };
        self.intend(Owner::Errand("the `notify` command".to_owned()), &None, Effect::Errand(errand));
    }

    /// Nothing waits for such a command, but its failure must show.
    pub(crate) fn errand_heard(&mut self, name: &str, task: Option<&TaskId>, outcome: &Outcome) {
        if let Some(why) = failure(outcome) {
            self.log(task, EventKind::Fault, format!("{name} {why}"));
        }
    }
}
