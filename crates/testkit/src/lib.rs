//! For tests: a scratch repository, a scripted model, and an environment from which real agents reach nothing else.

mod model;
mod sealed;
mod world;

pub use model::{Model, Request, Step};
pub use sealed::{API_KEY, fleetlane_binary, sealed_environment};
pub use world::{Ran, World, until, write, write_script};
