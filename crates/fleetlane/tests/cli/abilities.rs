//! The table of what is proven in `docs/agents.md`, from the lines `/// Proves AGENT in RUNNER, …: ABILITY, …` on tests.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const SOURCES: [&str; 7] = [
    include_str!("../real_containers/agents.rs"),
    include_str!("../real_agents.rs"),
    include_str!("../real_agents/limits.rs"),
    include_str!("../real_panes/accidents.rs"),
    include_str!("../real_panes/claude.rs"),
    include_str!("../real_panes/codex.rs"),
    include_str!("../real_panes/opencode.rs"),
];
const MARK: &str = "<!-- Generated from the tests: INSTA_UPDATE=always cargo test --workspace abilities -->\n";

fn table() -> String {
    let mut proven = BTreeSet::new();
    for line in SOURCES.iter().flat_map(|source| source.lines()).filter_map(|line| line.strip_prefix("/// Proves ")) {
        let (ways, abilities) = line.split_once(": ").unwrap();
        proven.extend(ways.split(", ").flat_map(|way| abilities.split(", ").map(move |ability| (ability, way))));
    }
    let (abilities, ways): (BTreeSet<_>, BTreeSet<_>) = proven.iter().copied().unzip();
    let row = |first: &str, cell: &dyn Fn(&str) -> String| {
        format!("| {first} | {} |\n", ways.iter().map(|way| cell(way)).collect::<Vec<_>>().join(" | "))
    };
    let head = row("", &|way| way.replace(" in ", ", ")) + &row("---", &|_| "---".to_owned());
    let cell = |ability, way: &str| if proven.contains(&(ability, way)) { "yes" } else { "" }.to_owned();
    abilities.iter().fold(head, |table, ability| table + &row(ability, &|way| cell(ability, way)))
}

#[test]
fn the_table_in_the_docs_is_what_the_tests_prove() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/agents.md");
    let page = fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once(MARK).unwrap();
    let current = format!("{before}{MARK}\n{}\n#{}", table(), rest.split_once("\n#").unwrap().1);
    if std::env::var("INSTA_UPDATE").is_ok_and(|value| value == "always") {
        fs::write(&path, &current).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == current, "docs/agents.md is out of date: {MARK}");
}
