//! `cargo xtask real github`: the double of GitHub gets the specifications and the client that keep it honest.

use std::path::PathBuf;

use anyhow::Result;

use super::isolate::User;
use super::{Stage, install};

const GRAPHQL_SCHEMA: &str = "16.0.0";
const OPENAPI: &str = "24.0.0";
const GH: &str = "2.102.0";

/// Returns the folders of the specifications and of `gh`.
pub fn install() -> Result<(PathBuf, PathBuf)> {
    let packages = [format!("@octokit/graphql-schema@{GRAPHQL_SCHEMA}"), format!("@octokit/openapi@{OPENAPI}")];
    let specs = install::npm(&format!("graphql-schema-{GRAPHQL_SCHEMA}-openapi-{OPENAPI}"), &packages)?;
    Ok((specs, install::conda("gh", GH)?))
}

pub fn run(arguments: &[String]) -> Result<()> {
    let (specs, gh) = install()?;
    Stage::new()?.test(&[User::Current], "real_github", arguments, |test, _| {
        test.env("FLEETLANE_TEST_GITHUB_SPECS", specs.join("@octokit")).env("FLEETLANE_TEST_GH", gh.join("bin/gh"));
        // They mostly wait, for back-offs and second looks.
        test.env("RUST_TEST_THREADS", "4");
    })
}
