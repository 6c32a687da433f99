//! Submodules: their work is never deleted, and a recycled worktree follows their comings and goings.

use fleetlane_testkit::World;

use crate::support::*;

/// Adds the submodule `lib`, which has one file, `code`.
pub fn add_submodule(world: &World) {
    world.sh(r#"git init -q -b main "$W/library"; (cd "$W/library"; echo v1 >code; git add .; git commit -qm v1)
        git submodule -q add "$W/library" lib; git commit -qm 'add lib'"#);
}

#[test]
fn work_in_a_submodule_keeps_its_worktree() {
    let messes = [
        ("echo mine >code", "cat lib/code"),
        ("echo mine >new", "cat lib/new"),
        ("echo mine >code; save", "git -C lib show HEAD:code"),
        ("echo mine >code; git stash -q", "git -C lib show stash:code"),
        (
            "git switch -qc side; echo mine >code; save; cd ..; git rm -qf lib",
            "git --git-dir \"$(git rev-parse --git-dir)/modules/lib\" --work-tree . show side:code",
        ),
    ];
    let world = solo_world("");
    add_submodule(&world);
    for (number, (mess, _)) in messes.iter().enumerate() {
        world.task(&format!("t{number}"), "", &format!("cd lib; {mess}; {GIVE_UP}"));
    }
    world.run(3);
    world.fleetlane(&["clean"], 3);
    for (number, (mess, look)) in messes.iter().enumerate() {
        let worktree = &world.lane(&format!("t{number}"))["worktree"];
        assert!(worktree.is_string(), "{mess}");
        assert_eq!(world.sh(&format!("cd {worktree}; {look}")), "mine", "{mess}");
    }
    assert!(kept_worktrees(&world).iter().all(|kept| kept["reason"].as_str().unwrap().contains("lib")));
}

#[test]
fn merging_a_new_base_spares_the_files_in_a_submodule() {
    let world = solo_world("");
    add_submodule(&world);
    let script = r#"[ $N = 2 ] || { echo mine >lib/code; echo mine >lib/new; }
        echo "attempt $N" >README.md; save; signal worked; await moved"#;
    world.task("a", "", script);
    world.add();
    world.fleetlane(&["dispatch"], 0);
    world.await_signal("worked");
    world.commit("README.md", "base");
    world.signal("moved");
    world.fleetlane(&["wait"], 0);
    assert_eq!(world.sh(&format!("cd '{}/lib'; cat code new", only_worktree(&world).display())), "mine\nmine");
}

#[test]
fn lanes_add_update_move_and_replace_a_submodule_in_one_worktree() {
    let world = gated_world("reviewers = []\nlimits = { checks = 1, lanes = 1 }");
    world.sh(r#"git init -q -b main "$W/library"; cd "$W/library"
        for version in v1 v2; do echo $version >code; echo extra >extra; git add .; git commit -qm $version; done"#);
    let steps = [
        ("add", r#"git submodule -q add "$W/library" lib; git -C lib checkout -q HEAD^"#),
        ("update", "grep v1 lib/code; git -C lib checkout -q origin/main"),
        ("move", "grep v2 lib/code; git mv lib moved"),
        ("replace", "grep v2 moved/code; [ ! -e lib ]; git rm -q moved; mkdir moved; echo plain >moved/code"),
        ("after", r#"[ "$(ls -A moved)" = code ]; work"#),
    ];
    let mut needs = "";
    for (id, script) in steps {
        world.task(id, &format!("needs: [{needs}]\nwrites: ['**', .gitmodules]"), &format!("set -e; {script}"));
        needs = id;
    }
    world.check(r#"! grep -qs plain moved/code || [ "$(ls -A moved)" = code ]"#);
    world.run(0);
    assert_eq!(world.started(), steps.map(|(id, _)| id));
    assert_eq!(world.sh("cat moved/code; git status --porcelain"), "plain");
    world.fleetlane(&["clean"], 0);
}

#[test]
fn lanes_start_side_by_side_in_a_clone_whose_submodules_were_never_fetched() {
    let mut world = gated_world("checks = []\nreviewers = []");
    add_submodule(&world);
    world.git(r#"clone -q . "$W/clone""#);
    world.repo = world.root.join("clone");
    for id in ["a", "b", "c", "d"] {
        world.task(id, "", "grep v1 lib/code && work");
    }
    let said = world.run(0).stdout;
    assert!(!said.contains("lock"), "{said}");
}
