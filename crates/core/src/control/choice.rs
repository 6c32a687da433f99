//! The operator's choice in a dispute: who waits for whom, and what the workers are told.

use std::collections::BTreeSet;

use super::Dispute;
use crate::collision::Kind;
use crate::decision::Decision;
use crate::event::EventKind;
use crate::fleet::Fleet;
use crate::id::TaskId;
use crate::lane::Lane;
use crate::step::{Refusal, Step};

impl Dispute {
    /// The chosen task, while it is unfinished and is not `task` itself.
    fn chosen_over(&self, task: &TaskId) -> Option<&TaskId> {
        self.chosen.as_ref().map(|(chosen, _)| chosen).filter(|chosen| *chosen != task && self.tasks.contains(chosen))
    }

    fn has_yet_to_hear(&self, task: &TaskId) -> bool {
        self.chosen.as_ref().is_some_and(|(chosen, _)| chosen != task) && !self.told.contains(task)
    }
}

impl Fleet {
    /// The lane that `task` has to wait for. A chosen task without one leads nobody, as it may need its followers.
    pub(super) fn leader<'d>(&self, dispute: &'d Dispute, task: &TaskId) -> Option<&'d TaskId> {
        dispute.chosen_over(task).filter(|chosen| self.lanes.get(chosen).is_some_and(|lane| !lane.is_finished()))
    }

    /// All that `task` waits for because of choices and the operator's holds, however indirectly.
    pub(super) fn awaited_by<'a>(&'a self, task: &'a TaskId) -> BTreeSet<&'a TaskId> {
        let (mut open, mut seen) = (vec![task], BTreeSet::new());
        while let Some(task) = open.pop() {
            let merges = self.orders_of(task).filter_map(|(_, order)| order.trigger.awaited());
            let leaders = self.disputes_of(task).filter_map(|dispute| dispute.chosen_over(task));
            open.extend(leaders.chain(merges).filter(|other| seen.insert(*other)));
        }
        seen
    }

    /// Each task that a choice or an order makes wait for another, with that other.
    pub fn awaited_merges(&self) -> impl Iterator<Item = (&TaskId, &TaskId)> {
        let controls = &self.common.controls;
        let ordered = controls.orders.iter().flat_map(|(on, order)| {
            order.trigger.awaited().into_iter().flat_map(move |other| order.tasks(on).map(move |task| (task, other)))
        });
        let followers = controls.disputes.iter().flat_map(move |dispute| {
            dispute.tasks.iter().filter_map(move |task| Some((task, self.leader(dispute, task)?)))
        });
        ordered.chain(followers)
    }

    /// Whether another task's way was chosen, and no worker of this one has been told.
    pub(crate) fn has_yet_to_hear(&self, task: &TaskId) -> bool {
        self.disputes_of(task).any(|dispute| dispute.has_yet_to_hear(task))
    }
}

impl Step<'_> {
    pub(super) fn choose(&mut self, task: &TaskId, decision: Decision) -> Result<(), Refusal> {
        let open: Vec<Dispute> = self.fleet.disputes_of(task).filter(|it| it.chosen.is_none()).cloned().collect();
        let hint = "`fleetlane decisions` lists the options".to_owned();
        if open.is_empty() {
            return Err(Refusal { message: format!("{task} is in no collision that waits for a choice"), hint });
        }
        let awaited = self.fleet.awaited_by(task);
        if let Some(leader) = open.iter().flat_map(|it| &it.tasks).find(|other| awaited.contains(other)) {
            let message = format!("{task} waits for {leader} already, so each would wait for the other");
            return Err(Refusal { message, hint: format!("fleetlane decide {leader} choose --why \"<reason>\"") });
        }
        for dispute in open {
            self.record(task, decision.clone(), &format!("chose it for {}", dispute.subject()));
            self.set_choice(&dispute, Some((task.clone(), decision.clone())));
        }
        Ok(())
    }

    pub(super) fn set_choice(&mut self, dispute: &Dispute, chosen: Option<(TaskId, Decision)>) {
        let new = Dispute { chosen, told: BTreeSet::new(), ..dispute.clone() };
        new.tasks.iter().for_each(|task| self.mirror(&new, task));
        self.controls().disputes.iter_mut().filter(|it| *it == dispute).for_each(|it| *it = new.clone());
    }

    /// A new lane joins its contracts' disputes unasked. If lanes then wait for each other, the operator chooses again.
    pub(super) fn untangle(&mut self, task: &TaskId) {
        if !self.fleet.awaited_by(task).contains(task) {
            return;
        }
        let joined = self.fleet.disputes_of(task).filter(|it| it.kind == Kind::Semantic && it.chosen.is_some());
        for dispute in joined.cloned().collect::<Vec<_>>() {
            let text = format!("the choice for {} is open again: {task} would wait for itself", dispute.subject());
            self.log(None, EventKind::Collision, text);
            self.set_choice(&dispute, None);
        }
    }

    /// A follower that has worked to another way goes back to its worker, once the chosen lane has ended.
    pub(super) fn pass_choices_on(&mut self) {
        let fleet = &*self.fleet;
        let is_due = |lane: &Lane| {
            lane.would_pass_unheard() && !fleet.is_landing(&lane.task) && fleet.own_bars(lane).next().is_none()
        };
        let unheard = fleet
            .common
            .controls
            .disputes
            .iter()
            .flat_map(|dispute| dispute.tasks.iter().filter(move |task| dispute.has_yet_to_hear(task)));
        let due: BTreeSet<_> = unheard.filter(|task| fleet.lanes.get(task).is_some_and(is_due)).cloned().collect();
        due.iter().for_each(|task| self.with_lane(task, |_, lane| lane.reopen()));
    }

    /// The choices that go into a brief. Every brief has them, so that no retry can lose one.
    pub(crate) fn tell_choices(&mut self, task: &TaskId) -> Vec<String> {
        let own = self.controls().disputes.iter_mut().filter(|dispute| dispute.tasks.contains(task));
        let tell = |dispute: &mut Dispute| {
            let (chosen, decision) = dispute.chosen.as_ref()?;
            dispute.told.insert(task.clone());
            Some(format!("For {}, the way of the task {chosen} holds: {}", dispute.subject(), decision.why))
        };
        own.filter_map(tell).collect()
    }
}
