//! A clear error, and the repository as it was.

use crate::support::{Contained, contained};
use crate::{WORKER, containers};

#[track_caller]
fn assert_refused(w: &Contained, words: &str) {
    let ran = w.try_fleetlane(&["dispatch"]);
    assert!(ran.code > Some(1) && (ran.stdout + &ran.stderr).contains(words), "{:?}", w.try_fleetlane(&["dispatch"]));
    assert!(w.lane("a").is_null() && w.try_fleetlane(&["doctor"]).stdout.contains(words));
}

#[test]
fn a_missing_image_or_engine_is_named_before_any_claim() {
    let mut w = contained("runner = 'container'\nimage = 'localhost/absent:1'", "");
    w.task("a", "work");
    w.add();
    assert_refused(&w, "podman has no image localhost/absent:1");
    w.sh("mkdir ../bin; ln -s $(command -v git) ../bin");
    let path = w.root.join("bin").display().to_string();
    w.env.insert("PATH".into(), path);
    assert_refused(&w, "there is no podman or docker");
}

#[test]
fn a_filter_that_would_run_a_lanes_script_on_the_host_is_refused() {
    let w = contained(WORKER, "");
    w.task("a", "work");
    w.add();
    w.git("config filter.tidy.clean 'sh tidy.sh'");
    assert_refused(&w, "git config filter.tidy.clean ''");
}

#[test]
fn what_an_image_lacks_is_named_and_spends_no_attempt() {
    for (role, words) in [
        ("image = 'localhost/gitless:1'", "has no git"),
        ("image = 'localhost/least:1'\nagent = 'claude'", "has no claude"),
    ] {
        let w = contained(&format!("runner = 'container'\n{role}"), "");
        w.task("a", "work");
        w.run(3);
        w.assert_held("a", words, 0);
        assert_eq!(containers(&w), "");
    }
}

/// No worker commits, so nothing but the last result could reach the repository.
#[track_caller]
fn assert_result_refused(w: &Contained, script: &str, words: &str) {
    w.task("a", script);
    let objects = || w.git("cat-file --batch-all-objects --batch-check");
    let before = objects();
    w.run(3);
    w.assert_held("a", words, 1);
    assert_eq!(
        (objects(), w.git("rev-parse fleetlane/a"), containers(w)),
        (before, w.git("rev-parse main"), String::new())
    );
}

#[test]
fn an_oversized_result_is_refused_packed_or_unpacked() {
    let same_file_often = "head -c 100000 /dev/zero >0; for n in $(seq 30); do cp 0 $n; done";
    for script in ["head -c 2000000 /dev/urandom >big", same_file_often] {
        let w = contained(&format!("{WORKER}container.max_result = '1MiB'"), "limits.attempts = 1");
        assert_result_refused(&w, script, "larger than 1.0 MiB");
    }
}

#[test]
fn a_corrupt_result_is_refused() {
    // Git trusts its own objects, so it packs a commit that has no author.
    let script = r#"echo a >a.txt; git add a.txt
        git update-ref HEAD $(echo "tree $(git write-tree)
parent $(git rev-parse HEAD)
committer a <a@b> 1 +0000

broken" | git hash-object -w -t commit --literally --stdin)"#;
    assert_result_refused(&contained(WORKER, "limits.attempts = 1"), script, "it is corrupt");
}
