//! `cargo xtask lint`.

use std::process::Command;

use anyhow::Result;

use crate::real::install;
use crate::run::{Run, cargo};

const OXLINT: &str = "1.100.0";

pub fn run() -> Result<()> {
    cargo().args(["fmt", "--all", "--check"]).run()?;
    cargo().args(["clippy", "--workspace", "--all-targets", "--all-features", "--", "--deny=warnings"]).run()?;
    let oxlint = install::npm(&format!("oxlint-{OXLINT}"), &[format!("oxlint@{OXLINT}")])?.join(".bin/oxlint");
    Command::new(oxlint).args(["--deny-warnings", "crates"]).run()?;
    let scripts = Command::new("git").args(["ls-files", "-z", "*.sh"]).read()?;
    Command::new("shellcheck").args(["--", ".ci/run"]).args(scripts.split_terminator('\0')).run()
}
