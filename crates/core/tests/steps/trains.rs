//! Trains on the local forge.

use crate::bench::*;

fn is_coupling(effect: &Effect) -> bool {
    matches!(effect, Effect::Couple(_))
}

fn checking(bench: &Bench) -> Vec<&str> {
    bench.under_way().filter_map(train_check).collect()
}

/// Every lane is ready, and they form one train.
fn ready(changes: &str, tasks: &str) -> Bench {
    let mut bench = Bench::with(changes, tasks);
    bench.play(|effect, _| if is_coupling(effect) { Nothing } else { Usual });
    bench
}

fn finishes_alone(bench: &mut Bench, finished: &str) {
    bench.play(|effect, _| match effect {
        Effect::Work(work) if !finished.contains(work.task.as_str()) => Nothing,
        _ if train_check(effect).is_some() => Nothing,
        _ => Usual,
    });
}

#[test]
fn ready_lanes_are_checked_once_together() {
    let mut bench = ready("", "a b c");
    bench.play(|effect, _| if train_check(effect).is_some() { Nothing } else { Usual });
    assert!(bench.fleet.is_on_a_train(&id("c")));
    bench.run();
    assert_eq!(bench.past(train_check), ["base+a+b+c"]);
    assert_eq!(bench.world.base.as_str(), "base+a+b+c");
    assert!(!bench.fleet.is_on_a_train(&id("c")));
}

#[test]
fn a_red_train_is_narrowed_down_by_even_probes_and_only_its_culprit_goes_back() {
    let mut bench = ready("limits = { checks = 4, workers = 8 }", "a b c d e f g h");
    let is_red = |effect: &Effect| train_check(effect).is_some_and(|commit| commit.contains("+f"));
    let is_sent_back = |effect: &Effect| matches!(effect, Effect::Work(_));
    bench.play(|effect, _| match effect {
        _ if is_red(effect) => fails(),
        _ if is_sent_back(effect) => Nothing,
        _ => Usual,
    });
    let lasts = bench.past(|effect| train_check(effect)?.rsplit('+').next());
    assert_eq!(lasts, ["h", "b", "d", "f", "e", "h"]);
    assert_eq!(bench.world.base.as_str(), "base+a+b+c+d+e+g+h");
    assert_eq!((bench.lane("f").counts.returns, bench.lane("f").counts.attempts), (1, 1));
}

#[test]
fn a_third_train_waits_for_riders_only_while_more_lanes_are_on_their_way() {
    let mut bench = Bench::with("limits = { checks = 9 }", "a b c d");
    for finished in ["a", "a b", "a b c"] {
        finishes_alone(&mut bench, finished);
    }
    assert_eq!(checking(&bench), ["base+a", "base+a+b"]);
    finishes_alone(&mut bench, "a b c d");
    assert_eq!(checking(&bench), ["base+a", "base+a+b", "base+a+b+c+d"]);
}

#[test]
fn a_held_lane_is_not_waited_for() {
    let mut bench = Bench::with("limits = { checks = 9 }", "a b c d");
    bench.observe(Observation::Stop(id("d")));
    for finished in ["a", "a b", "a b c"] {
        finishes_alone(&mut bench, finished);
    }
    assert_eq!(checking(&bench).len(), 3);
}

#[test]
fn a_coupling_is_tried_three_times_before_its_lanes_are_held() {
    for (failures, standing) in [(2, "Merged"), (3, "it could not land: git broke")] {
        let (mut bench, mut left) = (ready("", "a"), 0..failures);
        bench.play(|effect, _| if is_coupling(effect) && left.next().is_some() { faults() } else { Usual });
        assert_eq!((bench.standing("a").as_str(), bench.count(is_coupling)), (standing, 3));
    }
}

#[test]
fn a_train_whose_checks_cannot_run_holds_its_lanes() {
    let mut bench = ready("", "a b");
    bench.play(|effect, _| if train_check(effect).is_some() { faults() } else { Usual });
    assert_eq!(["a", "b"].map(|task| bench.standing(task)), ["it could not land: git broke"; 2]);
}

