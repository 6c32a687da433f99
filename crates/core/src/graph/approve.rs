//! The operator's commands on tasks that have no lane: queue, cancel and decide.

use super::edit::At;
use super::{Edit, Failure, Premise, Source};
use crate::decision::{Choice, Decision};
use crate::event::{EventKind, gist, some_of};
use crate::id::TaskId;
use crate::step::Refusal;
use crate::task::Status;

#[derive(Clone, Debug, Default)]
pub struct Approval {
    /// Titles stand in for missing criteria.
    pub as_is: bool,
    /// The operator's word that the named tasks repeat no other.
    pub distinct: Option<Decision>,
}

impl<S: Source> Edit<'_, S> {
    /// Queues the `named` tasks, cancelled ones too, and the drafts among `others`, below them and following them up.
    /// Returns all of these, whether or not they could be queued.
    pub fn queue(
        &mut self,
        named: &[TaskId],
        others: &[TaskId],
        approval: &Approval,
    ) -> Result<Vec<TaskId>, Failure<S::Error>> {
        let named = named.iter().map(|id| self.require(id)).collect::<Result<Vec<_>, _>>()?;
        let roots = [named.clone(), self.find_all(others)?].concat();
        let (named, mut tasks) = (std::collections::BTreeSet::from_iter(named), self.subtrees_with_follow_ups(roots)?);
        tasks.retain(|at| named.contains(at) || self[*at].status == Status::Draft);
        let (mut freed, mut revived) = (Vec::new(), Vec::new());
        for at in tasks.iter().copied() {
            if let Some(decision) = approval.distinct.as_ref().filter(|_| self[at].marks.twin.is_some()) {
                self.tell_apart(at, decision.clone());
            }
            let status = self[at].status;
            let may = status == Status::Cancelled || (status == Status::Draft && self[at].marks.parked.is_none());
            if may || (status == Status::Draft && named.contains(&at)) {
                revived.extend((status == Status::Cancelled).then_some(at));
                freed.extend(self.approve(at, approval.as_is)?);
            }
        }
        self.conclude(freed, false)?;
        self.find_twins(&revived)?;
        Ok(tasks.into_iter().map(|at| self[at].id.clone()).collect())
    }

    fn approve(&mut self, at: At, as_is: bool) -> Result<Vec<At>, S::Error> {
        if as_is
            && self[at].is_vague()
            && let Some(task) = self.text(at)?
        {
            self.texts.insert(self[at].number, task.as_is());
            self.change(at).has_criteria = true;
        }
        if self[at].is_vague() || self[at].doubt().is_some() {
            return self.move_to(at, Status::Draft);
        }
        self.notice(at, EventKind::Queued, "by the operator");
        self.move_to(at, Status::Queued)
    }

    fn tell_apart(&mut self, at: At, decision: Decision) {
        let marks = &mut self.change(at).marks;
        marks.distinct = true;
        let twin = marks.twin.take().map(|twin| twin.to_string()).unwrap_or_default();
        self.record(at, decision, &format!("said that it differs from {twin}"));
    }

    /// Cancels these tasks and all below them, as far as they have no lane. Returns every one that was unfinished.
    pub fn cancel(&mut self, ids: &[TaskId], decision: &Decision) -> Result<Vec<TaskId>, Failure<S::Error>> {
        let roots = ids.iter().map(|id| self.require(id)).collect::<Result<Vec<_>, _>>()?;
        if let Some(done) = roots.iter().map(|at| &self[*at]).find(|node| node.status == Status::Done) {
            return Err(refuse(format!("{} is done", done.id), "to undo its work, add a task that does so"));
        }
        let mut tasks = self.subtrees(&roots)?;
        tasks.retain(|at| !self[*at].status.is_finished());
        let unclaimed: Vec<At> = tasks.iter().copied().filter(|at| self[*at].status.is_unclaimed()).collect();
        let mut freed = Vec::new();
        for at in unclaimed.iter().copied() {
            freed.extend(self.move_to(at, Status::Cancelled)?);
            self.notice(at, EventKind::Cancelled, format!("by {}{}", decision.by, decision.because()));
        }
        self.conclude(freed, true)?;
        self.find_twins(&unclaimed)?;
        Ok(tasks.into_iter().map(|at| self[at].id.clone()).collect())
    }

    /// The verdict on a planned draft.
    pub fn set_premise(&mut self, id: &TaskId, premise: Premise) -> Result<(), Failure<S::Error>> {
        let at = self.require(id)?;
        let text = match &premise {
            Premise::Pass { role } => format!("{role} finds that it holds"),
            Premise::Fail { role, why } => format!("{role} finds that it fails: {}", gist(why)),
            Premise::Unchecked { why } | Premise::Overruled { why } => gist(why),
        };
        self.notice(at, EventKind::Premise, text);
        self.change(at).marks.premise = Some(premise);
        Ok(())
    }

    /// A decision on a task that has no open lane.
    pub fn decide(&mut self, id: &TaskId, decision: Decision) -> Result<(), Failure<S::Error>> {
        let at = self.require(id)?;
        let tells = format!("`fleetlane why {id}` tells what it waits for");
        if !self[at].status.is_unclaimed() {
            return Err(refuse(format!("{id} is {}", self[at].status), &tells));
        }
        let freed = match (decision.choice, self[at].doubt().map(str::to_owned)) {
            (Choice::Overrule, Some(why)) => {
                self.change(at).marks.premise = Some(Premise::Overruled { why });
                self.record(at, decision, "overruled the premise check");
                self.approve(at, false)?
            }
            (Choice::Done, _) => {
                self.change(at).marks.edited = true;
                self.record(at, decision, "marked it done, with nothing merged");
                self.move_to(at, Status::Done)?
            }
            (Choice::GoOn, _) => self.go_on(at, decision)?,
            _ => return Err(refuse(format!("nothing stands against {id} that could be overruled"), &tells)),
        };
        Ok(self.conclude(freed, true)?)
    }

    fn go_on(&mut self, at: At, decision: Decision) -> Result<Vec<At>, Failure<S::Error>> {
        let (id, children) = (self[at].id.clone(), self.children(at)?);
        let mut gone = [self.needs(at)?, children.clone()].concat();
        gone.retain(|other| self[*other].status == Status::Cancelled && self[at].waits_for(&self[*other]));
        if gone.is_empty() {
            let hint = format!("`fleetlane why {id}` tells what it waits for");
            return Err(refuse(format!("{id} waits for no cancelled need or child of its own"), &hint));
        }
        let gone: Vec<TaskId> = gone.into_iter().map(|other| self[other].id.clone()).collect();
        self.record(at, decision, &format!("let it go on without {}", some_of(&gone)));
        self.change(at).marks.waived.extend(gone);
        let open = children.iter().filter(|child| self[at].waits_for(&self[**child])).count() as u32;
        self.change(at).open_children = open;
        let (unmet, mut freed) = (self.count_unmet(at)?, vec![at]);
        self.set_unmet(at, unmet, &mut freed)?;
        Ok(freed)
    }

    fn record(&mut self, at: At, decision: Decision, what: &str) {
        self.notice(at, EventKind::Decided, decision.describe(what));
        self.change(at).marks.decisions.push(decision);
    }
}

fn refuse<E>(message: String, hint: &str) -> Failure<E> {
    Failure::Refused(Refusal { message, hint: hint.to_owned() })
}
