//! The first seeds of the simulation. `cargo xtask simulate` plays more.

use fleetlane_simulation::{Sweep, hosted, play, sweep};

#[test]
fn a_thousand_seeds_keep_every_promise_and_meet_every_case() {
    let Sweep { tally, failures } = sweep(0..1000, play);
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

#[test]
fn three_hundred_seeds_on_a_hosted_forge_keep_every_promise_and_meet_every_stage_and_hold() {
    let play = |seed| hosted::play(seed, false).unwrap_or_else(|error| panic!("--hosted --seed {seed}: {error:#}"));
    // In 364 a merge shows no proof while another is due. In 4603 a person merges a draft whose number is not known.
    let met = (0..300).chain([364, 4603]).flat_map(play).collect::<hosted::Met>();
    let stages = "Publishing Adopting Awaiting Open Merging Enqueued Confirming Merged".split(' ').map(str::to_owned);
    let snags = "Closed Retargeted Policy Stacked Linkage Optional Drafted Approval Overdue Diverged Unmerged \
                 Unconfirmed MergedElsewhere";
    let snags = snags.split(' ').map(|snag| format!("Pull({snag})"));
    let outages = [true, false].map(|denied| format!("Forge {{ denied: {denied} }}"));
    let missed: Vec<_> = stages.chain(snags).chain(outages).filter(|case| !met.contains(case)).collect();
    assert_eq!(missed, [""; 0]);
}

#[test]
fn polls_take_at_most_a_tenth_of_the_hourly_allowance_however_much_changes() {
    for pulls in [1, 100] {
        let points = hosted::points_of_an_hour(pulls).unwrap();
        println!("{pulls}: {points} points");
        assert!((100..=500).contains(&points), "{pulls} pull requests take {points} of 5,000 points");
    }
}
