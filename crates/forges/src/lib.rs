//! Where lanes land. A forge carries out what the core has decided and reports facts; it has no policy.

mod host;
mod local;

use fleetlane_core::effect::Couple;
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::outcome::Outcome;
use fleetlane_git::Result;
pub use host::{Answer, Host, Merge, NewPull, Proposal};
pub use local::Local;

/// Finds the token, and makes no request.
pub fn connect(address: &fleetlane_core::forge::Address) -> Answer<Box<dyn Host>> {
    Err(fleetlane_core::forge::Trouble::Denied(format!("{} is not supported yet", address.kind)))
}

pub trait Forge: Send + Sync {
    /// Builds one commit for each lane, each on top of the last.
    fn couple(&self, couple: &Couple) -> Result<Outcome>;

    /// Moves `base` from `from` to the last of `cars`, and reads it back. Safe to repeat.
    fn land(&self, base: &str, from: &Sha, cars: &[(TaskId, Sha)]) -> Result<Outcome>;

    /// Whether `base` contains a commit whose landing got no answer.
    fn has_landed(&self, base: &str, commit: &Sha) -> Result<bool>;

    /// What is in the way of landing this change, in words.
    fn obstacle(&self, base: &str, from: &Sha, to: &Sha) -> Result<Option<String>>;
}
