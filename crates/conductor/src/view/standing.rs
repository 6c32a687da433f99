//! Where a task stands, in a few words: what it does or waits for, and the command that moves it.

use fleetlane_core::event::{gist, some_of};
use fleetlane_core::gate::trial::Trial;
use fleetlane_core::graph::{Node, Source};
use fleetlane_core::lane::{Lane, NamedRole, Stage};
use fleetlane_core::task::Status;
use jiff::Timestamp;
use serde::Serialize;

use super::Viewer;
use crate::{Error, Result};

#[derive(Clone, Debug, Serialize)]
pub struct Standing {
    pub group: Group,
    /// One word.
    pub stage: &'static str,
    pub detail: String,
    /// The most telling line of a hold's evidence.
    pub excerpt: Option<String>,
    pub next_action: Option<String>,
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
    /// By a decision.
    Done,
    Cancelled,
}

impl Standing {
    fn new(group: Group, stage: &'static str, detail: impl Into<String>) -> Self {
        Self { group, stage, detail: detail.into(), excerpt: None, next_action: None, since: None }
    }

    fn then(self, action: impl Into<String>) -> Self {
        Self { next_action: Some(action.into()), ..self }
    }

    /// For a ready task that cannot be claimed.
    pub(crate) fn refused(error: &Error) -> Self {
        Self::new(Group::NeedsYou, "blocked", gist(&error.message)).then(&error.hint)
    }
}

impl Viewer<'_> {
    pub(super) fn standing_of_task(&self, node: &Node) -> Result<Standing> {
        let id = &node.id;
        Ok(match node.status {
            Status::Queued if node.is_ready() => {
                Standing::new(Group::Ready, "ready", "").then(format!("fleetlane run {id}"))
            }
            Status::Queued => {
                let needs: Vec<Node> =
                    node.needs.iter().filter_map(|need| self.txn.node(need).transpose()).collect::<Result<_, _>>()?;
                let unmet: Vec<_> =
                    needs.iter().filter(|need| need.status != Status::Done).map(|need| &need.id).collect();
                match needs.iter().find(|need| matches!(need.status, Status::Cancelled | Status::Draft)) {
                    Some(Node { id: need, status, .. }) => {
                        let (what, way) = match status {
                            Status::Draft => {
                                ("a draft", format!("add {need} again, with criteria and without --draft"))
                            }
                            _ => ("cancelled", format!("add {id} again without that need, or fleetlane skip {id}")),
                        };
                        Standing::new(Group::NeedsYou, "blocked", format!("needs {need}, which is {what}")).then(way)
                    }
                    None => Standing::new(Group::Waiting, "waiting", format!("needs {}", some_of(&unmet))),
                }
            }
            Status::Draft if self.txn.task(id)?.is_some_and(|task| task.criteria.is_empty()) => {
                let way = "write an Acceptance section and add it again, or add it with --as-is";
                Standing::new(Group::Draft, "draft", "it has no acceptance criteria").then(way)
            }
            Status::Draft => Standing::new(Group::Draft, "draft", "").then("add it again without --draft"),
            Status::Done => Standing::new(Group::Done, "done", ""),
            _ => Standing::new(Group::Cancelled, "cancelled", ""),
        })
    }

    pub(super) fn standing_of_lane(&self, lane: &Lane) -> Standing {
        let running = |stage, detail: String| Standing {
            since: Some(lane.jobs.first().map_or(lane.claimed_at, |job| job.began_at)),
            ..Standing::new(Group::Running, stage, detail)
        };
        match &lane.stage {
            _ if lane.interrupt.is_some() => running("stopping", String::new()),
            Stage::Queued => Standing::new(Group::Waiting, "queued", "waits for a free worker"),
            Stage::Preparing => running("setup", "preparing its worktree".into()),
            Stage::Working => {
                let activity = lane.jobs.last().and_then(|job| self.data.job(job.id).activity());
                let activity = activity.map(|activity| format!(", {}", gist(&activity))).unwrap_or_default();
                running("worker", format!("attempt {}{activity}", lane.counts.attempts))
            }
            Stage::Collecting(_) | Stage::Inspecting => running("scope", "reading its change".into()),
            Stage::Checking => running("checks", self.check_of(lane)),
            Stage::Comparing { .. } => running("checks", format!("on the base alone: {}", self.check_of(lane))),
            Stage::Reviewing { .. } => {
                let marks: Vec<_> = lane.gates.reviewers.iter().map(|reviewer| review_mark(lane, reviewer)).collect();
                running("review", marks.join("  "))
            }
            Stage::Ready if self.fleet.common.train.carries(&lane.task) => {
                running("train", format!("checking with {}", lane.gates.base))
            }
            Stage::Ready => running("train", "waits for the next train".into()),
            Stage::Held => {
                let hold = lane.hold();
                Standing {
                    excerpt: hold.and_then(|hold| excerpt(&hold.evidence).filter(|line| !hold.reason.contains(line))),
                    next_action: hold.map(|hold| hold.next_action(&lane.task, &lane.gates.base)),
                    since: hold.map(|hold| hold.since),
                    ..Standing::new(Group::NeedsYou, "held", hold.map_or("", |hold| &hold.reason))
                }
            }
            Stage::Merged { .. } => {
                let commit = lane.merge.as_ref().map_or("", |merge| merge.commit.short());
                let unreviewed = if lane.gates.reviewers.is_empty() { ", unreviewed" } else { "" };
                let overruled = lane.standing_reviews().any(|review| review.overruled);
                let overruled = if overruled { ", with a review overruled" } else { "" };
                Standing::new(Group::Merged, "merged", format!("as {commit}{unreviewed}{overruled}"))
            }
            Stage::Skipped if let Some(decision) = lane.marked_done() => {
                Standing::new(Group::Done, "done", format!("by a decision of {}: {}", decision.by, gist(&decision.why)))
            }
            Stage::Skipped => {
                let kept = lane.head_sha.as_ref().map(|_| format!("its work stays on {}", lane.task.branch()));
                Standing::new(Group::Cancelled, "skipped", kept.unwrap_or_default())
            }
        }
    }

    fn check_of(&self, lane: &Lane) -> String {
        let trial = self.fleet.trials.values().find(|trial| !trial.cancelled && trial.lane() == Some(&lane.task));
        let command = trial.filter(|trial| trial.worktree.is_some()).and_then(Trial::command);
        command.map_or("waits for a free slot".to_owned(), |command| gist(command))
    }
}

/// The first line that speaks of a failure, or else the last.
fn excerpt(output: &str) -> Option<String> {
    let lines = || output.lines().filter(|line| !line.trim().is_empty());
    let speaks_of_failure =
        |line: &&str| ["FAIL", "error:", "Error", "panicked"].iter().any(|word| line.contains(word));
    lines().find(speaks_of_failure).or(lines().next_back()).map(gist)
}

fn review_mark(lane: &Lane, reviewer: &NamedRole) -> String {
    let review = lane.standing_reviews().find(|review| review.role == reviewer.name);
    let mark = review.map_or("…", |review| if review.passes() { "✓" } else { "✗" });
    format!("{} {mark}", reviewer.name)
}
