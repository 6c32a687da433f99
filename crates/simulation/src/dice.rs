//! The only source of chance. Each seed has its own weather: some faults never strike, and others strike often.

use std::ops::RangeInclusive;

use crate::tally::{CASES, Case, Tally};

pub struct Dice {
    rng: fastrand::Rng,
    weights: [u32; CASES],
    /// Faults come in streaks, or the bounds on failures in a row would never be reached.
    streaks: [u32; CASES],
    /// The faults have stopped.
    pub calm: bool,
    pub tally: Tally,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        // With every fault on, few lanes would get as far as the train.
        let share = rng.u32(1..=8);
        let weights = std::array::from_fn(|_| if rng.u32(..10) < share { rng.u32(1..=3) } else { 0 });
        Self { rng, weights, streaks: [0; CASES], calm: false, tally: Tally::default() }
    }

    /// Whether a fault strikes now. `per_mille` is its rate in mild weather.
    pub fn strikes(&mut self, fault: Case, per_mille: u32) -> bool {
        let (weight, streak) = (self.weights[fault as usize], &mut self.streaks[fault as usize]);
        if self.calm || (*streak == 0 && self.rng.u32(..1000) >= per_mille * weight) {
            return false;
        }
        *streak = match self.rng.u32(..20) {
            _ if *streak > 0 => *streak - 1,
            0 => 7,
            1..4 => 2,
            _ => 0,
        };
        self.tally.count(fault);
        true
    }

    /// Like `strikes`, but in the worst weather the fault never lets up.
    pub fn strikes_or_lasts(&mut self, fault: Case, per_mille: u32) -> bool {
        self.strikes(fault, if self.weights[fault as usize] == 3 { 1000 } else { per_mille })
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    pub fn roll(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.rng.u32(range)
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        // Not `usize`, whose rolls differ between platforms.
        items.get(self.rng.u32(..items.len().max(1) as u32) as usize).cloned()
    }

    pub fn count(&mut self, case: Case) {
        self.tally.count(case);
    }
}
