//! Where a task stands, in a few words: what it does or waits for, and the command that moves it.

use fleetlane_core::collision::clash;
use fleetlane_core::decision::{Choice, Decision};
use fleetlane_core::event::gist;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::gate::trial::Trial;
use fleetlane_core::lane::{Lane, NamedRole, Stage, Way};
use fleetlane_core::pulse::{Activity, Pulse};
use jiff::Timestamp;
use serde::Serialize;

use super::pull::{on_the_forge, open_and_green};
use super::{Viewer, local_time, standing_of_pulse};
use crate::Error;

const HELD: &str = "held";

#[derive(Clone, Debug, Serialize)]
pub struct Standing {
    pub group: Group,
    /// One word.
    pub stage: &'static str,
    pub detail: String,
    /// The most telling line of a hold's evidence, or a hold that is still to come.
    pub excerpt: Option<String>,
    pub next_action: Option<String>,
    /// The parts of `next_action`, where it is a question for the operator.
    #[serde(skip)]
    pub ways: Vec<Way>,
    /// One answer would move it together with others.
    #[serde(skip)]
    pub is_shared: bool,
    pub since: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    NeedsYou,
    Running,
    Waiting,
    Ready,
    Draft,
    Merged,
    /// Without a merge of its own.
    Done,
    Cancelled,
}

impl Standing {
    pub(super) fn new(group: Group, stage: &'static str, detail: impl Into<String>) -> Self {
        Self {
            group,
            stage,
            detail: detail.into(),
            excerpt: None,
            next_action: None,
            ways: Vec::new(),
            is_shared: false,
            since: None,
        }
    }

    pub(super) fn held(group: Group, detail: impl Into<String>) -> Self {
        Self::new(group, HELD, detail)
    }

    /// Whether it is held, or will be as soon as it has a lane.
    pub fn is_held(&self) -> bool {
        self.stage == HELD
    }

    pub(super) fn then(self, action: impl Into<String>) -> Self {
        Self { next_action: Some(action.into()), ..self }
    }

    pub(super) fn or(self, ways: Vec<Way>) -> Self {
        Self { next_action: Some(Way::line(&ways)), ways, ..self }
    }

    pub(super) fn decided(decision: &Decision) -> Self {
        Self::new(Group::Done, "done", format!("by a decision of {}: {}", decision.by, gist(&decision.why)))
    }

    /// For a ready task that cannot be claimed.
    pub(crate) fn refused(error: &Error) -> Self {
        let ways = vec![Way::new("run", "claims it again").after(&error.hint)];
        Self { ways, is_shared: true, ..Self::new(Group::NeedsYou, "blocked", gist(&error.message)).then(&error.hint) }
    }

    /// For a task that would be held as soon as it had a lane.
    pub(crate) fn foreseen(why: &str) -> Self {
        Self::held(Group::NeedsYou, why).then("fleetlane decisions")
    }
}

