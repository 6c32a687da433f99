//! `pause`, `resume`, `stop --all`, and runs that stay or go into the background.

use rustix::process::Signal;

use crate::inbox::Inbox;
use crate::support::*;

fn await_landing(w: &World, id: &str) {
    until(&format!("{id} to land"), || w.landed().iter().any(|task| task == id));
}

#[test]
fn a_pause_lets_running_work_land_and_starts_no_more() {
    let w = world(&format!("{ONE_ATTEMPT}\nlimits.workers = 1"));
    w.task("a", "", "signal up; await go; work");
    w.task("b", "", "work");
    w.task("c", "needs: a", "work");
    w.add();
    w.say("run --detach", 0);
    w.await_signal("up");
    w.say("pause --why 'Moving house'", 0);
    w.signal("go");
    has(&w.say("run", 3), &["Moving house", "fleetlane resume"]);
    assert_eq!((w.started(), w.landed()), (vec!["a".to_owned()], vec!["a".to_owned()]));
    for command in ["status", "why b", "run --dry-run"] {
        has(&w.say(command, 0), &["paused", "fleetlane resume"]);
    }
    w.asked("pause");
    w.paste("resume");
    w.settle(0);
    assert_eq!(w.landed().len(), 3);
}

#[test]
fn a_pause_with_a_time_ends_by_itself() {
    let w = world(NO_GATES);
    w.task("a", "", "work");
    w.add();
    w.say("pause --for 1h", 0);
    has(&w.say("run --dry-run", 0), &["paused", "until "]);
    w.say("run --detach", 0);
    w.reach("a", "held");
    w.say("pause --for 1s", 0);
    w.settle(0);
}

#[test]
fn one_command_takes_back_a_stop_of_everything() {
    let w = world(&format!("{NO_GATES}limits.workers = 1"));
    w.task("a", "", "if [ $N = 1 ]; then echo half >half.txt; signal up; await never; fi; work");
    ["b", "c"].into_iter().for_each(|id| w.task(id, "", "work"));
    w.task("d", "needs: a", "work");
    w.task("failed", "priority: 0", "exit 1");
    w.add();
    let run = w.spawn(&["run"]);
    w.await_signal("up");
    w.reach("failed", "held");
    has(&w.say("stop --all", 0), &["fleetlane retry --stopped"]);
    assert_eq!(exit_code(run), Some(3));
    assert_eq!(w.asked("stopped")["tasks"], serde_json::json!(["a", "b", "c"]));

    w.paste("--stopped");
    w.say("run", 3);
    assert_eq!(sorted(w.landed()), ["a", "b", "c", "d"]);
    assert_eq!((w.local("half.txt"), w.workers("failed")), ("half\n".to_owned(), 1));
}

#[test]
fn a_detached_run_serves_its_whole_scope_and_nothing_later() {
    let w = world(NO_GATES);
    w.task("a", "", "await go; work");
    w.task("b", "needs: a", "work");
    w.add();
    has(&w.say("run --detach", 0), &["2 tasks"]);
    w.task("later", "", "work");
    w.add();
    w.signal("go");
    await_landing(&w, "b");
    w.settle(0);
    assert_eq!(w.started(), ["a", "b"]);
    lacks(&w.say("run a --detach", 0), &["in the background"]);
}

#[test]
fn a_watching_run_takes_what_is_queued_or_decided_later_until_it_is_interrupted() {
    let w = world(NO_GATES);
    let run = w.spawn(&["run", "--watch"]);
    until("the run to say that it waits", || w.read("spawned").contains("Ctrl-C"));
    w.task("a", "", "test $N = 2 && work");
    w.add();
    w.reach("a", "held");
    w.say("retry a", 0);
    await_landing(&w, "a");
    end(run, Signal::INT);
    has(&w.read("spawned"), &["1 merged"]);
    w.task("b", "", "work");
    w.add();
    w.say("wait b", 3);
}

#[test]
fn a_watch_in_the_background_lasts_until_everything_is_stopped() {
    let w = world(NO_GATES);
    has(&w.say("run --watch --detach", 0), &["whatever is queued later"]);
    for id in ["a", "b"] {
        w.task(id, "", "work");
        w.add();
        await_landing(&w, id);
    }
    has(&w.say("status", 0), &["watch", "fleetlane stop --all"]);
    w.say("stop --all", 0);
    w.task("c", "", "work");
    w.add();
    w.say("wait c", 3);
    assert_eq!(w.started(), ["a", "b"]);
}

#[test]
fn a_watch_of_named_tasks_takes_no_others() {
    let w = world(NO_GATES);
    w.task("a", "", "work");
    w.task("other", "", "work");
    w.add();
    w.say("run a --watch --detach", 0);
    await_landing(&w, "a");
    w.say("wait other", 3);
    assert_eq!(w.started(), ["a"]);
}

#[test]
fn work_that_comes_while_a_stop_conducts_is_not_left_without_a_conductor() {
    let w = world(&format!("{NO_GATES}teardown = 'cd \"$W\"; touch down; until [ -f free ]; do sleep 0.02; done'"));
    w.task("a", "", "signal up; await never");
    w.add();
    let run = w.spawn(&["run"]);
    w.await_signal("up");
    end(run, Signal::INT);
    let stop = w.spawn(&["stop", "a"]);
    until("the teardown", || w.root.join("down").exists());
    w.task("b", "", "work");
    w.add();
    w.say("run b --detach", 0);
    write(w.root.join("free"), "");
    assert_eq!(exit_code(stop), Some(0));
    await_landing(&w, "b");
}
