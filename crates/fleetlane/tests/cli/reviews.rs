//! The review gate.

use serde_json::json;

use crate::support::*;

#[test]
fn reviewers_judge_the_same_range_side_by_side_and_are_recorded() {
    let w = bare_world();
    let first = json!(["sh", w.root.join("reviewer.sh"), "first"]);
    w.configure(&format!("roles.first = {{ agent = 'command', command = {first}, model = 'sharp' }}"));
    let base = w.git("rev-parse main");
    let minor = json!([{"severity": "minor", "file": "a.txt", "line": 1, "text": "A nit"}]);
    let look = r#"signal $1; await first; await second; echo $FLEETLANE_BASE $(git rev-parse HEAD) >"$W/saw-$1""#;
    w.reviewer("first", &format!("{look}; echo thinking; echo '{}'", json!({"verdict": "pass", "findings": minor})));
    w.reviewer("second", &format!("{look}; pass"));
    w.task("a", "", "work");
    w.run(0);

    let lane = w.lane("a");
    let head = text(&lane["head_sha"]);
    for name in ["first", "second"] {
        assert_eq!(w.read(&format!("saw-{name}")), format!("{base} {head}\n"));
        has(&w.prompt("a", name), &["GOAL-a", "It works.", &format!("git diff {base}...{head}")]);
    }
    let review = lane["reviews"].as_array().unwrap().iter().find(|review| review["role"] == "first").unwrap();
    let recorded = ["model", "head_sha", "verdict", "findings"].map(|field| &review[field]);
    assert_eq!(json!(recorded), json!(["sharp", head, "pass", minor]));
    assert!(text(&review["at"]).parse::<jiff::Timestamp>().is_ok());
}

