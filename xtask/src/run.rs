//! Runs programs, and turns their failure into an error that names them.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    // Build scripts that watch the variables of `cargo run` would otherwise run again on every switch.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Builds `fleetlane` with this profile.
pub fn binary(profile: &str) -> Result<PathBuf> {
    let build = ["build", "--locked", "--workspace", "--bin=fleetlane", "--message-format=json-render-diagnostics"];
    let messages = cargo().args(build).args(["--profile", profile]).read()?;
    let mut messages = messages.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).context("cargo built no binary")
}

pub trait Run {
    fn run(&mut self) -> Result<()>;

    /// Runs it, and returns its standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let program = self.get_program().display().to_string();
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot start {program}: is it installed?"))?;
        let arguments: Vec<_> = self.get_args().map(|argument| argument.to_string_lossy()).collect();
        ensure!(output.status.success(), "`{program} {}` failed with {}", arguments.join(" "), output.status);
        Ok(String::from_utf8(output.stdout)?)
    }
}
