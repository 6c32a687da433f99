//! The task graph as SVG. Work flows from left to right, and tasks without an edge fill a grid below.

use std::collections::HashSet;
use std::fmt::Write;

use fleetlane_conductor::ops::Record;

use super::html::escape;
use crate::render::diagram::{edges, fill};

const NODE: (usize, usize) = (160, 26);
const CELL: (usize, usize) = (210, 34);
const GRID_COLUMNS: usize = 5;
const LABEL_CHARS: usize = 22;

/// Cut to a node's width, and escaped.
pub(super) fn fitted(id: &str) -> String {
    escape(&id.char_indices().nth(LABEL_CHARS).map_or(id.to_owned(), |(end, _)| format!("{}…", &id[..end])))
}

/// Each task's column and row.
fn places(count: usize, edges: &[(usize, usize, bool)]) -> Vec<(usize, usize)> {
    let (mut before, mut after) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for &(from, to, _) in edges {
        before[to].push(from);
        after[from].push(to);
    }
    let mut unplaced: Vec<_> = before.iter().map(Vec::len).collect();
    let (mut column, alone): (Vec<_>, Vec<_>) =
        (0..count).filter(|task| unplaced[*task] == 0).partition(|task| !after[*task].is_empty());
    let (mut places, mut number, mut rows) = (vec![(0, 0); count], 0, 0);
    while !column.is_empty() {
        // Near what it waits for, so that few edges cross.
        let wish =
            |task: usize| before[task].iter().map(|from| places[*from].1).sum::<usize>() / before[task].len().max(1);
        let mut wishes: Vec<_> =
            column.drain(..).map(|task| (wish(task), after[task].first().copied(), task)).collect();
        wishes.sort_unstable();
        let mut free = 0;
        for (wish, _, task) in wishes {
            places[task] = (number, wish.max(free));
            free = places[task].1 + 1;
            for &next in &after[task] {
                unplaced[next] -= 1;
                column.extend((unplaced[next] == 0).then_some(next));
            }
        }
        (number, rows) = (number + 1, rows.max(free));
    }
    alone.into_iter().enumerate().for_each(|(at, task)| places[task] = (at % GRID_COLUMNS, rows + at / GRID_COLUMNS));
    places
}

pub(super) fn draw(record: &Record) -> Option<String> {
    let (tasks, edges) = (&record.tasks, edges(&record.tasks));
    let corners: Vec<_> =
        places(tasks.len(), &edges).into_iter().map(|(x, y)| (x * CELL.0 + 2, y * CELL.1 + 2)).collect();
    let (width, height) =
        (corners.iter().map(|at| at.0).max()? + NODE.0 + 2, corners.iter().map(|at| at.1).max()? + CELL.1);
    let critical: HashSet<_> = record.critical_path.iter().collect();
    let steps: HashSet<_> = record.critical_path.windows(2).map(|pair| (&pair[0], &pair[1])).collect();

    let mut svg = String::new();
    for (from, to, is_parent) in edges {
        let ((x1, y1), (x2, y2)) = (corners[from], corners[to]);
        let (x1, y1, y2) = (x1 + NODE.0, y1 + NODE.1 / 2, y2 + NODE.1 / 2);
        let class = [(is_parent, "parent "), (steps.contains(&(&tasks[from].id, &tasks[to].id)), "critical")];
        let class: String = class.iter().filter(|it| it.0).map(|it| it.1).collect();
        let curve = |(x1, y1): (usize, usize), (x2, y2)| format!("C{0} {y1} {0} {y2} {x2} {y2}", (x1 + x2) / 2);
        let way = match (x1 + CELL.0 - NODE.0, x2 - (CELL.0 - NODE.0), y1 + CELL.1 / 2) {
            // Between the rows, where it cannot seem to touch the tasks that it passes.
            (left, right, gap) if left < x2 => {
                format!("{}H{right}{}", curve((x1, y1), (left, gap)), curve((right, gap), (x2, y2)))
            }
            _ => curve((x1, y1), (x2, y2)),
        };
        let _ = writeln!(svg, r#"<path class="{class}" d="M{x1} {y1}{way}"/>"#);
    }
    for (task, (x, y)) in tasks.iter().zip(corners) {
        let class = format!("node {} {}", fill(task).0, if critical.contains(&task.id) { "critical" } else { "" });
        let link =
            task.lane.as_ref().map(|_| format!(r##" href="#lane-{}""##, escape(task.id.as_str()))).unwrap_or_default();
        let (title, label) = (escape(&format!("{} ({})", task.title, task.standing.stage)), fitted(task.id.as_str()));
        let shape = format!(r#"<rect x="{x}" y="{y}" width="{}" height="{}" rx="5"/>"#, NODE.0, NODE.1);
        let _ = writeln!(
            svg,
            r#"<a class="{class}"{link}><title>{title}</title>{shape}<text x="{}" y="{}">{label}</text></a>"#,
            x + 8,
            y + 17
        );
    }
    let legend =
        [("done", "done"), ("running", "running"), ("blocked", "needs you"), ("ready", "ready"), ("idle", "other")];
    let legend = legend.map(|(class, word)| format!(r#"<span class="tag {class}">{word}</span> "#)).concat();
    Some(format!(
        r#"<p class="legend">{legend} A dotted line leads from a task to its parent.</p>
<div class="scroll"><svg role="img" aria-label="The task graph" width="{width}" height="{height}">{svg}</svg></div>"#
    ))
}
