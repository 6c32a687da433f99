//! The whole binary against a real Gitea server. Run with `cargo xtask real gitea`.
#![allow(clippy::unwrap_used)]

#[allow(dead_code, unused_imports)]
#[path = "../cli/support.rs"]
mod common;
mod rig;
mod support;
