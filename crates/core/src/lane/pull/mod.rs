//! A lane on a hosted forge: `publish` opens its pull request, `follow` acts on the forge's word, `merge` lands it.

mod decision;
mod follow;
mod merge;
mod outage;
mod publish;
mod ways;
mod withdraw;

use std::collections::BTreeSet;

use jiff::Timestamp;
pub use outage::Outage;
use serde::{Deserialize, Serialize};

use super::{Lane, Stage};
use crate::config::Hosted;
use crate::effect::Effect;
use crate::forge::{Call, Linked, Pull, PullState};
use crate::gate::pull::{Optional, Snag};
use crate::id::{IntentId, Sha};
use crate::step::Step;

const HEADS_KEPT: usize = 20;

/// A lane's branch and pull request on the forge.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Publication {
    /// The last head whose commits were fit to be published.
    sealed: Option<Sha>,
    /// The heads that may be on the remote with its knowledge, and that it may replace.
    offered: Vec<Sha>,
    /// Those that the forge may show still, until it has shown the last push.
    superseded: Vec<Sha>,
    /// The last head that got there.
    pub(crate) delivered: Option<Sha>,
    /// The remote's branch may be elsewhere since.
    is_in_doubt: bool,
    /// The newest commit on its branch that a person pushed.
    theirs: Option<Sha>,

    pub number: Option<u64>,
    pub url: Option<String>,
    /// A pull request that ended without landing it.
    former: Option<u64>,
    /// The issue that its body closes.
    pub closes: Option<String>,
    described: Option<Edition>,
    has_no_drafts: bool,
    pub is_ready: bool,
    /// The forge has just said whether it is a draft.
    was_looked_at: bool,
    pub(crate) was_a_draft: bool,
    pub(crate) was_seen_ready: bool,
    pub(crate) draft_runs: BTreeSet<String>,

    pub seen: Option<Pull>,
    /// `seen` is newer than the lane's last write, and has not been acted on.
    is_fresh: bool,
    /// A read that began before this effect may not show the lane's last write.
    written: Option<IntentId>,
    pub waits_since: Option<Timestamp>,
    pub waits_for: Option<String>,
    /// The head and the base's tip that git has found to merge cleanly.
    fits: Option<(Sha, Option<Sha>)>,
    /// Since it began to wait, no one else was found to have a pull request for its ticket.
    is_unrivalled: bool,
    /// Since it began to wait, it has asked for that.
    has_marked_ready: bool,
    /// Since the last poll, `closes` was found to be right still.
    is_counted: bool,
    /// The requests for changes that its worker has had.
    pub(crate) answered: BTreeSet<u64>,
    pub required: Vec<String>,
    pub optional: Vec<Optional>,

    pub(crate) waived: BTreeSet<Snag>,
    pub(crate) waived_checks: BTreeSet<String>,
    pub(crate) goes_ready_first: bool,

    pub(crate) route: Route,
    /// Of the lanes that go alone, it is the one that is being brought up to date.
    pub(crate) has_turn: bool,
    /// The lane has asked for the merge itself.
    asked_to_merge: bool,
    /// The trains know that this has moved the base.
    is_merge_noted: bool,
    refusals: u32,
    /// Refusals that came while the forge was still working out whether it merges cleanly.
    delays: u32,
    /// The commit that has its change in the base, by git's word alone.
    pub(super) in_base: Option<Sha>,
    /// A tip of the base that the forge has shown, though git found nothing to bring the lane up to date with.
    pub(super) outdated_tip: Option<Sha>,
    /// The forge has been asked to close it for the skip that is under way.
    is_withdrawn: bool,
    /// It was stopped, and may be in the merge queue still.
    must_leave_queue: bool,
}

/// How a ready lane gets to its merge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Route {
    #[default]
    Train,
    /// It must contain the base's tip.
    Alone,
    Queue,
}

/// All that changes a pull request's body.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Edition {
    head: Option<Sha>,
    is_proven: bool,
    reviews: usize,
    hold: Option<Timestamp>,
}

impl Publication {
    pub(crate) fn knows(&self, head: &Sha) -> bool {
        self.offered.contains(head) || self.superseded.contains(head)
    }

    /// What a task's next lane takes over: the branch, and no pull request.
    pub(super) fn handed_on(self) -> Self {
        let Self { offered, theirs, delivered, number: former, .. } = self;
        Self { offered, theirs, delivered, former, is_in_doubt: true, ..Self::default() }
    }

    pub(crate) fn has_a_persons_commit(&self) -> bool {
        self.theirs.is_some()
    }

    fn offer(&mut self, head: &Sha) {
        self.offered.retain(|known| known != head);
        self.offered.insert(0, head.clone());
        self.offered.truncate(HEADS_KEPT);
    }

    pub(crate) fn is_untried(&self) -> bool {
        self.offered.is_empty()
    }

    pub fn name(&self) -> String {
        self.number.map_or("its pull request".to_owned(), |number| format!("#{number}"))
    }

    pub(crate) fn closed(&self) -> String {
        format!("someone has closed {} without a merge", self.name())
    }

    fn state(&self) -> Option<&PullState> {
        self.seen.as_ref().map(|pull| &pull.state)
    }

    pub(super) fn base_tip(&self) -> Option<&Sha> {
        self.seen.as_ref()?.base_tip.as_ref()
    }

    pub(super) fn is_merged(&self) -> bool {
        matches!(self.state(), Some(PullState::Merged { .. }))
    }
}

impl Lane {
    /// Its forge, if it has a change to land on a hosted one.
    pub fn hosted(&self) -> Option<&Hosted> {
        self.gates.hosted.as_ref().filter(|_| !self.gates.reports())
    }

    /// Whether only a poll can move it.
    pub(crate) fn awaits_its_forge(&self) -> bool {
        matches!(self.stage, Stage::Awaiting | Stage::Enqueued | Stage::Confirming { .. })
    }

    pub(crate) fn has_opened(&self, pull: &Linked) -> bool {
        let own = &self.publication;
        // The reply that gives its number may be yet to come.
        own.number.map_or(own.delivered.is_some() && self.task.branch() == pull.branch, |number| number == pull.number)
    }

    pub(crate) fn is_being_merged(&self) -> bool {
        matches!(self.stage, Stage::Merging | Stage::Enqueued | Stage::Confirming { .. })
    }

    pub(crate) fn is_behind(&self) -> bool {
        let own = &self.publication;
        own.base_tip().is_some_and(|tip| Some(tip) != self.base_sha.as_ref() && Some(tip) != own.outdated_tip.as_ref())
    }
}

impl Step<'_> {
    fn ask_forge(&mut self, lane: &mut Lane, call: Call) {
        if let Some(address) = lane.hosted().map(|hosted| hosted.address.clone()) {
            self.ask(lane, Effect::Call(address, call), None);
        }
    }

    /// After a write, only a later read counts.
    fn wrote(&mut self, lane: &mut Lane) {
        lane.publication.written = Some(self.fleet.last_intent());
        lane.publication.is_fresh = false;
        lane.faults = Default::default();
        self.expect_news(lane);
    }
}
