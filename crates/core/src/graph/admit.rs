//! Adding a batch of tasks: all of it, or none.

use std::collections::BTreeSet;

use serde::Serialize;

use super::edit::At;
use super::order::{Moment, Side};
use super::{Edit, Failure, Loosened, Marks, Node, Rejection, Source};
use crate::event::EventKind;
use crate::id::TaskId;
use crate::task::{Status, Task};

pub const MAX_TASKS: u64 = 1_000_000;

#[derive(Clone, Debug)]
pub struct Entry {
    pub task: Task,
    pub wanted: Wanted,
    /// Its title stands in for missing criteria, unless it has children.
    pub as_is: bool,
    pub marks: Marks,
}

impl Entry {
    pub fn new(task: Task, wanted: Wanted) -> Self {
        Self { task, wanted, as_is: false, marks: Marks::default() }
    }
}

/// The status that an entry asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Queued,
    /// A queued task whose text is the same stays queued.
    Draft,
    /// The one that it has.
    Same,
    Finished(Status),
}

/// Where a batch comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intake {
    Operator,
    Plan,
    /// An export of Fleetlane's own.
    Export,
    /// Another tracker, whose edges may lead nowhere or in a circle.
    Tracker,
}

impl Intake {
    fn is_import(self) -> bool {
        matches!(self, Self::Export | Self::Tracker)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Admitted {
    Added,
    Updated,
    Unchanged,
    /// An import differs from a task that was started, finished or changed here, and that stays as it is.
    Kept,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Admission {
    /// For each entry, and then for each QA follow-up.
    pub results: Vec<(TaskId, Admitted)>,
    pub loosened: Loosened,
}

struct Placed {
    at: At,
    entry: Entry,
    /// Its text and edges may change.
    is_open: bool,
    is_follow_up: bool,
}

impl<S: Source> Edit<'_, S> {
    /// It must be the first thing that an edit does.
    pub fn admit(&mut self, mut batch: Vec<Entry>, intake: Intake) -> Result<Admission, Failure<S::Error>> {
        let given = batch.len();
        batch.extend(self.follow_ups(&batch)?);
        let mut placed = self.place(batch, given, intake)?;
        for placed in placed.iter().filter(|placed| placed.is_open && !placed.is_follow_up && !intake.is_import()) {
            self.check_parent(placed)?;
        }

        let (mut loosened, mut stale) = (Loosened::default(), Vec::new());
        let open = placed.iter_mut().filter(|placed| placed.is_open);
        let mut tasks: Vec<_> = open.map(|placed| (placed.at, &mut placed.entry.task)).collect();
        let walked = self.wire(&mut tasks, (intake == Intake::Tracker).then_some(&mut loosened), &mut stale)?;

        let (mut results, mut moves) = (Vec::new(), Vec::new());
        for placed in placed {
            let at = placed.at;
            let (result, status) = self.write(placed, intake)?;
            results.push((at, result));
            moves.extend((status != self[at].status).then_some((at, status)));
        }
        self.settle(&walked, stale, moves)?;
        // An edge may link two namesakes, or part them, though it is neither's own.
        let later = walked.iter().filter(|Moment(at, side)| *side == Side::Opens && !self.slots[at.0].rewired);
        let later = later.map(|moment| moment.0);
        self.find_twins(&results.iter().map(|(at, _)| *at).chain(later).collect::<Vec<_>>())?;

        let mut admission = Admission { results: Vec::new(), loosened };
        for (at, result) in results {
            let has_moved = self.stored(at).is_some_and(|stored| stored.status != self[at].status);
            let result = if has_moved { Admitted::Updated } else { result };
            match (intake, result) {
                (Intake::Export | Intake::Tracker, _) | (_, Admitted::Unchanged | Admitted::Kept) => {}
                (_, Admitted::Added) => self.notice(at, EventKind::Added, self[at].title.clone()),
                (_, Admitted::Updated) => self.notice(at, EventKind::Edited, self[at].title.clone()),
            }
            admission.results.push((self[at].id.clone(), result));
        }
        Ok(admission)
    }

    /// Finds or makes each entry's node.
    fn place(&mut self, batch: Vec<Entry>, given: usize, intake: Intake) -> Result<Vec<Placed>, Failure<S::Error>> {
        let stored = self.source.last_number()?;
        let (mut number, mut seen, mut placed) = (stored, BTreeSet::new(), Vec::new());
        for entry in batch {
            let id = &entry.task.id;
            let old = if stored > 0 { self.find_loosely(id)? } else { None };
            if !seen.insert(id.as_str().to_lowercase()) || old.is_some_and(|old| self[old].id != *id) {
                return Err(Failure::Rejected(Rejection::Twice(id.clone())));
            }
            let is_open = old.map_or(Ok(true), |old| self.is_open_to(old, &entry.task, intake))?;
            let at = old.unwrap_or_else(|| {
                number += 1;
                let status = if let Wanted::Finished(status) = entry.wanted { status } else { Status::Draft };
                self.insert(Node { status, marks: entry.marks.clone().into(), ..Node::new(&entry.task, number) }, true)
            });
            placed.push(Placed { at, entry, is_open, is_follow_up: placed.len() >= given });
        }
        if number > MAX_TASKS { Err(Failure::Rejected(Rejection::TooMany)) } else { Ok(placed) }
    }

    /// Whether a batch from there may give a task this text and these edges.
    fn is_open_to(&self, at: At, task: &Task, intake: Intake) -> Result<bool, S::Error> {
        let node = &self[at];
        Ok(match intake {
            _ if node.claimed => false,
            // What it has closed, it may open again.
            Intake::Tracker => node.marks.imported && !node.marks.edited && node.status != Status::Cancelled,
            _ if node.status.is_finished() => false,
            Intake::Export if node.marks.revised => self.text(at)?.as_ref() == Some(task),
            _ => true,
        })
    }

    /// A finished parent has released what needs it, so nothing would wait for a new child.
    fn check_parent(&mut self, Placed { at, entry, .. }: &Placed) -> Result<(), Failure<S::Error>> {
        let Some(parent) = entry.task.parent.clone().filter(|parent| self[*at].parent.as_ref() != Some(parent)) else {
            return Ok(());
        };
        match self.node(&parent)?.map(|parent| parent.status) {
            Some(status) if status.is_finished() => {
                Err(Failure::Rejected(Rejection::FinishedParent { task: entry.task.id.clone(), parent, status }))
            }
            _ => Ok(()),
        }
    }

    /// Stores an entry's text, and returns the status that its task is to have.
    fn write(&mut self, placed: Placed, intake: Intake) -> Result<(Admitted, Status), Failure<S::Error>> {
        let Placed { at, entry: Entry { task, wanted, as_is, marks }, is_open, is_follow_up } = placed;
        let (stored, status) = (self.text(at)?, self[at].status);
        // A title that stands in for criteria stays, so that the same file is the same task.
        let stood_in =
            task.criteria.is_empty() && stored.as_ref().is_some_and(|stored| *stored == task.clone().as_is());
        let task = if stood_in || (as_is && self[at].children == 0) { task.as_is() } else { task };
        let result = match &stored {
            None => Admitted::Added,
            Some(stored) if *stored == task => Admitted::Unchanged,
            Some(_) if is_open => Admitted::Updated,
            Some(_) if intake.is_import() => Admitted::Kept,
            Some(stored) if !status.is_finished() && stored.asks_the_same_as(&task) => Admitted::Updated,
            Some(_) => return Err(Failure::Rejected(Rejection::Frozen { task: task.id, status })),
        };
        let is_rewritten = matches!(result, Admitted::Added | Admitted::Updated);
        let newly_parked = marks.parked.is_some() && marks.parked != self[at].marks.parked;
        if is_rewritten {
            let (likenesses, node) = (self.stored(at).map(Node::likenesses), self.change(at));
            (node.title, node.ticket) = (task.title.clone(), task.ticket.clone());
            (node.priority, node.has_criteria) = (task.priority, !task.criteria.is_empty());
            node.marks.distinct &= likenesses.is_none_or(|old| old == node.likenesses());
            node.marks.revised |= stored.is_some() && !intake.is_import();
            node.marks.edited |= stored.is_some() && !intake.is_import() && !is_follow_up;
            node.marks.plan = marks.plan.or(node.marks.plan);
            let number = node.number;
            self.texts.insert(number, task);
        }
        // The operator's own word is a pass, and a planned task that has not changed keeps the one that it has.
        if is_rewritten || (is_open && self[at].doubt().is_some()) {
            self.change(at).marks.premise = marks.premise;
        }
        if intake == Intake::Tracker && self[at].marks.imported && marks.parked != self[at].marks.parked {
            self.change(at).marks.parked = marks.parked;
        }
        let node = &self[at];
        let wanted = match wanted {
            Wanted::Finished(end) if !node.claimed && !status.is_finished() && (is_open || node.marks.imported) => end,
            Wanted::Finished(_) | Wanted::Same => status,
            _ if !is_open => status,
            Wanted::Draft if status == Status::Queued && !is_rewritten && !newly_parked => status,
            Wanted::Draft => Status::Draft,
            Wanted::Queued => Status::Queued,
        };
        // A task without criteria cannot be judged, so it is handed back.
        let is_handed_back = wanted == Status::Queued && (node.is_vague() || node.doubt().is_some());
        Ok((result, if is_handed_back { Status::Draft } else { wanted }))
    }

    /// Brings counts, statuses and chains in line with the new edges.
    fn settle(&mut self, walked: &[Moment], stale: Vec<Moment>, moves: Vec<(At, Status)>) -> Result<(), S::Error> {
        let order: Vec<Moment> = walked.iter().copied().filter(|moment| self.slots[moment.0.0].rewired).collect();
        let touched: Vec<At> = self.touched().collect();
        let mut freed = touched.clone();
        for Moment(at, _) in order.iter().rev().filter(|moment| moment.1 == Side::Opens) {
            let unmet = self.count_unmet(*at)?;
            self.set_unmet(*at, unmet, &mut freed)?;
        }
        // A task that has become a folder, or is none any more, weighs differently.
        let reweighed =
            touched.iter().filter(|at| self.stored(**at).is_some_and(|old| old.is_folder() != self[**at].is_folder()));
        let changed: Vec<_> = order.iter().copied().chain(reweighed.map(|at| Moment(*at, Side::Ends))).collect();
        self.rechain(walked, changed, stale)?;

        for (at, status) in moves {
            freed.extend(self.move_to(at, status)?);
        }
        for at in touched {
            if self[at].status == Status::Queued && self[at].is_vague() {
                self.move_to(at, Status::Draft)?;
            }
        }
        self.conclude(freed, false)
    }
}
