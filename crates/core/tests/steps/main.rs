//! The core, stepped directly: the edges of the gates, the holds and the trains.
#![allow(clippy::unwrap_used)]

mod bench;
mod forge_gate;
mod gates;
mod holds;
mod hosted_trains;
mod trains;
mod world;
