//! `cargo xtask bench`: the release binary on scratch repositories, each figure beside its baseline from the same run.

mod control;
mod footprint;
mod graph;
mod interfaces;
mod lanes;

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use fleetlane_testkit::World;

use crate::run::binary;

#[derive(Clone, Copy, ValueEnum)]
pub enum Part {
    /// Backlogs of several shapes, each against its ideal time
    Drain,
    /// From `dispatch` to a worker, and from its end to `wait`
    Latency,
    /// A whole lane, and commands, on 20,000 files
    Large,
    /// Commands, MCP calls, the guard and the board, on stores of 100 to 100,000 tasks
    Graph,
    /// Memory and CPU with 100 idle workers
    Idle,
    /// Time, memory and disk over 2,000 lanes
    Endurance,
    /// What a warm `keep` cache saves, on a clone of this project
    Keep,
    /// Scheduling 1,000 tasks with write sets
    Schedule,
    /// The checks that one culprit among 32 ready lanes costs
    Train,
}

pub fn run(part: Option<Part>, given: Option<&Path>) -> Result<()> {
    let binary = given.map_or_else(|| binary("release"), |path| Ok(path.canonicalize()?))?;
    for part in if part.is_some() { part.as_slice() } else { Part::value_variants() } {
        match part {
            Part::Drain => lanes::drains(&binary)?,
            Part::Latency => lanes::latency(&binary)?,
            Part::Large => lanes::large(&binary)?,
            Part::Idle => footprint::idle(&binary)?,
            Part::Endurance => footprint::endurance(&binary)?,
            Part::Keep => lanes::keep(&binary)?,
            Part::Graph => [100, 10_000, 100_000].into_iter().try_for_each(|size| graph::run(&binary, size))?,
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

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// The median in milliseconds. `act` gets the number of the run.
fn timed(runs: usize, mut act: impl FnMut(usize) -> Result<()>) -> Result<f64> {
    let once = |run| {
        let began = Instant::now();
        act(run).map(|()| began.elapsed().as_secs_f64() * 1000.0)
    };
    (0..runs).map(once).collect::<Result<_>>().map(median)
}

/// Of whole processes. In an argument, `@` is the number of the run.
fn time(world: &World, program: &Path, arguments: &[&str], runs: usize) -> Result<f64> {
    timed(runs, |run| {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.replace('@', &run.to_string())).collect();
        let output = world.command(program).args(&arguments).output()?;
        ensure!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    })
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

    fn print(&self, took: f64, what: &str) {
        println!("  {took:8.1} ms {:7.1} floors  {what}", took / self.floor);
    }

    fn time(&self, arguments: &[&str], runs: usize) -> Result<()> {
        time(self.world, &self.world.binary, arguments, runs).map(|took| self.print(took, &arguments.join(" ")))
    }
}
