//! A stateful GitHub on loopback, over a real bare repository, in Enterprise Server's layout.
//!
//! All traffic is held to GitHub's published schema and OpenAPI description, which `cargo xtask real github` provides.
//! A breach, or a field or route that is not modelled here, fails the test when its [`GitHub`] is dropped.
//!
//! ```text
//! let github = GitHub::start();               // `acme/app`, with one commit on `main`
//! github.state().protect("main", Classic::requiring(&["build"]));
//! github.state().ci(|_| vec![Check::run("build", "SUCCESS")]);
//! github.once(Call::Merge, Fault::LoseReply);
//! // Point a client at `github.url()` with `TOKEN`, and git at `github.remote()`.
//! assert_eq!(github.count(Call::Merge), 1);
//! ```
#![cfg(feature = "real")]
// It is for tests, so whatever goes wrong here panics.
#![allow(clippy::unwrap_used)]

mod call;
mod fault;
mod git;
mod github;
mod graphql;
mod http;
mod model;
mod rest;
mod server;

pub use call::{Call, Logged};
pub use fault::Fault;
pub use github::GitHub;
pub use model::{
    ACTIONS, Check, Classic, Comment, Event, Issue, Merged, Method, PolicyView, Pull, Required, Review, Role, Rule,
    State, Trigger, UNKNOWN_CONCLUSION, Usage,
};

pub const REPO: &str = "acme/app";
pub const TOKEN: &str = "ghp_madeUpForTests0123456789abcdefghijkl";
/// Whose token that is.
pub const USER: &str = "operator";
/// An account that may only read. Every other one may write, and one whose name ends in `[bot]` is an app.
pub const OUTSIDER: &str = "outsider";

/// A path that `cargo xtask real github` passes.
fn provided(name: &str) -> std::path::PathBuf {
    let value = std::env::var_os(name);
    value.unwrap_or_else(|| panic!("{name} is missing: run this test with `cargo xtask real github`")).into()
}

fn specification(path: &str) -> String {
    std::fs::read_to_string(provided("FLEETLANE_TEST_GITHUB_SPECS").join(path)).unwrap()
}
