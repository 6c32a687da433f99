//! A beads backlog comes in whole, or what does not is counted.

use serde_json::{Value, json};

use crate::planners::{Planning, snapshot};
use crate::support::{Steps, World, has, world, write};

/// An open task, with the keys of `changes` replaced.
pub fn bead(id: &str, changes: Value) -> Value {
    let mut bead = json!({"id": id, "title": format!("Do {id}"), "status": "open", "issue_type": "task",
                          "acceptance_criteria": "- It works."});
    bead.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    bead
}

fn linked(id: &str, edges: &[(&str, &str)]) -> Value {
    let edges: Vec<_> = edges.iter().map(|(kind, to)| json!({"depends_on_id": to, "type": kind})).collect();
    bead(id, json!({"dependencies": edges}))
}

fn sum(counts: &Value) -> u64 {
    counts.as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum()
}

/// Every import must account for each record and each edge.
#[track_caller]
fn import(w: &World, beads: &[Value], flags: &[&str]) -> Value {
    write(w.root.join("beads"), beads.iter().map(|bead| format!("{bead}\n")).collect::<String>());
    let told = w.json(&[&["import", "beads", "../beads"], flags].concat());
    let n = |key: &str| told[key].as_u64().unwrap();
    let tasks = n("added") + n("updated") + n("unchanged") + told["kept"].as_array().unwrap().len() as u64;
    assert_eq!([tasks + sum(&told["left_out"]), n("records")], [beads.len() as u64; 2], "{told:#}");
    assert_eq!(n("edges_kept") + sum(&told["edges_as_notes"]) + n("edges_left_out"), n("edges"), "{told:#}");
    told
}

#[test]
fn each_kind_of_record_and_edge_has_its_place_or_its_count() {
    let w = world("");
    let (need, parent) = ("blocks", "parent-child");
    let beads = [
        bead("bd-1", json!({"issue_type": "epic", "acceptance_criteria": null})),
        linked("bd-1.1", &[(parent, "bd-1"), (parent, "bd-1"), ("parent_child", "closed"), (need, "closed")]),
        linked("bd-1.10", &[(need, "gone"), (need, "ghost"), (need, "external:x:y"), ("related", "bd-1")]),
        linked("x", &[(need, "y")]),
        linked("y", &[(need, "x"), (need, "y")]),
        bead("closed", json!({"status": "Closed", "updated_at": "2027-01-02T08:00:00-05:00"})),
        bead("closed", json!({"updated_at": "2027-01-02T12:00:00Z"})),
        bead("busy", json!({"status": "in_progress"})),
        bead("vague", json!({"acceptance_criteria": ""})),
        bead("gone", json!({"status": "tombstone", "dependencies": [{"depends_on_id": "x"}]})),
        bead("wisp", json!({"ephemeral": true})),
        bead("mail", json!({"issue_type": "message"})),
        json!({"_type": "memory", "key": "k"}),
        bead("a/b", json!({})),
        bead("X", json!({})),
        bead("urgent", json!({"priority": "high"})),
    ];
    import(&w, &beads, &["--queue"]);
    snapshot("imported", &w.fleetlane(&["import", "beads", "../beads", "--queue"], 0).stdout);
    let statuses = ["bd-1.1", "closed", "busy", "vague"].map(|id| w.status(id));
    assert_eq!(statuses, ["queued", "done", "draft", "draft"]);
    let child = w.exported("bd-1.1");
    assert_eq!((&child["parent"], &child["needs"]), (&json!("bd-1"), &json!(["closed"])));
    has(&w.exported("bd-1.10")["notes"].to_string(), &["ghost", "external:x:y", "related"]);
    has(&w.exported("urgent")["notes"].to_string(), &["high"]);
}

