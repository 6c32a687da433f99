//! For tests that run the real agent CLIs: a scripted model, and an environment from which they reach nothing else.

mod model;
mod sealed;

pub use model::{Model, Request, Step};
pub use sealed::{API_KEY, fleetlane_binary, sealed_environment};
