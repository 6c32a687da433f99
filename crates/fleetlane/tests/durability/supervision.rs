//! What becomes of a job's processes when it, its supervisor or its conductor ends.

use std::process::Child;

use fleetlane_testkit::{World, until};
use rustix::process::Signal;

use crate::processes::{self, Process};
use crate::support::*;

/// Children that try to outlive the worker: in a new session, without its variables, and deaf to a polite signal.
const STRAYS: &str = r#"stray() { ("$@" sh -c 'echo $$ >>"$0"; exec sleep 600' "$W/strays" &); }
stray env; stray setsid; stray env -i; (trap '' TERM; stray env)
until [ "$(cat "$W/strays" | wc -l)" -ge 4 ]; do sleep 0.02; done"#;

fn start(script: &str) -> (World, Child) {
    let world = solo_world("");
    world.task("a", "", script);
    world.add();
    let conductor = world.spawn(&["run"]);
    world.await_signal("working");
    (world, conductor)
}

fn live_strays(world: &World) -> Vec<Process> {
    world.read("strays").lines().map(Process::new).filter(|stray| stray.is_alive()).collect()
}

#[test]
fn ctrl_c_leaves_the_worker_running_and_says_what_to_do() {
    let (world, mut conductor) = start("signal working; await go; work");
    Process::new(conductor.id()).signal_group(Signal::INT);
    assert_eq!(exit_code(&mut conductor), Some(130));
    let said = world.read("spawned");
    assert!(said.contains("fleetlane run") && said.contains("fleetlane stop --all"), "{said}");
    assert!(processes::worker(&world, "a").is_alive());
    world.signal("go");
    world.fleetlane(&["run"], 0);
    assert_eq!((world.landed(), world.started()), (vec!["a".into()], vec!["a".into()]));
}

#[test]
fn a_worker_that_ends_while_nobody_conducts_is_heard_later() {
    let (world, mut conductor) = start("signal working; await go; echo late >late.txt");
    Process::new(conductor.id()).signal_group(Signal::KILL);
    conductor.wait().unwrap();
    world.signal("go");
    processes::assert_none_left(&world);
    world.fleetlane(&["run"], 0);
    assert_eq!((world.git("show main:late.txt"), world.started().len()), ("late".into(), 1));
}

#[test]
fn a_job_without_a_supervisor_is_ended_and_begun_again_for_free() {
    let script = format!("[ $N = 1 ] || exit 0\necho early >early.txt\n{STRAYS}\nsignal working; await never");
    let (world, mut conductor) = start(&script);
    let worker = processes::worker(&world, "a");
    worker.parent().unwrap().signal(Signal::KILL);
    assert_eq!(exit_code(&mut conductor), Some(0));
    assert_eq!((worker.is_alive(), live_strays(&world)), (false, vec![]));
    assert_eq!(world.git("show main:early.txt"), "early");
    assert_eq!((world.started().len(), world.lane("a")["attempts"].as_u64()), (2, Some(1)));
}

#[test]
fn children_are_found_after_both_the_worker_and_its_supervisor_have_died() {
    let (world, mut conductor) = start(&format!("[ $N = 1 ] || exit 0\nwork\n{STRAYS}\nsignal working; await never"));
    conductor.kill().unwrap();
    conductor.wait().unwrap();
    let worker = processes::worker(&world, "a");
    for process in [worker.parent().unwrap(), worker] {
        process.signal(Signal::KILL);
        until("it to die", || !process.is_alive());
    }
    world.fleetlane(&["run"], 0);
    assert_eq!(live_strays(&world), []);
}

#[test]
fn detached_children_end_with_their_job_and_bystanders_do_not() {
    let (world, mut conductor) = start(&format!("{STRAYS}\nsignal working; await go; work"));
    let mut bystander = world.command("sleep").arg("600").current_dir(only_worktree(&world)).spawn().unwrap();
    assert_eq!(live_strays(&world).len(), 4);
    world.signal("go");
    assert_eq!(exit_code(&mut conductor), Some(0));
    world.fleetlane(&["clean"], 0);
    let spared = bystander.try_wait().unwrap().is_none();
    bystander.kill().unwrap();
    bystander.wait().unwrap();
    assert_eq!((spared, live_strays(&world)), (true, vec![]));
}

#[test]
fn a_worker_that_runs_out_of_time_is_ended() {
    let world = solo_world("limits.timeout = '1s'\nlimits.attempts = 1");
    world.task("a", "", "await never");
    world.run(3);
    let lane = world.lane("a");
    assert!(lane["holds"][0]["reason"].as_str().unwrap().contains("timed out"), "{lane}");
    processes::assert_none_left(&world);
}
