//! A repository with Git LFS: jobs and the operator get contents, and commits hold pointers.
#![allow(clippy::unwrap_used)]

use fleetlane_testkit::{World, fleetlane_binary};

fn lfs_world() -> World {
    let world = World::bare(fleetlane_binary().unwrap());
    world.sh("git lfs install; git lfs track '*.bin'; echo first >old.bin; git add .; git commit -qm large");
    world.configure("limits.lanes = 1");
    world
}

#[track_caller]
fn assert_pointer(world: &World, object: &str) {
    assert!(world.git(&format!("show {object}")).starts_with("version https://git-lfs"), "{object}");
}

#[test]
fn large_files_pass_the_gates_and_land() {
    let world = lfs_world();
    world.task("a", "", "grep first old.bin && echo committed >a.bin && save && echo second >old.bin");
    world.task("b", "needs: [a]", "grep second old.bin && echo left >b.bin");
    world.check("grep committed a.bin");
    world.reviewer("first", "grep committed a.bin && pass");
    world.run(0);
    assert_eq!(world.started(), ["a", "b"]);
    world.fleetlane(&["clean"], 0);
    assert_eq!(world.sh("cat old.bin a.bin b.bin; git status --porcelain --ignored"), "second\ncommitted\nleft");
    for file in ["old.bin", "a.bin", "b.bin"] {
        assert_pointer(&world, &format!("main:{file}"));
    }
    world.git("lfs fsck");
}

#[test]
fn a_stopped_lanes_large_file_outlives_its_worktree() {
    let world = lfs_world();
    world.task("a", "", "echo unsaved >a.bin; signal working; await never");
    world.add();
    world.fleetlane(&["dispatch"], 0);
    world.await_signal("working");
    world.fleetlane(&["stop", "a"], 0);
    world.fleetlane(&["clean"], 0);
    assert_pointer(&world, "fleetlane/a:a.bin");
    assert_eq!(world.sh("git switch -q fleetlane/a; cat a.bin"), "unsaved");
}

#[test]
fn a_secret_in_a_large_file_holds_the_lane_wherever_that_is_stored() {
    for setting in ["true", "git config lfs.storage elsewhere"] {
        let mut world = lfs_world();
        world.sh(&format!("{setting}; git add --renormalize ."));
        world.configure("pass_env = 'NPM_TOKEN'");
        world.env.insert("NPM_TOKEN".into(), "made-up-npm-token".into());
        world.task("a", "", r#"echo "- $NPM_TOKEN" >a.bin; save; echo harmless >a.bin"#);
        assert!(world.run(3).stdout.contains("NPM_TOKEN") && world.landed().is_empty());
    }
}

#[test]
fn conflict_markers_in_a_large_file_never_land() {
    let world = lfs_world();
    world.task("a", "", "if [ $FLEETLANE_ATTEMPT = 1 ]; then echo ours >old.bin; signal working; await go; fi");
    world.add();
    world.fleetlane(&["dispatch"], 0);
    world.await_signal("working");
    world.commit("old.bin", "theirs\n");
    world.signal("go");
    let output = world.fleetlane(&["run"], 3).stdout;
    assert!(output.contains("old.bin has conflict markers") && world.landed().is_empty(), "{output}");
}
