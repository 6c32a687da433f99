//! A world whose forge is a new repository on the server.

pub use fleetlane_testkit::Gitea;
use fleetlane_testkit::fleetlane_binary;
pub use serde_json::json;

pub use crate::common::*;

/// With no configuration and no remote.
pub fn unwired() -> World {
    World::bare(fleetlane_binary().unwrap_or_else(|_| env!("CARGO_BIN_EXE_fleetlane").into()))
}

/// Keys in `changes` replace those of the scripted configuration.
pub fn hosted(changes: &str) -> (World, Gitea) {
    let mut world = unwired();
    let gitea = Gitea::wire(&mut world, changes);
    (world, gitea)
}
