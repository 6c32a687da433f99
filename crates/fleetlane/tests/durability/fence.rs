//! With ordinary git commands, a job moves no ref but its own lane's, and cannot push.

use fleetlane_testkit::{World, write_script};

use crate::support::*;

/// Runs each command, and logs those that succeed.
fn attempts(commands: &[&str]) -> String {
    let attempt = |command: &&str| format!("! git {command} >&2 || echo 'allowed git {command}' >>\"$W/log\"\n");
    commands.iter().map(attempt).chain(["echo tried all >&2; echo 'tried it all' >>\"$W/log\"\n".into()]).collect()
}

/// A worker, a check and a reviewer all try `commands`, and the task still lands.
#[track_caller]
fn assert_refused(world: &World, commands: &[&str]) {
    let script = attempts(commands);
    world.task("a", "", &format!("work\n{script}git checkout -q fleetlane/a"));
    world.check(&script);
    world.reviewer("first", &format!("{script}pass"));
    world.run(0);
    assert_eq!((world.log("allowed"), world.log("tried").len()), (vec![], 3));
}

#[test]
fn no_job_moves_another_branch_or_a_tag() {
    let world = gated_world("");
    world.sh("git branch loose; git branch packed; git tag v1; git pack-refs --all; git branch -f loose HEAD^");
    let refs = || world.git("for-each-ref refs/tags refs/heads | grep -v /main");
    let (before, base) = (refs(), world.git("rev-parse main"));
    assert_refused(
        &world,
        &[
            "update-ref refs/heads/main HEAD",
            "update-ref -d refs/heads/packed",
            "update-ref -d refs/heads/fleetlane/a",
            "update-ref refs/fleetlane/origins/a HEAD",
            "branch new",
            "branch -D loose",
            "branch -D packed",
            "branch -f loose HEAD",
            "branch -M loose renamed",
            "branch -M fleetlane/a packed",
            "tag v2",
            "tag -f v1",
            "tag -d v1",
            "checkout -B loose",
            "switch -C packed",
            "fetch . +HEAD:loose",
            "push . +HEAD:loose",
            r#"-C "$W/repo" commit --allow-empty -m stray"#,
        ],
    );
    assert_eq!((refs(), world.git("rev-parse main^")), (before, base));
    assert_sound(&world);
}

#[test]
fn a_gate_cannot_move_the_branch_that_it_judges() {
    let world = gated_world("");
    let script = attempts(&["update-ref refs/heads/fleetlane/a HEAD^"]);
    world.task("a", "", "work");
    world.check(&script);
    world.reviewer("first", &format!("{script}pass"));
    world.run(0);
    assert_eq!((world.log("allowed"), world.log("tried").len()), (vec![], 2));
}

#[test]
fn no_job_pushes_however_the_remote_is_spelt_and_all_can_fetch() {
    let world = gated_world("");
    world.sh(r#"git init -q --bare "$W/hub.git"; git push -q "$W/hub.git" main:seed
        git remote add plain "$W/hub.git"
        git remote add split "$W/nowhere"; git remote set-url --push split "file://$W/hub.git"
        git remote add twice "$W/./hub.git"; git remote set-url --push twice "$W/./hub.git"
        git remote add short short:hub.git; git config --global "url.$W/.pushInsteadOf" short:
        git remote add whole whole:; git config --global "url.$W/hub.git.pushInsteadOf" whole:"#);
    world.reviewer("second", "git ls-remote plain >&2 && git ls-remote twice >&2 && pass");
    let remotes = ["plain", "split", "twice", "short", "whole", r#""$W/hub.git""#];
    let mut pushes = remotes.map(|remote| format!("push --no-verify {remote} HEAD:refs/heads/leak")).to_vec();
    pushes.push("push short:./hub.git HEAD:refs/heads/leak".into());
    assert_refused(&world, &pushes.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(world.git(r#"-C "$W/hub.git" for-each-ref --format='%(refname)'"#), "refs/heads/seed");
    world.git("push -q plain main");
}

#[test]
fn a_worker_can_stash_but_cannot_clear_the_operators_stash() {
    let world = solo_world("");
    let stash_and_pop = "echo $T >README.md; git stash -q && git stash pop -q || exit 1";
    world.task("a", "", stash_and_pop);
    world.run(0);
    world.sh("echo mine >README.md; git stash -q");
    world.task("b", "", &format!("{stash_and_pop}; ! git stash clear"));
    world.run(0);
    assert_eq!((world.git("stash list").lines().count(), world.git("show stash:README.md")), (1, "mine".into()));
}

#[test]
fn git_in_another_repository_is_left_alone() {
    let world = solo_world("");
    let script = r#"set -e; work; here=$PWD; cd "$W/tmp"; git init -q --bare hub.git; git clone -q "$here" scratch
        cd scratch; git checkout -qB main; git tag v1; git branch side; git branch -D side; git push -q ../hub.git main v1"#;
    world.task("a", "", script);
    world.run(0);
    assert_eq!(world.git(r#"-C "$W/tmp/hub.git" for-each-ref --format='%(refname:short)'"#), "main\nv1");
}

#[test]
fn the_repositorys_hooks_run_wherever_it_keeps_them() {
    let places = [
        ("repo/.git/hooks", ""),
        ("shared hooks", r#"git config --global core.hooksPath "$W/shared hooks""#),
        ("repo/.husky/_", "git add .husky; git commit -qm hooks; git config core.hooksPath .husky/_"),
    ];
    for (folder, enable) in places {
        let world = solo_world("");
        let hook = |name: &str, body: &str| write_script(world.root.join(folder).join(name), body);
        hook("beside.sh", r#"echo "hook $1 $2" >>"$W/log""#);
        hook("pre-commit", r#""$(dirname "$0")/beside.sh" pre-commit "$(git diff --cached --name-only)""#);
        hook("commit-msg", r#"echo 'Hooked: yes' >>"$1""#);
        hook("reference-transaction", r#"! grep -q heads/fleetlane || "$(dirname "$0")/beside.sh" ref "$1""#);
        world.sh(enable);
        world.task("a", "", "work; echo left >left.txt");
        world.run(0);
        let calls = world.log("hook");
        for call in [("pre-commit", "a.txt"), ("pre-commit", "left.txt"), ("ref", "committed")] {
            assert!(calls.contains(&(call.0.into(), call.1.into())), "{folder}: {calls:?}");
        }
        assert_eq!(world.git("log --format=%B main..refs/fleetlane/heads/a | grep -c Hooked"), "2");
    }
}
