//! Whatever is ended and when, the work stays, the reason is true, and no container is left.

use fleetlane_testkit::{until, write_script};

use crate::support::{Contained, GLUTTON, contained, interrupted};
use crate::{WORKER, containers, resume, world};

fn paused(survivors: &str) -> Contained {
    let w = world("");
    w.task("a", &interrupted(survivors));
    w.dispatch();
    w.await_pause("a", 1);
    w
}

#[test]
fn a_killed_container_is_opened_again_for_its_work() {
    let w = paused("a.txt draft.txt");
    w.sh(&format!("podman kill {}", containers(&w)));
    w.assert_recovers("a", "its container was stopped");
    assert_eq!(containers(&w), "");
}

#[test]
fn a_removed_containers_commits_are_already_on_the_host() {
    let w = paused("a.txt");
    w.sh(&format!("podman rm --force --time=0 {}", containers(&w)));
    w.assert_recovers("a", "was cut off: its container was");
}

#[test]
fn a_job_that_lost_its_supervisor_is_found_emptied_and_removed() {
    let w = paused("a.txt draft.txt");
    w.kill_supervisor();
    w.assert_recovers("a", "lost its supervisor");
    assert_eq!(containers(&w), "");
}

#[test]
fn a_second_copy_of_a_job_changes_nothing() {
    let w = paused("a.txt draft.txt");
    // The image has the job's checkout, its commands and its labels.
    let (original, copy) = (containers(&w), format!("copy-of-{}", containers(&w)));
    w.sh(&format!("podman commit --quiet {original} {copy}"));
    w.sh(&format!("podman run --detach --name={copy} --entrypoint=sleep {copy} infinity"));
    let inside = |script: &str| format!("podman exec --workdir=/tmp/fleetlane/work {copy} sh -c '{script}'");
    w.sh(&inside("echo >copy.txt; git add -A; git commit -qm copy; test -p ../bell"));
    w.sh(&inside("../job/bin/fleetlane release failed >/dev/null 2>&1 &"));
    until("the copy's call", || !w.sh(&inside("grep -l release ../calls/*/question || :")).is_empty());
    assert_eq!(containers(&w).lines().count(), 2);

    w.kill_supervisor();
    w.assert_recovers("a", "lost its supervisor");
    assert_eq!(w.git("diff --name-only main^ main"), "a.txt\ndraft.txt");
    assert_eq!(w.git("log --all --format=%H -- copy.txt"), "");
}

#[test]
fn a_new_conductor_adopts_the_job_and_a_message_reaches_the_next() {
    let w = world("");
    w.task("a", "if [ $N = 1 ]; then work; pause; else echo \"$prompt\" >heard.txt; fi");
    w.add();
    let mut conductor = w.spawn(&["run"]);
    w.await_pause("a", 1);
    let mut follower = w.spawn(&["logs", "a", "-f"]);
    until("the followed log", || w.read("spawned").lines().any(|line| line == "PAUSED-1"));
    w.fleetlane(&["send", "a", "and one more thing"], 0);
    for child in [&mut conductor, &mut follower] {
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    resume(&w);
    w.fleetlane(&["run"], 0);
    assert!(w.show("main", "heard.txt").contains("and one more thing") && w.lane("a")["attempts"] == 1);
}

/// Until `$W/signals/back`, Podman fails at every command that matches the shell's `pattern`.
fn with_failing(pattern: &str) -> Contained {
    let mut w = world("");
    let fail = "[ -e $W/signals/back ] || { : >$W/signals/$1; echo 'engine away' >&2; exit 125; }";
    write_script(
        w.root.join("bin/podman"),
        &format!("case $1 in {pattern}) {fail} ;; esac; exec {} \"$@\"", w.sh("command -v podman")),
    );
    let path = format!("{}/bin:{}", w.root.display(), w.env["PATH"]);
    w.env.insert("PATH".into(), path);
    w
}

#[test]
fn an_engine_that_is_away_is_waited_for() {
    let w = with_failing("run | container");
    w.task("a", "work");
    w.dispatch();
    w.await_signal("container");
    w.signal("back");
    w.assert_recovers("a", "its platform was away: engine away");
}

#[test]
fn a_container_that_could_not_be_removed_is_named_and_cleaned() {
    let w = with_failing("rm");
    w.task("a", "work");
    assert!(w.run(0).stdout.contains("could not be removed") && !containers(&w).is_empty());
    w.signal("back");
    w.fleetlane(&["clean"], 0);
    assert_eq!(containers(&w), "");
}

#[test]
fn a_container_whose_work_cannot_be_read_is_left_and_named() {
    let w = world("limits.attempts = 1\nkeep = 'cache'");
    w.task("a", "echo only-copy >a.txt; rm -rf .git");
    w.run(3);
    w.assert_held("a", "git cannot read its copy", 1);
    w.fleetlane(&["clean"], 0);
    assert!(w.events().contains(&format!("{} is left for you", containers(&w))), "{}", w.events());
    assert_eq!(w.sh(&format!("podman exec {} cat /tmp/fleetlane/work/a.txt", containers(&w))), "only-copy");
}

#[test]
fn stop_keeps_the_work_and_removes_the_container() {
    let w = paused("");
    w.fleetlane(&["stop", "a"], 0);
    assert_eq!([w.show("fleetlane/a", "draft.txt"), containers(&w)], ["draft", ""]);
}

#[test]
fn running_out_of_memory_is_named_and_spends_no_attempt() {
    let w = contained(&format!("{WORKER}container.memory = '64MiB'"), "");
    w.task("a", GLUTTON);
    w.run(3);
    w.assert_held("a", "ran out of memory at 64.0 MiB", 0);
    assert_eq!([w.show("fleetlane/a", "tries.txt"), containers(&w)], ["1\n2\n3", ""]);
}

#[test]
fn a_job_that_runs_out_of_time_is_ended_and_removed() {
    let w = world("limits = { attempts = 1, timeout = '1s' }");
    w.task("a", "pause");
    w.run(3);
    w.assert_held("a", "time", 1);
    assert_eq!(containers(&w), "");
}
