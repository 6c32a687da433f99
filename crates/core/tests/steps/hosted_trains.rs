//! Merges on a hosted forge: by train, alone, and with replies that prove nothing.

use crate::bench::*;

fn merge_of(effect: &Effect) -> Option<&str> {
    if let Effect::Call(_, Call::Merge(merging)) = effect { Some(merging.task.as_str()) } else { None }
}

fn is_poll(effect: &Effect) -> bool {
    matches!(effect, Effect::Call(_, Call::Poll { .. }))
}

fn no_answer() -> Says {
    This(Outcome::Troubled(Trouble::Unknown("no answer".into())))
}

/// Every lane waits for its required check.
fn open(tasks: &str, up_to_date: bool) -> Bench {
    let mut bench = Bench::with(HOSTED, tasks);
    bench.world.policy.up_to_date = up_to_date;
    bench.run();
    bench
}

fn turn_green(bench: &mut Bench, tasks: &str) {
    tasks.split(' ').for_each(|task| bench.world.pull(task).checks = vec![check("build", CheckState::Passed)]);
}

fn green(tasks: &str, up_to_date: bool) -> Bench {
    let mut bench = open(tasks, up_to_date);
    turn_green(&mut bench, tasks);
    bench
}

fn updates(bench: &Bench) -> Vec<&str> {
    bench.past(|effect| match effect {
        Effect::Prepare(prepare) if prepare.merge_base => Some(prepare.task.as_str()),
        _ => None,
    })
}

#[test]
fn the_cars_of_a_green_train_merge_in_order_with_no_update() {
    let mut bench = green("a b c", false);
    bench.run();
    assert_eq!((bench.world.base.as_str(), updates(&bench)), ("base+a+b+c", vec![]));
    assert_eq!(bench.past(train_check), ["base+a+b+c"]);
    assert_eq!(bench.count(|effect| matches!(effect, Effect::Couple(couple) if couple.lanes.len() > 1)), 1);
}

#[test]
fn where_branches_must_be_current_one_lane_at_a_time_is_updated() {
    let mut bench = green("a b c", true);
    bench.play_for(60, |effect, _| if lane_check(effect).is_some() { Nothing } else { Usual });
    assert_eq!(updates(&bench), ["b"]);
    bench.run();
    assert_eq!((bench.world.base.as_str(), updates(&bench)), ("base+a+b+c", vec!["b", "c"]));
    assert_eq!(bench.past(train_check), [""; 0]);
}

#[test]
fn a_lane_is_updated_five_times_under_a_moving_base() {
    for (moves, standing) in [(4, "Merged"), (5, "main moved 6 times during its checks")] {
        let (mut bench, mut left) = (green("a", true), 0..moves);
        bench.world.move_base();
        bench.play_for(600, |effect, world| {
            if lane_check(effect).is_some() && left.next().is_some() {
                world.move_base();
            }
            Usual
        });
        assert_eq!((bench.standing("a").as_str(), updates(&bench).len()), (standing, 5));
    }
}

#[test]
fn a_merge_without_its_proof_is_looked_at_once_more_after_ten_seconds() {
    let mut bench = green("a", false);
    let mut script = |effect: &Effect, world: &mut World| {
        if merge_of(effect).is_none() {
            return Usual;
        }
        world.pull("a").state = PullState::Merged { commit: None, at: Some(Timestamp::UNIX_EPOCH) };
        answers(MergeAnswer::Accepted, false, world)
    };
    bench.play_for(60, |effect, _| if merge_of(effect).is_some() { Nothing } else { Usual });
    bench.play(&mut script);
    bench.play_for(9, &mut script);
    assert_eq!(bench.standing("a"), "Ready");
    bench.play_for(1, &mut script);
    assert_eq!(bench.standing("a"), "the forge does not show #1 as merged, with its commit and its time");
}

#[test]
fn a_lane_is_checked_with_a_merge_whose_reply_was_lost() {
    let mut bench = open("a b", false);
    turn_green(&mut bench, "a b");
    // From its first merge on, the forge tells nothing of `a`. The fifth takes effect, while `b` is on a new train.
    let mut tries = 0;
    let mut script = |effect: &Effect, world: &mut World| match effect {
        _ if merge_of(effect) == Some("a") => {
            tries += 1;
            (tries == 5).then(|| world.carry_out(effect));
            no_answer()
        }
        _ if train_check(effect) == Some("base+b") && tries < 5 => Nothing,
        _ if is_poll(effect) && tries > 0 => match world.carry_out(effect) {
            Outcome::Forge(Reply::Polled { mut pulls, policies, spent }) => {
                pulls.insert(1, Err("null".into()));
                This(Outcome::Forge(Reply::Polled { pulls, policies, spent }))
            }
            other => This(other),
        },
        _ => Usual,
    };
    bench.play_for(120, &mut script);
    assert_eq!((bench.world.base.as_str(), updates(&bench)), ("base+a+b", vec!["b"]));
}

