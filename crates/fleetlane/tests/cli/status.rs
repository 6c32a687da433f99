//! `status`: its filters, and a large graph.

use crate::support::*;

#[test]
fn filters_narrow_the_page_and_the_json_alike() {
    let w = world(NO_GATES);
    w.vague("top", "", "Top");
    w.task("held", "parent: top", "exit 1");
    w.task("merged", "parent: top", "work");
    w.vague("idea", "", "OAuth Login");
    w.run(3);
    let ids = |filter: &str| {
        let arguments: Vec<_> = ["status"].into_iter().chain(filter.split(' ')).collect();
        each(&w.json(&arguments)["tasks"], "id")
    };
    assert_eq!(ids("top"), ["top", "held", "merged"]);
    assert_eq!(ids("--only needs-you,draft"), ["held", "idea"]);
    assert_eq!(ids("--status failed"), ["held"]);
    assert_eq!(ids("--match login"), ["idea"]);
    assert_eq!(ids("top --status done,draft"), ["merged"]);
    lacks(&w.say("status", 0), &["Do merged"]);
    for filter in ["--all", "--only merged"] {
        has(&w.say(&format!("status {filter}"), 0), &["Do merged"]);
    }
    has(&w.say("status --match nothing", 0), &["No task matches"]);
    has(&w.say("status --status open", 2), &["draft, queued"]);
}

#[test]
fn thousands_of_tasks_fit_a_page_with_what_needs_a_person_first() {
    let w = world(NO_GATES);
    let record = |n: u32| {
        let needs = format!(r#"[{{"issue_id": "t{n}", "depends_on_id": "t{}", "type": "blocks"}}]"#, n - n % 3);
        let needs = if n % 3 == 1 { needs.as_str() } else { "[]" };
        let status = if n % 3 == 2 { "deferred" } else { "open" };
        format!("{{\"id\": \"t{n}\", \"title\": \"Task {n}\", \"status\": \"{status}\", \"dependencies\": {needs}}}\n")
    };
    write(w.root.join("beads.jsonl"), (0..3000).map(record).collect::<String>());
    w.say("import beads ../beads.jsonl --queue --as-is", 0);
    w.task("held", "", "exit 1");
    w.add();
    w.say("run held", 3);

    let page = w.say("status", 0);
    assert!(page.starts_with("Needs you\n  held") && page.lines().count() < 60, "{page}");
    has(
        &page,
        &["and 988 more: fleetlane status --only waiting", "1 for you · 1000 waiting · 1000 ready · 1000 draft"],
    );
    assert_eq!(w.say("status --only waiting", 0).matches("needs t").count(), 1000);
}
