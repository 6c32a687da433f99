//! The program behind `cargo xtask simulate`.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use fleetlane_simulation::{Sweep, Tally, play, play_hosted, sweep};

/// Run the core and the store through random backlogs and faults, and check every promise
#[derive(Parser)]
#[command(bin_name = "cargo xtask simulate")]
struct Arguments {
    /// How many seeds to play
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    seeds: u32,
    /// The first of them
    #[arg(long, value_name = "SEED", default_value_t = 0)]
    from: u64,
    /// Replay this one, and print all that happens
    #[arg(long, conflicts_with_all = ["seeds", "from"])]
    seed: Option<u64>,
    /// Play on a hosted forge, and not the local one
    #[arg(long)]
    hosted: bool,
}

fn main() -> ExitCode {
    let Arguments { seeds, from, seed, hosted } = Arguments::parse();
    let play = if hosted { play_hosted } else { play };
    let passed = match seed {
        Some(seed) => play(seed, true).inspect_err(|error| println!("seed {seed} fails: {error:#}")).is_ok(),
        None => play_many(from, seeds, play),
    };
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn play_many(from: u64, seeds: u32, play: fn(u64, bool) -> anyhow::Result<Tally>) -> bool {
    let began = Instant::now();
    let Sweep { tally, failures } = sweep(from..from.saturating_add(seeds.into()), play);
    let seconds = began.elapsed().as_secs_f64();
    let rate = f64::from(seeds) / seconds;
    if tally != Tally::default() {
        println!("{tally}");
    }
    println!("{seeds} seeds in {seconds:.1} s ({rate:.0} a second), {} failed", failures.len());

    // Failures that differ only in their numbers are most likely one bug.
    let mut kinds = BTreeMap::new();
    for failure in &failures {
        kinds.entry(failure.1.replace(|c: char| c.is_ascii_digit(), "")).or_insert((failure, 0)).1 += 1;
    }
    let mut kinds: Vec<_> = kinds.into_values().collect();
    kinds.sort();
    for ((seed, why), times) in kinds {
        println!("  --seed {seed}: {why} ({times} like it)");
    }
    failures.is_empty()
}
