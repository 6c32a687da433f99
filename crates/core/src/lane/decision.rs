//! Decisions: what only the operator can settle about a held lane, on record.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{HoldState, Lane, Stage};
use crate::event::{EventKind, gist};
use crate::id::TaskId;
use crate::step::{Refusal, Step};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub choice: Choice,
    pub by: String,
    pub at: Timestamp,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    /// The failed reviews count as passed, for as long as the change stays the one that they saw.
    Overrule,
    /// The task is done, though nothing of its lane has merged.
    Done,
}

impl Step<'_> {
    pub(crate) fn decide(&mut self, task: &TaskId, decision: Decision) -> Result<(), Refusal> {
        let (lane, _) = self.held_lane(task)?;
        if decision.choice == Choice::Overrule && lane.objections().next().is_none() {
            let message = format!("no failed review stands against {task}, and no other gate can be overruled");
            return Err(Refusal { message, hint: format!("`fleetlane show {task}` tells why it is held") });
        }
        self.with_lane(task, |step, lane| {
            let (state, what) = match decision.choice {
                Choice::Overrule => (HoldState::Released, "overruled the review"),
                Choice::Done => (HoldState::Cancelled, "marked it done, with nothing merged"),
            };
            let text = format!("{} {what}: {}", decision.by, gist(&decision.why));
            step.end_hold(lane, state, &text);
            step.log(Some(task), EventKind::Decided, text);
            match decision.choice {
                Choice::Overrule => {
                    lane.reviews.iter_mut().for_each(|review| review.overruled |= !review.void && !review.passes());
                    lane.regate();
                }
                Choice::Done => lane.stage = Stage::Skipped,
            }
            lane.decisions.push(decision);
        });
        Ok(())
    }
}

impl Lane {
    /// The decision that finished its task without a merge.
    pub fn marked_done(&self) -> Option<&Decision> {
        self.decisions.last().filter(|decision| decision.choice == Choice::Done)
    }
}