#[test]
fn a_field_of_another_type_reads_like_the_usual_one() {
    let (usual, odd) = (world(""), world(""));
    let usually = json!({"title": "404", "priority": 1, "labels": ["ui"], "acceptance_criteria": "- a\n- b",
                         "comments": [{"text": "Hm"}], "dependencies": [{"depends_on_id": "8", "type": "blocks"}]});
    let oddly = json!({"id": 7, "title": 404, "priority": 1.0, "labels": "ui", "acceptance_criteria": ["a", "b"],
                       "comments": "Hm", "dependencies": [8], "ephemeral": 0, "status": " OPEN ", "design": null});
    import(&usual, &[bead("7", usually), bead("8", json!({"priority": 3}))], &[]);
    import(&odd, &[bead("7", oddly), bead(" 8", json!({"priority": "P3", "title": "Do\n8\0"}))], &[]);
    assert_eq!(usual.json(&["export"]), odd.json(&["export"]));
}

#[test]
fn thousands_of_tangled_records_add_up() {
    const RECORDS: usize = 3000;
    let (w, mut dice) = (world(""), fastrand::Rng::with_seed(1));
    let id = |number: usize| format!("bd-{}.{}", number / 12, number % 12);
    let odd = [json!(null), json!(7), json!("soon"), json!([{}]), json!({"a": []}), json!(true)];
    let keys = ["id", "title", "priority", "status", "issue_type", "created_at", "labels", "comments", "ephemeral"];
    let (mut beads, mut edges) = (Vec::new(), 0);
    for number in 6..RECORDS + 6 {
        let kinds = ["blocks", "blocks", "parent-child", "discovered-from"];
        let targets: Vec<_> =
            (0..dice.usize(..5)).map(|_| (kinds[dice.usize(..4)], id(number + dice.usize(..12) - 6))).collect();
        edges += targets.len();
        let targets: Vec<_> = targets.iter().map(|(kind, to)| (*kind, to.as_str())).collect();
        let mut bead = linked(&id(number - usize::from(dice.usize(..20) == 0)), &targets);
        bead["status"] = json!(["open", "open", "open", "closed", "deferred", "tombstone"][dice.usize(..6)]);
        if dice.usize(..5) == 0 {
            bead[keys[dice.usize(..keys.len())]] = odd[dice.usize(..odd.len())].clone();
        }
        beads.push(bead);
    }
    let told = import(&w, &beads, &["--queue"]);
    let graph = w.json(&["export"]);
    let tasks = graph["tasks"].as_array().unwrap();
    let own = |task: &Value| task["needs"].as_array().unwrap().len() + usize::from(task["parent"].is_string());
    let stored: usize = tasks.iter().map(own).sum();
    assert_eq!(json!([told["added"], told["edges"], told["edges_kept"]]), json!([tasks.len(), edges, stored]));
    assert!(told["edges_as_notes"]["closing a cycle"].is_number(), "{told:#}");

    let again = import(&w, &beads, &["--queue"]);
    assert_eq!((&again["unchanged"], &again["edges_kept"]), (&told["added"], &told["edges_kept"]));
    assert!(w.json(&["export"]) == graph);
}

#[test]
fn importing_again_updates_and_undoes_nothing_that_was_done_here() {
    let w = world("reviewers = []");
    let ids = ["merged", "edited", "cancelled", "changed", "closed", "deleted", "adopted"];
    import(&w, &ids.map(|id| bead(id, json!({}))), &["--queue"]);
    w.fleetlane(&["run", "merged"], 0);
    w.fleetlane(&["cancel", "cancelled"], 0);
    for id in ["edited", "adopted"] {
        w.fleetlane(&["edit", id, "--goal", "Mine."], 0);
    }
    let status = |id| match id {
        "closed" => "closed",
        "deleted" | "adopted" => "tombstone",
        _ => "open",
    };
    let told =
        import(&w, &ids.map(|id| bead(id, json!({"description": "Theirs.", "status": status(id)}))), &["--queue"]);
    assert_eq!(json!([told["kept"], told["cancelled"]]), json!([["merged", "edited", "cancelled"], ["deleted"]]));
    assert_eq!(ids.map(|id| w.status(id)), ["done", "queued", "cancelled", "queued", "done", "cancelled", "queued"]);
    assert_eq!(["merged", "edited", "changed"].map(|id| w.exported(id)["goal"].take()), ["", "Mine.", "Theirs."]);
}
