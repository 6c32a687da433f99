//! When a lane is held, and what ends its hold.

use fleetlane_core::collision::CollisionState;
use fleetlane_core::control::{RefusalKind, Refused};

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
fn a_follower_is_released_by_its_leaders_end() {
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
    let refusal = Refused { kind: RefusalKind::Login, resets_at: None };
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
    assert!(bench.lane("a").is_held_for(&Cause::Stopped) && !bench.fleet.is_watching());
}

#[test]
fn a_choice_that_is_open_again_cancels_its_followers_holds() {
    let mut bench = Bench::new("");
    let claim = |bench: &mut Bench, task| bench.claim(task, |task| task.contracts = vec!["api".into()]);
    ["a", "b"].into_iter().for_each(|task| claim(&mut bench, task));
    bench.play(|effect, _| if is_work(effect) { Nothing } else { Usual });
    bench.decide("a", Choice::Choose);
    bench.hold("a", Trigger::Merged(id("c")));
    claim(&mut bench, "c");
    assert_eq!(states(&bench, "b"), [HoldState::Released, HoldState::Cancelled, HoldState::Held]);
}

#[test]
fn a_pause_lets_a_lane_under_the_gates_land() {
    let mut bench = Bench::with("", "a");
    bench.play(|effect, _| if lane_check(effect).is_some() { Nothing } else { Usual });
    pause(&mut bench, None);
    bench.run();
    assert_eq!((bench.standing("a").as_str(), states(&bench, "a")), ("Merged", vec![]));
}

#[test]
fn after_a_hold_only_a_branch_that_nobody_has_touched_begins_again_from_the_base() {
    let resumes_with = |mut bench: Bench| {
        bench.control(Control::Resume(bench.decision(Choice::Resume)));
        let plan = |effect: &Effect| if let Effect::Prepare(it) = effect { Some(it.branch.clone()) } else { None };
        bench.under_way().find_map(plan).unwrap()
    };
    let paused_while_preparing = |saved: Option<Saved>| {
        let mut bench = Bench::with("", "a");
        pause(&mut bench, None);
        let released = Outcome::Released { saved, kept: None };
        bench.play(|effect, _| if matches!(effect, Effect::Release(_)) { This(released.clone()) } else { Usual });
        bench
    };
    assert_eq!(resumes_with(paused_while_preparing(None)), BranchPlan::Restart);
    let head = Sha::new("by hand");
    assert_eq!(
        resumes_with(paused_while_preparing(Some(Saved::OnBranch(head.clone())))),
        BranchPlan::Continue { head }
    );

    let mut unstarted = Bench::new("");
    pause(&mut unstarted, None);
    unstarted.claim("a", |_| {});
    assert_eq!(resumes_with(unstarted), BranchPlan::Create);

    let mut cut_off = Bench::with("", "a");
    cut_off.play(|effect, _| if is_work(effect) { Nothing } else { Usual });
    pause(&mut cut_off, None);
    cut_off.play(|effect, _| if is_work(effect) { This(ends(Ending::Provider("busy".into()))) } else { Usual });
    assert_eq!(resumes_with(cut_off), BranchPlan::Continue { head: Sha::new("base") });
}

#[test]
fn a_retry_does_not_wait_for_a_look_at_the_old_trigger() {
    let mut bench = on_a_red_base();
    bench.observe(Observation::Recheck { asked: false });
    bench.retry("a");
    assert!(matches!(bench.under_way().collect::<Vec<_>>()[..], [Effect::Prepare(_)]));
}

#[test]
fn a_retry_approves_the_collision_with_a_branchs_owner_and_no_other() {
    let mut bench = Bench::new("");
    ["a", "b"].into_iter().for_each(|task| bench.claim(task, |task| task.writes = vec!["src".parse().unwrap()]));
    bench.play(|effect, _| match effect {
        Effect::Prepare(prepare) if prepare.task == id("a") => This(Outcome::BranchTaken),
        _ if is_work(effect) => Nothing,
        _ => Usual,
    });
    bench.retry("a");
    let states: Vec<_> = bench.lane("a").collisions.iter().map(|collision| collision.state).collect();
    assert_eq!(states, [CollisionState::Resolved, CollisionState::Approved, CollisionState::Open]);
    bench.observe(Observation::Stop(id("a")));
    bench.retry("a");
    assert_eq!(bench.lane("a").collisions[2].state, CollisionState::Open);
}

#[test]
fn the_operator_is_told_of_what_still_needs_them_and_not_of_their_own_holds() {
    let mut bench = Bench::with("notify.command = 'tell'\nlimits.attempts = 1", "stopped first");
    let fail = |bench: &mut Bench| bench.play(|effect, _| if is_work(effect) { fails() } else { Usual });
    bench.observe(Observation::Stop(id("stopped")));
    fail(&mut bench);

    // All this falls into the cool-down.
    ["kept", "settled"].into_iter().for_each(|task| bench.claim(task, |_| {}));
    fail(&mut bench);
    ["x", "y", "z"].into_iter().for_each(|task| bench.claim(task, |task| task.contracts = vec!["api".into()]));
    for task in ["settled", "z"] {
        bench.run();
        bench.observe(Observation::Skip(id(task), bench.decision(Choice::Skip)));
    }
    bench.play_for(300, |_, _| Usual);
    let told = bench.past(|effect| if let Effect::Errand(errand) = effect { errand.argv.last() } else { None });
    let lines: Vec<_> = told.iter().flat_map(|summary| summary.lines().skip(1)).collect();
    assert_eq!(
        lines,
        [
            "first: after 1 attempt, the worker exited with status 1",
            "collision: x collides with y, z over the contract api",
            "kept: after 1 attempt, the worker exited with status 1"
        ]
    );
}

#[test]
fn a_message_that_no_worker_takes_does_not_keep_a_lane_going_for_ever() {
    let mut bench = Bench::with("", "a");
    bench.observe(Observation::Send { task: id("a"), by: "the operator".into(), text: "A word".into() });
    bench.play(|effect, _| if is_work(effect) { This(ends(Ending::TimedOut)) } else { Usual });
    bench.has_logged("message 1: 3 workers have not taken it");
    assert!(bench.lane("a").is_held_for(&Cause::AttemptsSpent));
}

#[test]
fn uncommitted_instructions_hold_a_new_lane_and_not_the_second_attempt_of_another() {
    let mut bench = Bench::with("", "a");
    bench.play(|effect, _| if is_work(effect) { Nothing } else { Usual });
    bench.claim("b", |_| {});
    bench.play(|effect, _| match effect {
        Effect::Prepare(prepare) if prepare.task == id("b") => This(Outcome::Uninstructed(vec!["AGENTS.md".into()])),
        Effect::ReadInstructions | Effect::Work(_) => Nothing,
        _ => Usual,
    });
    bench.play(|effect, _| match effect {
        Effect::ReadInstructions => Nothing,
        Effect::Work(_) => This(ends(Ending::TimedOut)),
        _ => Usual,
    });
    assert!(bench.lane("b").is_held_for(&Cause::Instructions));
    assert!(bench.lane("a").is_held_for(&Cause::AttemptsSpent));
}
