//! A report as one page, which has no script and loads nothing.

use std::collections::HashSet;

use fleetlane_conductor::ops::Record;

use super::{Block, graph, lanes, opening, overview, timeline, title};
use crate::render::diagram::fill;
use crate::render::visible;

/// Fit for an element or a quoted attribute.
pub(super) fn escape(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(visible).collect();
    html_escape::encode_quoted_attribute(&lines.join("\n")).into_owned()
}

pub fn html(record: &Record) -> String {
    let title = escape(&title(record));
    let with_lanes: HashSet<_> =
        record.tasks.iter().filter(|task| task.lane.is_some()).map(|task| task.id.as_str()).collect();
    let write =
        |blocks: Vec<Block>, level| blocks.iter().map(|block| written(block, level, &with_lanes)).collect::<String>();
    let figure =
        |heading: &str, svg: Option<String>| svg.map(|svg| format!("<h2>{heading}</h2>\n{svg}\n")).unwrap_or_default();
    let lanes = lanes(record).map(|(task, blocks)| {
        let (id, title, (class, _)) = (escape(task.id.as_str()), escape(&task.title), fill(task));
        let summary = format!("<span class=\"tag {class}\">{}</span> <b>{id}</b> {title}", task.standing.stage);
        // A link to what is inside opens it.
        format!("<details><summary>{summary}</summary><div id=\"lane-{id}\">\n{}</div></details>\n", write(blocks, 3))
    });
    let body = [
        write(opening(record), 2),
        figure("Timeline", timeline::draw(record)),
        figure("Graph", graph::draw(record)),
        write(overview(record), 2),
        figure("Lanes", Some(lanes.collect::<String>()).filter(|lanes| !lanes.is_empty())),
    ];
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n<style>\n{}</style>\n\
         <h1>{title}</h1>\n{}</html>\n",
        include_str!("report.css"),
        body.concat()
    )
}

fn written(block: &Block, level: u8, with_lanes: &HashSet<&str>) -> String {
    match block {
        Block::Heading(text) => format!("<h{level}>{text}</h{level}>\n"),
        Block::Text(text) => format!("<p>{}</p>\n", escape(text)),
        Block::Output(text) => format!("<pre>{}</pre>\n", escape(text)),
        Block::Table(columns, rows) => {
            let cell = |(column, text): (&&str, &String)| match escape(text) {
                id if *column == "Task" && with_lanes.contains(text.as_str()) => {
                    format!("<td><a href=\"#lane-{id}\">{id}</a>")
                }
                text => format!("<td>{text}"),
            };
            let rows = rows.iter().map(|row| format!("<tr>{}", columns.iter().zip(row).map(cell).collect::<String>()));
            format!(
                "<div class=\"scroll\"><table><tr><th>{}{}</table></div>\n",
                columns.join("<th>"),
                rows.collect::<String>()
            )
        }
    }
}
