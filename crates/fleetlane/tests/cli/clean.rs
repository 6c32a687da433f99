//! `clean --all`, and the bound on kept worktrees.

use crate::support::*;

fn one_merged_and_one_held() -> World {
    let w = world("");
    w.task("a", "", "work");
    w.task("b", "", "echo STILL-NEEDED; work; fleetlane release blocked");
    w.run(3);
    w
}

#[test]
fn cleaning_all_asks_first() {
    let w = one_merged_and_one_held();
    let before = w.git("worktree list");
    w.fleetlane(&["clean", "--all"], 3);
    assert_eq!(w.git("worktree list"), before);
    w.sh(&format!("echo y | '{}' clean --all", w.binary.display()));
    assert_eq!(w.git("worktree list").lines().count(), 1);
}

#[test]
fn cleaning_all_spares_an_open_lane_with_its_logs() {
    let w = one_merged_and_one_held();
    let erased = w.json(&["clean", "--all", "--yes"]);
    assert_eq!((&erased["removed_store"], &erased["kept_refs"][0]), (&false.into(), &"refs/heads/fleetlane/b".into()));
    assert_eq!(w.git("for-each-ref refs/fleetlane/heads"), "");
    assert!(w.fleetlane(&["logs", "a"], 0).stdout.contains("has been removed"));
    assert!(w.fleetlane(&["logs", "b"], 0).stdout.contains("STILL-NEEDED"));
    w.fleetlane(&["retry", "b", "--gates-only"], 0);
    w.fleetlane(&["wait", "b"], 0);
    assert_eq!(w.landed(), ["a", "b"]);
}

#[test]
fn once_every_task_is_finished_only_unlanded_work_is_left() {
    let w = one_merged_and_one_held();
    w.fleetlane(&["skip", "b"], 0);
    w.fleetlane(&["clean", "--all", "--yes"], 0);
    assert!(!w.repo.join(".git/fleetlane").exists());
    assert_eq!(w.sh(r#"ls "$HOME/.local/state/fleetlane""#), "");
    assert_eq!(w.git("for-each-ref '--format=%(refname)'"), "refs/heads/fleetlane/b\nrefs/heads/main");
    assert_eq!(w.git("show fleetlane/b:b.txt"), "b");
}

#[test]
fn a_teardown_that_keeps_failing_holds_new_lanes_until_a_clean_succeeds() {
    let w = world(r#"teardown = 'test -e "$W/signals/mended"'"#);
    let ids: Vec<_> = (0..9).map(|number| format!("t{number}")).collect();
    for (number, id) in ids.iter().enumerate() {
        w.task(id, &number.checked_sub(1).map(|need| format!("needs: t{need}")).unwrap_or_default(), "work");
    }
    assert!(w.run(3).stdout.contains("no more are made"));
    assert!(w.landed().len() < ids.len());
    w.signal("mended");
    w.fleetlane(&["clean"], 0);
    w.fleetlane(&["wait"], 0);
    assert_eq!(w.landed(), ids);
}

#[test]
fn a_conductor_prunes_the_logs_of_finished_lanes_by_itself() {
    let w = world(NO_GATES);
    w.task("old", "", "work");
    w.run(0);
    let folder = w.repo.join(".git/fleetlane/jobs").join(w.lane("old")["jobs"][0]["id"].to_string());
    // Sparse, so it takes no room.
    std::fs::File::create(folder.join("large")).unwrap().set_len(2 << 30).unwrap();
    (0..40).for_each(|number| w.task(&format!("t{number}"), "", "work"));
    w.add();
    w.say("run --watch --detach", 0);
    until("the old log to go", || !folder.exists());
    w.say("stop --all", 0);
}
