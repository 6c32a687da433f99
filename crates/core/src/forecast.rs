//! What a run would do if every lane passed and took as long as every other. It asks the rules that a run asks.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::fleet::Fleet;
use crate::gate::scope::Scope;
use crate::graph::{Edit, Node, Source};
use crate::id::TaskId;
use crate::lane::Gates;
use crate::schedule::Turns;

#[derive(Debug, Default)]
pub struct Forecast {
    pub starts: Vec<Start>,
    /// Those, and the parents that they would finish.
    pub finished: BTreeSet<TaskId>,
    /// Those that would be held for a decision, and why.
    pub held: BTreeMap<TaskId, String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Start {
    pub id: TaskId,
    /// From 1.
    pub round: u32,
    /// It has a lane already.
    pub under_way: bool,
    /// The task whose end makes it ready.
    pub after: Option<TaskId>,
    pub collision: Option<Clash>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Clash {
    pub with: TaskId,
    pub path: String,
}

struct Waiting {
    start: Start,
    scope: Option<Scope>,
    contracts: Vec<String>,
}

/// The tasks that name one contract, unless the operator has chosen it.
fn rivals(fleet: &Fleet, parties: &BTreeSet<(String, TaskId)>) -> Vec<(TaskId, String)> {
    let neighbours = parties.iter().zip(parties.iter().skip(1)).filter(|(one, other)| one.0 == other.0);
    let pairs =
        neighbours.filter(|(one, _)| !fleet.is_chosen(&one.0)).flat_map(|(one, other)| [(one, other), (other, one)]);
    pairs
        .map(|((contract, task), (_, other))| {
            (task.clone(), format!("it would collide with {other} over the contract {contract}"))
        })
        .collect()
}

/// `ready` are the ready tasks in the run's scope. `gates` has nothing for a task that the run would not claim.
pub fn forecast<S: Source>(
    source: &S,
    fleet: &Fleet,
    workers: u32,
    ready: Vec<Node>,
    mut gates: impl FnMut(&Node) -> Result<Option<Gates>, S::Error>,
) -> Result<Forecast, S::Error> {
    let start = |id: &TaskId, under_way, after| Start { id: id.clone(), round: 0, under_way, after, collision: None };
    let moving = fleet.lanes.values().filter(|lane| lane.is_moving());
    let mut queue = BTreeMap::from_iter(moving.map(|lane| {
        let waiting = Waiting {
            start: start(&lane.task, true, None),
            scope: lane.gates.write_set().cloned(),
            contracts: lane.gates.contracts.clone(),
        };
        ((!lane.is_under_way(), lane.rank), waiting)
    }));
    let (mut graph, mut forecast, mut seen) = (Edit::new(source), Forecast::default(), BTreeSet::new());
    let mut freed: Vec<_> = ready.into_iter().map(|node| (node, None)).collect();
    let mut parties = BTreeSet::new();
    for round in 1.. {
        let mut claims = Vec::new();
        for (node, after) in freed.drain(..).filter(|(node, _)| seen.insert(node.number)) {
            claims.extend(gates(&node)?.map(|gates| (node, after, gates)));
        }
        let open = queue.values().map(|waiting: &Waiting| (&waiting.start.id, &waiting.contracts));
        let held =
            fleet.lanes.values().filter(|lane| lane.hold().is_some()).map(|lane| (&lane.task, &lane.gates.contracts));
        let new = claims.iter().map(|(node, _, gates)| (&node.id, &gates.contracts));
        if claims.iter().any(|(_, _, gates)| !gates.contracts.is_empty()) {
            parties.extend(
                open.chain(held)
                    .chain(new)
                    .flat_map(|(task, all)| all.iter().map(|it| (it.to_lowercase(), task.clone()))),
            );
            parties.retain(|(_, task)| !forecast.finished.contains(task));
            forecast.held.extend(rivals(fleet, &parties));
            queue.retain(|_, waiting| !forecast.held.contains_key(&waiting.start.id));
        }
        for (node, after, gates) in claims {
            forecast.held.extend(fleet.awaited_answer(&node.id).map(|why| (node.id.clone(), why)));
            if forecast.held.contains_key(&node.id) {
                continue;
            }
            queue.insert(
                (true, node.rank()),
                Waiting {
                    start: start(&node.id, false, after),
                    scope: gates.write_set().cloned(),
                    contracts: gates.contracts,
                },
            );
        }
        let (mut turns, mut going, mut behind) = (Turns::new([]), Vec::new(), Vec::new());
        for (key @ (is_queued, _), Waiting { start, scope, .. }) in &queue {
            if *is_queued && going.len() >= workers as usize {
                break;
            }
            match scope.as_ref().map_or(Ok(()), |scope| turns.take(&start.id, scope)) {
                Err((with, path)) if *is_queued && start.collision.is_none() => {
                    behind.push((*key, Clash { with: (*with).clone(), path: path.clone() }));
                }
                Err(_) if *is_queued => {}
                _ => going.push(*key),
            }
        }
        if going.is_empty() {
            break;
        }
        for (key, clash) in behind {
            queue.entry(key).and_modify(|waiting| waiting.start.collision = Some(clash));
        }
        for Waiting { start, .. } in going.iter().filter_map(|key| queue.remove(key)) {
            let (ready, done): (Vec<_>, Vec<_>) = graph.suppose_done(&start.id)?.into_iter().partition(Node::is_ready);
            freed.extend(ready.into_iter().map(|node| (node, Some(start.id.clone()))));
            forecast.finished.extend(done.into_iter().map(|node| node.id));
            forecast.starts.push(Start { round, ..start });
        }
    }
    Ok(forecast)
}
