//! Every decision that Fleetlane makes. No I/O, no clock, no randomness.

pub mod config;
pub mod id;
pub mod paths;
pub mod task;
pub mod usage;
pub mod verdict;
