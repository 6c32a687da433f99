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
}

#[test]
fn where_branches_must_be_current_one_lane_at_a_time_is_updated() {
    let mut bench = green("a b c", true);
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
        let (pull, policy) = (world.read(1).into(), world.policy.clone());
        This(Outcome::Forge(Reply::Merge { answer: Some(MergeAnswer::Accepted), pull, policy }))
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
