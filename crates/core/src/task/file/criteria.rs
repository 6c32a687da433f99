//! Turns Acceptance sections into criteria.

use super::markdown::{self, Kind};

const MAX_REPEATED_BYTES: usize = 80;

/// The criteria, and the remarks: text that is no criterion, such as a template's comment.
pub fn read<'a>(sections: &[&'a str]) -> (Vec<String>, Vec<&'a str>) {
    let mut criteria: Vec<String> = Vec::new();
    let mut remarks = Vec::new();
    for section in sections {
        // A sub-heading goes in front of each criterion under it, since each must make sense alone.
        let (mut heading, mut prefix) = (String::new(), String::new());
        let mut unused_heading = None;
        let mut from = 0;
        let mut blocks = markdown::blocks(section).into_iter().peekable();
        while let Some(block) = blocks.next() {
            // Link definitions lie between blocks. The indentation there belongs to the block that follows.
            let gap = section.get(from..block.range.start).unwrap_or_default();
            let start = block.range.start - (gap.len() - gap.trim_end_matches([' ', '\t']).len());
            remarks.push(gap);
            from = block.range.end;

            let source = markdown::trim(&section[start..from]);
            let precedes_a_list = blocks.peek().is_some_and(|next| matches!(next.kind, Kind::Item));
            let is_first = criteria.is_empty() || unused_heading.is_some();
            let texts = match block.kind {
                Kind::Heading { text, .. } => {
                    heading = format!("{}: ", text.trim_end_matches(':'));
                    prefix.clone_from(&heading);
                    heading = if heading.len() > MAX_REPEATED_BYTES { String::new() } else { heading };
                    remarks.extend(unused_heading.replace(source));
                    continue;
                }
                Kind::Item => vec![item_text(source)],
                Kind::Paragraph => {
                    prefix = if unused_heading.is_some() { prefix } else { heading.clone() };
                    // A line that introduces a list is not something to verify.
                    if precedes_a_list && source.ends_with(':') && !source.contains('\n') && !begins_an_item(source) {
                        prefix.extend([source.trim_start(), " "]);
                        remarks.extend(unused_heading.replace(source));
                        continue;
                    }
                    loose_items(source)
                }
                Kind::Other if is_first && begins_an_item(source) => loose_items(source),
                Kind::Other if !source.trim_start().starts_with("<!--") => match criteria.last_mut() {
                    Some(last) if !is_first => {
                        last.extend(["\n\n", source]);
                        continue;
                    }
                    _ => vec![source.trim_start().to_owned()],
                },
                Kind::Other | Kind::Rule => {
                    remarks.push(source);
                    continue;
                }
            };
            for text in texts.into_iter().filter(|text| !text.is_empty()) {
                // A long sub-heading is given once, or a small file could grow into a huge task.
                let label =
                    if prefix.len() > MAX_REPEATED_BYTES { std::mem::take(&mut prefix) } else { prefix.clone() };
                criteria.push(label + &text);
                unused_heading = None;
            }
        }
        remarks.extend(unused_heading);
        remarks.push(&section[from..]);
    }
    (criteria, remarks)
}

fn begins_an_item(line: &str) -> bool {
    let (line, is_marker) = (line.trim_start(), |word: &str| markdown::is_marker(word) && !word.starts_with('#'));
    let boxed = line.trim_start_matches(['-', '*']);
    line.starts_with('•') || without_box(boxed) != boxed || line.split_whitespace().next().is_some_and(is_marker)
}

/// People see a list where Markdown does not: one that is indented too far, pasted with `•`, or made of bare boxes.
fn loose_items(source: &str) -> Vec<String> {
    if !begins_an_item(source) {
        return vec![source.trim_start().to_owned()];
    }
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut items: Vec<String> = Vec::new();
    for line in source.split_inclusive('\n') {
        match items.last_mut() {
            Some(item) if !begins_an_item(line) || indent(line) > indent(source) => item.push_str(line),
            _ => items.push(line.to_owned()),
        }
    }
    items.iter().map(|item| item_text(item.trim_end())).collect()
}

/// An item without its marker, its box and the indentation that the marker asked of further lines.
fn item_text(item: &str) -> String {
    let marker = item.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let content = marker.strip_prefix(['-', '*', '+', '•', '.', ')']).unwrap_or(marker).trim_start_matches([' ', '\t']);
    let width = item.len() - content.len();
    let lines = content.split('\n').map(|line| {
        let spaces = line.bytes().take(width).take_while(|&byte| byte == b' ').count();
        &line[spaces..]
    });
    without_box(lines.collect::<Vec<_>>().join("\n").trim_start()).to_owned()
}

fn without_box(text: &str) -> &str {
    let rest = ["[ ]", "[]", "[x]", "[X]"].into_iter().find_map(|mark| text.strip_prefix(mark));
    rest.filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace)).map_or(text, str::trim_start)
}
