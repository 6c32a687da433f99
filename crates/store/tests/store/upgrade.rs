//! A populated store of every released format opens whole, and its lanes go on.
//!
//! A fixture is never written again. A change to a record that breaks these tests needs a default or a migration.

use std::collections::BTreeSet;

use fleetlane_core::control::Control;
use fleetlane_core::decision::Choice;
use fleetlane_core::graph::{Entry, Intake, Source, Wanted};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::Stage;
use fleetlane_core::step::Observation;
use fleetlane_core::task::Status;
use fleetlane_store::{Store, VERSION};
use serde_json::{Value, json};

use crate::support::{NOW, Place, admit_from, claim, decision, retry, set_status};
use crate::world::answers;

const FIXTURES: [&str; VERSION as usize] = [include_str!("fixtures/1.sql"), include_str!("fixtures/2.sql")];

fn restore(fixture: &str) -> (Place, Store) {
    let place = Place::new();
    place.raw().execute_batch(fixture).unwrap();
    let store = place.open();
    (place, store)
}

/// Whether `read` has all that `stored` has. It may have more, where a field has been added since.
fn covers(read: &Value, stored: &Value) -> bool {
    match (read, stored) {
        (Value::Object(read), Value::Object(stored)) => {
            stored.iter().all(|(key, stored)| read.get(key).is_some_and(|read| covers(read, stored)))
        }
        (Value::Array(read), Value::Array(stored)) => {
            read.len() == stored.len() && read.iter().zip(stored).all(|(read, stored)| covers(read, stored))
        }
        _ => read == stored,
    }
}

#[test]
fn every_record_of_an_older_store_is_read_whole() {
    for (format, fixture) in (1..).zip(FIXTURES) {
        let (place, mut store) = restore(fixture);
        let mut txn = store.read().unwrap();
        let (txn, fleet) = txn.with_fleet().unwrap();
        let mut tasks: Vec<_> = txn.nodes().unwrap().into_iter().map(|node| node.id).collect();
        let texts = json!(tasks.iter().map(|task| txn.task(task).unwrap()).collect::<Vec<_>>());
        tasks.sort();
        let lanes = json!(tasks.iter().filter_map(|task| txn.lane(task).unwrap()).collect::<Vec<_>>());
        let events = json!(txn.events_after(0).unwrap().iter().map(|(_, event)| event).collect::<Vec<_>>());
        let marks = txn.nodes().unwrap().into_iter().map(|node| json!(node.marks)).filter(|marks| *marks != json!({}));
        let since_format_2 = [
            ("json FROM campaigns", json!([txn.campaign().unwrap().map(|(_, campaign)| campaign)])),
            ("json FROM inquiries ORDER BY id", json!(fleet.inquiries.values().collect::<Vec<_>>())),
            ("marks FROM tasks WHERE marks NOT NULL ORDER BY number", marks.collect()),
        ];
        let records = [
            ("json FROM texts ORDER BY number", texts),
            ("json FROM lanes ORDER BY task", lanes),
            ("json FROM events ORDER BY cursor", events),
            ("json FROM trials ORDER BY id", json!(fleet.trials.values().collect::<Vec<_>>())),
            ("json FROM worktrees ORDER BY id", json!(fleet.worktrees.values().collect::<Vec<_>>())),
            ("json FROM intents ORDER BY id", json!(fleet.intents.values().collect::<Vec<_>>())),
            ("value FROM meta WHERE key = 'common'", json!([fleet.common])),
        ];
        for (query, read) in records.into_iter().chain(since_format_2.into_iter().filter(|_| format >= 2)) {
            let raw = place.raw();
            let mut rows = raw.prepare(&format!("SELECT {query}")).unwrap();
            let rows = rows.query_map([], |row| row.get::<_, String>(0)).unwrap();
            let stored: Vec<Value> = rows.map(|row| serde_json::from_str(&row.unwrap()).unwrap()).collect();
            assert!(!stored.is_empty() && covers(&read, &json!(stored)), "{query}: {read:#}");
        }
        let states: BTreeSet<_> = fleet.lanes.values().map(|lane| format!("{:?}", lane.state())).collect();
        assert_eq!(Vec::from_iter(states), ["Held", "Merged", "PrDraft", "Queued", "Ready", "Running"]);
        assert!(fleet.lanes.values().any(|lane| fleet.is_on_a_train(&lane.task)));
    }
}

