//! What a forge has yet to be told about lanes that have ended. It stays on record until the forge has taken it.

use serde::{Deserialize, Serialize};

use crate::config::Repository;
use crate::effect::{Effect, Owner};
use crate::event::{EventKind, gist};
use crate::forge::{Address, Call, Reply, Trouble};
use crate::id::{IntentId, TaskId};
use crate::lane::Lane;
use crate::outcome::Outcome;
use crate::step::Step;

/// A pull request or a repository that is gone must not be asked about for ever.
const MAX_TRIES: u8 = 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Owed {
    task: TaskId,
    repo: Option<Repository>,
    address: Address,
    call: Call,
    asked: Option<IntentId>,
    tries: u8,
    /// Why the last try failed.
    why: Option<String>,
}

impl Owed {
    /// What is left undone and why, once a try has failed.
    pub fn complaint(&self) -> Option<String> {
        let what = match self.call {
            Call::Withdraw { number: Some(number), .. } => format!("#{number} may still be open"),
            Call::Comment { number, .. } => format!("#{number} has no comment on that"),
            _ => "its pull request may still be open".to_owned(),
        };
        Some(format!("{} has ended, and {what}: {}", self.task, gist(self.why.as_ref()?)))
    }
}

impl Step<'_> {
    /// It is sent at once, unless it has just failed for the reason `why`.
    pub(crate) fn owe(&mut self, lane: &Lane, address: &Address, call: Call, why: Option<String>) {
        let (task, repo, address) = (lane.task.clone(), lane.repo().clone(), address.clone());
        let owed = Owed { task, repo, address, call, asked: None, tries: 0, why: None };
        if let Some(why) = why { self.keep_owing(owed, why) } else { self.send_owed(owed) }
    }

    fn send_owed(&mut self, mut owed: Owed) {
        if let Some((why, _)) = self.limit_at(&owed.address) {
            return self.keep_owing(owed, why);
        }
        let effect = Effect::Call(owed.address.clone(), owed.call.clone());
        owed.asked = Some(self.intend(Owner::Outbox, &owed.repo, effect));
        self.controls().outbox.push(owed);
    }

    fn keep_owing(&mut self, owed: Owed, why: String) {
        let owed = Owed { asked: None, why: Some(why), ..owed };
        let end = if owed.tries < MAX_TRIES { "" } else { "; it is not tried again" };
        self.log(Some(&owed.task), EventKind::Fault, format!("{}{end}", owed.complaint().unwrap_or_default()));
        self.controls().outbox.extend(end.is_empty().then_some(owed));
    }

    pub(crate) fn outbox_heard(&mut self, intent: IntentId, outcome: Outcome) {
        let Some(owed) = self.controls().outbox.extract_if(.., |owed| owed.asked == Some(intent)).next() else {
            return;
        };
        match outcome {
            Outcome::Forge(Reply::Merged { number, .. }) => {
                let text = format!("#{number} has merged, though the lane of {} had ended", owed.task);
                self.log(Some(&owed.task), EventKind::Pull, &text);
                self.raise(owed.task.as_str(), &text);
            }
            Outcome::Forge(_) => {}
            Outcome::Troubled(Trouble::Limited { why, .. }) => self.keep_owing(owed, why),
            other => self.keep_owing(Owed { tries: owed.tries + 1, ..owed }, other.complaint()),
        }
    }

    pub(super) fn send_outbox(&mut self) {
        let due: Vec<_> = self.controls().outbox.extract_if(.., |owed| owed.asked.is_none()).collect();
        due.into_iter().for_each(|owed| self.send_owed(owed));
    }

    /// The task has a new lane, which takes its pull request over.
    pub(crate) fn forget_owed(&mut self, task: &TaskId) {
        self.controls().outbox.retain(|owed| owed.task != *task);
    }
}
