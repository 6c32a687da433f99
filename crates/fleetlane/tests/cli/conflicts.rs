//! Lanes that conflict with the base, or fail only on top of it.

use crate::support::*;

/// Runs the task `a`. During its first worker, which runs `first`, a person commits what `person` changes.
fn overtaken(w: &World, first: &str, later: &str, person: &str, code: i32) {
    w.task("a", "", &format!("if [ $N = 1 ]; then signal began; await moved; {first}; else {later}; fi"));
    w.start();
    w.await_signal("began");
    w.sh(&format!("{person}; git add -A; git commit -qm 'by a person'"));
    w.signal("moved");
    w.fleetlane(&["wait", "a"], code);
}

#[test]
fn a_conflict_goes_back_with_the_base_merged_in_and_through_every_gate_again() {
    let w = world(ONE_ATTEMPT);
    let resolve = r#"cp README.md "$W/found"; echo $FLEETLANE_BASE >"$W/base"; echo both >README.md; save"#;
    overtaken(&w, "echo lane >README.md", resolve, "echo person >README.md", 0);

    has(&w.prompt("a", 2), &["README.md", "conflict"]);
    has(&w.read("found"), &["<<<<<<<", "lane", "person"]);
    let (lane, base) = (w.lane("a"), w.git("rev-parse main~"));
    assert_eq!((text(&lane["base_sha"]), w.read("base").trim()), (base.as_str(), base.as_str()));
    assert_eq!(lane["attempts"], 1);
    for kind in ["check", "first", "second"] {
        assert_eq!(lane["head_sha"], w.log(kind)[1].1, "{kind}");
    }
    assert_eq!(w.git("show main:README.md"), "both");
}

#[test]
fn a_resolution_is_scoped_against_the_new_base() {
    let w = world(ONE_ATTEMPT);
    overtaken(&w, "echo lane >a.txt", "echo both >a.txt; rm CLAUDE.md; save", "echo person | tee a.txt CLAUDE.md", 3);
    has(&w.held("a"), &["CLAUDE.md"]);
}

#[test]
fn a_lane_that_fails_only_on_the_new_base_goes_back_with_the_output() {
    let w = world(ONE_ATTEMPT);
    w.check("if [ -f a.txt ] && [ -f strict ] && ! grep -q mended a.txt; then echo TOO-LOOSE; exit 1; fi");
    overtaken(&w, "work", "test -f strict && echo mended >a.txt", "echo >strict", 0);
    has(&w.prompt("a", 2), &["TOO-LOOSE"]);
    assert_eq!(w.lane("a")["attempts"], 1);
    assert_eq!(w.lane("a")["base_sha"], w.git("rev-parse main~"));
}

#[test]
fn a_base_that_turned_red_by_itself_is_not_blamed_on_the_lane() {
    let w = world("");
    w.check("test ! -f broken");
    overtaken(&w, "work", "exit 1", "echo >broken", 3);
    has(&w.held("a"), &["main"]);
    w.sh("git rm -q broken; git commit -qm Mend");
    w.fleetlane(&["run"], 0);
    assert_eq!([w.workers("a"), w.log("first").len()], [1, 1]);
}

#[test]
fn of_two_lanes_in_conflict_the_first_lands_and_the_other_resolves() {
    let w = world("");
    let script =
        "if [ $N = 1 ]; then signal $T; await a; await b; echo $T >same; else echo both >same; git add same; fi";
    w.task("a", "", script);
    w.task("b", "", script);
    w.run(0);
    assert_eq!(w.git("show main:same"), "both");
    assert_eq!(w.started().len(), 3);
}

#[test]
fn a_lane_goes_back_for_a_new_base_at_most_twice() {
    let w = world("");
    w.task("a", "", "echo lane-$N >README.md; save; signal worked-$N; await moved-$N");
    w.start();
    for round in 1..=3 {
        w.await_signal(&format!("worked-{round}"));
        w.commit("README.md", &format!("person-{round}\n"));
        w.signal(&format!("moved-{round}"));
    }
    w.settle(3);
    has(&w.held("a"), &["README.md"]);
    assert_eq!(w.workers("a"), 3);
    assert_eq!(w.git("show main:README.md fleetlane/a:README.md"), "person-3\nlane-3");

    w.signal("moved-4");
    w.retry("a", &[], 0);
    assert_eq!(w.git("show main:README.md"), "lane-4");
}

#[test]
fn conflict_markers_never_land() {
    for careless in ["true", "git add -A", "save; true", "git merge --abort"] {
        let w = world("");
        overtaken(&w, "echo lane >README.md", careless, "echo person >README.md", 3);
        has(&w.held("a"), &["README.md"]);
        w.retry("a", &["--gates-only"], 3);
        assert_eq!(w.git("show main:README.md"), "person", "{careless}");
        has(&w.git("show fleetlane/a:README.md"), &["lane"]);
    }
}

#[test]
fn text_that_only_resembles_a_marker_lands() {
    let w = world(ONE_ATTEMPT);
    w.commit("guide.md", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n");
    w.task("a", "", r"printf 'Heading\n=======\n' >>README.md; echo More >>guide.md");
    w.run(0);
    assert_eq!(w.landed(), ["a"]);
}

#[test]
fn no_side_is_picked_in_a_conflict_that_has_no_markers() {
    let conflicts = [
        (r"printf '\0lane' >README.md", r"printf '\0person' >README.md"),
        ("echo lane >README.md", "rm README.md"),
        ("rm README.md", "echo person >README.md"),
    ];
    for (lane, person) in conflicts {
        let w = world(ONE_ATTEMPT);
        overtaken(&w, &format!("{lane}; work"), "true", person, 3);
        has(&w.held("a"), &["README.md"]);
        // Nor by way of the commit that saves a held lane's work.
        w.retry("a", &[], 3);
        w.retry("a", &["--gates-only"], 3);
        assert!(w.landed().is_empty(), "{lane} against {person}");
    }
}

#[test]
fn no_side_is_picked_when_a_worker_is_stopped_in_the_middle_of_a_merge() {
    let w = world(ONE_ATTEMPT);
    let script = r"case $N in
        1) printf '\0lane' >README.md; signal began; await moved;;
        2) echo half >half.txt; signal merging; await never;;
        esac";
    w.task("a", "", script);
    w.start();
    w.await_signal("began");
    w.commit("README.md", "\0person");
    w.signal("moved");
    w.await_signal("merging");
    w.fleetlane(&["stop", "a"], 0);
    assert_ne!(w.git("log --all --format=%h -- half.txt"), "");
    w.retry("a", &["--gates-only"], 3);
    assert!(w.landed().is_empty());
}
