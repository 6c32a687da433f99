//! The graph's refusals and limits.

use fleetlane_core::graph::{Admitted, Entry, Intake, MAX_TASKS, Marks, Rejection, Source, Wanted};
use fleetlane_core::task::{Status, Task};

use crate::support::{Place, admit, admit_from, folder, id, set_status, task, under};

mod cost;

const DEPTH: u32 = 100_000;

#[test]
fn a_cycle_refuses_the_whole_batch_and_is_named() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    let cycle = |names: &[&str]| Err(Rejection::Cycle(names.iter().map(|name| (id(name), "needs")).collect()));

    assert_eq!(admit(&txn, [task("fine", &[]), task("a", &["a"])]), cycle(&["a"]));
    let ring = [task("tail", &["a"]), task("a", &["b"]), task("b", &["c"]), task("c", &["a"])];
    assert_eq!(admit(&txn, ring), cycle(&["a", "b", "c"]));
    assert_eq!(txn.nodes().unwrap(), []);

    admit(&txn, [task("a", &["b"]), task("b", &["c"]), task("c", &[])]).unwrap();
    let before = txn.nodes().unwrap();
    assert_eq!(admit(&txn, [task("c", &["new"]), task("new", &["a"])]), cycle(&["a", "b", "c", "new"]));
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
    set_status(&txn, &id("a"), Status::Active);

    assert_eq!(admit(&txn, [task("a", &[])]), Ok(vec![Admitted::Unchanged]));
    assert_eq!(admit(&txn, [Task { checks: vec!["lint".into()], ..task("a", &[]) }]), Ok(vec![Admitted::Updated]));
    assert_eq!(admit(&txn, [task("a", &["b"])]), Err(Rejection::Frozen { task: id("a"), status: Status::Active }));
    assert_eq!(txn.node(&id("a")).unwrap().unwrap().status, Status::Active);
    assert!(admit(&txn, [task("a", &["b"])]).unwrap_err().hint().contains("plan --rework a"));
}

#[test]
fn a_need_that_a_child_shares_with_its_parent_is_counted_once_when_it_is_met() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    let child = under("a", task("b", &["shared", "other"]));
    admit(&txn, [task("shared", &[]), task("other", &[]), folder("a", &["shared"]), child]).unwrap();

    set_status(&txn, &id("shared"), Status::Done);
    assert_eq!(txn.node(&id("b")).unwrap().unwrap().unmet, 1);
}

#[test]
fn importing_again_does_not_reopen_folders_that_their_children_have_finished() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    let tasks = [folder("a", &[]), under("a", task("a1", &[])), folder("b", &["a"]), under("b", task("b1", &[]))];
    let marks = Marks { imported: true, ..Marks::default() };
    let batch = tasks.map(|task| Entry { marks: marks.clone(), ..Entry::new(task, Wanted::Draft) });
    admit_from(&txn, batch.to_vec(), Intake::Tracker).unwrap();
    for (name, status) in [("a1", Status::Active), ("a1", Status::Done), ("b1", Status::Active), ("b1", Status::Done)] {
        set_status(&txn, &id(name), status);
    }
    let (nodes, cursor) = (txn.nodes().unwrap(), txn.last_cursor().unwrap());
    assert!(nodes.iter().all(|node| node.status == Status::Done));

    admit_from(&txn, batch.to_vec(), Intake::Tracker).unwrap();
    assert_eq!((txn.nodes().unwrap(), txn.last_cursor().unwrap()), (nodes, cursor));
}

#[test]
fn a_chain_of_needs_can_be_a_hundred_thousand_deep() {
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
    assert!(matches!(&ring, Rejection::Cycle(ring) if ring.len() == DEPTH as usize));
    assert!(ring.to_string().len() < 500, "the message lists the whole cycle");

    set_status(&txn, &id(&last), Status::Cancelled);
    assert_eq!(chain_of_first(), DEPTH - 2);
}

#[test]
fn a_ticket_is_the_same_with_or_without_its_mark() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    admit(
        &txn,
        [("a", "#12"), ("b", "12")].map(|(name, ticket)| Task { ticket: Some(ticket.into()), ..task(name, &[]) }),
    )
    .unwrap();
    assert_eq!(txn.node(&id("b")).unwrap().unwrap().marks.twin, Some(id("a")));
}

/// Any recursion would overflow so small a stack, and a deeper chain only keeps an unoptimised SQLite busy.
#[test]
fn a_chain_of_parents_takes_no_stack() {
    std::thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(|| finish_a_chain_of_parents(10_000))
        .unwrap()
        .join()
        .unwrap();
}

fn finish_a_chain_of_parents(depth: u32) {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    let node = |name: &str| txn.node(&id(name)).unwrap().unwrap();
    let links = (1..depth).rev().map(|link| under(&format!("t{}", link - 1), folder(&format!("t{link}"), &[])));
    let leaf = under(&format!("t{}", depth - 1), task("leaf", &[]));
    admit(&txn, links.chain([folder("t0", &["first"]), task("first", &[]), leaf])).unwrap();
    assert_eq!((node("leaf").unmet, node("first").chain), (1, 1));

    let ring = admit(&txn, [task("first", &["leaf"])]).unwrap_err();
    assert!(matches!(&ring, Rejection::Cycle(ring) if ring.len() > depth as usize));

    set_status(&txn, &id("first"), Status::Done);
    assert!(node("leaf").is_ready());
    set_status(&txn, &id("leaf"), Status::Done);
    assert_eq!(node("t0").status, Status::Done);
}

#[test]
fn a_graph_holds_a_million_tasks_and_no_more() {
    let place = Place::new();
    let mut store = place.open();
    // Tasks are numbered without gaps, so one high number stands for all before it.
    let row = "INSERT INTO tasks (number, id, title, status, priority, needs, unmet, chain, ready)
               VALUES (?, 'old', 'old', 'done', 2, '', 0, 0, 0)";
    place.raw().execute(row, [999_998]).unwrap();
    let txn = store.write().unwrap();

    assert_eq!(admit(&txn, ["a", "b", "c"].map(|name| task(name, &[]))), Err(Rejection::TooMany));
    admit(&txn, [task("a", &[]), task("b", &[])]).unwrap();
    assert_eq!(txn.last_number().unwrap(), MAX_TASKS);
    assert_eq!(admit(&txn, [task("c", &[])]), Err(Rejection::TooMany));
    assert_eq!(admit(&txn, [task("b", &["a"])]), Ok(vec![Admitted::Updated]));
}
