//! The binary's behaviour, from outside, on real git and real processes.
#![allow(clippy::unwrap_used)]

mod landing;

use fleetlane_testkit::World;

fn bare_world() -> World {
    World::bare(env!("CARGO_BIN_EXE_fleetlane"))
}

/// A configured repository. Keys in `changes` replace those of the scripted configuration.
fn world(changes: &str) -> World {
    let world = bare_world();
    world.configure(changes);
    world
}
