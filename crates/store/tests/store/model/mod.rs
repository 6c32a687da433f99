//! Counts, chains, rank and twins are kept up change by change. Here they are held against brute force.

mod brute;
mod moves;

use std::collections::BTreeMap;

use brute::{Graph, Item};
use fastrand::Rng;
use fleetlane_core::graph::Node;
use fleetlane_core::task::Status;
use moves::Play;

use crate::support::Place;

/// Which of several a task is held to repeat is the store's choice. So is a link through a task that has ever finished.
fn compare_twin(graph: &Graph, item: &Item, node: &Node) {
    let may_repeat = |other: &&Item| {
        let counts = other.is_open() || (item.twin.as_ref() == Some(other.id()) && other.status == Status::Done);
        !item.claimed && !item.distinct && counts && other.age < item.age && item.is_like(other)
    };
    let mut earlier = graph.items().filter(may_repeat);
    let is_right = match &node.marks.twin {
        Some(twin) => earlier.any(|other| {
            other.id() == twin && !graph.are_linked(item, other, |it| it.is_open() && !it.has_finished_once)
        }),
        None => earlier.all(|other| graph.are_linked(item, other, |_| true)),
    };
    assert!(is_right, "the twin of {} is {:?}, and was {:?}", node.id, node.marks.twin, item.twin);
}

fn compare(play: &mut Play) {
    let nodes = play.txn.nodes().unwrap();
    assert_eq!(nodes.len(), play.graph.0.len());
    for node in &nodes {
        let (graph, item) = (&play.graph, &play.graph.0[&node.id]);
        assert_eq!(
            (node.status, &node.needs, &node.parent),
            (item.status, &item.task.needs, &item.task.parent),
            "{}",
            node.id
        );
        let (children, open) = (graph.children(item).count(), graph.open_children(item));
        assert_eq!(
            [node.unmet, node.children, node.open_children, node.chain, node.reach].map(|count| count as usize),
            [graph.unmet(item), children, open, graph.chain(item), graph.reach(item)],
            "{}",
            node.id
        );
        if item.status.is_unclaimed() {
            compare_twin(graph, item, node);
        }
        let is_freed = item.twin.is_some() && node.marks.twin.is_none();
        let outlasts = node.marks.twin.as_ref().is_some_and(|twin| graph.0[twin].status == Status::Done);
        play.meet("a twin is freed", is_freed.into());
        play.meet("a twin outlasts the task that it repeats", outlasts.into());
        play.meet("a long chain", (node.chain > 4).into());
        let item = play.graph.0.get_mut(&node.id).unwrap();
        item.twin.clone_from(&node.marks.twin);
        item.has_finished_once |= !item.is_open();
    }
    let (txn, ready) = (play.txn, play.txn.ready(None).unwrap());
    assert!(ready.is_sorted_by_key(Node::rank));
    assert_eq!(ready.iter().map(|node| node.id.clone()).collect::<Vec<_>>(), play.graph.ready());
    assert_eq!(txn.ready(Some(2)).unwrap(), ready[..ready.len().min(2)]);
    txn.want(play.graph.0.keys(), None).unwrap();
    assert_eq!(txn.due().unwrap(), ready);
}

#[test]
fn the_graph_agrees_with_brute_force_after_every_kind_of_change() {
    let place = Place::new();
    let (mut store, mut met) = (place.open(), BTreeMap::new());
    for seed in 0..150 {
        let txn = store.write().unwrap();
        let mut play = Play { txn: &txn, rng: Rng::with_seed(seed), graph: Graph::default(), met: &mut met };
        for turn in 0..50 {
            println!("seed {seed}, move {turn}");
            play.make_a_move();
            compare(&mut play);
        }
    }
    assert!(met.len() == 9 && met.values().all(|times| *times >= 5), "the graphs are too tame: {met:#?}");
}