impl Viewer<'_> {
    pub(super) fn standing_of_lane(&self, lane: &Lane) -> Standing {
        let running = |stage, detail: String| Standing {
            since: Some(lane.jobs.first().map_or(lane.claimed_at, |job| job.began_at)),
            excerpt: self
                .standing_foreseen(&lane.task)
                .map(|it| format!("it will be held before it lands: {}", it.detail)),
            ..Standing::new(Group::Running, stage, detail)
        };
        match &lane.stage {
            _ if lane.interrupt.is_some() => running("stopping", String::new()),
            _ if let Some(standing) = standing_of_pulse(lane) => standing,
            Stage::Queued if let Some(pause) = self.pause_of(&lane.gates.builder) => {
                Standing::new(Group::Waiting, "paused", pause).then("it goes on then; fleetlane resume tries at once")
            }
            Stage::Queued => Standing::new(Group::Waiting, "queued", self.turn_of(lane)),
            Stage::Preparing if lane.outage.is_some() => on_the_forge(lane, running),
            Stage::Open => open_and_green(lane, self.fleet.trouble_of(lane)),
            Stage::Publishing | Stage::Adopting | Stage::Awaiting => on_the_forge(lane, running),
            Stage::Merging | Stage::Enqueued | Stage::Confirming { .. } => on_the_forge(lane, running),
            Stage::Preparing if let Some(ticket) = lane.gates.ticket.as_ref().filter(|_| !lane.has_its_ticket) => {
                running("ticket", format!("asking the tracker about {ticket}"))
            }
            Stage::Preparing => running("setup", "preparing its worktree".into()),
            Stage::Working if let Some((_, Pulse { activity: Activity::Parked(why), .. })) = lane.pulses().next() => {
                running("parked", format!("its turn has ended, and {why}"))
            }
            Stage::Working => {
                let activity = lane.jobs.last().and_then(|job| self.data.job(job.id).activity());
                let activity = activity.map(|activity| format!(", {}", gist(&activity))).unwrap_or_default();
                running("worker", format!("attempt {}{activity}", lane.counts.attempts))
            }
            Stage::Collecting(_) | Stage::Inspecting => running("scope", "reading its change".into()),
            Stage::Checking => running("checks", self.check_of(lane)),
            Stage::Comparing { .. } => running("checks", format!("on the base alone: {}", self.check_of(lane))),
            Stage::Reviewing { .. } => {
                let marks: Vec<_> =
                    lane.gates.reviewers.iter().map(|reviewer| self.review_mark(lane, reviewer)).collect();
                running("review", marks.join("  "))
            }
            Stage::Ready if self.fleet.is_on_a_train(&lane.task) => {
                running("train", format!("checking with {}", lane.gates.target()))
            }
            Stage::Ready => running("train", "waits for the next train".into()),
            Stage::Held => match lane.hold() {
                Some(hold) => self.standing_of_hold(lane, hold),
                None => Standing::held(Group::NeedsYou, ""),
            },
            Stage::Merged { .. } => {
                let commit = lane.merge.as_ref().map_or("", |merge| merge.commit.short());
                let unreviewed = if lane.gates.reviewers.is_empty() { ", unreviewed" } else { "" };
                let overruled = lane.standing_reviews().any(|review| review.overruled);
                let overruled = if overruled { ", with a review overruled" } else { "" };
                Standing::new(Group::Merged, "merged", format!("as {commit}{unreviewed}{overruled}"))
            }
            Stage::Reported { .. } => {
                Standing::new(Group::Done, "reported", format!("with evidence for every criterion: {}", lane.title))
            }
            Stage::Skipped if let Some(decision) = lane.ended_by().filter(|it| it.choice == Choice::Done) => {
                Standing::decided(decision)
            }
            Stage::Skipped => {
                let kept = lane.head_sha.as_ref().map(|_| format!("its work stays on {}", lane.task.branch()));
                Standing::new(Group::Cancelled, "skipped", kept.unwrap_or_default())
            }
        }
    }

    fn pause_of(&self, role: &NamedRole) -> Option<String> {
        Some(format!("{} is paused until {}", role.role.agent, local_time(self.fleet.pause_of(&role.role)?.until?)))
    }

    fn review_mark(&self, lane: &Lane, reviewer: &NamedRole) -> String {
        let mark = match lane.review_by(&reviewer.name) {
            Some(review) => if review.passes() { "✓" } else { "✗" }.to_owned(),
            None => self.pause_of(reviewer).map_or("…".to_owned(), |pause| format!("({pause})")),
        };
        format!("{} {mark}", reviewer.name)
    }

    fn turn_of(&self, lane: &Lane) -> String {
        if lane.is_new() && self.fleet.is_closing_a_ticket() {
            return "waits for the tracker to close a merged task's ticket".to_owned();
        }
        let holders = self.holders.get_or_init(|| self.fleet.holders().collect());
        let may_clash = lane.has_write_set() && !lane.is_under_way();
        match may_clash.then(|| clash(&lane.gates.scope, holders.iter().copied())).flatten() {
            Some((other, path)) => format!("waits for {other}: both may write {path}"),
            None if !lane.is_under_way() && *self.is_at_lane_limit.get_or_init(|| is_at_lane_limit(self.fleet)) => {
                format!("waits for a lane to end: limits.lanes is reached, at {}", self.fleet.common.limits.lanes())
            }
            None => "waits for a free worker".to_owned(),
        }
    }

    fn check_of(&self, lane: &Lane) -> String {
        let trial = self.fleet.trials.values().find(|trial| !trial.cancelled && trial.lane() == Some(&lane.task));
        let command = trial.filter(|trial| trial.worktree.is_some()).and_then(Trial::command);
        command.map_or("waits for a free slot".to_owned(), |command| gist(command))
    }
}

fn is_at_lane_limit(fleet: &Fleet) -> bool {
    fleet.lanes.values().filter(|lane| lane.is_under_way()).count() >= fleet.common.limits.lanes() as usize
}
