//! `cargo xtask simulate`. The simulation is a program of its own, so that it alone is built for speed.

use anyhow::Result;

use crate::run::{Run, cargo};

pub fn run(arguments: &[String]) -> Result<()> {
    cargo().args(["run", "--quiet", "--release", "--package", "fleetlane-simulation", "--"]).args(arguments).run()
}
