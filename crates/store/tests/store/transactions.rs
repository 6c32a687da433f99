//! A step is stored whole or not at all, and the cached fleet never says otherwise.

use fleetlane_core::step::Observation;
use fleetlane_store::Store;

use crate::support::{NOW, Place, admit, claim, id, task};

fn with_tasks(place: &Place) -> Store {
    let mut store = place.open();
    let txn = store.write().unwrap();
    admit(&txn, ["a", "b", "c"].map(|name| task(name, &[]))).unwrap();
    txn.commit().unwrap();
    commit_claim(&mut store, "a");
    store
}

fn commit_claim(store: &mut Store, name: &str) {
    let mut txn = store.write().unwrap();
    txn.step(vec![claim(&txn, name)], NOW).unwrap().unwrap();
    txn.commit().unwrap();
}

fn contents(store: &mut Store) -> String {
    let mut txn = store.read().unwrap();
    let (txn, fleet) = txn.with_fleet().unwrap();
    format!("{fleet:#?}\n{:#?}\n{:#?}", txn.nodes().unwrap(), txn.events_after(0).unwrap())
}

#[test]
fn a_dropped_transaction_changes_nothing_in_the_file_or_the_cache() {
    let place = Place::new();
    let mut store = with_tasks(&place);
    let before = contents(&mut store);

    let mut txn = store.write().unwrap();
    admit(&txn, [task("d", &["b"])]).unwrap();
    txn.step(vec![claim(&txn, "b"), Observation::Stop(id("a"))], NOW).unwrap().unwrap();
    assert!(txn.fleet().unwrap().lanes.get(&id("b")).is_some());
    drop(txn);

    assert_eq!(contents(&mut store), before);
    assert_eq!(contents(&mut place.open()), before);
}

#[test]
fn a_dropped_step_is_not_mistaken_for_another_process_s_step_of_the_same_number() {
    let place = Place::new();
    let mut store = with_tasks(&place);
    let mut txn = store.write().unwrap();
    txn.step(vec![claim(&txn, "b")], NOW).unwrap().unwrap();
    drop(txn);
    commit_claim(&mut place.open(), "c");

    assert_eq!(store.read().unwrap().fleet().unwrap().lanes.select(|_| true), [id("a"), id("c")]);
}

#[test]
fn a_refusal_undoes_the_observations_before_it() {
    let place = Place::new();
    let mut store = with_tasks(&place);
    let before = contents(&mut store);

    let mut txn = store.write().unwrap();
    txn.step(vec![claim(&txn, "b"), Observation::Stop(id("c"))], NOW).unwrap().unwrap_err();
    assert_eq!(txn.fleet().unwrap().lanes.select(|_| true), [id("a")]);
    drop(txn);

    assert_eq!(contents(&mut store), before);
}

#[test]
fn a_look_after_a_refusal_does_not_cache_a_step_that_is_then_dropped() {
    let place = Place::new();
    let mut store = with_tasks(&place);
    let mut txn = store.write().unwrap();
    txn.step(vec![claim(&txn, "b")], NOW).unwrap().unwrap();
    txn.step(vec![Observation::Stop(id("c"))], NOW).unwrap().unwrap_err();
    assert_eq!(txn.fleet().unwrap().lanes.select(|_| true), [id("a"), id("b")]);
    drop(txn);
    commit_claim(&mut place.open(), "c");

    assert_eq!(store.read().unwrap().fleet().unwrap().lanes.select(|_| true), [id("a"), id("c")]);
}

#[test]
fn a_step_that_cannot_be_written_leaves_the_cache_as_the_file_is() {
    let place = Place::new();
    let mut store = with_tasks(&place);
    let before = contents(&mut store);
    let full = "CREATE TRIGGER full BEFORE INSERT ON intents BEGIN SELECT raise(ABORT, 'the disk is full'); END";
    place.raw().execute_batch(full).unwrap();

    let mut txn = store.write().unwrap();
    txn.step(vec![claim(&txn, "b")], NOW).unwrap_err();
    assert!(txn.fleet().unwrap().lanes.get(&id("a")).is_some());
    drop(txn);

    assert_eq!(contents(&mut store), before);
}

#[test]
fn of_two_claims_of_one_task_the_second_is_refused() {
    let place = Place::new();
    let mut store = with_tasks(&place);
    let stale = claim(&store.read().unwrap(), "b");
    commit_claim(&mut place.open(), "b");

    assert!(store.write().unwrap().step(vec![stale], NOW).unwrap().is_err());
}
