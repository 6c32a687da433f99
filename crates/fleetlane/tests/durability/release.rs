//! The order of a release: save, end the processes, tear down, and only then reuse or remove.

use fleetlane_testkit::{World, write};

use crate::support::*;

fn with_teardown(script: &str) -> World {
    let world = solo_world(r#"teardown = 'sh "$W/teardown"'"#);
    write(world.root.join("teardown"), script);
    world
}

#[test]
fn teardown_finds_the_work_saved_the_processes_gone_and_the_files_in_place() {
    let world = with_teardown(
        r#"{ git show fleetlane/a:loose; kill -0 "$(cat "$W/server")" 2>/dev/null || echo ended; cat loose; } >"$W/seen"
        rm loose"#,
    );
    world.task("a", "", r#"echo unsaved >loose; sleep 600 & echo $! >"$W/server"; signal working; await never"#);
    world.add();
    world.fleetlane(&["dispatch"], 0);
    world.await_signal("working");
    world.fleetlane(&["stop", "a"], 0);
    assert_eq!(world.read("seen"), "unsaved\nended\nunsaved\n");
    assert_eq!(world.git("show fleetlane/a:loose"), "unsaved");
}

#[test]
fn a_refused_release_tears_nothing_down() {
    let world = with_teardown(r#"echo "teardown of $FLEETLANE_TASK" >>"$W/log""#);
    world.task("a", "", &format!("git init -q nested; (cd nested; work); {GIVE_UP}"));
    world.run(3);
    world.fleetlane(&["clean"], 3);
    assert_eq!(world.log("teardown"), []);

    std::fs::rename(only_worktree(&world).join("nested"), world.root.join("rescued")).unwrap();
    world.fleetlane(&["clean"], 0);
    assert_eq!((world.log("teardown").len(), worktrees(&world).len()), (1, 0));
}

#[test]
fn a_failed_teardown_keeps_the_worktree_until_clean_succeeds() {
    let world = with_teardown(r#"[ "$FLEETLANE_TASK" != a ] || { echo 'the database is busy'; exit 7; }"#);
    world.task("a", "", r#"work; pwd >"$W/first""#);
    world.task("b", "needs: [a]", "work");
    let said = world.run(0).stdout;
    assert!(said.contains("the database is busy") && said.contains("fleetlane clean"), "{said}");
    assert_eq!(world.landed(), ["a", "b"]);

    assert!(world.fleetlane(&["clean"], 3).stdout.contains("the database is busy"));
    assert_eq!(only_worktree(&world).to_str(), Some(world.read("first").trim()));
    write(world.root.join("teardown"), "true");
    world.fleetlane(&["clean"], 0);
    assert_eq!((worktrees(&world).len(), kept_worktrees(&world).len()), (0, 0));
}

#[test]
fn a_failed_setup_starts_no_worker_and_shows_its_output() {
    let world = solo_world("setup = 'echo half >half; echo no such package; exit 9'");
    world.task("a", "", "work");
    world.run(3);
    let lane = world.lane("a");
    assert!(lane["holds"][0]["evidence"].as_str().unwrap().contains("no such package"), "{lane}");
    assert_eq!((world.started().len(), lane["attempts"].as_u64()), (0, Some(0)));
    assert_eq!(world.git("rev-parse fleetlane/a"), world.git("rev-parse main"));
}
