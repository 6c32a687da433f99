//! A ticket is closed only when the store counts no unfinished task of its.

use fleetlane_core::task::{Status, Task};

use crate::support::{Place, admit, id, set_status, task, under};

#[test]
fn a_task_keeps_open_the_ticket_that_it_has_from_a_finished_ancestor() {
    let place = Place::new();
    let mut store = place.open();
    let txn = store.write().unwrap();
    let with = |ticket: &str, task| Task { ticket: Some(ticket.to_owned()), ..task };
    let family = [
        with("A", task("top", &[])),
        under("top", task("child", &[])),
        under("child", task("grandchild", &[])),
        under("top", with("B", task("apart", &[]))),
    ];
    admit(&txn, family).unwrap();
    assert_eq!(txn.open_with_ticket("A").unwrap().len(), 1);

    for (task, status, open) in
        [("top", Status::Cancelled, 1), ("child", Status::Cancelled, 1), ("grandchild", Status::Done, 0)]
    {
        set_status(&txn, &id(task), status);
        assert_eq!(txn.open_with_ticket("A").unwrap().len(), open, "after {task}");
    }
}
