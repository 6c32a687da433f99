//! The graph's refusals and limits.

use fleetlane_core::graph::{Admitted, MAX_TASKS, Rejection, Source};
use fleetlane_core::task::{Status, Task};

use crate::support::{Place, admit, id, task};

#[test]
fn a_cycle_refuses_the_whole_batch_and_is_named() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    let cycle = |names: &[&str]| Err(Rejection::Cycle(names.iter().map(|name| id(name)).collect()));

    assert_eq!(admit(&txn, [task("fine", &[]), task("a", &["a"])]), cycle(&["a", "a"]));
    let ring = [task("tail", &["a"]), task("a", &["b"]), task("b", &["c"]), task("c", &["a"])];
    assert_eq!(admit(&txn, ring), cycle(&["a", "b", "c", "a"]));
    assert_eq!(txn.nodes().unwrap(), []);

    admit(&txn, [task("a", &["b"]), task("b", &["c"]), task("c", &[])]).unwrap();
    let before = txn.nodes().unwrap();
    assert_eq!(admit(&txn, [task("c", &["new"]), task("new", &["a"])]), cycle(&["c", "new", "a", "b", "c"]));
    assert_eq!(txn.nodes().unwrap(), before);
}

#[test]
fn an_unknown_need_or_an_id_used_twice_refuses_the_whole_batch() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    admit(&txn, [task("a", &[])]).unwrap();

    for need in ["missing", "A"] {
        let unknown = Rejection::UnknownNeed { task: id("c"), need: id(need) };
        assert_eq!(admit(&txn, [task("b", &[]), task("c", &[need])]), Err(unknown));
    }
    assert_eq!(admit(&txn, [task("b", &[]), task("B", &[])]), Err(Rejection::Twice(id("B"))));
    assert_eq!(admit(&txn, [task("A", &[])]), Err(Rejection::Twice(id("A"))));
    assert_eq!(txn.nodes().unwrap().len(), 1);
}

#[test]
fn once_a_task_is_claimed_only_its_bounds_can_change() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    admit(&txn, [task("a", &[]), task("b", &[])]).unwrap();
    txn.set_status(&id("a"), Status::Active).unwrap();

    assert_eq!(admit(&txn, [task("a", &[])]), Ok(vec![Admitted::Unchanged]));
    assert_eq!(admit(&txn, [Task { checks: vec!["lint".into()], ..task("a", &[]) }]), Ok(vec![Admitted::Updated]));
    assert_eq!(admit(&txn, [task("a", &["b"])]), Err(Rejection::Frozen { task: id("a"), status: Status::Active }));
    assert_eq!(txn.node(&id("a")).unwrap().unwrap().status, Status::Active);
}

#[test]
fn a_chain_can_be_a_hundred_thousand_deep() {
    const DEPTH: u32 = 100_000;
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    let chain_of_first = || txn.node(&id("t0")).unwrap().unwrap().chain;
    // The last comes first, so that the walk has to go all the way down.
    let links = (1..DEPTH).rev().map(|link| task(&format!("t{link}"), &[&format!("t{}", link - 1)]));
    admit(&txn, links.chain([task("t0", &[])])).unwrap();
    assert_eq!(chain_of_first(), DEPTH - 1);

    let last = format!("t{}", DEPTH - 1);
    let ring = admit(&txn, [task("t0", &[&last])]).unwrap_err();
    assert!(matches!(&ring, Rejection::Cycle(ring) if ring.len() == DEPTH as usize + 1));
    assert!(ring.to_string().len() < 500, "the message lists the whole cycle");

    txn.set_status(&id(&last), Status::Cancelled).unwrap();
    assert_eq!(chain_of_first(), DEPTH - 2);
}

#[test]
fn a_graph_holds_a_million_tasks_and_no_more() {
    let place = Place::new();
    let mut store = place.open();
    // Tasks are numbered without gaps, so one high number stands for all before it.
    let row = "INSERT INTO tasks VALUES (?, 'old', 'old', 'done', 2, '', 0, 0, 0, 0)";
    place.raw().execute(row, [999_998]).unwrap();
    let txn = store.write().unwrap();

    assert_eq!(admit(&txn, ["a", "b", "c"].map(|name| task(name, &[]))), Err(Rejection::TooMany));
    admit(&txn, [task("a", &[]), task("b", &[])]).unwrap();
    assert_eq!(txn.last_number().unwrap(), MAX_TASKS);
    assert_eq!(admit(&txn, [task("c", &[])]), Err(Rejection::TooMany));
    assert_eq!(admit(&txn, [task("b", &["a"])]), Ok(vec![Admitted::Updated]));
}
