//! The store, and the graph that it keeps current.

// Clippy allows it in tests, but not in their helpers.
#![allow(clippy::unwrap_used)]

mod forecast;
mod graph;
mod model;
mod opening;
mod readiness;
mod support;
mod tickets;
mod train;
mod transactions;
mod upgrade;
mod world;
