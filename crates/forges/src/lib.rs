//! Where lanes land. A forge carries out what the core has decided and reports facts; it has no policy.

mod gitea;
mod github;
mod host;
mod http;
mod local;
mod token;
mod wire;

use fleetlane_core::effect::Couple;
use fleetlane_core::forge::{Address, Kind};
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::outcome::Outcome;
use fleetlane_git::Result;
pub use host::{Answer, Host, Merge, NewPull, Proposal};
pub use http::identify;
pub use local::Local;
pub use token::TOKEN_VARIABLES;

/// Finds the token, and makes no request.
pub fn connect(address: &Address) -> Answer<Box<dyn Host>> {
    connect_in(address, &|name| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()))
}

/// As `connect`, with the token's variables, and the `PATH` that has `gh`, taken from `variable`.
pub fn connect_in(address: &Address, variable: &dyn Fn(&str) -> Option<String>) -> Answer<Box<dyn Host>> {
    let server = http::Server::of(address)?;
    let token = token::Token::find(&server, variable)?;
    let client = http::Client::new(server, token);
    Ok(match address.kind {
        Kind::Gitea => Box::new(gitea::Gitea::new(address, client)),
        Kind::GitHub => Box::new(github::GitHub::new(address, client)),
    })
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
