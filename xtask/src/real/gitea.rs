//! `cargo xtask real gitea`.

use anyhow::Result;

use super::isolate::User;
use super::{Stage, install};

const GITEA: &str = "1.25.5";

pub fn run(arguments: &[String]) -> Result<()> {
    let prefix = install::conda("gitea", GITEA)?;
    // Gitea refuses to run as root.
    Stage::new()?.test_as(&[User::ordinary()], "real_gitea", arguments, |test, _| {
        test.env("FLEETLANE_TEST_GITEA", &prefix);
    })
}
