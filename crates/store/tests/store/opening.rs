//! Opening a store: one that is too new, and one that many want to create.

use std::fs;
use std::sync::Barrier;

use fleetlane_store::{Error, Store, VERSION};

use crate::support::{Place, admit, task};

#[test]
fn a_store_from_a_newer_version_is_refused_and_its_bytes_are_unchanged() {
    for journal in ["WAL", "DELETE"] {
        let place = Place::new();
        drop(place.open());
        let newer = VERSION + 1;
        place.raw().execute_batch(&format!("PRAGMA journal_mode = {journal}; PRAGMA user_version = {newer}")).unwrap();
        assert_refused_unharmed(&place);
    }
}

#[test]
fn a_newer_store_is_refused_when_only_its_write_ahead_log_says_so() {
    let place = Place::new();
    let _keeps_the_log = place.open();
    place.raw().pragma_update(None, "user_version", VERSION + 1).unwrap();
    assert_ne!(fs::metadata(place.path().with_file_name("store-wal")).unwrap().len(), 0);
    assert_refused_unharmed(&place);
}

fn assert_refused_unharmed(place: &Place) {
    let bytes = || ["store", "store-wal"].map(|name| fs::read(place.path().with_file_name(name)).unwrap_or_default());
    let before = bytes();
    assert!(matches!(Store::open(&place.path()), Err(Error::Newer(found)) if found == VERSION + 1));
    assert!(bytes() == before, "the refused store has changed");
}

#[test]
fn many_can_create_one_store_at_once() {
    const OPENERS: usize = 12;
    for _ in 0..10 {
        let (place, start) = (Place::new(), Barrier::new(OPENERS));
        std::thread::scope(|scope| {
            for opener in 0..OPENERS {
                let (place, start) = (&place, &start);
                scope.spawn(move || {
                    start.wait();
                    let mut store = place.open();
                    let txn = store.write().unwrap();
                    admit(&txn, [task(&format!("t{opener}"), &[])]).unwrap();
                    txn.commit().unwrap();
                });
            }
        });
        let numbers: Vec<_> = place.open().read().unwrap().nodes().unwrap().iter().map(|node| node.number).collect();
        assert_eq!(numbers, Vec::from_iter(1..=OPENERS as u64));
    }
}

#[test]
fn a_large_change_leaves_no_long_log_for_every_later_command_to_read() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    admit(&txn, (0..3000).map(|number| task(&format!("t{number}"), &[]))).unwrap();
    txn.commit().unwrap();
    let log = place.path().with_file_name("store-wal");
    assert!(log.exists());
    drop(store);
    assert!(!log.exists());
    assert_eq!(place.open().read().unwrap().nodes().unwrap().len(), 3000);
}
