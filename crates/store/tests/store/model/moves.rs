//! Random changes, each made to the store and to the model.

use std::collections::BTreeMap;

use fastrand::Rng;
use fleetlane_core::decision::Choice;
use fleetlane_core::graph::{Approval, Entry, Intake, Marks, Rejection, Source, Wanted};
use fleetlane_core::id::TaskId;
use fleetlane_core::task::{Status, Task};
use fleetlane_store::Txn;

use super::brute::{Graph, Item};
use crate::support::{NOW, admit_from, decision, folder, id, set_status, task};

const NAMES: u32 = 12;

pub struct Play<'a> {
    pub txn: &'a Txn<'a>,
    pub rng: Rng,
    pub graph: Graph,
    /// How often each case was met.
    pub met: &'a mut BTreeMap<&'static str, usize>,
}

impl Play<'_> {
    pub fn meet(&mut self, case: &'static str, times: usize) {
        *self.met.entry(case).or_default() += times;
    }

    fn item(&mut self, id: &TaskId) -> &mut Item {
        self.graph.0.get_mut(id).unwrap()
    }

    fn pick(&mut self, wanted: impl Fn(&Graph, &Item) -> bool) -> Option<TaskId> {
        self.rng.choice(self.graph.select(|item| wanted(&self.graph, item)))
    }

    pub fn make_a_move(&mut self) -> Option<()> {
        let before = self.graph.clone();
        match self.rng.u8(..20) {
            0..=2 => self.claim()?,
            3..=5 => self.move_lane()?,
            6 | 7 => self.cancel()?,
            8 => self.go_on()?,
            9 => self.mark_done()?,
            10 | 11 => return self.queue(),
            12..=14 => return self.add(Intake::Tracker),
            _ => return self.add(Intake::Operator),
        }
        let closed = self.graph.close_folders(|draft| !before.is_free(&before.0[draft.id()]));
        self.meet("a folder closes", closed);
        Some(())
    }

    fn claim(&mut self) -> Option<()> {
        let task = self.rng.choice(self.graph.ready())?;
        set_status(self.txn, &task, Status::Active);
        (self.item(&task).status, self.item(&task).claimed) = (Status::Active, true);
        Some(())
    }

    fn move_lane(&mut self) -> Option<()> {
        use Status::{Cancelled, Done, Failed, Queued};
        let task = self.pick(|_, item| item.is_open() && !item.status.is_unclaimed())?;
        self.item(&task).status = self.rng.choice([Done, Done, Done, Failed, Cancelled, Queued])?;
        set_status(self.txn, &task, self.graph.0[&task].status);
        Some(())
    }

    fn family(&self, root: &TaskId) -> Vec<TaskId> {
        self.graph.select(|item| self.graph.line(item).any(|it| it.id() == root))
    }

    fn cancel(&mut self) -> Option<()> {
        let root = self.pick(|_, item| item.is_open())?;
        self.txn.edit(NOW, |edit| edit.cancel(std::slice::from_ref(&root), &decision(Choice::Skip))).unwrap();
        for task in self.family(&root) {
            if self.item(&task).status.is_unclaimed() {
                self.item(&task).status = Status::Cancelled;
            }
        }
        Some(())
    }

    fn go_on(&mut self) -> Option<()> {
        let gone = |graph: &Graph, item: &Item| -> Vec<TaskId> {
            let others = graph.needs(item).chain(graph.children(item));
            others.filter(|it| it.status == Status::Cancelled && item.waits_for(it)).map(|it| it.id().clone()).collect()
        };
        let task = self.pick(|graph, item| item.status.is_unclaimed() && !gone(graph, item).is_empty())?;
        self.txn.edit(NOW, |edit| edit.decide(&task, decision(Choice::GoOn))).unwrap();
        let gone = gone(&self.graph, &self.graph.0[&task]);
        self.item(&task).waived.extend(gone);
        self.meet("a task goes on without another", 1);
        Some(())
    }

    fn mark_done(&mut self) -> Option<()> {
        let task = self.pick(|_, item| item.status.is_unclaimed())?;
        self.txn.edit(NOW, |edit| edit.decide(&task, decision(Choice::Done))).unwrap();
        (self.item(&task).status, self.item(&task).edited) = (Status::Done, true);
        Some(())
    }

    fn queue(&mut self) -> Option<()> {
        let root = self.pick(|_, it| matches!(it.status, Status::Draft | Status::Cancelled) || it.twin.is_some())?;
        let distinct = (self.rng.u8(..3) == 0).then(|| decision(Choice::Distinct));
        let approval = Approval { as_is: false, distinct };
        self.txn.edit(NOW, |edit| edit.queue(std::slice::from_ref(&root), &[], &approval)).unwrap();
        if self.item(&root).status == Status::Cancelled {
            self.item(&root).status = Status::Draft;
            // Going on without it was an answer to that cancellation, and not to any later one.
            let waivers = self.graph.0.values_mut().map(|item| usize::from(item.waived.remove(&root))).sum();
            self.meet("a task that was waived comes back", waivers);
        }
        for task in self.family(&root) {
            let is_vague = self.graph.is_vague(&self.graph.0[&task]);
            let item = self.item(&task);
            if approval.distinct.is_some() && (task == root || item.status == Status::Draft) {
                item.distinct |= item.twin.take().is_some();
            }
            if item.status == Status::Draft && !is_vague {
                item.status = Status::Queued;
            }
        }
        self.graph.close_folders(|_| false);
        Some(())
    }

    fn random_task(&mut self, name: &TaskId, known: &[TaskId]) -> Task {
        let rng = &mut self.rng;
        let plain = if rng.u8(..3) == 0 { folder(name.as_str(), &[]) } else { task(name.as_str(), &[]) };
        let mut new = Task {
            title: rng
                .choice(["Same words", "same  WORDS"])
                .filter(|_| rng.u8(..4) == 0)
                .unwrap_or(name.as_str())
                .into(),
            ticket: (rng.u8(..5) == 0).then(|| "7".to_owned()),
            needs: known.iter().filter(|need| *need != name && rng.u32(..9) == 0).cloned().collect(),
            parent: rng.choice(known).filter(|_| rng.u8(..3) == 0).cloned(),
            priority: rng.u8(1..=2),
            ..plain
        };
        // A title that stood in for criteria would be kept.
        new.criteria.fill("It works.".into());
        match self.graph.0.get(name).map(|old| Task { notes: Vec::new(), ..old.task.clone() }) {
            Some(old) if rng.u8(..3) == 0 => old,
            Some(old) if rng.bool() => Task { needs: new.needs, ..old },
            _ => new,
        }
    }

    fn random_batch(&mut self, imported: bool) -> Vec<Entry> {
        let may_change = |item: &Item| match imported {
            true => item.imported && !item.edited && !item.claimed && item.status != Status::Cancelled,
            false => item.is_open() && !item.claimed,
        };
        let mut names: Vec<_> = (0..NAMES).map(|number| id(&format!("t{number}"))).collect();
        names.retain(|name| self.graph.0.get(name).is_none_or(may_change));
        self.rng.shuffle(&mut names);
        names.truncate(self.rng.usize(1..=if imported { 8 } else { 3 }));
        let mut known: Vec<_> = self.graph.0.keys().chain(&names).cloned().collect();
        known.extend((imported || self.rng.u8(..10) == 0).then(|| id("unknown")));
        known.sort();
        known.dedup();
        let entry = |name| {
            let wanted = match self.rng.u8(..6) {
                0 | 1 if imported => Wanted::Finished(Status::Done),
                0 | 2 => Wanted::Draft,
                _ => Wanted::Queued,
            };
            let marks = Marks { imported, ..Marks::default() };
            Entry { marks, ..Entry::new(self.random_task(name, &known), wanted) }
        };
        names.iter().map(entry).collect()
    }

    /// The graph with these texts, short of the edges that lead nowhere, and how many of those there were.
    fn with(&self, tasks: impl Iterator<Item = Task>, imported: bool) -> (Graph, usize) {
        let (mut graph, mut unknown) = (self.graph.clone(), 0);
        for mut task in tasks {
            unknown += task.needs.extract_if(.., |need| need.as_str() == "unknown").count();
            unknown += task.parent.take_if(|parent| parent.as_str() == "unknown").iter().count();
            let (age, (claimed, has_finished_once, edited, distinct, waived, twin)) =
                (graph.0.len(), Default::default());
            let status = Status::Draft;
            let new = Item {
                task: task.clone(),
                status,
                age,
                claimed,
                has_finished_once,
                imported,
                edited,
                distinct,
                waived,
                twin,
            };
            let item = graph.0.entry(task.id.clone()).or_insert(new);
            let looks =
                |task: &Task| (task.title.to_lowercase().replace(' ', ""), task.ticket.clone(), task.parent.clone());
            item.distinct &= looks(&item.task) == looks(&task);
            item.edited |= !imported && item.task != task;
            item.task = task;
        }
        (graph, unknown)
    }

    fn add(&mut self, intake: Intake) -> Option<()> {
        let imported = intake == Intake::Tracker;
        let batch = self.random_batch(imported);
        let (asked, unknown) = self.with(batch.iter().map(|entry| entry.task.clone()), imported);
        let is_late = |Entry { task, .. }: &Entry| {
            let is_new = self.graph.0.get(&task.id).is_none_or(|old| old.task.parent != task.parent);
            is_new && task.parent.as_ref().and_then(|parent| self.graph.0.get(parent)).is_some_and(|it| !it.is_open())
        };
        let has_late_child = batch.iter().any(is_late);
        let loosened = match admit_from(self.txn, batch.clone(), intake) {
            Ok(admission) => admission.loosened,
            Err(rejection) => {
                let is_due = match rejection {
                    Rejection::Cycle(_) => asked.has_cycle(),
                    Rejection::FinishedParent { .. } => has_late_child,
                    _ => unknown > 0,
                };
                assert!(is_due && !imported, "{rejection}");
                self.meet("a batch is refused", 1);
                return None;
            }
        };
        // Which edge of a cycle gives way is the store's choice. Each must leave a note, and be counted.
        let (after, _) = self.with(batch.iter().map(|entry| self.txn.task(&entry.task.id).unwrap().unwrap()), imported);
        assert!(!after.has_cycle() && (imported || (unknown == 0 && !asked.has_cycle() && !has_late_child)));
        assert_eq!((loosened.unknown, loosened.cyclic > 0), (unknown, asked.has_cycle()));
        let mut notes = 0;
        for Entry { task, .. } in &batch {
            let edges = |task: &Task| task.needs.iter().chain(&task.parent).cloned().collect::<Vec<_>>();
            let kept = &after.0[&task.id].task;
            assert!(edges(kept).iter().all(|edge| edges(task).contains(edge)));
            assert_eq!(edges(kept).len() + kept.notes.len(), edges(task).len());
            notes += kept.notes.len();
            let cut_needs = task.needs.iter().filter(|need| !kept.needs.contains(need));
            let with_need =
                |need: &TaskId| Task { needs: [&kept.needs[..], std::slice::from_ref(need)].concat(), ..kept.clone() };
            let with_parent =
                (kept.parent != task.parent).then(|| Task { parent: task.parent.clone(), ..kept.clone() });
            for whole in cut_needs.map(with_need).chain(with_parent).filter(|it| !edges(it).contains(&id("unknown"))) {
                let mut graph = after.clone();
                graph.0.get_mut(&task.id).unwrap().task = whole;
                assert!(graph.has_cycle(), "{} has lost an edge that could stand", task.id);
            }
        }
        assert_eq!(notes, loosened.unknown + loosened.cyclic);
        self.meet("an edge of a cycle becomes a note", loosened.cyclic);
        let before = std::mem::replace(&mut self.graph, after);
        self.set_statuses(&batch, &before);
        Some(())
    }

    fn set_statuses(&mut self, batch: &[Entry], before: &Graph) {
        let was = |id: &TaskId, status| before.0.get(id).is_some_and(|old| old.status == status);
        for Entry { task: Task { id, .. }, wanted, .. } in batch {
            let stays_queued = was(id, Status::Queued) && before.0[id].task == self.graph.0[id].task;
            self.item(id).status = match wanted {
                Wanted::Finished(end) => *end,
                Wanted::Draft if !stays_queued => Status::Draft,
                _ => Status::Queued,
            };
        }
        for id in self.graph.select(|item| item.status == Status::Queued && self.graph.is_vague(item)) {
            self.item(&id).status = Status::Draft;
        }
        self.graph.close_folders(|draft| was(draft.id(), Status::Done));
        self.meet("a task reopens", self.graph.select(|item| item.is_open() && was(item.id(), Status::Done)).len());
    }
}
