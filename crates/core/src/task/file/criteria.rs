//! Turns Acceptance sections into criteria.

use super::markdown::{self, Kind};

const MAX_REPEATED_BYTES: usize = 80;

/// The criteria, and the remarks: text that is no criterion, such as a template's comment.
pub fn read<'a>(sections: &[&'a str]) -> (Vec<String>, Vec<&'a str>) {
    let mut criteria: Vec<String> = Vec::new();
    let mut remarks = Vec::new();
    for section in sections {
        // A sub-heading goes in front of each criterion under it, since each must make sense alone.
        let mut prefix = String::new();
        let mut unused_heading = None;
        let mut from = 0;
        for block in markdown::blocks(section) {
            // Link definitions lie between blocks. The indentation there belongs to the block that follows.
            let gap = section.get(from..block.range.start).unwrap_or_default();
            let start = block.range.start - (gap.len() - gap.trim_end_matches([' ', '\t']).len());
            remarks.push(gap);
            from = block.range.end;

            let source = markdown::trim(&section[start..from]);
            let text = match block.kind {
                Kind::Heading { text, .. } => {
                    prefix = format!("{}: ", text.trim_end_matches(':'));
                    remarks.extend(unused_heading.replace(source));
                    continue;
                }
                Kind::Item => item_text(source),
                Kind::Paragraph => without_box(source.trim_start()).to_owned(),
                Kind::Other if !source.trim_start().starts_with("<!--") => match criteria.last_mut() {
                    Some(last) if unused_heading.is_none() => {
                        last.extend(["\n\n", source]);
                        continue;
                    }
                    _ => source.trim_start().to_owned(),
                },
                Kind::Other | Kind::Rule => {
                    remarks.push(source);
                    continue;
                }
            };
            if text.is_empty() {
                continue;
            }
            // A long sub-heading is given once, or a small file could grow into a huge task.
            let heading = if prefix.len() > MAX_REPEATED_BYTES { std::mem::take(&mut prefix) } else { prefix.clone() };
            criteria.push(heading + &text);
            unused_heading = None;
        }
        remarks.extend(unused_heading);
        remarks.push(&section[from..]);
    }
    (criteria, remarks)
}

/// An item without its marker, its box and the indentation that the marker asked of further lines.
fn item_text(item: &str) -> String {
    let marker = item.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let content = marker.strip_prefix(['-', '*', '+', '.', ')']).unwrap_or(marker).trim_start_matches([' ', '\t']);
    let width = item.len() - content.len();
    let lines = content.split('\n').map(|line| {
        let spaces = line.bytes().take(width).take_while(|&byte| byte == b' ').count();
        &line[spaces..]
    });
    without_box(lines.collect::<Vec<_>>().join("\n").trim_start()).to_owned()
}

fn without_box(text: &str) -> &str {
    let rest = ["[ ]", "[x]", "[X]"].into_iter().find_map(|mark| text.strip_prefix(mark));
    rest.filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace)).map_or(text, str::trim_start)
}
