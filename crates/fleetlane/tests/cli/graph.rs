//! `graph`, in both its languages.

use crate::support::*;

fn drawn() -> World {
    let w = world("");
    w.task("first", "", "");
    w.task("gone", "", "");
    w.task("part", "parent: top\nneeds: first", "");
    w.vague("top", "", "Top");
    w.add();
    w.say("cancel gone", 0);
    w
}

#[test]
fn it_draws_needs_and_parents() {
    let w = drawn();
    has(&w.say("graph", 0), &["flowchart", "t0[\"first (ready)<br>Do first\"]", "t0 --> t2", "t2 -.-> t3"]);
    has(&w.say("graph --format dot", 0), &["digraph", "\"first\" -> \"part\"\n", "\"part\" -> \"top\" [style=dotted]"]);
}

#[test]
fn it_draws_a_part_with_what_that_needs() {
    let w = drawn();
    assert_eq!(each(&w.json(&["graph", "top"])["tasks"], "id"), ["top", "part", "first"]);
    assert_eq!(each(&w.json(&["graph", "--open"])["tasks"], "id"), ["first", "part", "top"]);
}

#[test]
fn a_hostile_title_stays_text() {
    let w = world("");
    w.fleetlane(&["add", "--id", "a", "x\"] --> t9 <img> %%{init}%% `b` &lt; \x1b[2J \\"], 0);
    let mermaid = w.say("graph", 0);
    let label = mermaid.split_once("<br>").unwrap().1.lines().next().unwrap().strip_suffix("\"]:::ready").unwrap();
    lacks(label, &["\"", "<", ">", "%", "`", "&", "\x1b"]);
    has(&w.say("graph --format dot", 0), &[r#"\nx\"] --> t9"#, r#"&amp;lt; ␛[2J \\", fillcolor"#]);
}
