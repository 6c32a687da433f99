//! A forecast is what the real steps do when every lane passes and takes as long as every other.

use std::collections::BTreeSet;

use fastrand::Rng;
use fleetlane_core::config::Limits;
use fleetlane_core::forecast::forecast;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::Lane;
use fleetlane_core::step::Observation;
use fleetlane_core::task::{Status, Task};
use fleetlane_store::Txn;

use crate::support::{NOW, Place, admit, claim, folder, gates, id, retry, task};
use crate::world::answers;

/// A task, its round, and the lane that it first had to wait for.
type Start = (TaskId, u32, Option<TaskId>);

fn add_random_tasks(txn: &Txn, rng: &mut Rng) {
    let mut names: Vec<TaskId> = Vec::new();
    for name in (0..12).map(|number| format!("t{number}")) {
        let writes = ["a/**", "a/b/**", "a/c/**", "d/**"].into_iter().filter(|_| rng.u8(..4) == 0);
        let task = Task {
            writes: writes.map(|pattern| pattern.parse().unwrap()).collect(),
            needs: names.iter().filter(|_| rng.u8(..9) == 0).cloned().collect(),
            parent: rng.choice(&names).filter(|_| rng.u8(..3) == 0).cloned(),
            priority: rng.u8(1..=2),
            qa: rng.u8(..8) == 0,
            ..if rng.u8(..8) == 0 { folder(&name, &[]) } else { task(&name, &[]) }
        };
        names.extend(admit(txn, [task]).is_ok().then(|| id(&name)));
    }
    txn.edit(NOW, |edit| edit.queue(&names, &[], &Default::default())).unwrap();
}

/// Starts all that can start, and holds the rest back until those have finished.
fn play_round(txn: &mut Txn, round: u32) -> Vec<Start> {
    let (reader, fleet) = txn.with_fleet().unwrap();
    let mut seen: Vec<_> = fleet.lanes.select(|_| true).into_iter().map(|task| retry(reader, &task)).collect();
    seen.extend(reader.ready(None).unwrap().iter().map(|node| claim(reader, node.id.as_str())));
    txn.step(seen, NOW).unwrap().unwrap();

    let lanes = &txn.fleet().unwrap().lanes;
    let behind = |lane: &Lane| lane.collisions.iter().find(|it| it.lanes[1] == lane.task).map(|it| it.lanes[0].clone());
    let starts = lanes.values().filter(|lane| lane.is_under_way()).map(|lane| (lane.task.clone(), round, behind(lane)));
    let starts = starts.collect();
    let mut seen: Vec<_> = lanes.select(|lane| !lane.is_under_way()).into_iter().map(Observation::Stop).collect();
    while !(seen.is_empty() && txn.fleet().unwrap().is_idle()) {
        txn.step(seen, NOW).unwrap().unwrap();
        seen = answers(txn.fleet().unwrap());
    }
    starts
}

#[test]
fn a_forecast_names_the_rounds_and_collisions_of_the_real_run() {
    let place = Place::new();
    let mut store = place.open();
    let (mut collisions, mut folders) = (0, 0);
    for seed in 0..60 {
        let (mut rng, mut txn) = (Rng::with_seed(seed), store.write().unwrap());
        add_random_tasks(&txn, &mut rng);
        let (workers, mut limits) = (rng.u32(1..=5), Limits::default());
        limits.workers = workers.try_into().unwrap();
        txn.step(vec![Observation::Configured(limits)], NOW).unwrap().unwrap();

        let (reader, fleet) = txn.with_fleet().unwrap();
        let ready = reader.ready(None).unwrap();
        let told = forecast(reader, fleet, workers, ready, |node| Ok(Some(*gates(reader, &node.id)))).unwrap();
        let starts = told.starts.into_iter().map(|it| (it.id, it.round, it.collision.map(|clash| clash.with)));
        let starts: BTreeSet<Start> = starts.collect();

        let rounds = (1..).map(|round| play_round(&mut txn, round)).take_while(|starts| !starts.is_empty());
        assert_eq!(starts, rounds.flatten().collect(), "seed {seed}");
        let done = txn.nodes().unwrap().into_iter().filter(|node| node.status == Status::Done);
        assert_eq!(told.finished, done.map(|node| node.id).collect(), "seed {seed}");
        collisions += starts.iter().filter(|(.., behind)| behind.is_some()).count();
        folders += told.finished.len() - starts.len();
    }
    assert!(collisions > 20 && folders > 5, "the graphs are too tame: {collisions} collisions, {folders} folders");
}
