//! Markdown's outermost blocks, as ranges of the source, so that text can be kept as it was written.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

pub struct Block {
    pub kind: Kind,
    pub range: Range<usize>,
}

pub enum Kind {
    Heading {
        level: usize,
        text: String,
    },
    Paragraph,
    /// One item of a list, with all that is nested in it.
    Item,
    Rule,
    /// Code, a quote, a table or HTML.
    Other,
}

pub fn blocks(text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut depth = 0_usize;
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::List(_)) | Event::End(TagEnd::List(_)) => {}
            Event::Start(tag) => {
                if depth == 0 {
                    let kind = match tag {
                        Tag::Heading { level, .. } => {
                            Kind::Heading { level: level as usize, text: heading_text(&text[range.clone()]) }
                        }
                        Tag::Paragraph => Kind::Paragraph,
                        Tag::Item => Kind::Item,
                        _ => Kind::Other,
                    };
                    blocks.push(Block { kind, range });
                }
                depth += 1;
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Rule if depth == 0 => blocks.push(Block { kind: Kind::Rule, range }),
            _ => {}
        }
    }
    blocks
}

/// `text`, with the end of a code fence that it leaves open. That would swallow whatever is written after it.
pub fn closed(text: &str) -> Cow<'_, str> {
    const PROBE: &str = "\n\n# Next";
    if !text.contains("```") && !text.contains("~~~") {
        return text.into();
    }
    let probed = format!("{text}{PROBE}");
    let last = blocks(&probed).pop().filter(|block| block.range.start < text.len());
    let opening = last.map_or("", |block| text[block.range.start..].trim_start());
    let Some(mark) = opening.chars().next().filter(|mark| matches!(mark, '`' | '~')) else { return text.into() };
    let fence = &opening[..opening.len() - opening.trim_start_matches(mark).len()];
    format!("{}\n{fence}", text.trim_end()).into()
}

/// A heading on one line, without its `#` marks or its underline.
fn heading_text(source: &str) -> String {
    let source = source.trim();
    let text = match source.rsplit_once('\n') {
        Some((above_underline, _)) => above_underline,
        None => {
            let text = source.trim_start_matches('#');
            // Closing marks follow a space; the mark in "C#" does not.
            text.trim_end_matches('#').strip_suffix([' ', '\t']).unwrap_or(text)
        }
    };
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

/// Removes the blank space around `text`, but not its first line's indentation, which has a meaning.
pub fn trim(text: &str) -> &str {
    let text = text.trim_end();
    let blank = &text[..text.len() - text.trim_start().len()];
    &text[blank.rfind('\n').map_or(0, |newline| newline + 1)..]
}

/// Whether this is what begins a heading or an item of a list.
pub fn is_marker(text: &str) -> bool {
    let is_heading = !text.is_empty() && text.bytes().all(|byte| byte == b'#');
    let numbered = text.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok());
    is_heading || numbered || matches!(text, "-" | "*" | "+")
}
