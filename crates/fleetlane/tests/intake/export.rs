//! `export`, and then `import fleetlane`, gives the same graph.

use serde_json::json;

use crate::planners::{OBJECTIVE, Planning, plain, planners};
use crate::support::{Steps, each, has, world, write};

#[test]
fn a_graph_comes_back_with_all_that_was_decided_about_it() {
    let w = planners();
    w.task("epic", "", "");
    w.task("merged", "parent: epic\nqa: true", "work");
    w.task("dropped", "parent: epic", "");
    w.task("waiver", "needs: dropped\nticket: '#1'\nchecks: 'true'\nqa: true", "");
    w.task("twin", "ticket: '#2'", "");
    w.task("twin-apart", "ticket: '#2'", "");
    w.task("twin-waits", "ticket: '#2'", "");
    w.add();
    w.fleetlane(&["dispatch", "merged"], 0);
    w.fleetlane(&["wait", "merged"], 0);
    w.fleetlane(&["cancel", "dropped"], 0);
    w.fleetlane(&["decide", "waiver", "go-on", "--why", "not needed"], 0);
    w.fleetlane(&["queue", "twin-apart", "--distinct"], 0);
    w.shape(&[plain("doubted")]);
    w.reviewer("premise", "block UNTRUE");
    w.fleetlane(&["plan", OBJECTIVE], 0);
    let file = w.fleetlane(&["export"], 0).stdout;

    let (queued, drafts) = (world(""), world(""));
    write(queued.root.join("graph"), &file);
    for added in [10, 0] {
        assert_eq!(queued.json(&["import", "fleetlane", "../graph", "--queue"])["added"], added);
        assert_eq!(queued.fleetlane(&["export"], 0).stdout, file);
    }
    let ready = each(&queued.json(&["ready"])["tasks"], "id");
    assert_eq!(ready, each(&w.json(&["ready"])["tasks"], "id"));
    assert!(
        ready.contains(&json!("waiver"))
            && ready.contains(&json!("twin-apart"))
            && !ready.contains(&json!("twin-waits"))
    );
    queued.fleetlane(&["queue", "doubted"], 3);

    write(drafts.root.join("graph"), &file);
    drafts.fleetlane(&["import", "fleetlane", "../graph"], 0);
    assert_eq!(
        ["merged", "dropped", "waiver", "merged-qa"].map(|id| drafts.status(id)),
        ["done", "cancelled", "draft", "draft"]
    );
}

#[test]
fn an_old_export_does_not_bring_back_what_was_finished_since() {
    let w = world("reviewers = []");
    w.task("a", "", "work");
    w.task("b", "", "");
    w.add();
    write(w.root.join("graph"), w.fleetlane(&["export"], 0).stdout);
    w.fleetlane(&["run", "a"], 0);
    w.fleetlane(&["cancel", "b"], 0);
    w.fleetlane(&["import", "fleetlane", "../graph", "--queue"], 0);
    assert_eq!(["a", "b"].map(|id| w.status(id)), ["done", "cancelled"]);
}

#[test]
fn an_old_export_does_not_undo_an_edit_and_a_new_one_carries_it_to_another_store() {
    let (w, other) = (world(""), world(""));
    w.task("a", "qa: true", "");
    w.add();
    let file = w.root.join("graph");
    let import = ["import", "fleetlane", file.to_str().unwrap(), "--queue"];
    for goal in ["First.", "Second."] {
        w.fleetlane(&["edit", "a", "--goal", goal], 0);
        write(&file, w.fleetlane(&["export"], 0).stdout);
        other.fleetlane(&import, 0);
        assert_eq!(other.exported("a")["goal"], goal);
    }
    assert_eq!(w.json(&import)["unchanged"], 2);

    w.fleetlane(&["edit", "a", "--goal", "Third."], 0);
    let edited = w.json(&["export"]);
    assert_eq!(w.json(&import)["kept"], json!(["a", "a-qa"]));
    assert_eq!(w.json(&["export"]), edited);
}

#[test]
fn a_file_of_another_format_is_refused_with_the_command_that_reads_it() {
    let (from, w) = (world(""), world(""));
    from.fleetlane(&["add", "do something"], 0);
    let own = from.fleetlane(&["export"], 0).stdout;
    let cases = [
        ("beads", own.as_str(), "import fleetlane"),
        ("fleetlane", r#"{"id": "bd-1", "title": "A bead"}"#, "import beads"),
        ("fleetlane", r#"{"format": 99}"#, "newer Fleetlane"),
        ("fleetlane", &own.replace(r#""needs":[]"#, r#""needs":["ghost"]"#), "ghost"),
    ];
    for (format, file, cause) in cases {
        write(w.root.join("file"), file);
        has(&w.fleetlane(&["import", format, "../file"], 2).stderr, &["line 1", cause]);
    }
    assert!(w.ids().is_empty());
}
