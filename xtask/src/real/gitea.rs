//! `cargo xtask real gitea`.

use std::path::PathBuf;

use anyhow::Result;

use super::isolate::User;
use super::{Stage, install};

const GITEA: &str = "1.25.5";

pub fn install() -> Result<PathBuf> {
    install::conda("gitea", GITEA)
}

pub fn run(arguments: &[String]) -> Result<()> {
    let prefix = install()?;
    // Gitea refuses to run as root.
    Stage::new()?.test(&[User::ordinary()], "real_gitea", arguments, |test, _| {
        test.env("FLEETLANE_TEST_GITEA", &prefix).env("RUST_TEST_THREADS", "4");
    })
}
