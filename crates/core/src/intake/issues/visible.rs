//! An issue's text as its page shows it. An agent must not act on words that the operator could not see there.

use std::collections::BTreeSet;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

/// With plain line ends, and without the characters that show as nothing or that reorder text.
pub fn characters(text: &str) -> String {
    let is_unseen = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
            || matches!(c, '\u{e0000}'..='\u{e01ef}')
    };
    text.replace("\r\n", "\n").replace('\r', "\n").replace(is_unseen, "")
}

/// Without HTML comments, and without the link definitions that no link uses. In code, both are shown and stay.
pub fn markdown(text: &str) -> String {
    let mut hidden = hidden(text);
    hidden.sort_by_key(|range| range.start);
    let (mut shown, mut from) = (String::new(), 0);
    for range in hidden {
        shown += text.get(from..range.start).unwrap_or_default();
        from = from.max(range.end);
    }
    shown + &text[from..]
}

fn hidden(text: &str) -> Vec<Range<usize>> {
    let (mut hidden, mut labels, mut scanned) = (Vec::new(), Vec::new(), 0);
    let mut events = Parser::new_ext(text, Options::ENABLE_TASKLISTS).into_offset_iter();
    for (event, range) in events.by_ref() {
        match event {
            Event::Start(Tag::Link { id, .. } | Tag::Image { id, .. }) => labels.push(id),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                scanned = scanned.max(range.start);
                while let Some(comment) = first_comment(text, scanned..range.end) {
                    scanned = comment.end;
                    hidden.push(comment);
                }
            }
            _ => {}
        }
    }
    let definitions = events.reference_definitions();
    let used: BTreeSet<_> = labels.iter().filter_map(|label| Some(definitions.get(label)?.span.start)).collect();
    hidden.extend(definitions.iter().map(|(_, it)| it.span.clone()).filter(|span| !used.contains(&span.start)));
    hidden
}

/// The first that begins in `html`. A browser also takes `<?…>` and `<!…>` for one, and an open one hides all the rest.
fn first_comment(text: &str, html: Range<usize>) -> Option<Range<usize>> {
    let mut tags = text.get(html.clone())?.match_indices('<').map(|(at, _)| html.start + at);
    let start = tags.find(|at| text[at + 1..].starts_with(['!', '?']))?;
    let closer = if text[start..].starts_with("<!--") { "-->" } else { ">" };
    Some(start..text[start..].find(closer).map_or(text.len(), |at| start + at + closer.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_page_hides_is_left_out() {
        for text in [
            "seen <!-- hidden --> too",
            "seen\r\n\r\n<!--\r\nhidden\r\n\r\n- [ ] hidden\r\n-->\r\ntoo",
            "> - seen <!-- hidden --><!-- hidden -->too",
            "<div>seen <?hidden?> <!hidden>\ntoo</div>",
            "seen too\n\n<!-- hidden\n\nhidden",
            "seen\n\n[//]: # (hidden)\n\ntoo",
            "se\u{200b}en t\u{e0068}\u{1b}oo",
        ] {
            let shown = markdown(&characters(text));
            assert!(shown.contains("seen") && shown.contains("too") && !shown.contains("hidden"), "{shown:?}");
        }
    }

    #[test]
    fn what_the_page_shows_stays() {
        for text in
            ["`<!-- a -->`", "```html\n<!-- a -->\n```", "\\<!-- a -->", "a <!-- b", "[A]\n\n[a]: /b", "<b>é</b>"]
        {
            assert_eq!(markdown(text), text);
        }
    }
}
