//! The operator's decisions on a held lane.

use super::{HoldState, Lane, Stage};
use crate::decision::{Choice, Decision};
use crate::event::EventKind;
use crate::gate::pull::Snag;
use crate::id::TaskId;
use crate::step::{Refusal, Step};

impl Step<'_> {
    pub(crate) fn decide(&mut self, task: &TaskId, decision: Decision) -> Result<(), Refusal> {
        let refuse = |message| Err(Refusal { message, hint: format!("`fleetlane why {task}` tells why it is held") });
        let is_at_rest = self.fleet.lanes.get(task).is_none_or(|lane| self.fleet.is_settled(lane));
        if decision.choice == Choice::Rework && !is_at_rest {
            let message = format!("{task} is under way, so it cannot wait for a new child");
            return Err(Refusal { message, hint: format!("let it come to rest, or `fleetlane stop {task}`") });
        }
        let (lane, _) = self.held_lane(task)?;
        if decision.choice == Choice::Done
            && let Some(commit) = lane.publication.in_base.clone().filter(|_| lane.snag() == Some(Snag::Bypassed))
        {
            self.with_lane(task, |step, lane| step.accept_as_merged(lane, commit, decision));
            return Ok(());
        }
        let (state, what) = match decision.choice {
            Choice::Overrule if lane.objections().next().is_none() => {
                return refuse(format!("no failed review stands against {task}, and no other gate can be overruled"));
            }
            Choice::Overrule => (HoldState::Released, "overruled the review"),
            Choice::Done => (HoldState::Cancelled, "marked it done, with nothing merged"),
            Choice::Rework => (HoldState::Cancelled, "ended its lane"),
            _ => {
                return refuse(format!("{task} has started, and waits for no other task"));
            }
        };
        self.with_lane(task, |step, lane| {
            let text = decision.describe(what);
            step.end_hold(lane, state, &text);
            step.log(Some(task), EventKind::Decided, text);
            if decision.choice == Choice::Overrule {
                lane.reviews.iter_mut().for_each(|review| review.overruled |= !review.void && !review.passes());
                lane.regate();
            } else {
                let notice = format!("For the task {task}, {}", decision.describe(what));
                step.withdraw_pull(lane, &notice);
                if decision.choice == Choice::Done {
                    step.comment_on_ticket(lane, &notice);
                }
                lane.stage = Stage::Skipped;
                lane.ended_by_decision = true;
                step.task_ended(task, None);
            }
            lane.decisions.push(decision);
        });
        Ok(())
    }
}

impl Lane {
    /// The decision that ended it without a merge.
    pub fn ended_by(&self) -> Option<&Decision> {
        let ends_it = |choice| choice == Choice::Done || (choice == Choice::Rework && self.ended_by_decision);
        self.decisions.iter().rfind(|decision| ends_it(decision.choice))
    }
}