#[test]
fn a_reviewer_gets_the_bases_instructions_and_nothing_that_the_worker_said() {
    let w = world("");
    w.commit("AGENTS.md", "BASE-RULE\n");
    w.commit("src/AGENTS.md", "FOLDER-RULE\n");
    let script = "echo LANE-RULE >AGENTS.md; echo >src/a; git add -A; git commit -qm MY-MESSAGE
        echo MY-SUMMARY; fleetlane release done --note MY-NOTE";
    w.task("a", "writes: [AGENTS.md, src]", script);
    w.reviewer("first", r#"fleetlane pull >"$W/reach"; fleetlane show a >>"$W/reach"; env >>"$W/reach"; pass"#);
    w.run(0);

    has(&w.prompt("a", "first"), &["BASE-RULE", "FOLDER-RULE"]);
    for seen in [w.prompt("a", "first"), w.read("reach")] {
        lacks(&seen, &["LANE-RULE", "MY-MESSAGE", "MY-SUMMARY", "MY-NOTE"]);
    }
    assert_eq!(w.lane("a")["report"]["note"], "MY-NOTE");
}

#[test]
fn nothing_that_a_reviewer_changes_is_seen_by_another_or_lands() {
    let w = world("limits.reviews = 1");
    let meddle = r#"test -z "$(git status --short)" && test $(git rev-parse HEAD) = $FLEETLANE_HEAD || exit 1
        echo meddled >a.txt; save; git update-ref refs/heads/fleetlane/a HEAD; echo >litter; pass"#;
    w.reviewer("first", meddle);
    w.reviewer("second", meddle);
    w.task("a", "", "work");
    w.run(0);
    assert_eq!(w.git("show main:a.txt"), "a");
    assert_eq!([w.log("first").len(), w.log("second").len()], [1, 1]);
}

#[test]
fn with_no_reviewers_the_output_says_unreviewed() {
    let w = world("reviewers = []");
    w.task("a", "", "work");
    has(&w.run(0).stdout, &["unreviewed"]);
    has(&w.fleetlane(&["show", "a"], 0).stdout, &["unreviewed"]);
    has(&w.fleetlane(&["status"], 0).stdout, &["unreviewed"]);
}

#[test]
fn a_finding_goes_back_spends_no_attempt_and_the_fix_voids_every_review() {
    let w = world(ONE_ATTEMPT);
    w.reviewer("first", "if grep -q 2 a.txt; then pass; else block OFF-BY-ONE; fi");
    w.task("a", "", "echo $N >a.txt");
    w.run(0);

    has(&w.prompt("a", 2), &["OFF-BY-ONE", "a.txt", "verify", "dispute"]);
    let lane = w.lane("a");
    assert_eq!(lane["attempts"], 1);
    // The second reviewer had passed the old diff.
    assert_eq!(w.log("second").len(), 2);
    assert_eq!(lane["head_sha"], w.log("second")[1].1);
    lacks(&w.prompt("a", "first"), &["OFF-BY-ONE"]);
}

#[test]
fn a_fail_or_any_blocking_finding_holds_the_lane_after_its_rounds() {
    let w = world("limits.review_rounds = 3");
    let script = r#"if [ $T = bare ]; then echo '{"verdict":"fail","findings":[]}'
        else block WRONG | sed s/fail/pass/; fi"#;
    w.reviewer("second", script);
    w.task("bare", "", "echo $N >bare.txt");
    w.task("torn", "", "echo $N >torn.txt");
    w.run(3);

    has(&w.held("bare"), &["second"]);
    has(&w.held("torn"), &["WRONG"]);
    assert_eq!([w.workers("bare"), w.workers("torn")], [3, 3]);
    assert!(w.landed().is_empty());
}

#[test]
fn an_unchanged_diff_gets_no_second_chance_with_its_reviewer() {
    let w = world("");
    w.reviewer("first", r#"if mkdir "$W/once"; then block WRONG; else pass; fi"#);
    w.task("a", "", "work; git commit -q --allow-empty -m 'Look again'");
    w.run(3);
    has(&w.held("a"), &["WRONG"]);
}

#[test]
fn a_worker_can_dispute_a_finding_to_the_operator() {
    let w = world("");
    w.reviewer("first", "block WRONG");
    w.task("a", "", "if [ $N = 1 ]; then work; else fleetlane release blocked --note 'It is right'; fi");
    w.run(3);
    has(&w.held("a"), &["It is right"]);
    has(&w.fleetlane(&["show", "a"], 0).stdout, &["WRONG", "It is right"]);

    w.reviewer("first", "pass");
    w.retry("a", &["--gates-only"], 0);
    assert_eq!(w.workers("a"), 2);
}

#[test]
fn no_valid_verdict_is_tried_once_more_and_then_holds_the_lane() {
    let w = world("reviewers = ['first']");
    let answers = [
        ("silent", "true"),
        ("prose", "echo Looks good: pass"),
        ("crashed", "pass; exit 1"),
        ("not-last", "pass; echo but wait"),
        ("unknown", r#"echo '{"verdict":"maybe","findings":[]}'"#),
        ("severity", "block X | sed 's/fail/pass/; s/blocking/fatal/'"),
    ];
    for (id, answer) in answers.into_iter().chain([("late", r#"mkdir "$W/once" || pass"#)]) {
        w.task(id, "", "work");
        write(w.root.join("answers").join(id), answer);
    }
    w.reviewer("first", r#". "$W/answers/$T""#);
    w.run(3);

    assert_eq!(w.landed(), ["late"]);
    for (id, _) in answers {
        has(&w.held(id), &["first"]);
        assert_eq!(w.log("first").iter().filter(|(task, _)| task == id).count(), 2, "{id}");
        assert_eq!((w.workers(id), &w.lane(id)["reviews"]), (1, &json!([])), "{id}");
    }
    w.reviewer("first", "pass");
    w.retry("silent", &[], 0);
    assert_eq!(w.workers("silent"), 1);
}

/// The first reviewer has passed the task `a`, and the second gave no verdict. It will pass the next time.
fn half_reviewed(script: &str) -> World {
    let w = world("");
    w.commit("long.txt", "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
    w.reviewer("second", "true");
    w.task("a", "", script);
    w.run(3);
    w.reviewer("second", "pass");
    w
}

#[test]
fn a_new_base_under_an_identical_patch_keeps_the_reviews() {
    let w = half_reviewed("echo 10 >>long.txt");
    w.commit("long.txt", "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n");
    w.sh("git rebase -q main fleetlane/a; git switch -q main");
    w.retry("a", &["--gates-only"], 0);
    assert_eq!(w.log("first").len(), 1);
    assert_eq!(w.checked("a").len(), 2);
}

#[test]
fn any_change_to_the_diff_voids_the_reviews() {
    for change in ["echo '  a' >a.txt", "chmod +x a.txt", r"printf '\0two' >binary"] {
        let w = half_reviewed(r"echo a >a.txt; printf '\0one' >binary");
        w.sh(&format!("git switch -q fleetlane/a; {change}; git commit -qam Change; git switch -q main"));
        w.retry("a", &["--gates-only"], 0);
        assert_eq!(w.log("first").len(), 2, "{change}");
    }
}

#[test]
fn a_commit_that_arrives_during_the_reviews_passes_every_gate_itself() {
    let w = world("");
    w.reviewer("first", "signal reviewing; await go; pass");
    w.task("a", "", "work");
    w.start();
    w.await_signal("reviewing");
    let late = w.sh(r#"cd "$W"; git clone -q -b fleetlane/a repo clone; cd clone; echo late >a.txt; git commit -qam Late
        git -C ../repo fetch -q ../clone; git -C ../repo update-ref refs/heads/fleetlane/a FETCH_HEAD; git rev-parse HEAD"#);
    w.signal("go");
    w.settle(0);

    assert_eq!(w.git("show main:a.txt"), "late");
    for kind in ["check", "first", "second"] {
        assert!(w.log(kind).contains(&("a".to_owned(), late.clone())), "{kind}");
    }
}