#[test]
fn the_lanes_of_an_older_store_go_on_and_land() {
    for fixture in FIXTURES {
        let (_place, mut store) = restore(fixture);
        let mut txn = store.write().unwrap();
        for _ in 0..500 {
            let (reader, fleet) = txn.with_fleet().unwrap();
            let mut seen = answers(fleet);
            seen.extend(reader.ready(None).unwrap().iter().map(|node| claim(reader, node.id.as_str())));
            if seen.is_empty() {
                let open = fleet.common.controls.disputes.iter().filter(|dispute| dispute.chosen.is_none());
                let choices = open.map(|dispute| Control::Decide(dispute.tasks[0].clone(), decision(Choice::Choose)));
                let answers = choices.chain([Control::Resume(decision(Choice::Resume))]).map(Observation::Control);
                // The retries come first, since an answer may release their lanes.
                let release = |task: &TaskId| Control::Decide(task.clone(), decision(Choice::Release));
                seen.extend(fleet.lanes.select(|lane| lane.stage == Stage::Held).iter().map(|task| {
                    let is_ordered = fleet.orders_of(task).next().is_some();
                    if is_ordered { Observation::Control(release(task)) } else { retry(reader, task) }
                }));
                seen.extend(answers.chain([Observation::Recheck { asked: true }]));
            }
            txn.step(seen, NOW).unwrap().unwrap();
        }
        let nodes = txn.nodes().unwrap();
        let unlanded = nodes.iter().filter(|node| node.status != Status::Done && node.id.as_str() != "dropped");
        let unlanded: Vec<_> = unlanded.map(|node| (node.id.as_str(), node.status)).collect();
        assert_eq!(unlanded, [("skipped", Status::Cancelled), ("draft", Status::Draft)]);
        assert!(txn.fleet().unwrap().lanes.is_empty() && txn.fleet().unwrap().is_idle());
    }
}

#[test]
fn migrations_lead_to_the_tables_of_the_newest_fixture() {
    let layout = |fixture| {
        let (place, _store) = restore(fixture);
        let sql = "SELECT m.name || ' ' || coalesce(c.name, '') FROM sqlite_schema m
                   LEFT JOIN pragma_table_info(m.name) c ORDER BY m.name, c.cid";
        let raw = place.raw();
        let mut rows = raw.prepare(sql).unwrap();
        rows.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect::<Vec<String>>()
    };
    assert_eq!(layout(FIXTURES[0]), layout(FIXTURES[FIXTURES.len() - 1]));
}

#[test]
fn a_migrated_graph_is_the_one_that_a_fresh_store_derives() {
    let ((_place, mut old), place) = (restore(FIXTURES[0]), Place::new());
    let (old, mut fresh) = (old.read().unwrap(), place.open());
    let (nodes, fresh) = (old.nodes().unwrap(), fresh.write().unwrap());
    let batch = nodes.iter().map(|node| Entry::new(old.task(&node.id).unwrap().unwrap(), Wanted::Draft));
    admit_from(&fresh, batch.collect(), Intake::Operator).unwrap();
    for node in &nodes {
        if old.lane(&node.id).unwrap().is_some() {
            set_status(&fresh, &node.id, Status::Active);
        }
        set_status(&fresh, &node.id, node.status);
    }

    assert_eq!(nodes, fresh.nodes().unwrap());
    assert_eq!(old.ready(None).unwrap(), fresh.ready(None).unwrap());
    for likeness in nodes.iter().flat_map(|node| node.likenesses()).flatten() {
        assert_eq!(old.alike(&likeness).unwrap(), fresh.alike(&likeness).unwrap(), "{likeness}");
    }
}
