//! When a lane is held, and what ends its hold.

use crate::bench::*;

fn is_work(effect: &Effect) -> bool {
    matches!(effect, Effect::Work(_))
}

fn states(bench: &Bench, task: &str) -> Vec<HoldState> {
    bench.lane(task).holds.iter().map(|hold| hold.state).collect()
}

fn pause(bench: &mut Bench, seconds: Option<i64>) {
    let until = seconds.map(|seconds| bench.after(seconds));
    bench.control(Control::Pause(Pause { until, decision: bench.decision(Choice::Pause) }));
}

fn on_a_red_base() -> Bench {
    let mut bench = Bench::with("", "a");
    bench.play(|effect, _| if lane_check(effect).is_some() { fails() } else { Usual });
    assert_eq!(bench.standing("a"), "`test` failed with status 1 on main too (base)");
    bench
}

#[test]
fn a_time_ends_a_pause_and_a_hold_with_no_other_news() {
    let mut bench = Bench::new("");
    pause(&mut bench, Some(30));
    bench.hold("b", Trigger::Time(bench.after(40)));
    ["a", "b"].into_iter().for_each(|task| bench.claim(task, |_| {}));
    assert_eq!(["a", "b"].map(|task| bench.fleet.wakes_at(bench.lane(task))), [30, 40].map(|it| Some(bench.after(it))));
    bench.run();
    assert_eq!(["a", "b"].map(|task| states(&bench, task)), [[HoldState::Released]; 2]);
}

#[test]
fn a_hold_whose_trigger_is_replaced_counts_as_cancelled() {
    let mut bench = Bench::new("");
    pause(&mut bench, Some(30));
    bench.claim("a", |_| {});
    pause(&mut bench, None);
    assert_eq!(states(&bench, "a"), [HoldState::Cancelled, HoldState::Held]);
}

#[test]
fn a_follower_is_released_by_its_leaders_end_and_not_by_a_new_choice() {
    let mut bench = Bench::new("");
    ["a", "b"].into_iter().for_each(|task| bench.claim(task, |task| task.contracts = vec!["api".into()]));
    bench.decide("a", Choice::Choose);
    bench.run();
    assert_eq!((states(&bench, "b"), bench.standing("b")), (vec![HoldState::Released; 2], "Merged".to_owned()));
}

#[test]
fn a_pause_holds_no_lane_that_needs_only_its_gates() {
    let mut bench = Bench::with("limits.lanes = 1", "a");
    bench.play(|effect, _| if lane_check(effect).is_some() { Nothing } else { Usual });
    bench.observe(Observation::Stop(id("a")));
    bench.run();
    pause(&mut bench, None);
    bench.retry("a");
    bench.run();
    assert_eq!((bench.standing("a").as_str(), bench.count(is_work)), ("Merged", 1));
}

#[test]
fn a_reviewer_that_cannot_log_in_holds_a_lane_only_once_its_other_review_is_done() {
    let refusal =
        fleetlane_core::control::Refused { kind: fleetlane_core::control::RefusalKind::Login, resets_at: None };
    let refused = JobEnd { refusal: Some(refusal), ..JobEnd::bare(Ending::Provider("401".into())) };
    let mut bench = Bench::with("", "a");
    let script = |is_slow: bool| {
        let refused = refused.clone();
        move |effect: &Effect, _: &mut World| match effect {
            Effect::Review(review) if review.reviewer.name == "one" => This(Outcome::Ended(refused.clone().into())),
            Effect::Review(_) if is_slow => Nothing,
            _ => Usual,
        }
    };
    bench.play(script(true));
    assert_eq!(bench.standing("a"), "PrDraft");
    bench.play(script(false));
    assert_eq!(bench.standing("a"), "codex cannot log in: 401");

    // The next lane's worker is another agent, so it still gets its turn.
    bench.claim("b", |_| {});
    bench.run();
    assert_eq!((bench.lane("b").counts.workers, bench.standing("b")), (1, bench.standing("a")));
}

#[test]
fn a_red_base_is_checked_again_only_if_it_has_moved_or_the_operator_asks() {
    let mut bench = on_a_red_base();
    let is_red = |effect: &Effect, _: &mut World| if lane_check(effect).is_some() { fails() } else { Usual };
    let mut checks_after = |asked| {
        bench.observe(Observation::Recheck { asked });
        bench.play(is_red);
        bench.past(lane_check).len()
    };
    assert_eq!([checks_after(false), checks_after(true)], [2, 3]);

    bench.world.move_base();
    bench.observe(Observation::Recheck { asked: false });
    bench.run();
    assert_eq!((bench.standing("a").as_str(), bench.count(is_work)), ("Merged", 1));
}

#[test]
fn a_base_whose_checks_gave_no_answer_is_checked_again_unasked() {
    let mut bench = on_a_red_base();
    bench.world.move_base();
    bench.observe(Observation::Recheck { asked: false });
    bench.play(|effect, _| if lane_check(effect).is_some() { faults() } else { Usual });
    bench.observe(Observation::Recheck { asked: false });
    bench.run();
    assert_eq!(bench.standing("a"), "Merged");
}

#[test]
fn a_stop_outlasts_a_hold_that_would_end_by_itself() {
    let mut bench = on_a_red_base();
    bench.observe(Observation::Stop(id("a")));
    bench.run_again();
    assert!(bench.lane("a").is_held_for(&Cause::Stopped));
}
