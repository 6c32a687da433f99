//! No container has Git LFS. Its jobs get contents all the same, and their commits hold pointers.

use crate::support::Contained;
use crate::{resume, world};

#[track_caller]
fn assert_pointer(w: &Contained, commit: &str, path: &str) {
    assert!(w.show(commit, path).starts_with("version https://git-lfs"), "{commit}:{path}");
}

#[test]
fn files_are_whole_inside_and_stay_pointers_in_a_shallow_clone() {
    let w = world("checks = 'grep -qx large data.bin'");
    w.task("a", "git diff --quiet && git checkout . && grep -qx large data.bin && echo a >a.txt && git add -A && git commit -qnm a");
    w.sh(
        "git lfs install --local; git lfs track '*.bin'; echo large >data.bin; git add -A; git commit -qm 'by a person'
        git rev-parse HEAD >.git/shallow",
    );
    w.run(0);
    assert_eq!(w.git("diff --name-only main^ main"), "a.txt");
}

#[test]
fn changed_files_land_as_pointers_with_their_objects() {
    let w = world("checks = 'seq 9000 | cmp - data.bin && grep -qx left \"new one.bin\"'");
    let script =
        "echo draft >data.bin; save; work; seq 9000 >data.bin; save; echo left >'new one.bin'; ln -s a.txt link.bin";
    w.task("a", script);
    w.sh("git lfs install --local; git lfs track '*.bin'; echo large >data.bin; git add -A; git commit -qm 'by a person'");
    w.run(0);
    let head = w.lane("a")["head_sha"].as_str().unwrap().to_owned();
    for commit in w.git(&format!("rev-list {head} ^main^")).lines().chain(["main"]) {
        assert_pointer(&w, commit, "data.bin");
    }
    assert_pointer(&w, "main", "new one.bin");
    assert_eq!([w.show("main", "a.txt"), w.show("main", "link.bin")], ["a", "a.txt"]);
    assert_eq!(w.git(&format!("cat-file --filters {head}~3:data.bin")), "draft");
    assert_eq!(w.sh("seq 9000 | cmp - data.bin; cat new*.bin; git status --porcelain"), "left");
    w.sh("git lfs fsck; git fsck");
    assert_eq!(w.git("for-each-ref refs/fleetlane/saved"), "");
}

#[test]
fn a_lane_may_begin_to_track_files() {
    let w = world("");
    w.git("lfs install --local");
    w.sh("rm -rf .git/lfs");
    w.task(
        "a",
        "mkdir art; echo '*.bin filter=lfs -text' >art/.gitattributes; echo large | tee art/a.bin >b.bin; save",
    );
    w.run(0);
    assert_eq!(w.git("rev-list --count refs/fleetlane/heads/a ^main^"), "1");
    assert_pointer(&w, "main", "art/a.bin");
    assert_eq!([w.sh("cat art/a.bin"), w.show("main", "b.bin")], ["large", "large"]);
}

#[test]
fn a_conflict_lands_only_once_it_is_resolved() {
    let w = world("");
    let script = "case $N in 1) echo ours >data.bin; save; pause ;; 2) save ;; *) echo both >data.bin; save ;; esac";
    w.task("a", script);
    w.sh("git lfs install --local; git lfs track '*.bin'; echo large >data.bin; git add -A; git commit -qm 'by a person'");
    w.dispatch();
    w.await_pause("a", 1);
    w.commit("data.bin", "theirs\n");
    resume(&w);
    w.fleetlane(&["run"], 0);
    assert!(w.events().contains("data.bin has conflict markers"), "{}", w.events());
    assert_pointer(&w, "main", "data.bin");
    assert_eq!(w.sh("cat data.bin"), "both");
}
