//! Unmet counts, chains and rank are kept up change by change. Here they are held against brute force.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fastrand::Rng;
use fleetlane_core::graph::{Entry, Node, Rejection};
use fleetlane_core::id::TaskId;
use fleetlane_core::task::{Status, Task};
use fleetlane_store::Txn;

use crate::support::{Place, id, task};

const NAMES: u32 = 14;

#[derive(Clone, Default)]
struct Model(BTreeMap<TaskId, (Task, Status, usize)>);

impl Model {
    fn unmet(&self, id: &TaskId) -> u32 {
        self.0[id].0.needs.iter().filter(|need| self.0[*need].1 != Status::Done).count() as u32
    }

    fn chain(&self, id: &TaskId) -> u32 {
        let waiting = self.0.values().filter(|(task, status, _)| !status.is_finished() && task.needs.contains(id));
        waiting.map(|(task, ..)| self.chain(&task.id) + 1).max().unwrap_or(0)
    }

    fn has_cycle(&self) -> bool {
        let mut left: Vec<&Task> = self.0.values().map(|(task, ..)| task).collect();
        while let Some(free) = left.iter().position(|task| left.iter().all(|other| !task.needs.contains(&other.id))) {
            left.remove(free);
        }
        !left.is_empty()
    }

    fn ready(&self) -> Vec<TaskId> {
        let mut ready: Vec<_> = self.0.keys().filter(|id| self.0[*id].1 == Status::Queued).cloned().collect();
        ready.retain(|id| self.unmet(id) == 0);
        ready.sort_by_key(|id| (self.0[id].0.priority, Reverse(self.chain(id)), self.0[id].2));
        ready
    }

    /// Adds and updates a few tasks at once. Says whether the batch had a cycle.
    fn add(&mut self, txn: &Txn, rng: &mut Rng) -> bool {
        let mut names: Vec<_> = (0..NAMES).map(|number| id(&format!("t{number}"))).collect();
        names.retain(|name| self.0.get(name).is_none_or(|(_, status, _)| status.is_unclaimed()));
        rng.shuffle(&mut names);
        names.truncate(rng.usize(1..=4));
        let mut known: Vec<_> = self.0.keys().chain(&names).cloned().collect();
        known.sort();
        known.dedup();

        let (mut after, mut batch) = (self.clone(), Vec::new());
        for name in &names {
            let needs = known.iter().filter(|need| *need != name && rng.u32(..7) == 0).cloned().collect();
            let (task, draft) = (Task { needs, priority: rng.u8(1..=2), ..task(name.as_str(), &[]) }, rng.u8(..6) == 0);
            let (status, age) = match after.0.get(name) {
                Some((old, status, age)) if *old == task && draft => (*status, *age),
                old => (if draft { Status::Draft } else { Status::Queued }, old.map_or(after.0.len(), |old| old.2)),
            };
            after.0.insert(name.clone(), (task.clone(), status, age));
            batch.push(Entry { task, draft });
        }
        let result = txn.admit(batch).unwrap();
        let has_cycle = after.has_cycle();
        if has_cycle {
            assert!(matches!(result, Err(Rejection::Cycle(_))), "{result:?}");
        } else {
            result.unwrap();
            *self = after;
        }
        has_cycle
    }

    fn set_status(&mut self, txn: &Txn, task: Option<TaskId>, status: Status) {
        let Some(task) = task else { return };
        txn.set_status(&task, status).unwrap();
        self.0.get_mut(&task).unwrap().1 = status;
    }

    fn pick(&self, rng: &mut Rng, wanted: fn(Status) -> bool) -> Option<TaskId> {
        rng.choice(self.0.keys().filter(|id| wanted(self.0[*id].1)).cloned().collect::<Vec<_>>())
    }
}

#[test]
fn counts_chains_and_rank_agree_with_brute_force_under_adds_updates_merges_and_cancels() {
    let place = Place::new();
    let mut store = place.open();
    let (mut cycles, mut longest) = (0, 0);
    for seed in 0..200 {
        let (mut rng, mut model, txn) = (Rng::with_seed(seed), Model::default(), store.write().unwrap());
        let is_claimed = |status: Status| !status.is_unclaimed() && !status.is_finished();
        for _ in 0..50 {
            match rng.u8(..12) {
                0 | 1 => model.set_status(&txn, rng.choice(model.ready()), Status::Active),
                2 | 3 => model.set_status(&txn, model.pick(&mut rng, is_claimed), Status::Done),
                4 => model.set_status(&txn, model.pick(&mut rng, is_claimed), Status::Failed),
                5 => model.set_status(&txn, model.pick(&mut rng, |status| !status.is_finished()), Status::Cancelled),
                _ => cycles += u32::from(model.add(&txn, &mut rng)),
            }
            let nodes = txn.nodes().unwrap();
            assert_eq!(nodes.len(), model.0.len(), "seed {seed}");
            for node in nodes.iter().filter(|node| !model.0[&node.id].1.is_finished()) {
                let expected = (model.0[&node.id].1, model.unmet(&node.id), model.chain(&node.id));
                assert_eq!((node.status, node.unmet, node.chain), expected, "seed {seed}, {}", node.id);
                longest = longest.max(node.chain);
            }
            let ready = txn.ready(None).unwrap();
            assert!(ready.is_sorted_by_key(Node::rank), "seed {seed}");
            assert_eq!(ready.iter().map(|node| node.id.clone()).collect::<Vec<_>>(), model.ready(), "seed {seed}");
            assert_eq!(txn.ready(Some(2)).unwrap(), ready[..ready.len().min(2)], "seed {seed}");
            txn.want(model.0.keys()).unwrap();
            assert_eq!(txn.due().unwrap(), ready, "seed {seed}");
        }
    }
    assert!(cycles > 100 && longest > 5, "the graphs are too tame: {cycles} cycles, and chains up to {longest}");
}
