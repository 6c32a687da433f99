//! Files as people save them read like clean ones, or are refused whole with the line and the cause.

use serde_json::json;

use crate::beads::bead;
use crate::planners::Planning;
use crate::support::{has, world, write};

const WAYS_TO_SAVE: [fn(&str) -> String; 4] = [
    |text| text.replace('\n', "\r\n"),
    |text| format!("\u{feff}{text}"),
    |text| format!("\n{}\n", text.replace('\n', " \n\n")),
    |text| text.trim_end().to_owned(),
];

#[test]
fn a_beads_file_reads_the_same_however_it_was_saved() {
    let w = world("");
    let late = bead("late", json!({"created_at": "2027-01-02T08:00:00.123456-05:00"}));
    let clean = format!("{late}\n{}\n", bead("early", json!({"created_at": "2027-01-02 12:00:00"})));
    write(w.root.join("beads"), &clean);
    w.fleetlane(&["import", "beads", "../beads", "--queue"], 0);
    assert_eq!(w.json(&["ready"])["tasks"][0]["id"], "early");
    for save in WAYS_TO_SAVE {
        write(w.root.join("beads"), save(&clean));
        assert_eq!(w.json(&["import", "beads", "../beads"])["unchanged"], 2);
    }
}

#[test]
fn a_broken_beads_file_is_refused_whole() {
    let w = world("");
    let huge = bead("huge", json!({"description": "x".repeat(1 << 20)})).to_string();
    let cases: [(&[u8], &str); 5] = [
        (br#"{"id": "cut", "title": "sho"#, "EOF"),
        (b"<<<<<<< HEAD", "merge conflict"),
        (b"[]", "not a JSON object"),
        (b"{\"title\": \"caf\xe9\"}", "UTF-8"),
        (huge.as_bytes(), "1 MiB"),
    ];
    for (line, cause) in cases {
        write(w.root.join("beads"), [format!("{}\n\n", bead("good", json!({}))).as_bytes(), line].concat());
        has(&w.fleetlane(&["import", "beads", "../beads"], 2).stderr, &["nothing was imported", "line 3", cause]);
    }
    assert!(w.ids().is_empty());
}

#[test]
fn tasks_workflows_and_the_configuration_read_the_same_however_they_were_saved() {
    let w = world("");
    let files = [
        ("../a.md", "---\nworkflow: audit\nticket: #12\n---\n# Audit it\n## Acceptance\n- It holds.\n".to_owned()),
        (".fleetlane/workflows/audit.md", "---\nuntil: reported\n---\n## Instructions\nLook at {id}.\n".to_owned()),
        ("fleetlane.toml", w.read("repo/fleetlane.toml")),
    ];
    let mut read = Vec::new();
    for save in [str::to_owned as fn(&str) -> String].into_iter().chain(WAYS_TO_SAVE) {
        files.iter().for_each(|(path, text)| write(w.repo.join(path), save(text)));
        w.fleetlane(&["add", "../a.md"], 0);
        read.push(w.show("a"));
    }
    has(&read[0].to_string(), &["Look at a.", "#12"]);
    read.dedup();
    assert_eq!(read.len(), 1, "{read:#?}");
}

#[test]
fn a_broken_workflow_refuses_the_batch_that_names_it() {
    let w = world("");
    w.task("a", "", "");
    w.task("b", "workflow: audit", "");
    has(&w.fleetlane(&["add", "../tasks"], 2).stderr, &["no workflow audit"]);
    write(w.repo.join(".fleetlane/workflows/audit.md"), "---\nuntil: soon\n---\nLook.\n");
    has(&w.fleetlane(&["add", "../tasks"], 2).stderr, &["audit.md", "line 2", "soon"]);
    assert!(w.ids().is_empty());
}

#[test]
fn a_finished_parent_takes_no_new_child() {
    let w = world("");
    ["done", "cancelled", "loose"].into_iter().for_each(|id| w.task(id, "", ""));
    w.task("old", "parent: done", "");
    w.add();
    w.fleetlane(&["decide", "done", "done", "--why", "by hand"], 0);
    w.fleetlane(&["cancel", "cancelled"], 0);
    let before = w.json(&["export"]);
    has(&w.fleetlane(&["add", "a late child", "--parent", "done"], 2).stderr, &["done is done", "late-child"]);
    has(&w.fleetlane(&["edit", "loose", "--parent", "cancelled"], 2).stderr, &["fleetlane queue cancelled"]);
    assert_eq!(w.json(&["export"]), before);
    w.fleetlane(&["edit", "old", "--priority", "0"], 0);
}

#[test]
fn a_dry_run_of_drafts_names_queue() {
    let w = world("");
    w.fleetlane(&["add", "do something", "--draft"], 0);
    has(&w.fleetlane(&["run", "--dry-run"], 0).stdout, &["fleetlane queue"]);
}
