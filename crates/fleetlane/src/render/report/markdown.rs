//! A report as Markdown.

use fleetlane_conductor::ops::Record;

use super::{Block, lanes, opening, overview, title};
use crate::render::visible;

pub fn markdown(record: &Record) -> String {
    let mut text = format!("# {}\n", inline(&title(record)));
    text.extend(opening(record).iter().chain(&overview(record)).map(|block| written(block, "##")));
    for (task, blocks) in lanes(record) {
        text += &format!("\n## {}\n", inline(&format!("{}: {}", task.id, task.title)));
        text.extend(blocks.iter().map(|block| written(block, "###")));
    }
    text
}

/// On one line, with no sign that could be markup, a link, a mention or the end of a cell.
fn inline(text: &str) -> String {
    let words: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let escape = |c: char| "\\`*_[]<>&|#~!$@".contains(c).then_some('\\').into_iter().chain([c]);
    visible(&words.join(" ")).chars().flat_map(escape).collect()
}

fn written(block: &Block, level: &str) -> String {
    match block {
        Block::Heading(text) => format!("\n{level} {text}\n"),
        Block::Text(text) => format!("\n{}\n", inline(text)),
        Block::Output(text) => text.lines().fold("\n".to_owned(), |block, line| block + "    " + &visible(line) + "\n"),
        Block::Table(columns, rows) => {
            let head = format!("\n| {} |\n|{}\n", columns.join(" | "), "---|".repeat(columns.len()));
            let row = |cells: &Vec<String>| cells.iter().map(|cell| inline(cell)).collect::<Vec<_>>().join(" | ");
            rows.iter().fold(head, |table, cells| table + "| " + &row(cells) + " |\n")
        }
    }
}
