//! The body of a lane's pull request. Its words are in `templates/pull.md`.

use askama::Template;
use fleetlane_core::event::{count, gist};
use fleetlane_core::forge::linkage::defuse;
use fleetlane_core::gate::evidence::{Receipt, Review};
use fleetlane_core::lane::Lane;
use fleetlane_core::task::Task;

use crate::execute::Text;
use crate::prompts::code;
use crate::{Error, Result};

const BEGIN: &str = "<!-- Fleetlane rewrites what is between these two marks. -->";
const END: &str = "<!-- End of what Fleetlane rewrites. -->";
/// GitHub takes 65,536 characters, and a person may add some.
const LONGEST_BODY: usize = 50_000;
const LONGEST_QUOTE: usize = 6_000;
const ITEMS_SHOWN: usize = 25;

pub(crate) struct Body {
    text: String,
    /// The issue that it closes.
    pub closes: Option<String>,
}

#[derive(Template)]
#[template(path = "pull.md")]
struct Page<'a> {
    task: &'a Task,
    parent: Option<&'a Task>,
    lane: &'a Lane,
}

impl Body {
    /// Only the last task of a ticket closes it.
    pub fn new(Text { task, parent, .. }: &Text, lane: &Lane, is_last: bool) -> Result<Self> {
        let issue =
            lane.gates.issue().zip(lane.hosted()).map(|((at, number), home)| home.address.reference(&at, number));
        let link = issue.as_ref().map(|issue| format!("{} {issue}\n\n", if is_last { "Closes" } else { "Part of" }));
        let page = defuse(&Page { task, parent: parent.as_ref(), lane }.render().map_err(Error::fault)?);
        let text = format!("{}{}\n\nTask: {}", link.unwrap_or_default(), cut(page.trim(), LONGEST_BODY), lane.task);
        Ok(Self { text, closes: issue.filter(|_| is_last) })
    }

    /// The whole body, with what people have written around the marks in `old`.
    pub fn within(&self, old: &str) -> String {
        let marked = old.split_once(BEGIN).and_then(|(before, rest)| Some((before, rest.rsplit_once(END)?.1)));
        let (before, after) = marked.unwrap_or((old, ""));
        let gap = if marked.is_none() && !old.is_empty() { "\n\n" } else { "" };
        format!("{before}{gap}{BEGIN}\n\n{}\n\n{END}{after}", self.text)
    }
}

impl Page<'_> {
    fn receipts(&self) -> Vec<(String, Option<&Receipt>)> {
        let tree = self.lane.in_scope.as_ref().map(|change| &change.head.tree);
        let last =
            |command: &String| self.lane.receipts.iter().rfind(|it| Some(&it.tree) == tree && it.command == *command);
        self.lane.gates.checks().iter().map(|command| (command.clone(), last(command))).collect()
    }

    fn reviews(&self) -> Vec<(&str, Option<&Review>)> {
        let names = self.lane.gates.reviewers.iter().map(|reviewer| reviewer.name.as_str());
        names.map(|name| (name, self.lane.review_by(name))).collect()
    }

    fn risks(&self) -> Vec<String> {
        let (lane, gates) = (self.lane, &self.lane.gates);
        let findings: usize = lane.standing_reviews().map(|review| review.verdict.findings.len()).sum();
        let is_flaky = self.receipts().iter().any(|(_, receipt)| receipt.is_some_and(|it| it.flaky));
        let general = [
            (!lane.is_proven(), "It has not passed its gates yet.".to_owned()),
            (gates.checks().is_empty(), "Fleetlane has run no check on it.".to_owned()),
            (gates.reviewers.is_empty(), "It is unreviewed.".to_owned()),
            (is_flaky, "A check passed only on a rerun.".to_owned()),
            (findings > 0, format!("Its reviews have {}, below.", count(findings, "open finding"))),
            (
                gates.scope.writes.is_empty(),
                "It had no write set, so only protected paths were out of bounds.".to_owned(),
            ),
        ];
        let optional = lane.publication.optional.iter();
        let optional =
            optional.map(|it| format!("It goes on without {} ({}): {}.", line(&it.name), line(&it.state), it.why));
        let decisions = lane.decisions.iter().filter(|decision| decision.choice.sets_a_gate_aside());
        let decisions = decisions.map(|it| line(it.describe("set a gate aside")));
        general
            .into_iter()
            .filter_map(|(applies, risk)| applies.then_some(risk))
            .chain(optional)
            .chain(decisions)
            .collect()
    }
}

fn cut(text: &str, longest: usize) -> String {
    let kept = &text[..text.floor_char_boundary(longest)];
    if kept.len() < text.len() { format!("{kept}…") } else { kept.to_owned() }
}

/// Markdown that has no HTML, loads no image and calls nobody.
fn harmless(text: &str) -> String {
    use pulldown_cmark::{Event, Parser, Tag};
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let prose = |text: &str| text.replace('<', "&lt;").replace("![", "!\u{2060}[").replace('@', "@\u{2060}");
    let text = text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "").replace(END, "");
    let (mut safe, mut done) = (String::new(), 0);
    for (_, code) in Parser::new(&text).into_offset_iter().filter(|(event, _)| is_code(event)) {
        safe += &(prose(&text[done..code.start]) + &text[code.clone()]);
        done = code.end;
    }
    safe + &prose(&text[done..])
}

fn line(text: impl AsRef<str>) -> String {
    harmless(&cut(&text.as_ref().split_whitespace().collect::<Vec<_>>().join(" "), 600))
}

/// In a quotation, a fence that is never closed ends with it.
fn quote(text: impl AsRef<str>) -> String {
    harmless(&cut(text.as_ref().trim(), LONGEST_QUOTE)).lines().map(|line| format!("> {line}\n")).collect()
}

fn span(text: impl AsRef<str>) -> String {
    code(&[gist(text.as_ref()).replace(END, "")])
}

fn spans(items: &[impl ToString], total: usize) -> String {
    let shown: Vec<_> = items.iter().take(ITEMS_SHOWN).map(|item| span(item.to_string())).collect();
    let more = total.checked_sub(shown.len()).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    shown.join(", ") + &more.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_people_write_around_the_marks_stays() {
        let body = |text: &str| Body { text: text.to_owned(), closes: None };
        let edited = format!("Before\r\n{}\r\nAfter", body("old").within(""));
        assert_eq!(body("new").within(&edited), edited.replace("old", "new"));
        assert!(body("new").within("All mine").starts_with("All mine\n\n<!--"));
    }

    #[test]
    fn a_users_text_stays_text() {
        assert_eq!(quote("`Vec<T>` @me\n```\n<b>"), "> `Vec<T>` @\u{2060}me\n> ```\n> <b>\n");
        assert_eq!(quote("<!-- a\n\n![](x)"), "> &lt;!-- a\n> \n> !\u{2060}[](x)\n");
    }
}
