//! The whole binary against the double of GitHub. Run with `cargo xtask real github`.
#![allow(clippy::unwrap_used)]

mod checks;
#[allow(dead_code, unused_imports)]
#[path = "../cli/support.rs"]
mod common;
mod cost;
mod merges;
mod people;
mod policy;
mod races;
mod support;
mod tickets;
mod troubles;
