//! Lanes in real Podman, also through Docker's client. Run with `cargo xtask real containers`.
#![allow(clippy::unwrap_used)]

mod accidents;
mod agents;
mod bad_input;
mod boundary;
mod lfs;
mod support;
mod work;

use support::{Contained, contained};

const WORKER: &str = "runner = 'container'\nimage = 'localhost/worker:1'\n";

fn world(changes: &str) -> Contained {
    contained(WORKER, changes)
}

/// The names of this repository's containers, running or not.
fn containers(w: &Contained) -> String {
    w.sh(&format!("podman ps --all --filter label={} --format '{{{{.Names}}}}'", w.label()))
}

/// Ends a worker's `pause`.
fn resume(w: &Contained) {
    w.sh(&format!("podman exec {} touch /tmp/go", containers(w)));
}
