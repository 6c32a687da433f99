//! `cargo xtask lint`.

use std::process::Command;

use anyhow::Result;

use crate::run::{Run, cargo};

pub fn run() -> Result<()> {
    cargo().args(["fmt", "--all", "--check"]).run()?;
    cargo().args(["clippy", "--workspace", "--all-targets", "--all-features", "--", "--deny=warnings"]).run()?;
    let scripts = Command::new("git").args(["ls-files", "-z", "*.sh"]).read()?;
    Command::new("shellcheck").args(["--", ".ci/run"]).args(scripts.split_terminator('\0')).run()
}
