//! The QA task that `qa: true` adds.

use std::collections::BTreeSet;

use super::edit::At;
use super::{Edit, Entry, Failure, Marks, Node, Rejection, Source, Wanted};
use crate::id::TaskId;
use crate::task::Task;
use crate::workflow::QA;

fn id_of_follow_up(task: &TaskId) -> Option<TaskId> {
    format!("{task}-qa").parse().ok()
}

fn follow_up(task: &Task, id: TaskId) -> Task {
    let goal = format!("Check that the work of {} does what it was meant to do.\n\n{}", task.id, task.goal);
    Task {
        goal: goal.trim_end().to_owned(),
        criteria: task.clone().as_is().criteria,
        needs: vec![task.id.clone()],
        parent: task.parent.clone(),
        priority: task.priority,
        repo: task.repo.clone(),
        workflow: Some(QA.to_owned()),
        ..Task::titled(id, &format!("QA: {}", task.title))
    }
}

impl<S: Source> Edit<'_, S> {
    /// `family`, and the follow-ups of those.
    pub fn family_with_follow_ups(&mut self, roots: &[TaskId]) -> Result<Vec<Node>, S::Error> {
        let roots = self.find_all(roots)?;
        Ok(self.subtrees_with_follow_ups(roots)?.into_iter().map(|at| self[at].clone()).collect())
    }

    pub(super) fn subtrees_with_follow_ups(&mut self, mut roots: Vec<At>) -> Result<Vec<At>, S::Error> {
        for at in self.subtrees(&roots)? {
            let follow_up = id_of_follow_up(&self[at].id).map_or(Ok(None), |id| self.find(&id))?;
            roots.extend(follow_up.filter(|follow_up| self[*follow_up].needs.contains(&self[at].id)));
        }
        self.subtrees(&roots)
    }

    /// The follow-ups that a batch asks for, and does not bring.
    pub(super) fn follow_ups(&mut self, batch: &[Entry]) -> Result<Vec<Entry>, Failure<S::Error>> {
        let asking = || batch.iter().filter(|entry| entry.task.qa && !matches!(entry.wanted, Wanted::Finished(_)));
        if asking().next().is_none() {
            return Ok(Vec::new());
        }
        let brought: BTreeSet<&TaskId> = batch.iter().map(|entry| &entry.task.id).collect();
        let parents: BTreeSet<&TaskId> = batch.iter().filter_map(|entry| entry.task.parent.as_ref()).collect();
        let mut entries = Vec::new();
        for Entry { task, wanted, as_is, marks } in asking() {
            let no_room = || Failure::Rejected(Rejection::NoRoomForQa(task.id.clone()));
            let id = id_of_follow_up(&task.id).ok_or_else(no_room)?;
            let stored = self.node(&task.id)?.map(|node| (node.status, node.children > 0));
            match self.find_loosely(&id)?.map(|at| &self[at]) {
                _ if brought.contains(&id) => continue,
                Some(node) if !node.needs.contains(&task.id) => return Err(no_room()),
                Some(node) if node.claimed || node.status.is_finished() || node.marks.edited => continue,
                _ => {}
            }
            let is_parent = parents.contains(&task.id) || stored.is_some_and(|(_, has_children)| has_children);
            let wanted = match (wanted, stored) {
                _ if task.criteria.is_empty() && !as_is && !is_parent => Wanted::Draft,
                (Wanted::Same, Some((status, _))) if status != crate::task::Status::Draft => Wanted::Queued,
                _ => *wanted,
            };
            let marks = Marks { plan: marks.plan, ..Marks::default() };
            entries.push(Entry { task: follow_up(task, id), wanted, as_is: false, marks });
        }
        Ok(entries)
    }
}
