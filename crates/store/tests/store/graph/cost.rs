//! A change to many tasks reads each a few times, and not once for every other.

use std::cell::Cell;

use fleetlane_core::decision::Choice;
use fleetlane_core::graph::{Approval, Edit, Entry, Intake, Node, Source, Wanted};
use fleetlane_core::id::TaskId;
use fleetlane_core::task::Task;
use fleetlane_store::{Error, Txn};

use crate::support::{NOW, Place, admit, decision, folder, id, task, under};

const SIZE: usize = 500;

/// Counts the edges that are read.
struct Counting<'a>(&'a Txn<'a>, Cell<usize>);

impl Counting<'_> {
    fn count(&self, ids: Vec<TaskId>) -> Vec<TaskId> {
        self.1.set(self.1.get() + 1 + ids.len());
        ids
    }
}

impl Source for Counting<'_> {
    type Error = Error;

    fn node(&self, id: &TaskId) -> Result<Option<Node>, Error> {
        self.0.node(id)
    }

    fn task(&self, id: &TaskId) -> Result<Option<Task>, Error> {
        self.0.task(id)
    }

    fn dependents(&self, id: &TaskId) -> Result<Vec<TaskId>, Error> {
        self.0.dependents(id).map(|ids| self.count(ids))
    }

    fn children(&self, id: &TaskId) -> Result<Vec<TaskId>, Error> {
        self.0.children(id).map(|ids| self.count(ids))
    }

    fn alike(&self, likeness: &str) -> Result<Vec<TaskId>, Error> {
        self.0.alike(likeness)
    }

    fn last_number(&self) -> Result<u64, Error> {
        self.0.last_number()
    }
}

#[track_caller]
fn is_linear(txn: &Txn, change: impl FnOnce(&mut Edit<Counting>)) {
    let source = Counting(txn, Cell::new(0));
    change(&mut Edit::new(&source));
    assert!(source.1.get() < 20 * SIZE, "{} edges were read", source.1.get());
}

fn link(number: usize) -> Task {
    Task { needs: Vec::from_iter(number.checked_sub(1).map(|need| id(&format!("t{need}")))), ..loose(number) }
}

fn loose(number: usize) -> Task {
    task(&format!("t{number}"), &[])
}

#[test]
fn cancelling_a_parent_of_many() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    admit(&txn, [folder("epic", &[])].into_iter().chain((0..SIZE).map(|number| under("epic", loose(number))))).unwrap();
    is_linear(&txn, |edit| drop(edit.cancel(&[id("epic")], &decision(Choice::Skip)).unwrap()));
}

#[test]
fn linking_namesakes_that_are_far_apart() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    admit(&txn, (0..SIZE).map(link)).unwrap();
    let renamed =
        |number: usize| Entry::new(Task { title: (number % (SIZE / 2)).to_string(), ..link(number) }, Wanted::Same);
    is_linear(&txn, |edit| drop(edit.admit((0..SIZE).map(renamed).collect(), Intake::Operator).unwrap()));
}

#[test]
fn reviving_a_whole_chain() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    let ids: Vec<_> = (0..SIZE).map(|number| loose(number).id).collect();
    admit(&txn, (0..SIZE).map(link)).unwrap();
    txn.edit(NOW, |edit| edit.cancel(&ids, &decision(Choice::Skip))).unwrap();
    is_linear(&txn, |edit| drop(edit.queue(&ids, &[], &Approval::default()).unwrap()));
}

#[test]
fn joining_many_pairs_into_one_chain() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    admit(&txn, (0..SIZE).map(|number| if number % 2 == 0 { loose(number) } else { link(number) })).unwrap();
    let chain = (0..SIZE).map(|number| Entry::new(link(number), Wanted::Queued)).collect();
    is_linear(&txn, |edit| drop(edit.admit(chain, Intake::Operator).unwrap()));
}
