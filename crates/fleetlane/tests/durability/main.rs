//! No work is lost: the real binary on real git, under kills, careless workers and awkward repositories.
//!
//! Processes are watched through `/proc`.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

#[allow(dead_code, unused_imports)]
#[path = "../cli/support.rs"]
mod common;
mod fence;
mod output;
mod placed_kills;
mod pool;
mod processes;
mod random_kills;
mod release;
mod relocation;
mod repositories;
mod saving;
mod secrets;
mod submodules;
mod supervision;
mod support;
