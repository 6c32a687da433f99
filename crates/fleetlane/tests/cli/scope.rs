//! The scope gate.

use crate::support::*;

/// One attempt, and no gate but the scope.
const SCOPE_ALONE: &str = "limits.attempts = 1\nchecks = []\nreviewers = []";

#[test]
fn a_change_stays_in_the_write_set_and_shared_and_out_of_forbidden_paths() {
    let w = world("limits.attempts = 1\nshared = ['deps.lock']");
    w.task("inside", "writes: [src, '*.txt']", "mkdir -p src/deep; echo >src/deep/a; echo >deps.lock; work");
    w.task("outside", "writes: outside.txt", "echo >stray; work");
    w.task("deep", "writes: '*.txt'", "mkdir sub; echo >sub/deep.txt");
    w.task("forbidden", "writes: lib\nmust_not_touch: lib/frozen", "mkdir -p lib/frozen; echo >lib/frozen/a");
    w.task("deletes", "writes: deletes.txt", "rm README.md; work");
    w.task("mode", "writes: mode.txt", "chmod +x README.md; work");
    w.run(3);

    assert_eq!(w.landed(), ["inside"]);
    let strays =
        [("outside", "stray"), ("deep", "sub/deep.txt"), ("forbidden", "lib/frozen/a"), ("deletes", "README.md")];
    for (id, path) in strays.into_iter().chain([("mode", "README.md")]) {
        has(&w.held(id), &[path]);
        assert!(w.checked(id).is_empty());
    }
}

#[test]
fn both_sides_of_a_rename_count() {
    let w = world(SCOPE_ALONE);
    w.commit("old/file", "text that is long enough to be known again\n");
    for (id, writes) in [("from", "new"), ("to", "old"), ("both", "[old, new]")] {
        w.task(id, &format!("writes: {writes}"), "mkdir new; git mv old/file new/file; save");
    }
    w.run(3);
    has(&w.held("from"), &["old/file"]);
    has(&w.held("to"), &["new/file"]);
    assert_eq!(w.landed(), ["both"]);
}

#[test]
fn scope_is_the_whole_diff_against_the_lanes_own_base() {
    let w = world(SCOPE_ALONE);
    w.task("early", "writes: early.txt", "echo >stray; save; work");
    w.task("undone", "writes: undone.txt", "signal began; await moved; echo >stray; save; rm stray; work");
    w.start();
    w.await_signal("began");
    w.commit("elsewhere.txt", "not the lane's doing");
    w.signal("moved");
    w.settle(3);
    has(&w.held("early"), &["stray"]);
    assert_eq!(w.files("main"), ["README.md", "elsewhere.txt", "fleetlane.toml", "undone.txt"]);
}

#[test]
fn settings_and_instructions_are_forbidden_unless_named_literally() {
    let paths = [
        "fleetlane.toml",
        ".fleetlane/workflows/change.md",
        ".github/workflows/ci.yml",
        ".gitlab-ci.yml",
        "AGENTS.md",
        "docs/CLAUDE.md",
        ".claude/settings.json",
        ".codex/config.toml",
        ".mcp.json",
    ];
    let script = format!("for path in {}; do mkdir -p $(dirname $path); echo '# x' >>$path; done", paths.join(" "));
    let w = world(SCOPE_ALONE);
    w.task("unbounded", "", &script);
    w.task("wild", "writes: ['**', '**/*', '*.*']", &script);
    w.task("named", &format!("writes: {paths:?}"), &script);
    w.run(3);
    has(&w.held("unbounded"), &paths);
    has(&w.held("wild"), &paths);
    assert_eq!(w.landed(), ["named"]);
}

#[test]
fn another_lanes_commit_is_out_of_scope_and_its_owner_is_not_blamed() {
    let w = world(SCOPE_ALONE);
    w.task("owner", "", "work; signal committed; await judged");
    w.task("taker", "", "await committed; git merge -q fleetlane/owner; work");
    w.start();
    w.fleetlane(&["wait", "taker"], 3);
    has(&w.held("taker"), &[&w.git("rev-parse --short=7 fleetlane/owner")]);

    w.signal("judged");
    w.fleetlane(&["wait", "owner"], 0);
    assert_eq!(w.landed(), ["owner"]);
}

#[test]
fn a_held_or_skipped_lanes_commit_cannot_land_through_another() {
    let w = world(SCOPE_ALONE);
    w.task("held", "", "work; exit 1");
    w.task("skipped", "", "work; exit 1");
    w.run(3);
    w.fleetlane(&["skip", "skipped"], 0);
    w.task("takes-held", "", "git merge -q fleetlane/held; work");
    w.task("takes-skipped", "", "work; git merge -q --no-edit fleetlane/skipped");
    w.run(3);
    has(&w.held("takes-held"), &["another lane"]);
    has(&w.held("takes-skipped"), &["another lane"]);
}

#[test]
fn a_worker_that_merges_the_base_is_not_blamed_for_what_it_brings() {
    let w = world(SCOPE_ALONE);
    w.task("a", "writes: a.txt", "work; signal began; await landed; git merge -q --no-edit main");
    w.task("b", "", "await began; work");
    w.start();
    w.fleetlane(&["wait", "b"], 0);
    w.signal("landed");
    w.settle(0);
    assert_eq!(w.landed(), ["b", "a"]);
}

#[test]
fn a_submodule_commit_that_its_remote_lacks_does_not_land_and_is_kept() {
    let w = world(SCOPE_ALONE);
    w.sh(r#"git init -q -b main "$W/library"; git -C "$W/library" commit -q --allow-empty -m One
        git submodule -q add "$W/library" library; git commit -qm Library
        git -C "$W/library" commit -q --allow-empty -m Two"#);
    let enter = "git submodule -q update --init; cd library";
    w.task("private", "", &format!("{enter}; git commit -q --allow-empty -m Private"));
    w.run(3);
    has(&w.held("private"), &["library", "remote"]);

    w.task("public", "", &format!("{enter}; git fetch -q; git checkout -q origin/main"));
    w.run(3);
    assert_eq!(w.landed(), ["public"]);
    assert_eq!(w.git("rev-parse main:library"), w.git(r#"-C "$W/library" rev-parse HEAD"#));

    // Its worktree has the only copy of that commit.
    let worktree = text(&w.lane("private")["worktree"]).to_owned();
    has(&w.fleetlane(&["clean"], 3).stdout, &[&worktree, "library"]);
    assert_eq!(w.git(&format!("-C '{worktree}/library' log -1 --format=%s")), "Private");
}

#[test]
fn a_wider_scope_is_on_record() {
    let w = world(NO_GATES);
    w.task("a", "writes: other.txt\nmust_not_touch: lib", "work");
    w.run(3);
    w.say("edit a --writes other.txt --writes a.txt", 0);
    w.say("retry a --gates-only --why 'It belongs there'", 0);
    w.say("wait a", 0);
    has(&w.say("decisions --all", 0), &["from other.txt except lib to other.txt, a.txt except lib: It belongs there"]);
}
