//! A deterministic simulation: the real core, and on some seeds the real store, in a simulated world full of faults.
//!
//! `world` keeps its own account of what happened, and `ledger` of what the core has been told. Every promise is checked
//! against those. A new effect joins in `world`, a new command in `operator` or `controls`, and a new fault is one
//! `Dice::strikes` with a line in `tally`.

mod audit;
mod backlog;
mod conductor;
mod controls;
mod converge;
mod dice;
pub mod hosted;
mod inquiries;
mod ledger;
mod operator;
mod plan;
mod records;
mod run;
mod tally;
mod ways;
mod world;

use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow, ensure};
use records::{Memory, Sqlite};
use run::Run;
use tally::Case;
pub use tally::Tally;

/// One seed in this many also runs on the real store.
const STORE_SHARE: u64 = 50;

#[derive(Debug, Default)]
pub struct Sweep {
    pub tally: Tally,
    /// The seeds that broke a promise, lowest first, and how.
    pub failures: Vec<(u64, String)>,
}

/// Plays one seed. With `trace`, it prints all that happens.
pub fn play(seed: u64, trace: bool) -> Result<Tally> {
    let mut run = Run::new(seed, Box::new(Memory::default()), trace)?;
    run.play()?;
    if seed.is_multiple_of(STORE_SHARE) {
        // Whatever the store forgets, or a step draws from outside its records, makes the two differ.
        let mut stored = Run::new(seed, Box::new(Sqlite::new()?), false)?;
        stored.play().context("on the real store")?;
        let difference = run.log.iter().zip(&stored.log).find(|(one, other)| one != other);
        ensure!(run.log == stored.log, "the run differs on the real store: {difference:?}");
        ensure!(run.records.nodes()? == stored.records.nodes()?, "the graph differs on the real store");
        run.world.dice.count(Case::StoreSeed);
    }
    Ok(run.world.dice.tally)
}

/// The same on a hosted forge, which keeps no tally.
pub fn play_hosted(seed: u64, trace: bool) -> Result<Tally> {
    hosted::play(seed, trace).map(|_| Tally::default())
}

/// Plays these seeds, on every core.
pub fn sweep(seeds: Range<u64>, play: fn(u64, bool) -> Result<Tally>) -> Sweep {
    let seeds = Mutex::new(seeds);
    let share = || {
        let mut sweep = Sweep::default();
        while let Some(seed) = seeds.lock().ok().and_then(|mut seeds| seeds.next()) {
            match catch_unwind(|| play(seed, false)).unwrap_or_else(|_| Err(anyhow!("a panic"))) {
                Ok(tally) => sweep.tally.add(&tally),
                Err(error) => sweep.failures.push((seed, format!("{error:#}"))),
            }
        }
        sweep
    };
    let mut whole = Sweep::default();
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        for thread in (0..cores).map(|_| scope.spawn(share)).collect::<Vec<_>>() {
            let part = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            whole.tally.add(&part.tally);
            whole.failures.extend(part.failures);
        }
    });
    whole.failures.sort();
    whole
}
