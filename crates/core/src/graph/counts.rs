//! What follows from a new status: needs that are met, parents that are done, and twins that are free.

use super::edit::At;
use super::{Edit, Node, Source};
use crate::event::EventKind;
use crate::id::TaskId;
use crate::task::Status;

impl<S: Source> Edit<'_, S> {
    pub fn set_status(&mut self, id: &TaskId, status: Status) -> Result<(), S::Error> {
        let Some(at) = self.find(id)?.filter(|at| self[*at].status != status) else { return Ok(()) };
        let freed = self.move_to(at, status)?;
        self.conclude(freed, true)?;
        if status == Status::Cancelled { self.find_twins(&[at]) } else { Ok(()) }
    }

    /// For an edit that is never saved: the tasks that would be ready, or done, if this one were done.
    pub(crate) fn suppose_done(&mut self, id: &TaskId) -> Result<Vec<Node>, S::Error> {
        let Some(at) = self.find(id)? else { return Ok(Vec::new()) };
        let freed = self.move_to(at, Status::Done)?;
        let freed = self.close_folders(freed, true)?;
        Ok(freed
            .into_iter()
            .map(|at| &self[at])
            .filter(|node| node.is_ready() || node.status == Status::Done)
            .cloned()
            .collect())
    }

    /// The end of every change of status.
    pub(super) fn conclude(&mut self, freed: Vec<At>, drafts_too: bool) -> Result<(), S::Error> {
        self.close_folders(freed, drafts_too)?;
        let tasks = std::mem::take(&mut self.unchained);
        self.rechain_statuses(&tasks)
    }

    /// Returns the tasks that may have nothing left to wait for.
    pub(super) fn move_to(&mut self, at: At, status: Status) -> Result<Vec<At>, S::Error> {
        let (id, old) = (self[at].id.clone(), self[at].status);
        let node = self.change(at);
        node.status = status;
        node.claimed |= !status.is_unclaimed() && !status.is_finished();
        let mut freed = vec![at];
        if !old.is_finished() && !status.is_finished() {
            return Ok(freed);
        }
        let shift = |edit: &Self, waiter: At| {
            i32::from(edit[waiter].is_content_with(&id, old)) - i32::from(edit[waiter].is_content_with(&id, status))
        };
        let (dependents, parent) = (self.dependents(at)?, self.parent(at)?);
        for dependent in dependents.iter().copied() {
            let unmet = self[dependent].unmet.saturating_add_signed(shift(self, dependent));
            self.set_unmet(dependent, unmet, &mut freed)?;
        }
        if let Some(parent) = parent {
            self.change(parent).open_children = self[parent].open_children.saturating_add_signed(shift(self, parent));
            freed.push(parent);
        }
        if old == Status::Cancelled {
            // Going on without it answered that cancellation. Another one is a new question.
            for waiter in dependents.into_iter().chain(parent) {
                self.change(waiter).marks.waived.retain(|waived| *waived != id);
            }
        }
        self.unchained.push(at);
        Ok(freed)
    }

    pub(super) fn count_unmet(&mut self, at: At) -> Result<u32, S::Error> {
        let own = self.needs(at)?.into_iter().filter(|need| self[at].waits_for(&self[*need])).count() as u32;
        Ok(own + u32::from(self.parent(at)?.is_some_and(|parent| self[parent].unmet > 0)))
    }

    /// Children inherit a task's needs, so they hear when its last is met, or when it has one again.
    pub(super) fn set_unmet(&mut self, at: At, unmet: u32, freed: &mut Vec<At>) -> Result<(), S::Error> {
        let mut open = vec![(at, unmet)];
        while let Some((at, unmet)) = open.pop() {
            if unmet == self[at].unmet {
                continue;
            }
            let shift = i32::from(unmet > 0) - i32::from(self[at].unmet > 0);
            self.change(at).unmet = unmet;
            freed.extend((unmet == 0).then_some(at));
            // Counting afresh would take in a change that the child may be about to hear of for itself.
            for child in if shift != 0 { self.children(at)? } else { Vec::new() } {
                open.push((child, self[child].unmet.saturating_add_signed(shift)));
            }
        }
        Ok(())
    }

    /// Finishes the parents without criteria that wait for nothing. Returns `open`, and what that has freed in turn.
    fn close_folders(&mut self, mut open: Vec<At>, drafts_too: bool) -> Result<Vec<At>, S::Error> {
        let mut freed = Vec::new();
        while let Some(at) = open.pop() {
            let node = &self[at];
            // A tracker reopens a folder because it does not know that its children have finished it.
            let was_done = self.stored(at).is_some_and(|stored| stored.status == Status::Done);
            let may_close = node.status == Status::Queued || (node.status == Status::Draft && (drafts_too || was_done));
            if may_close && node.is_folder() && node.unmet == 0 && node.open_children == 0 {
                open.extend(self.move_to(at, Status::Done)?);
                if !was_done {
                    self.notice(at, EventKind::Done, "its last child is done");
                }
            }
            freed.push(at);
        }
        Ok(freed)
    }
}
