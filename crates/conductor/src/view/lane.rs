//! A lane's record, as users see it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fleetlane_core::collision::Collision;
use fleetlane_core::config::Until;
use fleetlane_core::decision::Decision;
use fleetlane_core::event::gist;
use fleetlane_core::gate::evidence::{Receipt, Review};
use fleetlane_core::gate::scope::Scope;
use fleetlane_core::id::Sha;
use fleetlane_core::lane::{HoldState, Job, JobKind, Lane, Merge, Message, State};
use fleetlane_core::outcome::Report;
use fleetlane_core::pulse::{BRIEF, Progress};
use fleetlane_core::usage::Usage;
use jiff::Timestamp;
use serde::Serialize;

use super::PullView;
use crate::place::Place;

#[derive(Clone, Debug, Serialize)]
pub struct LaneView {
    pub state: State,
    /// Unless it is home.
    pub repo: Option<String>,
    pub ticket: Option<String>,
    pub branch: String,
    pub base: String,
    pub base_sha: Option<Sha>,
    pub head_sha: Option<Sha>,
    pub worktree: Option<PathBuf>,
    /// The role that works on it.
    pub owner: String,
    /// Why that is a fallback.
    pub fallback: Option<String>,
    pub attempts: u32,
    pub attempts_allowed: u32,
    pub until: Until,
    pub reviewers: Vec<String>,
    pub holds: Vec<HoldView>,
    pub collisions: Vec<Collision>,
    /// The runner's id for the pane of its running job.
    pub pane: Option<String>,
    /// The operator's, after the brief of a worker that gives receipts, which has the number 0.
    pub messages: Vec<MessageView>,
    pub pull: Option<PullView>,
    pub merge: Option<Merge>,
    pub usage: Usage,
    pub claimed_at: Timestamp,
    #[serde(flatten)]
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Evidence {
    pub scope: Scope,
    pub checks: Vec<String>,
    pub receipts: Vec<Receipt>,
    pub reviews: Vec<Review>,
    pub decisions: Vec<Decision>,
    pub jobs: Vec<Job>,
    /// The worker's evidence, by the number of the criterion.
    pub ticks: BTreeMap<usize, String>,
    pub report: Option<Report>,
}

#[derive(Clone, Debug, Serialize)]
pub struct HoldView {
    pub reason: String,
    pub trigger: String,
    pub next_action: String,
    pub state: HoldState,
    pub since: Timestamp,
    pub ended_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct MessageView {
    pub number: u32,
    /// Without the evidence, only its beginning.
    pub text: String,
    pub state: Progress,
    pub since: Timestamp,
}

fn messages(lane: &Lane, is_whole: bool) -> Vec<MessageView> {
    let worker = lane.pulses().filter(|(job, _)| matches!(job.kind, JobKind::Worker { .. }));
    let brief = worker.filter_map(|(_, pulse)| pulse.letters.get(&BRIEF));
    let brief = brief.map(|&(state, since)| MessageView { number: BRIEF, text: "its brief".to_owned(), state, since });
    let own = lane.messages.iter().map(|Message { letter, state, since, .. }| {
        let text = if is_whole { letter.text.clone() } else { gist(&letter.text) };
        MessageView { number: letter.id, text, state: *state, since: *since }
    });
    brief.chain(own).collect()
}

impl LaneView {
    /// From its first job to its merge or its last job's end. Only one with its evidence can tell.
    pub fn span(&self, now: Timestamp) -> Option<(Timestamp, Timestamp)> {
        let jobs = &self.evidence.as_ref()?.jobs;
        let ends = jobs.iter().map(|job| job.ended_at.unwrap_or(now)).chain(self.merge.iter().map(|it| it.merged_at));
        Some((jobs.first()?.began_at, ends.max()?))
    }

    pub(super) fn new(lane: &Lane, place: Option<&Place>, with_evidence: bool) -> Self {
        let gates = &lane.gates;
        let holds = lane.holds.iter().map(|hold| HoldView {
            reason: hold.reason.clone(),
            trigger: hold.cause.trigger(&gates.base),
            next_action: hold.next_action(lane),
            state: hold.state,
            since: hold.since,
            ended_by: hold.ended_by.clone(),
            evidence: with_evidence.then(|| hold.evidence.clone()),
        });
        Self {
            state: lane.state(),
            repo: gates.scope.repo.clone(),
            ticket: gates.ticket.clone(),
            fallback: gates.fell_back.clone(),
            branch: lane.task.branch(),
            base: gates.base.clone(),
            base_sha: lane.base_sha.clone(),
            head_sha: lane.head_sha.clone(),
            worktree: lane.worktree.as_ref().zip(place).map(|(seat, place)| place.worktree(seat.id)),
            owner: gates.builder.name.clone(),
            attempts: lane.counts.attempts,
            attempts_allowed: lane.attempts_allowed(),
            until: gates.until,
            reviewers: gates.reviewers.iter().map(|reviewer| reviewer.name.clone()).collect(),
            holds: holds.collect(),
            collisions: lane.collisions.clone(),
            pane: lane.pulses().find_map(|(_, pulse)| pulse.pane.clone()),
            messages: messages(lane, with_evidence),
            pull: PullView::new(lane, with_evidence),
            merge: lane.merge.clone(),
            usage: lane.usage(),
            claimed_at: lane.claimed_at,
            evidence: with_evidence.then(|| Evidence {
                scope: gates.scope.clone(),
                checks: gates.checks(),
                receipts: lane.receipts.clone(),
                reviews: lane.reviews.clone(),
                decisions: lane.decisions.clone(),
                jobs: lane.jobs.clone(),
                ticks: lane.ticks.clone(),
                report: lane.report.clone(),
            }),
        }
    }
}
