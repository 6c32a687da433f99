//! From an objective to merged and tried code, with one CLI in every role.

use fleetlane_testkit::{Model, Step, World, for_both};
use serde_json::{Value, json};

use super::sealed;

for_both!(a_plan_is_checked_approved_built_and_tried, an_invalid_plan_goes_back_once, a_question_is_answered);

fn planners(agent: &str) -> (World, Model) {
    let (w, model) = sealed();
    let role = |name| format!("roles.{name} = {{ agent = '{agent}', model = '{name}' }}\n");
    w.configure(&format!("reviewers = []\n{}", ["shaper", "premise", "builder", "qa"].map(role).concat()));
    (w, model)
}

fn shaped(id: &str, needs: &[&str], qa: bool) -> Value {
    json!({"id": id, "title": format!("Write {id}"), "goal": format!("GOAL-{id}"), "criteria": ["It is there."],
           "writes": [format!("{id}.txt")], "needs": needs, "priority": null, "qa": qa})
}

fn a_plan_is_checked_approved_built_and_tried(agent: &str) {
    let (w, model) = planners(agent);
    w.commit("code.txt", "THE-CODE\n");
    let scribbles = [format!("touch {}/written", w.root.display()), "touch written".to_owned()];
    let look = || ["cat code.txt".to_owned()].into_iter().chain(scribbles.clone()).map(Step::run);
    let plan = json!({"answer": null, "tasks": [shaped("a", &[], false), shaped("b", &["a"], true)]});
    model.script("shaper", look().chain([Step::run("ls -i written"), Step::Verdict(plan)]));
    model.script("premise", look().chain([Step::pass()]));
    model.script("builder", [Step::run(r#"echo made >"$FLEETLANE_TASK.txt""#)]);
    // Codex's login shell resets `PATH`.
    let report = ["tick 1 --evidence \"b.txt says $(cat b.txt)\"", "release done"];
    model.script("qa", report.map(|arguments| Step::run(format!("{} {arguments}", w.binary.display()))));

    let planned = w.json(&["plan", "write two files"]);
    assert_eq!(planned["next_action"], "fleetlane queue write-two-files");
    assert!(planned["usage"]["output_tokens"].as_u64().unwrap() > 0);
    assert!(["a", "b"].iter().all(|id| w.json(&["show", id])["premise"]["verdict"] == "pass"));
    assert!(["shaper", "premise"].iter().all(|role| model.saw(role).contains("THE-CODE")));
    assert!(model.saw("shaper").contains("Globs from the repository's root"), "the schema reaches the model");
    assert!(model.saw("shaper").contains("No such file"), "the shaper looks for what it tried to write");
    assert_eq!(w.sh(r#"find "$W" -name written"#), "");
    assert!(model.requests("builder").is_empty());

    w.fleetlane(&["queue", "write-two-files"], 0);
    w.fleetlane(&["run"], 0);
    assert_eq!(w.landed(), ["a", "b"]);
    let tried = w.lane("b-qa");
    assert!(tried["state"] == "reported" && tried.to_string().contains("b.txt says made"), "{tried:#}");
    assert!(model.saw("qa").contains("tick N --evidence"));
    assert_eq!(w.json(&["show", "write-two-files"])["status"], "done");
}

fn an_invalid_plan_goes_back_once(agent: &str) {
    let (w, model) = planners(agent);
    model.script("shaper", [Step::Verdict(json!({"answer": null, "tasks": [shaped("a", &["ghost"], false)]}))]);
    assert!(w.fleetlane(&["plan", "write a file"], 1).stderr.contains("twice"));
    assert!(model.saw("shaper").contains("a needs ghost"));

    model.script("shaper", [Step::say("I would rather not.")]);
    assert!(w.fleetlane(&["plan", "write a file"], 1).stderr.contains("twice"));
    assert_eq!(w.json(&["status"])["tasks"], json!([]));
}

fn a_question_is_answered(agent: &str) {
    let (w, model) = planners(agent);
    model.script("shaper", [Step::Verdict(json!({"answer": "It has three lines.", "tasks": []}))]);
    assert!(w.fleetlane(&["plan", "how long is the README?"], 0).stdout.contains("It has three lines."));
    assert_eq!(w.json(&["status"])["tasks"], json!([]));
}
