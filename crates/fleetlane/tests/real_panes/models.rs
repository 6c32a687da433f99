//! A model that does not exist is named with its role, and spends no attempt.

use fleetlane_testkit::Step;

use crate::support::{Panes, fleet};

#[track_caller]
fn assert_named(w: &Panes, model: &str, role: &str, attempts: u32) {
    let output = w.run(3).stdout;
    let (lane, words) = (w.lane("a"), format!("cannot use the model \"{model}\": change [roles.{role}]"));
    assert!(lane["holds"][0]["reason"].as_str().is_some_and(|reason| reason.contains(&words)), "{output}");
    assert_eq!(lane["attempts"], attempts);
}

#[test]
fn a_workers_wrong_model_is_named_and_can_be_corrected() {
    for (agent, runner) in [("claude", "process"), ("claude", "tmux"), ("codex", "process"), ("codex", "tmux")] {
        let role = |model: &str| format!("agent = '{agent}', runner = '{runner}', model = '{model}'");
        let (mut w, model) = fleet(&role("bilder"));
        // In a pane, Claude would first ask whether to use a key.
        let key = w.env.remove("ANTHROPIC_API_KEY").unwrap();
        w.env.insert("ANTHROPIC_AUTH_TOKEN".into(), key);
        w.task("a", "", "");
        assert_named(&w, "bilder", "builder", 0);

        model.script("builder", [Step::run("echo a >a.txt")]);
        w.configure(&format!("roles.builder = {{ {} }}", role("builder")));
        w.fleetlane(&["retry", "a"], 0);
        w.await_merge("a");
        assert!(model.saw("builder").contains("GOAL-a") && w.lane("a")["attempts"] == 1, "{agent} in {runner}");
    }
}

#[test]
fn opencode_names_a_model_that_it_does_not_know() {
    let role = "agent = 'opencode', model = 'scripted/bilder'";
    let (w, _model) = fleet(role);
    w.task("a", "", "");
    assert_named(&w, "scripted/bilder", "builder", 0);

    let (w, _model) = fleet(role);
    w.configure(&format!("reviewers = 'third'\nroles.third = {{ {role} }}"));
    w.task("a", "", "echo a >a.txt");
    assert_named(&w, "scripted/bilder", "third", 1);
}
