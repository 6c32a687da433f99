//! `cargo xtask bench`: the release binary on scratch repositories, each figure beside its baseline from the same run.

mod control;
mod graph;

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use fleetlane_testkit::World;

use crate::run::binary;

#[derive(Clone, Copy, ValueEnum)]
pub enum Part {
    /// Commands on graphs of 10,000 and 100,000 tasks
    Graph,
    /// Scheduling 1,000 tasks with write sets
    Schedule,
    /// The checks that one culprit among 32 ready lanes costs
    Train,
}

pub fn run(part: Option<Part>) -> Result<()> {
    let binary = binary("release")?;
    for part in if part.is_some() { part.as_slice() } else { Part::value_variants() } {
        match part {
            Part::Graph => [10_000, 100_000].into_iter().try_for_each(|size| graph::run(&binary, size))?,
            Part::Schedule => control::schedule(&binary)?,
            Part::Train => control::train(&binary)?,
        }
    }
    Ok(())
}

fn world(binary: &Path, changes: &str) -> World {
    let world = World::bare(binary);
    world.configure(changes);
    world
}

/// The median of whole processes, in milliseconds. In an argument, `@` is the number of the run.
fn time(world: &World, program: &Path, arguments: &[&str], runs: usize) -> Result<f64> {
    let mut times = Vec::new();
    for run in 0..runs {
        let mut command = world.command(program);
        command.args(arguments.iter().map(|argument| argument.replace('@', &run.to_string())));
        let began = Instant::now();
        let output = command.output()?;
        times.push(began.elapsed().as_secs_f64() * 1000.0);
        ensure!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    }
    times.sort_by(f64::total_cmp);
    Ok(times[runs / 2])
}

/// Prints the times of commands on one world, each against a trivial process.
struct Timer<'a> {
    world: &'a World,
    floor: f64,
}

impl<'a> Timer<'a> {
    fn new(world: &'a World, title: &str) -> Result<Self> {
        let floor = time(world, Path::new("git"), &["rev-parse", "HEAD"], 41)?;
        println!("{title}; a floor is {floor:.1} ms");
        Ok(Self { world, floor })
    }

    fn time(&self, arguments: &[&str], runs: usize) -> Result<()> {
        let took = time(self.world, &self.world.binary, arguments, runs)?;
        println!("  {took:8.1} ms {:7.1} floors  {}", took / self.floor, arguments.join(" "));
        Ok(())
    }
}