#[test]
fn a_landing_without_an_answer_is_tried_three_times_and_then_looked_up() {
    let mut bench = ready("", "a");
    let is_landing = |effect: &Effect| matches!(effect, Effect::Land { .. });
    bench.play(|effect, _| match effect {
        Effect::ReadLanding { .. } => This(Outcome::Landed),
        _ if is_landing(effect) => faults(),
        _ => Usual,
    });
    assert_eq!((bench.standing("a").as_str(), bench.count(is_landing)), ("Merged", 3));
}

#[test]
fn a_train_is_rebuilt_five_times_under_a_moving_base() {
    for (moves, standing) in [(5, "Merged"), (6, "main moved 6 times during its checks")] {
        let (mut bench, mut left) = (ready("", "a"), 0..moves);
        bench.play(|effect, world| {
            if train_check(effect).is_some() && left.next().is_some() {
                world.move_base();
            }
            Usual
        });
        assert_eq!(bench.standing("a"), standing);
    }
}

#[test]
fn a_train_runs_each_riders_own_checks_once() {
    let mut bench = Bench::new("");
    bench.claim("a", |task| task.checks = vec!["own".into()]);
    bench.claim("b", |_| {});
    bench.play(|effect, _| if is_coupling(effect) { Nothing } else { Usual });
    bench.run();
    let commands = bench.past(|effect| match effect {
        Effect::Check { command, site } if site.task.is_none() => Some(command.as_str()),
        _ => None,
    });
    assert_eq!(commands, ["test", "own"]);
    let jobs = bench.lane("b").jobs.iter().filter(|job| job.kind.actor() == "`own`" && job.ended_at.is_some());
    assert_eq!(jobs.count(), 1);
}

#[test]
fn lanes_whose_checks_run_in_different_places_share_no_train() {
    let boxed = "boxed = { agent = 'claude', runner = 'container', image = 'image' }";
    let mut bench = Bench::with(&format!("reviewers = []\nroles = {{ builder.agent = 'claude', {boxed} }}"), "a");
    bench.claim("b", |task| task.role = Some("boxed".into()));
    bench.play(|effect, _| if is_coupling(effect) { Nothing } else { Usual });
    bench.run();
    let places = bench.past(|effect| match effect {
        Effect::Check { site, .. } => Some((train_check(effect)?, site.upkeep.container.is_some())),
        _ => None,
    });
    assert_eq!(places, [("base+a", false), ("base+a+b", true)]);
}

#[test]
fn the_cars_behind_a_red_one_leave_at_once() {
    let mut bench = Bench::with("", "a b c");
    bench.play(|effect, _| match effect {
        Effect::Work(work) if work.task == id("c") => Nothing,
        _ if is_coupling(effect) => Nothing,
        _ => Usual,
    });
    finishes_alone(&mut bench, "a b");
    finishes_alone(&mut bench, "a b c");
    bench.play(|effect, _| train_check(effect).map_or(Usual, |it| if it == "base+a+b" { fails() } else { Nothing }));
    assert!(!bench.fleet.is_on_a_train(&id("c")) && checking(&bench).contains(&"base+a"));
}

#[test]
fn what_a_train_has_proved_is_not_checked_again_and_is_kept_without_its_output() {
    let mut bench = Bench::with("checks = ['build', 'test']", "a");
    bench.play(|effect, _| if lane_check(effect).is_some() { fails() } else { Usual });
    bench.claim("b", |_| {});
    let noisy = Outcome::Ended(JobEnd { output: "NOISE".into(), ..JobEnd::bare(Ending::SUCCESS) }.into());
    bench.play(|effect, _| if train_check(effect).is_some() { This(noisy.clone()) } else { Usual });
    bench.has_logged("into main as base+b");
    assert_eq!(bench.standing("a"), "Merged");
    assert!(!bench.past(lane_check).contains(&"base+b"));
    assert!(!serde_json::to_string(&bench.fleet.common).unwrap().contains("NOISE"));
}
