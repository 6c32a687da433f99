//! The first seeds of the simulation. `cargo xtask simulate` plays more.

use fleetlane_simulation::{Sweep, play, sweep};

#[test]
fn a_thousand_seeds_keep_every_promise_and_meet_every_case() {
    let Sweep { tally, failures } = sweep(0..1000);
    println!("{tally}");
    assert_eq!(failures.first(), None, "replay it with `cargo xtask simulate --seed`");
    assert_eq!(tally.missed(), [""; 0], "the simulation no longer reaches these");
}

#[test]
fn a_seed_replays_the_same_run() {
    for seed in 1..20 {
        assert_eq!(play(seed, false).unwrap(), play(seed, false).unwrap());
    }
}
