//! Short text for a job's log, and lenient reading of an event's fields.

use serde_json::Value;

const LINE_BYTES: usize = 240;
const WORDS_BYTES: usize = 16 * 1024;
/// How many lines of a tool's output are kept from its start, and as many from its end.
const OUTPUT_EDGE: usize = 4;

/// A field that is missing or of another type reads as empty, so a new CLI version cannot cost the whole event.
pub(crate) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// What an agent said, at a bounded length.
pub(crate) fn words(text: &str) -> Option<String> {
    Some(cut(text.trim(), WORDS_BYTES)).filter(|words| !words.is_empty())
}

/// The start of `text`, on one line.
pub(crate) fn line(text: &str) -> String {
    cut(&text.split_whitespace().collect::<Vec<_>>().join(" "), LINE_BYTES)
}

/// The first and last lines of a tool's output, indented.
pub(crate) fn output(text: &str) -> Option<String> {
    let lines: Vec<_> = text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let indent = |line: &&str| format!("  {}", cut(line, LINE_BYTES));
    match lines.len().saturating_sub(2 * OUTPUT_EDGE) {
        0 | 1 => join(lines.iter().map(indent)),
        hidden => {
            let (first, last) = (lines.iter().take(OUTPUT_EDGE), lines.iter().skip(OUTPUT_EDGE + hidden));
            join(first.map(indent).chain([format!("  … {hidden} more lines")]).chain(last.map(indent)))
        }
    }
}

pub(crate) fn join(lines: impl IntoIterator<Item = String>) -> Option<String> {
    Some(lines.into_iter().collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}

/// Cuts between words only: half a secret would slip past the log's redaction.
fn cut(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(bytes)];
    format!("{}…", head.trim_end_matches(|c: char| !c.is_whitespace()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_keeps_both_ends() {
        let numbers = |n: u32| (1..=n).map(|n| format!("{n}\n")).collect::<String>();
        assert_eq!(output(&numbers(20)).unwrap(), "  1\n  2\n  3\n  4\n  … 12 more lines\n  17\n  18\n  19\n  20");
        assert_eq!(output(&numbers(9)).unwrap().lines().last(), Some("  9"));
        assert_eq!(output(" \n\n"), None);
    }

    #[test]
    fn a_word_is_never_cut_in_half() {
        assert_eq!(cut("key is sk-123456", 12), "key is …");
        assert_eq!(cut("é ééé", 4), "é …");
        assert_eq!(cut("fits", 4), "fits");
    }
}
