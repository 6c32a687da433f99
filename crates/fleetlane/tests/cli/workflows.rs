//! Workflows: what supplies a task's Instructions, its Output and its release step.

use crate::support::*;

fn workflow(w: &World, name: &str, text: &str) {
    write(w.repo.join(format!(".fleetlane/workflows/{name}.md")), text);
}

#[test]
fn a_project_adds_and_overrides_workflows() {
    let w = world(NO_GATES);
    workflow(&w, "change", "## Instructions\nOUR-WAY for {id}.\n");
    workflow(&w, "audit", "---\nuntil: reported\n---\n## Instructions\nAUDIT {title}.\n## Output\nA-LIST\n");
    w.task("plain", "", "work");
    w.task("look", "workflow: audit", REPORT);
    w.run(0);
    has(&w.prompt("plain", 1), &["OUR-WAY for plain.", "Commits on this branch", "release done"]);
    has(&w.prompt("look", 1), &["AUDIT Do look.", "A-LIST", "tick N"]);
    assert_eq!(w.lane("look")["state"], "reported");
    assert_eq!(w.landed(), ["plain"]);
}

#[test]
fn a_tasks_own_instructions_still_end_with_the_release_step() {
    let w = world(NO_GATES);
    w.vague("own", "", "Own\n## Acceptance\n- It works.\n## Instructions\nMY-WAY\n## Output\nMY-RESULT");
    w.run(0);
    has(&w.say("show own", 0), &["MY-WAY", "MY-RESULT"]);
    let prompt = w.prompt("own", 1);
    has(&prompt, &["MY-RESULT"]);
    lacks(&prompt, &["smallest complete change"]);
    has(prompt.split_once("MY-WAY").unwrap().1, &["release done"]);
}

#[test]
fn an_unknown_or_malformed_workflow_refuses_the_batch() {
    let w = world("");
    workflow(&w, "broken", "---\nuntil: tomorrow\n---\nText\n");
    w.task("fine", "", "");
    let cases: [(_, &[_]); 3] = [
        ("nope", &["a.md", "there is no workflow nope", ".fleetlane/workflows/nope.md"]),
        ("broken", &[".fleetlane/workflows/broken.md", "line 2", "tomorrow"]),
        ("../../README", &["no workflow", "use change, qa or sign-off"]),
    ];
    for (name, parts) in cases {
        w.task("a", &format!("workflow: {name}"), "");
        let said = w.say("add ../tasks", 2);
        has(&said, parts);
        lacks(&said, &["write .fleetlane/workflows/../"]);
    }
    assert!(each(&w.json(&["status"])["tasks"], "id").is_empty());
}

#[test]
fn a_workflow_that_breaks_during_a_run_stops_only_new_claims() {
    let w = world(NO_GATES);
    w.task("a", "", "signal began; await go; work");
    w.task("b", "needs: a", "work");
    w.add();
    let run = w.spawn(&["run"]);
    w.await_signal("began");
    workflow(&w, "change", "---\nuntil: tomorrow\n---\n");
    w.signal("go");
    assert_eq!(exit_code(run), Some(3));
    has(&w.read("spawned"), &["change.md: line 2"]);
    assert_eq!(w.landed(), ["a"]);
}

#[test]
fn criteria_are_frozen_once_a_lane_starts_and_its_bounds_are_not() {
    let w = world(NO_GATES);
    w.task("a", "writes: other.txt", "echo $N >a.txt");
    w.run(3);
    has(&w.say("edit a --criterion 'Anything goes'", 2), &["can no longer change"]);
    w.vague("a", "writes: other.txt", "Do a\n## Goal\nGOAL-a is met.\n## Acceptance\n- Anything goes");
    w.say("add ../tasks", 2);
    w.say("edit a --file ../tasks/a.md", 2);
    assert_eq!(w.json(&["show", "a"])["criteria"][0], "It works.");

    has(&w.say("edit a --writes a.txt", 0), &["fleetlane retry a"]);
    w.retry("a", &[], 0);
}
