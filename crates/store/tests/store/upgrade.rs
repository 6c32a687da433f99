//! A populated store of every released format opens whole, and its lanes go on.
//!
//! A fixture is never written again. A change to a record that breaks these tests needs a default or a migration.

use std::collections::BTreeSet;

use fleetlane_core::effect::Effect;
use fleetlane_core::graph::Source;
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::lane::{Retry, Stage};
use fleetlane_core::outcome::{Change, Commit, Coupling, Ending, JobEnd, Merged, Outcome};
use fleetlane_core::step::Observation;
use fleetlane_core::task::Status;
use fleetlane_core::verdict::Verdict;
use fleetlane_store::{Store, VERSION};
use serde_json::{Value, json};

use crate::support::{NOW, Place, claim, gates};

const FIXTURES: [&str; VERSION as usize] = [include_str!("fixtures/1.sql")];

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
    for fixture in FIXTURES {
        let (place, mut store) = restore(fixture);
        let mut txn = store.read().unwrap();
        let (txn, fleet) = txn.with_fleet().unwrap();
        let mut tasks: Vec<_> = txn.nodes().unwrap().into_iter().map(|node| node.id).collect();
        let texts = json!(tasks.iter().map(|task| txn.task(task).unwrap()).collect::<Vec<_>>());
        tasks.sort();
        let lanes = json!(tasks.iter().filter_map(|task| txn.lane(task).unwrap()).collect::<Vec<_>>());
        let events = json!(txn.events_after(0).unwrap().iter().map(|(_, event)| event).collect::<Vec<_>>());
        for (query, read) in [
            ("json FROM texts ORDER BY number", texts),
            ("json FROM lanes ORDER BY task", lanes),
            ("json FROM events ORDER BY cursor", events),
            ("json FROM trials ORDER BY id", json!(fleet.trials.values().collect::<Vec<_>>())),
            ("json FROM worktrees ORDER BY id", json!(fleet.worktrees.values().collect::<Vec<_>>())),
            ("json FROM intents ORDER BY id", json!(fleet.intents.values().collect::<Vec<_>>())),
            ("value FROM meta WHERE key = 'common'", json!([fleet.common])),
        ] {
            let raw = place.raw();
            let mut rows = raw.prepare(&format!("SELECT {query}")).unwrap();
            let rows = rows.query_map([], |row| row.get::<_, String>(0)).unwrap();
            let stored: Vec<Value> = rows.map(|row| serde_json::from_str(&row.unwrap()).unwrap()).collect();
            assert!(!stored.is_empty() && covers(&read, &json!(stored)), "{query}: {read:#}");
        }
        let states: BTreeSet<_> = fleet.lanes.values().map(|lane| format!("{:?}", lane.state())).collect();
        assert_eq!(Vec::from_iter(states), ["Held", "Merged", "PrDraft", "Queued", "Ready", "Running"]);
        assert!(fleet.lanes.values().any(|lane| fleet.common.train.carries(&lane.task)));
    }
}

#[test]
fn the_lanes_of_an_older_store_go_on_and_land() {
    for fixture in FIXTURES {
        let (_place, mut store) = restore(fixture);
        let mut txn = store.write().unwrap();
        for _ in 0..500 {
            let (reader, fleet) = txn.with_fleet().unwrap();
            let heard = fleet.intents.iter().map(|(id, intent)| Observation::Finished(*id, success(&intent.effect)));
            let mut seen: Vec<_> = heard.collect();
            seen.extend(reader.ready(None).unwrap().iter().map(|node| claim(reader, node.id.as_str())));
            if seen.is_empty() {
                let retry =
                    |task: TaskId| Observation::Retry(task.clone(), gates(reader, &task), Retry::Again { note: None });
                seen.extend(fleet.lanes.select(|lane| lane.stage == Stage::Held).into_iter().map(retry));
            }
            txn.step(seen, NOW).unwrap().unwrap();
        }
        let nodes = txn.nodes().unwrap();
        let unlanded = nodes.iter().filter(|node| node.status != Status::Done);
        let unlanded: Vec<_> = unlanded.map(|node| (node.id.as_str(), node.status)).collect();
        assert_eq!(unlanded, [("skipped", Status::Cancelled), ("draft", Status::Draft)]);
        assert!(txn.fleet().unwrap().lanes.is_empty() && txn.fleet().unwrap().is_idle());
    }
}

/// The answer of a world in which nothing goes wrong.
fn success(effect: &Effect) -> Outcome {
    let commit = |name: &str| Commit { sha: Sha::new(name), tree: Sha::new(&format!("tree-of-{name}")) };
    let base = commit("base");
    match effect {
        Effect::Prepare(prepare) => Outcome::Prepared {
            started_at: Some(base.sha.clone()),
            head: base.sha.clone(),
            merged: prepare.merge_base.then(|| Merged { base: base.sha, conflicts: Vec::new() }),
        },
        Effect::Work(_) | Effect::Check { .. } | Effect::Review(_) => {
            let verdict = Verdict::parse(r#"{"verdict": "pass"}"#);
            Outcome::Ended(Box::new(JobEnd { verdict, ..JobEnd::bare(Ending::SUCCESS) }))
        }
        Effect::Collect { task, .. } => Outcome::Collected { head: commit(task.as_str()).sha, problem: None },
        Effect::Inspect(inspect) => Outcome::Inspected(Change {
            head: commit(inspect.task.as_str()),
            base,
            paths: vec![format!("src/{}.rs", inspect.task)],
            foreign_commits: Vec::new(),
            marked: Vec::new(),
            unpublished: Vec::new(),
            secret: None,
            same_patch: false,
        }),
        Effect::Release(_) => Outcome::Released { saved: None, kept: None },
        Effect::Couple(couple) => {
            let car = |task| Coupling::Coupled(commit(&format!("car-{task}")));
            Outcome::Coupled {
                base,
                lanes: couple.lanes.iter().map(|lane| (lane.task.clone(), car(&lane.task))).collect(),
            }
        }
        Effect::Land { .. } | Effect::ReadLanding { .. } => Outcome::Landed,
        Effect::ReadBase { .. } => Outcome::Base(base),
        Effect::ReadCheckout { .. } => Outcome::Checkout { obstacle: None },
        _ => Outcome::Done,
    }
}
