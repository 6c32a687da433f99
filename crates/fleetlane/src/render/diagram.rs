//! The graph in Mermaid and in DOT. An arrow leads from what comes first, and a dotted one from a child to its parent.

use std::collections::HashMap;
use std::fmt::Write;

use fleetlane_conductor::view::{Group, TaskView};
use fleetlane_core::event::gist;

use super::page::visible;

const FILLS: [(&str, &str); 5] =
    [("blocked", "#ffd7d5"), ("running", "#cdeefd"), ("ready", "#fff3c4"), ("done", "#d3f3d8"), ("idle", "#eeeeee")];

pub(super) fn fill(task: &TaskView) -> (&'static str, &'static str) {
    FILLS[match task.standing.group {
        Group::NeedsYou => 0,
        Group::Running => 1,
        Group::Ready => 2,
        Group::Merged | Group::Done => 3,
        Group::Waiting | Group::Draft | Group::Cancelled => 4,
    }]
}

fn label(task: &TaskView) -> [String; 2] {
    [format!("{} ({})", task.id, task.standing.stage), visible(&gist(&task.title)).into_owned()]
}

/// The places of each edge's ends, and whether it leads to a parent.
pub(super) fn edges(tasks: &[TaskView]) -> Vec<(usize, usize, bool)> {
    let places: HashMap<_, _> = tasks.iter().zip(0..).map(|(task, place)| (&task.id, place)).collect();
    let mut edges = Vec::new();
    for (task, place) in tasks.iter().zip(0..) {
        edges.extend(task.needs.iter().filter_map(|need| Some((*places.get(need)?, place, false))));
        edges.extend(task.parent.iter().filter_map(|parent| Some((place, *places.get(parent)?, true))));
    }
    edges
}

pub fn mermaid(tasks: &[TaskView]) -> String {
    // Mermaid reads markup, directives and Markdown inside a label, so only the plainest signs stay as they are.
    let escape = |c: char| match c {
        _ if c.is_alphanumeric() || " .,-()/?!'".contains(c) || !c.is_ascii() => c.to_string(),
        _ => format!("#{};", u32::from(c)),
    };
    let mut text = "flowchart LR\n".to_owned();
    for (place, task) in tasks.iter().enumerate() {
        let label = label(task).map(|line| line.chars().map(escape).collect::<String>()).join("<br>");
        let _ = writeln!(text, "  t{place}[\"{label}\"]:::{}", fill(task).0);
    }
    for (from, to, is_parent) in edges(tasks) {
        let _ = writeln!(text, "  t{from} {} t{to}", if is_parent { "-.->" } else { "-->" });
    }
    text.extend(FILLS.map(|(class, colour)| format!("  classDef {class} fill:{colour},color:#000\n")));
    text
}

pub fn dot(tasks: &[TaskView]) -> String {
    let mut text = "digraph tasks {\n  rankdir=LR\n  node [shape=box, style=\"rounded,filled\"]\n".to_owned();
    for task in tasks {
        let label = label(task).map(|line| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"));
        let _ = writeln!(text, "  \"{}\" [label=\"{}\", fillcolor=\"{}\"]", task.id, label.join("\\n"), fill(task).1);
    }
    for (from, to, is_parent) in edges(tasks) {
        let style = if is_parent { " [style=dotted]" } else { "" };
        let _ = writeln!(text, "  \"{}\" -> \"{}\"{style}", tasks[from].id, tasks[to].id);
    }
    text + "}\n"
}
