//! An objective becomes checked drafts, or an answer, or nothing.

use serde_json::json;

use crate::planners::{OBJECTIVE, PARENT, Planning, plain, plan_of, planners, shaped, snapshot};
use crate::support::{Steps, has, lacks, world};

#[test]
fn a_plan_is_drafts_under_one_parent_until_one_command_approves_it() {
    let w = planners();
    w.commit("AGENTS.md", "THE-RULE\n");
    w.shape(&[shaped("b", json!({"needs": ["a"], "priority": 1})), plain("a")]);
    snapshot("tree", &w.fleetlane(&["plan", OBJECTIVE], 0).stdout);
    snapshot("shape_prompt", &w.prompt("", "shaper"));
    snapshot("premise_prompt", &w.prompt("b", "premise"));
    let b = w.exported("b");
    assert_eq!(json!([b["status"], b["parent"], b["needs"], b["writes"]]), json!(["draft", PARENT, ["a"], ["b.txt"]]));

    w.try_fleetlane(&["run"]);
    w.fleetlane(&["dispatch", "a"], 3);
    assert!(w.started().is_empty());

    w.fleetlane(&["queue", PARENT], 0);
    w.fleetlane(&["run"], 0);
    assert_eq!(w.landed(), ["a", "b"]);
    assert_eq!(w.status(PARENT), "done");
    has(&w.prompt("a", 1), &[OBJECTIVE, "GOAL-a"]);
}

#[test]
fn an_invalid_plan_goes_back_once_with_its_errors_and_twice_stores_nothing() {
    let w = planners();
    let one = |changes| plan_of(&[shaped("a", changes)]);
    let cases = [
        ("Here is my plan.".to_owned(), "does not end with a JSON object"),
        (r#"{"tasks": [{"id": "a"}]}"#.to_owned(), "task 1 (a): it has no criteria"),
        (one(json!({"criteria": "one"})), "expected a sequence"),
        (one(json!({"writes": ["src/[a"]})), "src/[a"),
        (one(json!({"writes": ["../up"]})), "../up"),
        (one(json!({"needs": ["ghost"]})), "a needs ghost"),
        (plan_of(&[plain("a"), plain("A")]), "used twice"),
        (plan_of(&[shaped("a", json!({"qa": true})), plain("a-qa")]), "follow-up"),
        (plan_of(&[shaped("a", json!({"needs": ["b"]})), shaped("b", json!({"needs": ["a"]}))]), "wait for each other"),
    ];
    for (answer, error) in &cases {
        let before = w.shapers();
        w.answers("", [answer, answer]);
        has(&w.fleetlane(&["plan", OBJECTIVE], 1).stderr, &["nothing was stored", error]);
        has(&w.prompt("", "shaper"), &[answer, error]);
        assert_eq!((w.shapers() - before, w.ids().len()), (2, 0), "{answer}");
    }
    w.answers("", [&cases[5].0, &one(json!({}))]);
    w.fleetlane(&["plan", OBJECTIVE], 0);
    assert_eq!(w.ids(), ["a"]);
}

#[test]
fn a_question_gets_an_answer_and_no_task() {
    let w = planners();
    w.answers("", [r#"{"answer": "Three \u001b[2Jlines.", "tasks": []}"#; 2]);
    let said = w.fleetlane(&["plan", "how long is the README?"], 0).stdout;
    has(&said, &["Three ", "lines."]);
    lacks(&said, &["queue", "\u{1b}"]);
    assert!(w.ids().is_empty() && w.log("premise").is_empty());
}

#[test]
fn what_cannot_be_planned_says_why() {
    has(&world("").fleetlane(&["plan", OBJECTIVE], 2).stderr, &["[roles.shaper]"]);
    let w = planners();
    has(&w.fleetlane(&["plan", "oauth"], 2).stderr, &["no file oauth", "--rework"]);
    w.reviewer("shaper", "echo OUT-OF-ORDER >&2; exit 7");
    has(&w.fleetlane(&["plan", OBJECTIVE], 1).stderr, &["no answer", "OUT-OF-ORDER"]);
    assert!(w.ids().is_empty());
}

#[test]
fn without_a_premise_pass_a_task_stays_a_draft_until_a_person_acts() {
    let w = planners();
    w.shape(&["edited", "overruled", "reworked", "sound"].map(plain));
    w.reviewer("premise", "case $T in sound) pass;; overruled) echo Hm;; *) block NO-SUCH-FILE;; esac");
    snapshot("tree_with_doubts", &w.fleetlane(&["plan", OBJECTIVE], 0).stdout);
    w.fleetlane(&["queue", PARENT], 3);
    w.fleetlane(&["queue", "edited", "overruled", "--as-is"], 3);
    w.fleetlane(&["run"], 3);
    assert_eq!(w.started(), ["sound"]);

    w.fleetlane(&["edit", "edited", "--goal", "What is true."], 0);
    w.fleetlane(&["decide", "overruled", "overrule", "--why", "I LOOKED"], 0);
    has(&w.show("overruled").to_string(), &["I LOOKED"]);
    w.reviewer("premise", "pass");
    w.shape(&[shaped("other", json!({"writes": ["reworked.txt"]}))]);
    w.fleetlane(&["plan", "--rework", "reworked"], 0);
    has(&w.prompt("reworked", "shaper"), &["NO-SUCH-FILE"]);
    w.fleetlane(&["queue", PARENT], 0);
    w.fleetlane(&["run"], 0);
    assert_eq!((w.landed().len(), w.status(PARENT)), (4, "done".to_owned()));
}

#[test]
fn tasks_of_one_plan_are_no_twins() {
    let w = planners();
    w.shape(&["a", "b"].map(|id| shaped(id, json!({"title": "Write a file"}))));
    w.fleetlane(&["plan", OBJECTIVE], 0);
    w.fleetlane(&["queue", PARENT], 0);
    assert_eq!(w.json(&["ready"])["tasks"].as_array().unwrap().len(), 2);
}

#[test]
fn a_shaper_sets_no_check_or_role_and_what_it_writes_reaches_nothing() {
    let w = planners();
    let base = w.git("rev-parse main");
    let bold = json!({"checks": ["false"], "role": "first", "workflow": "qa", "status": "queued", "parent": "x"});
    let scribble = "echo x >left; echo x >README.md; git commit -qam x; git branch mine; fleetlane add 'sneak in'";
    w.answers(&format!("({scribble}) >&2"), [plan_of(&[shaped("a", bold)]).as_str(); 2]);
    w.reviewer("premise", "if [ -e left ] || ! grep -q three README.md; then block dirty; else pass; fi");
    w.fleetlane(&["plan", OBJECTIVE], 0);
    let a = w.exported("a");
    assert_eq!(json!([a["checks"], a["role"], a["workflow"], a["status"]]), json!([[], null, null, "draft"]));
    assert_eq!(
        (w.git("rev-parse main"), w.git("branch --list mine"), w.ids()),
        (base, String::new(), vec!["a".into()])
    );

    w.fleetlane(&["queue", "a"], 0);
    w.fleetlane(&["run"], 0);
    assert_eq!(w.git("diff --name-only main~ main"), "a.txt");
    has(&w.prompt("a", 1), &[OBJECTIVE]);
}
