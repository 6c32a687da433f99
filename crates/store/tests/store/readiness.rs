//! What keeps a task from being ready.

use fleetlane_core::graph::{Entry, Intake, Link, Marks, Premise, Source, Wanted, waits};
use fleetlane_core::task::{Status, Task};
use fleetlane_store::Txn;

use crate::support::*;

fn waits_of(txn: &Txn, name: &str, as_parent: bool) -> Vec<(Link, String)> {
    let found = waits(txn, &txn.node(&id(name)).unwrap().unwrap(), as_parent).unwrap();
    found.into_iter().map(|(link, other)| (link, other.id.to_string())).collect()
}

fn namesake(name: &str, needs: &[&str]) -> Task {
    Task { title: "The same".into(), ..task(name, needs) }
}

#[test]
fn a_task_waits_for_its_open_needs_and_children_and_for_a_parent_that_has_such_a_need() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    let children = [under("epic", task("a", &["own"])), under("epic", task("b", &[]))];
    let others = [task("met", &[]), task("open", &[]), task("own", &[]), folder("epic", &["met", "open"])];
    admit(&txn, others.into_iter().chain(children)).unwrap();
    set_status(&txn, &id("met"), Status::Done);
    set_status(&txn, &id("b"), Status::Done);

    let link = |link, name: &str| (link, name.to_owned());
    assert_eq!(waits_of(&txn, "epic", false), [link(Link::Need, "open"), link(Link::Child, "a")]);
    assert_eq!(waits_of(&txn, "epic", true), [link(Link::Need, "open")]);
    assert_eq!(waits_of(&txn, "a", false), [link(Link::Need, "own"), link(Link::Parent, "epic")]);
    set_status(&txn, &id("open"), Status::Done);
    assert_eq!(waits_of(&txn, "a", false), [link(Link::Need, "own")]);
}

#[test]
fn a_task_whose_premise_is_in_doubt_stays_a_draft() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    let marks = Marks { premise: Some(Premise::Unchecked { why: "nobody has looked".into() }), ..Marks::default() };
    admit_from(&txn, vec![Entry { marks, ..Entry::new(task("a", &[]), Wanted::Queued) }], Intake::Plan).unwrap();
    assert_eq!(txn.node(&id("a")).unwrap().unwrap().status, Status::Draft);
}

#[test]
fn namesakes_are_twins_unless_one_plan_or_unfinished_work_links_them() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    let twin = |name| txn.node(&id(name)).unwrap().unwrap().marks.twin;
    let planned = |name, plan| Entry {
        marks: Marks { plan: Some(plan), ..Marks::default() },
        ..Entry::new(under("planned", namesake(name, &[])), Wanted::Queued)
    };
    admit(&txn, [task("planned", &[]), namesake("first", &[]), task("between", &["first"])]).unwrap();
    admit_from(&txn, vec![planned("a", 1), planned("b", 1), planned("c", 2)], Intake::Plan).unwrap();
    assert_eq!([twin("b"), twin("c")], [None, Some(id("a"))]);

    admit(&txn, [namesake("linked", &["between"])]).unwrap();
    assert_eq!(twin("linked"), None);
    set_status(&txn, &id("between"), Status::Done);
    admit(&txn, [namesake("unlinked", &["between"])]).unwrap();
    assert_eq!(twin("unlinked"), Some(id("first")));
}
