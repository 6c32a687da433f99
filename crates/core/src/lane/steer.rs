//! The operator's commands on a lane: claim, stop, skip and retry.

use super::{Assignment, Cause, Counts, Gates, Hold, HoldState, Interrupt, Lane, Resume, Setback, Stage, Way};
use crate::decision::{Choice, Decision};
use crate::event::{EventKind, gist};
use crate::faults::Faults;
use crate::graph::Node;
use crate::id::TaskId;
use crate::outcome::Uncommitted;
use crate::step::{Refusal, Step};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Retry {
    /// One more attempt, or the gates again if the work was not at fault.
    Again {
        note: Option<String>,
    },
    /// One more attempt, from a new base.
    Fresh {
        note: Option<String>,
    },
    GatesOnly,
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub node: Node,
    pub gates: Gates,
    pub ancestors: Vec<TaskId>,
    /// The lane that the task had before it was reworked, or cancelled and queued again.
    pub earlier: Option<Lane>,
    /// Why uncommitted instructions do not matter to it.
    pub excuse: Option<String>,
}

impl Step<'_> {
    pub(crate) fn claim(&mut self, Claim { node, gates, ancestors, earlier, excuse }: Claim) -> Result<(), Refusal> {
        let task = &node.id;
        if !node.is_ready() || self.fleet.lanes.get(task).is_some() {
            return Err(Refusal { message: format!("{task} is not ready"), hint: format!("fleetlane show {task}") });
        }
        let mut lane = Lane {
            task: task.clone(),
            title: node.title.clone(),
            rank: node.rank(),
            gates,
            claimed_at: self.now,
            stage: Stage::Queued,
            base_sha: None,
            head_sha: None,
            worktree: None,
            counts: Counts::default(),
            assignment: Assignment { spends_attempt: true, ..Assignment::default() },
            in_scope: None,
            receipts: Vec::new(),
            reviews: Vec::new(),
            holds: Vec::new(),
            decisions: Vec::new(),
            ended_by_decision: false,
            collisions: Vec::new(),
            jobs: Vec::new(),
            messages: Vec::new(),
            ticks: Default::default(),
            excuse,
            has_its_ticket: false,
            waives_its_ticket: false,
            report: None,
            merge: None,
            publication: Default::default(),
            outage: None,
            conversation: None,
            conflicted: Default::default(),
            leak: None,
            pending: None,
            interrupt: None,
            faults: Faults::default(),
        };
        if let Some(Lane { receipts, reviews, holds, decisions, jobs, counts, publication, .. }) = earlier {
            let counts = Counts { workers: counts.workers, ..Counts::default() };
            lane = Lane {
                receipts,
                reviews,
                holds,
                decisions,
                jobs,
                counts,
                publication: publication.handed_on(),
                ..lane
            };
            lane.begin_again();
        }
        self.log(Some(task), EventKind::Claimed, &node.title);
        lane.gates.fell_back.iter().for_each(|why| self.log(Some(task), EventKind::Fallback, why));
        self.fleet.lanes.insert(task.clone(), lane);
        self.forget_owed(task);
        self.inherit_orders(task, &ancestors);
        self.join_disputes(task);
        Ok(())
    }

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

    pub(crate) fn retry(&mut self, task: &TaskId, gates: Gates, how: Retry, decision: Decision) -> Result<(), Refusal> {
        let (lane, hold) = self.held_lane(task)?;
        let cause = hold.cause.clone();
        if matches!(cause, Cause::Ordered(_)) {
            let message = format!("{task} is held {}", hold.reason);
            return Err(Refusal { message, hint: Way::release(task).to_string() });
        }
        if how == Retry::GatesOnly && lane.head_sha.is_none() {
            let message = format!("{task} has no work to judge: its worker never started");
            return Err(Refusal { message, hint: format!("fleetlane retry {task}") });
        }
        let how = match how {
            // A report is worth nothing unless it is about the base as it is now.
            Retry::Again { note } if gates.reports() => Retry::Fresh { note },
            Retry::GatesOnly if gates.reports() => Retry::Fresh { note: None },
            Retry::Again { note: None } if hold.resume == Resume::Gates => Retry::GatesOnly,
            how => how,
        };
        if let Cause::Refused { agent } = cause {
            self.controls().limits.remove(&agent);
        }
        self.with_lane(task, |step, lane| {
            step.end_hold(lane, HoldState::Released, &decision.describe("retried it"));
            let (old, new) = (&lane.gates.scope, &gates.scope);
            if (&old.writes, &old.must_not_touch) != (&new.writes, &new.must_not_touch) {
                let what = format!("changed its scope from {} to {}", old.bounds(), new.bounds());
                step.log(Some(task), EventKind::Decided, decision.describe(&what));
            }
            lane.adopt(gates);
            lane.counts.rebuilds = 0;
            lane.hosted().into_iter().for_each(|hosted| step.doubt_policies(&hosted.address));
            let text = match how {
                Retry::GatesOnly => lane.regate(),
                Retry::Again { note } => lane.grant(note),
                Retry::Fresh { note } => {
                    lane.begin_again();
                    let kept = "; what a person has pushed to its branch is merged in again, with the work beneath it";
                    lane.grant(note) + if lane.publication.has_a_persons_commit() { kept } else { "" }
                }
            };
            step.log(Some(task), EventKind::Retried, format!("{text}, by {}{}", decision.by, decision.because()));
            lane.gates.fell_back.iter().for_each(|why| step.log(Some(task), EventKind::Fallback, why));
            lane.decisions.push(decision);
        });
        Ok(())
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

    fn adopt(&mut self, gates: Gates) {
        if gates.builder.role.agent != self.gates.builder.role.agent {
            self.conversation = None;
        }
        for review in &mut self.reviews {
            let as_it_was = self.gates.reviewers.iter().find(|reviewer| reviewer.name == review.role);
            review.void |= !as_it_was.is_some_and(|reviewer| gates.reviewers.contains(reviewer));
        }
        let forge = |gates: &Gates| gates.hosted.as_ref().map(|hosted| hosted.address.clone());
        if forge(&gates) != forge(&self.gates) {
            self.publication = Default::default();
        }
        self.publication.retry(&gates.base);
        self.gates = Gates { ticket: self.gates.ticket.take(), ..gates };
        self.in_scope = None;
        // A lower limit cannot take back the attempts that were made.
        self.counts.granted += self.counts.attempts.saturating_sub(self.attempts_allowed());
    }

    pub(super) fn regate(&mut self) -> String {
        self.reviews.iter_mut().for_each(|review| review.void |= !review.passes());
        // Work that a commit hook rejected was only saved, and has that hook still before it.
        let rejected = matches!(self.assignment.setback, Some(Setback::Uncommitted(Uncommitted::Rejected { .. })));
        self.assignment = Assignment { merge_only: rejected, gates_only: !rejected, ..self.assignment.cleared() };
        self.report = None;
        self.stage = Stage::Queued;
        "through the gates again".to_owned()
    }

    fn grant(&mut self, note: Option<String>) -> String {
        // An attempt that was due and never began is simply made now.
        let unused = self.assignment.spends_attempt && self.counts.attempts < self.attempts_allowed();
        self.counts.granted += u32::from(!unused);
        self.assignment.spends_attempt = true;
        self.assignment.merge_only = false;
        self.assignment.gates_only = false;
        let told = note.as_ref().map(|note| format!(", with the note \"{}\"", gist(note))).unwrap_or_default();
        self.assignment.note = note.or(self.assignment.note.take());
        self.stage = Stage::Queued;
        let fresh = if self.assignment.restart { ", from a new base" } else { "" };
        format!("attempt {} of {}{fresh}{told}", self.counts.attempts + 1, self.attempts_allowed())
    }

    pub(super) fn begin_again(&mut self) {
        self.assignment =
            Assignment { restart: true, spends_attempt: self.assignment.spends_attempt, ..self.assignment.cleared() };
        self.reviews.iter_mut().for_each(|review| review.void = true);
        self.ticks.clear();
        self.conversation = None;
        self.has_its_ticket = self.waives_its_ticket;
        self.counts.failed_rounds = 0;
        (self.counts.returns, self.counts.requests) = (0, 0);
    }
}
