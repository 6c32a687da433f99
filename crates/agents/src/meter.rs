//! Splits the running totals that agents report into the conversation's sum and this job's share.

use fleetlane_core::usage::{Conversation, Usage};

use crate::{Account, Duty};

pub(crate) struct Meter {
    resumed: Option<Conversation>,
}

impl Meter {
    pub(crate) fn new(duty: &Duty) -> Self {
        Self { resumed: duty.resumes().cloned() }
    }

    /// The agent has named its conversation.
    pub(crate) fn begin(&mut self, account: &mut Account, id: &str) {
        if id.is_empty() || account.conversation.is_some() {
            return;
        }
        // An agent that began another conversation than the one it was given counts from zero.
        self.resumed.take_if(|resumed| resumed.id != id);
        account.conversation = Some(Conversation { id: id.to_owned(), usage: self.before() });
    }

    /// The agent has stated what its conversation has used in all.
    pub(crate) fn total(&self, account: &mut Account, total: Usage) {
        // An agent that fails before its first request states zeros, which must not wipe the sum.
        if let Some(conversation) = account.conversation.as_mut().filter(|_| total != Usage::default()) {
            conversation.usage = total;
            account.usage = total - self.before();
        }
    }

    /// One more reply, counted until the agent states a total.
    pub(crate) fn add(&self, account: &mut Account, reply: Usage) {
        self.total(account, self.before() + account.usage + reply);
    }

    fn before(&self) -> Usage {
        self.resumed.as_ref().map(|resumed| resumed.usage).unwrap_or_default()
    }
}

/// An agent states a cost of zero for a model whose price it does not know.
pub(crate) fn unpriced_if_free(usage: Usage) -> Usage {
    Usage { unpriced_tokens: if usage.cost_usd > 0.0 { 0 } else { usage.tokens() }, ..usage }
}
