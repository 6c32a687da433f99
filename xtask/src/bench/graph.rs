//! Commands on a large graph.

use std::path::Path;

use anyhow::Result;
use fleetlane_testkit::{World, write};
use serde_json::json;

use super::{Timer, world};

const WORDS: [&str; 12] = [
    "lexer", "socket", "buffer", "token", "frame", "cursor", "column", "packet", "module", "handle", "stream", "signal",
];

/// A beads file: about two needs a task among the 200 before it, a parent for each 50, 1 KB of text, 30% closed.
fn backlog(size: usize) -> String {
    let (mut rng, mut closed) = (fastrand::Rng::with_seed(size as u64), Vec::new());
    let mut lines = String::new();
    for number in 0..size {
        let (epic, is_closed) = (number - number % 50, number % 50 != 0 && number + 1 < size && rng.u8(..10) < 3);
        closed.push(is_closed);
        let edge = |other: usize, kind| json!({"depends_on_id": format!("t-{other}"), "type": kind});
        let picks = (0..rng.usize(0..=4)).map(|_| number.saturating_sub(rng.usize(1..=200))).collect::<Vec<_>>();
        let needs = picks.into_iter().filter(|need| number != epic && need % 50 != 0 && (!is_closed || closed[*need]));
        let edges = needs.map(|need| edge(need, "blocks")).chain((number != epic).then(|| edge(epic, "parent-child")));
        let edges: Vec<_> = edges.collect();
        let mut words = |count| (0..count).map(|_| WORDS[rng.usize(..WORDS.len())]).collect::<Vec<_>>().join(" ");
        let record = json!({
            "id": format!("t-{number}"),
            "title": format!("{} {number}", words(5)),
            "description": words(150),
            "acceptance_criteria": "It works.",
            "status": if is_closed { "closed" } else { "open" },
            "priority": number % 5,
            "dependencies": edges,
        });
        lines += &format!("{record}\n");
    }
    lines
}

/// Gives closed tasks copies of the one real lane's record and events: running so many would take too long.
fn copy_the_lane(world: &World, lanes: usize) -> Result<()> {
    let chosen = format!("(SELECT id FROM tasks WHERE status = 'done' AND id != 'real' ORDER BY number LIMIT {lanes})");
    let renamed = "replace(json, '\"real\"', '\"' || id || '\"')";
    Ok(rusqlite::Connection::open(world.repo.join(".git/fleetlane/store.db"))?.execute_batch(&format!(
        "INSERT INTO lanes (task, open, json) SELECT id, 0, {renamed} FROM {chosen}, lanes WHERE task = 'real';
         INSERT INTO events (task, json) SELECT id, {renamed} FROM {chosen}, events WHERE task = 'real';
         UPDATE tasks SET claimed = 1 WHERE id IN {chosen};"
    ))?)
}

pub fn run(binary: &Path, size: usize) -> Result<()> {
    let world = world(binary, "");
    world.task("real", "", "work");
    world.run(0);
    write(world.root.join("backlog.jsonl"), backlog(size));
    let timer = Timer::new(&world, &format!("{size} tasks, {} of them with a finished lane", size / 10))?;
    let (middle, last, runs) =
        (format!("t-{}", size / 2 + 1), format!("t-{}", size - 1), if size > 10_000 { 3 } else { 9 });
    timer.time(&["import", "beads", "../backlog.jsonl", "--queue"], 1)?;
    copy_the_lane(&world, size / 10)?;
    timer.time(if size > 10_000 { &["ready", "--json", "--limit", "100"] } else { &["ready", "--json"] }, 15)?;
    timer.time(&["show", &middle, "--json"], 15)?;
    timer.time(&["add", "New task @", "--id", "new-@", "--needs", &last, "--json"], 15)?;
    for command in [
        "status",
        "status --json",
        "status real",
        "status --match real",
        "decisions",
        "decisions --all",
        &format!("why {last}"),
        "show real",
        "diff real",
        "logs real",
        "events real",
        "events",
        "wait real",
        "wait real --for turn-end",
        "edit new-@ --priority 1",
        "hold new-@ --why later",
        "cancel new-@",
        "pause",
        "resume",
        "campaign",
        "run --dry-run",
        "graph",
        "export",
        "report",
        "report --html ../report.html",
    ] {
        timer.time(&command.split(' ').collect::<Vec<_>>(), runs)?;
    }
    let task = json!({"id": "by-mcp-@", "markdown": "# By MCP @\n## Goal\nIt is done.\n## Acceptance\n- It works."});
    timer.mcp(&[("status", json!({})), ("show", json!({"id": "real"})), ("add", json!({"tasks": [task]}))], runs)?;
    timer.guard()?;
    timer.board()
}
