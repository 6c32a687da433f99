//! Why a lane goes back to its worker, and how often it may.

use serde::{Deserialize, Serialize};

use super::{Cause, Lane, Stage};
use crate::event::{EventKind, count, gist, some_of};
use crate::gate::evidence::Receipt;
use crate::gate::scope::Breach;
use crate::outcome::{Ending, Uncommitted};
use crate::step::Step;

/// How often a new base may send a lane back to its worker.
const MAX_RETURNS: u32 = 2;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Setback {
    Ended {
        ending: Ending,
        output: String,
    },
    Uncommitted(Uncommitted),
    Empty,
    /// A lane that only reports has changed these paths, or has not reported.
    Changed {
        paths: Vec<String>,
    },
    Silent,
    /// The first of them, and how many there are.
    Scope {
        breaches: Vec<Breach>,
        total: usize,
    },
    Check(Receipt),
    /// The findings are in the lane's standing reviews.
    Review {
        first: String,
    },
    Conflict {
        paths: Vec<String>,
    },
    /// A check that passed on the lane alone fails on top of the new base.
    Train(Receipt),
    /// Checks that the forge requires have failed.
    Required {
        names: Vec<String>,
        output: String,
    },
    /// These people ask for changes.
    Requested {
        by: Vec<String>,
        remarks: String,
    },
}

impl Setback {
    /// One line.
    pub fn summary(&self) -> String {
        match self {
            Self::Ended { ending, .. } => gist(&format!("the worker {ending}")),
            Self::Uncommitted(Uncommitted::Rejected { .. }) => "a commit hook rejected the work".to_owned(),
            Self::Uncommitted(Uncommitted::Unresolved { paths }) => {
                format!("unresolved conflicts in {}", some_of(paths))
            }
            Self::Uncommitted(Uncommitted::Astray) => "the worker left the lane's branch".to_owned(),
            Self::Empty => "the worker changed nothing".to_owned(),
            Self::Changed { paths } => format!("it may change nothing, and changed {}", some_of(paths)),
            Self::Silent => "the worker ended without `release`".to_owned(),
            Self::Scope { breaches, total } => {
                let first = breaches.first().map(Breach::to_string).unwrap_or_default();
                if *total > 1 { format!("{first} (and {} more)", total - 1) } else { first }
            }
            Self::Check(receipt) => receipt.summary(),
            Self::Review { first } => gist(first),
            Self::Conflict { paths } => format!("it conflicts with the base in {}", some_of(paths)),
            Self::Train(receipt) => format!("{} on top of the new base", receipt.summary()),
            Self::Required { names, .. } => gist(&format!("{} failed on the forge", some_of(names))),
            Self::Requested { by, .. } => gist(&format!("{} asked for changes", some_of(by))),
        }
    }

    /// The output or the list behind the summary.
    pub fn evidence(&self) -> String {
        match self {
            Self::Ended { output, .. } | Self::Uncommitted(Uncommitted::Rejected { output }) => output.clone(),
            Self::Uncommitted(Uncommitted::Unresolved { paths })
            | Self::Conflict { paths }
            | Self::Changed { paths } => paths.join("\n"),
            Self::Scope { breaches, .. } => breaches.iter().map(Breach::to_string).collect::<Vec<_>>().join("\n"),
            Self::Check(receipt) | Self::Train(receipt) => receipt.output.clone(),
            Self::Required { output: text, .. } | Self::Requested { remarks: text, .. } => text.clone(),
            Self::Uncommitted(Uncommitted::Astray) | Self::Empty | Self::Silent | Self::Review { .. } => String::new(),
        }
    }
}

impl Step<'_> {
    pub(super) fn blame(&mut self, lane: &mut Lane, setback: Setback) {
        match setback {
            Setback::Train(_) => self.return_with_base(lane, setback),
            // Its worker may change nothing, so another attempt could not help.
            _ if lane.gates.reports() => self.hold(lane, Cause::Unproven, setback.summary(), &setback.evidence()),
            _ => self.fail_attempt(lane, setback),
        }
    }

    pub(super) fn fail_attempt(&mut self, lane: &mut Lane, setback: Setback) {
        lane.assignment.spends_attempt = true;
        let spent = (lane.counts.attempts >= lane.attempts_allowed()).then_some(Cause::AttemptsSpent);
        self.send_back(lane, setback, spent);
    }

    pub(crate) fn return_with_base(&mut self, lane: &mut Lane, setback: Setback) {
        lane.assignment.merge_base = true;
        let spent = (lane.counts.returns >= MAX_RETURNS).then_some(Cause::ReturnsSpent);
        lane.counts.returns += 1;
        self.send_back(lane, setback, spent);
    }

    pub(super) fn send_back(&mut self, lane: &mut Lane, setback: Setback, spent: Option<Cause>) {
        let (summary, evidence) = (setback.summary(), setback.evidence());
        lane.assignment.setback = Some(setback);
        (lane.assignment.keeps_turn, lane.publication.has_turn) = (true, false);
        lane.stage = Stage::Queued;
        match spent {
            Some(cause) => {
                let times = match cause {
                    Cause::RoundsSpent => {
                        count((lane.counts.failed_rounds + lane.counts.requests) as usize, "review round")
                    }
                    Cause::ReturnsSpent => count(lane.counts.returns as usize, "new base"),
                    _ => count(lane.counts.attempts as usize, "attempt"),
                };
                self.hold(lane, cause, format!("after {times}, {summary}"), &evidence);
            }
            None => self.log(Some(&lane.task), EventKind::SentBack, summary),
        }
    }
}