#[test]
fn a_merge_that_keeps_failing_holds_up_no_other_lane() {
    let mut bench = green("a b", false);
    bench.play_for(120, |effect, _| if merge_of(effect) == Some("a") { no_answer() } else { Usual });
    assert_eq!((bench.world.base.as_str(), updates(&bench)), ("base+b", vec![]));
    bench.play_for(120, |_, _| Usual);
    assert_eq!((bench.world.base.as_str(), updates(&bench)), ("base+b+a", vec!["a"]));
}

#[test]
fn a_base_that_cannot_be_fetched_makes_its_lanes_wait_for_the_forge() {
    let mut bench = green("a", false);
    let is_for_a_train = |effect: &Effect| matches!(effect, Effect::Couple(_));
    bench.play_for(60, |effect, _| if is_for_a_train(effect) { no_answer() } else { Usual });
    bench.has_logged("it waits for the forge: no answer");
    assert!(bench.lane("a").hold().is_none());
    bench.run();
    assert_eq!(bench.standing("a"), "Merged");
}

fn answers(answer: MergeAnswer, may_conflict: bool, world: &World) -> Says {
    let (pull, policy) = (Pull { may_conflict, ..world.read(1) }.into(), world.policy.clone());
    This(Outcome::Forge(Reply::Merge { answer: Some(answer), pull, policy }))
}

#[test]
fn a_train_outlasts_a_forge_that_is_still_working_its_merges_out_but_not_for_ever() {
    for (refusals, base) in [(20, "base+a+b"), (99, "base+b")] {
        let (mut bench, mut left) = (green("a b", false), 0..refusals);
        bench.play_for(600, |effect, world| match merge_of(effect) {
            Some("a") if left.next().is_some() => answers(MergeAnswer::Refused("try later".into()), true, world),
            _ => Usual,
        });
        assert_eq!(bench.world.base.as_str(), base);
        assert_eq!(bench.past(train_check).len() == 1, refusals == 20);
        assert_eq!(bench.standing("a") == "the forge refuses to merge #1: try later", refusals == 99);
    }
}

#[test]
fn a_merge_that_only_git_shows_counts_on_the_operators_word() {
    let mut bench = green("a", false);
    let in_base = MergeAnswer::InBase(Sha::new("landed"));
    bench.play_for(60, |effect, world| merge_of(effect).map_or(Usual, |_| answers(in_base.clone(), false, world)));
    assert_eq!(bench.standing("a"), "main has its change, as landed, and #1 is still open");
    bench.observe(Observation::Decide(id("a"), bench.decision(Choice::Done)));
    bench.run();
    assert_eq!(bench.lane("a").merge.as_ref().unwrap().commit.as_str(), "landed");
    assert_eq!(bench.count(|effect| matches!(effect, Effect::Call(_, Call::Withdraw { .. }))), 1);
}

#[test]
fn trains_go_on_while_a_lane_is_held_for_a_merge_that_only_git_shows() {
    let mut bench = green("a b c", false);
    bench.play_for(120, |effect, world| {
        if merge_of(effect) != Some("a") {
            return Usual;
        }
        world.base = Sha::new("landed");
        answers(MergeAnswer::InBase(world.base.clone()), false, world)
    });
    assert_eq!((bench.past(train_check), updates(&bench)), (vec!["base+a+b+c", "landed+b+c"], vec![]));
    assert_eq!(bench.standing("c"), "Merged");
}

#[test]
fn a_tip_that_the_forge_wrongly_goes_on_showing_is_no_busy_base() {
    let mut bench = green("a", true);
    bench.world.move_base();
    bench.play_for(600, |effect, world| {
        if !is_poll(effect) {
            return Usual;
        }
        let real = std::mem::replace(&mut world.base, Sha::new("outdated"));
        let outcome = world.carry_out(effect);
        world.base = real;
        This(outcome)
    });
    assert_eq!((bench.standing("a").as_str(), updates(&bench).len()), ("Merged", 2));
}

#[test]
fn a_tip_that_only_seemed_outdated_is_not_merged_over() {
    let mut bench = green("a", true);
    bench.world.move_base();
    // The forge shows the new tip before git has it.
    let mut once = 0..1;
    bench.play_for(600, |effect, world| {
        if !matches!(effect, Effect::Prepare(_)) || once.next().is_none() {
            return Usual;
        }
        let real = std::mem::replace(&mut world.base, Sha::new("base"));
        let outcome = world.carry_out(effect);
        world.base = real;
        This(outcome)
    });
    assert_eq!(
        (bench.standing("a").as_str(), bench.lane("a").base_sha.clone()),
        ("Merged", Some(Sha::new("base+theirs")))
    );
}

