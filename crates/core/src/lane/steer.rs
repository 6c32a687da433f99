//! The operator's commands that end a lane's work: stop and skip.

use super::{Cause, Hold, HoldState, Interrupt, Lane, Stage};
use crate::decision::{Choice, Decision};
use crate::event::EventKind;
use crate::id::TaskId;
use crate::step::{Refusal, Step};

impl Step<'_> {
    pub(crate) fn stop(&mut self, task: &TaskId) -> Result<(), Refusal> {
        if self.open_lane(task)?.can_be_held() {
            self.order(task, Interrupt::Stop);
        }
        Ok(())
    }

    pub(crate) fn skip(&mut self, task: &TaskId, decision: Decision) -> Result<(), Refusal> {
        self.open_lane(task)?;
        self.fleet.lanes.get_mut(task).into_iter().for_each(|lane| lane.decisions.push(decision.clone()));
        self.order(task, Interrupt::Skip);
        Ok(())
    }

    fn order(&mut self, task: &TaskId, interrupt: Interrupt) {
        self.with_lane(task, |step, lane| {
            if lane.interrupt != Some(Interrupt::Skip) {
                lane.interrupt = Some(interrupt);
            }
            if let Some(hold) = lane.hold_mut().filter(|hold| hold.is_unconfirmed()) {
                hold.due = true;
            }
            if let Some(intent) = lane.pending {
                step.interrupt(intent);
            }
        });
    }

    pub(super) fn obey(&mut self, lane: &mut Lane) {
        if lane.interrupt == Some(Interrupt::Skip) && self.withdraw_before_a_skip(lane) {
            return;
        }
        match lane.interrupt.take() {
            Some(Interrupt::Stop) if lane.can_be_held() => {
                lane.leave_queue();
                self.end_hold(lane, HoldState::Cancelled, "the operator stopped the lane");
                self.hold(lane, Cause::Stopped, "stopped by the operator".into(), "");
            }
            Some(Interrupt::Skip) => {
                if lane.hold().is_some_and(Hold::is_unconfirmed) {
                    let text = format!("git cannot tell whether it has landed on {}", lane.gates.base);
                    self.log(Some(&lane.task), EventKind::Fault, text);
                }
                self.end_hold(lane, HoldState::Cancelled, "the operator skipped the lane");
                let kept = lane.head_sha.as_ref().map(|_| format!("; its work stays on {}", lane.task.branch()));
                self.log(Some(&lane.task), EventKind::Skipped, lane.skipped_by() + &kept.unwrap_or_default());
                self.comment_on_ticket(lane, &lane.skip_notice());
                lane.stage = Stage::Skipped;
                self.task_ended(&lane.task, None);
            }
            _ => {}
        }
    }

    /// A lane that waits for the operator, and its hold.
    pub(super) fn held_lane(&self, task: &TaskId) -> Result<(&Lane, &Hold), Refusal> {
        let lane = self.open_lane(task)?;
        let Some(hold) = lane.hold().filter(|_| lane.interrupt.is_none()) else {
            let hint = format!("this is for a held lane; `fleetlane stop {task}` holds it");
            return Err(Refusal { message: format!("{task} is not held"), hint });
        };
        if hold.is_unconfirmed() {
            let message = format!("it is not known yet whether {task} has landed");
            return Err(Refusal { message, hint: hold.next_action(lane) });
        }
        Ok((lane, hold))
    }

    pub(super) fn open_lane(&self, task: &TaskId) -> Result<&Lane, Refusal> {
        self.fleet.lanes.get(task).filter(|lane| !lane.is_finished()).ok_or_else(|| Refusal {
            message: format!("{task} has no open lane"),
            hint: format!("`fleetlane show {task}` tells where it stands"),
        })
    }
}

impl Lane {
    /// Whether it moves, or will move again without being asked.
    pub fn can_be_stopped(&self) -> bool {
        self.is_moving() || self.hold().is_some_and(Hold::resumes_itself)
    }

    /// A lane that only waits for a person's merge is stopped by name alone.
    fn can_be_held(&self) -> bool {
        self.can_be_stopped() || self.stage == Stage::Open
    }

    fn skipped_by(&self) -> String {
        let decision = self.decisions.iter().rfind(|decision| decision.choice == Choice::Skip);
        decision.map_or("by the operator".to_owned(), |it| format!("by {}{}", it.by, it.because()))
    }

    pub(super) fn skip_notice(&self) -> String {
        format!("The task {} was skipped {}", self.task, self.skipped_by())
    }
}
