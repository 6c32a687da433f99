//! Every decision that Fleetlane makes. No I/O, no clock, no randomness.

pub mod collision;
pub mod config;
pub mod control;
pub mod decision;
pub mod effect;
pub mod event;
mod faults;
pub mod fleet;
pub mod forecast;
pub mod forge;
pub mod gate;
pub mod graph;
pub mod id;
pub mod inquiry;
pub mod intake;
pub mod lane;
pub mod outcome;
pub mod paths;
pub mod pool;
mod schedule;
pub mod step;
pub mod table;
pub mod task;
pub mod train;
pub mod usage;
pub mod verdict;
pub mod workflow;