/// `a` is behind, has been refused until it left its train, and is being checked with the base. `b` is not green yet.
fn one_goes_alone() -> Bench {
    let mut bench = open("a b", false);
    turn_green(&mut bench, "a");
    bench.world.move_base();
    bench.play_for(60, |effect, world| match merge_of(effect) {
        Some(_) => answers(MergeAnswer::Refused("no".into()), false, world),
        None if lane_check(effect).is_some() => Nothing,
        None => Usual,
    });
    assert_eq!(updates(&bench), ["a"]);
    bench
}

#[test]
fn a_train_waits_for_a_lone_merge_and_is_checked_again_with_it() {
    let mut bench = one_goes_alone();
    turn_green(&mut bench, "b");
    bench.play_for(60, |effect, _| if matches!(effect, Effect::Check { .. }) { Nothing } else { Usual });
    bench.play_for(60, |effect, _| if merge_of(effect).or(train_check(effect)).is_some() { Nothing } else { Usual });
    bench.play_for(60, |effect, _| if merge_of(effect).is_some() { Nothing } else { Usual });
    assert_eq!(bench.under_way().filter_map(merge_of).collect::<Vec<_>>(), ["a"]);
    bench.run();
    assert_eq!(bench.past(train_check)[1..], ["base+theirs+b", "base+theirs+a+b"]);
    assert_eq!((bench.world.base.as_str(), updates(&bench)), ("base+theirs+a+b", vec!["a"]));
}

#[test]
fn a_train_overtakes_a_lone_lane_once_and_then_gives_way() {
    for (has_lost_a_race, standing) in [(false, "Merged"), (true, "Ready")] {
        let (mut bench, mut races) = (one_goes_alone(), 0..u8::from(has_lost_a_race));
        bench.play_for(60, |effect, world| match lane_check(effect) {
            Some(_) if races.next().is_some() => {
                world.move_base();
                Usual
            }
            Some(_) => Nothing,
            None => Usual,
        });
        turn_green(&mut bench, "b");
        bench.play_for(60, |effect, _| if lane_check(effect).is_some() { Nothing } else { Usual });
        assert_eq!(bench.standing("b"), standing);
    }
}

#[test]
fn no_merge_is_sent_beside_another_except_to_a_queue() {
    let mut bench = green("a b", false);
    bench.play_for(120, |effect, _| match merge_of(effect) {
        Some("a") => no_answer(),
        Some(_) => Nothing,
        None => Usual,
    });
    bench.play_for(120, |effect, _| if merge_of(effect).is_some() { Nothing } else { Usual });
    assert_eq!(bench.under_way().filter_map(merge_of).collect::<Vec<_>>(), ["b"]);

    let mut bench = green("a b", false);
    bench.world.policy.has_queue = true;
    bench.observe(Observation::Recheck { asked: true });
    bench.play_for(60, |effect, _| if merge_of(effect).is_some() { Nothing } else { Usual });
    assert_eq!(bench.under_way().filter_map(merge_of).collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn a_stopped_lane_that_could_not_leave_the_queue_says_so() {
    let mut bench = green("a", false);
    bench.play_for(60, |effect, world| {
        world.pull("a").is_enqueued |= merge_of(effect).is_some();
        merge_of(effect).map_or(Usual, |_| answers(MergeAnswer::Enqueued, false, world))
    });
    bench.observe(Observation::Stop(id("a")));
    bench.play(|effect, _| if matches!(effect, Effect::Call(_, Call::Dequeue(_))) { no_answer() } else { Usual });
    assert_eq!(bench.standing("a"), "stopped by the operator; #1 may still be merged: no answer");
}

#[test]
fn a_lane_that_is_being_skipped_is_not_held_meanwhile() {
    let mut bench = green("a", false);
    bench.play_for(60, |effect, _| if train_check(effect).is_some() { Nothing } else { Usual });
    bench.observe(Observation::Skip(id("a"), bench.decision(Choice::Skip)));
    bench.hold("a", Trigger::Decision);
    assert_eq!(bench.lane("a").holds, []);
}

#[test]
fn the_rest_of_a_train_is_checked_again_if_a_lost_merge_shows_up_beside_its_first() {
    let mut bench = green("a b c", false);
    let script = |effect: &Effect, _: &mut World| match merge_of(effect) {
        Some("a") => no_answer(),
        Some(_) => Nothing,
        None => Usual,
    };
    bench.play_for(60, script);
    let merged = PullState::Merged { commit: Some(Sha::new("a and b")), at: Some(bench.now) };
    bench.world.pull("a").state = merged.clone();
    bench.observe(Observation::Poll);
    bench.play(script);
    bench.world.pull("b").state = merged;
    bench.world.base = Sha::new("a and b");
    bench.run();
    assert_eq!(bench.past(train_check).last(), Some(&"a and b+c"));
}
