//! The whole binary against a real Gitea server. Run with `cargo xtask real gitea`.
#![allow(clippy::unwrap_used)]

mod checks;
#[allow(dead_code, unused_imports)]
#[path = "../cli/support.rs"]
mod common;
mod import;
mod merges;
mod people;
mod pulls;
mod rig;
mod setup;
mod support;
mod tickets;
