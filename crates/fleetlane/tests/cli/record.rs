//! `report`.

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::support::*;

const MARKUP: &str = "<img src=//x onerror=a()> | [l](http://x) `c` </pre>";

/// `first` and then `second` merge. `stuck` is held, with markup in its finding and in its check's output.
fn worked() -> World {
    let w = world("limits.review_rounds = 1");
    w.task("first", "writes: first.txt", "work");
    w.task("second", "needs: first", "work");
    w.task("stuck", "", "echo $N >stuck.txt");
    w.check(&format!("! grep -qsx 1 stuck.txt || {{ echo '{MARKUP}'; exit 1; }}"));
    w.reviewer("first", &format!("if [ $T = stuck ]; then block '{MARKUP}'; else pass; fi"));
    w.add();
    w.fleetlane(&["run", "stuck"], 3);
    w.fleetlane(&["run", "first", "second"], 0);
    w
}

#[test]
fn it_holds_the_evidence_and_users_text_stays_text() {
    let w = worked();
    assert_eq!(w.json(&["report"])["critical_path"], serde_json::json!(["first", "second"]));

    let markdown = w.say("report", 0);
    has(
        &markdown,
        &["2 merged · 1 for you", "## Needs you", "## Critical path", "## Incidents", "### Receipts", "### Holds"],
    );
    let events: Vec<_> = Parser::new_ext(&markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION).collect();
    let is_markup = |event: &Event| {
        matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Code(_) | Event::Start(Tag::Link { .. }))
    };
    assert_eq!(events.iter().find(|event| is_markup(event)), None);
    let text: String =
        events.iter().filter_map(|it| if let Event::Text(text) = it { Some(&**text) } else { None }).collect();
    has(&text, &[&format!("blocking: a.txt:1: {MARKUP}"), &format!("{MARKUP}\n")]);

    w.say("report --html ../page.html", 0);
    let page = w.read("page.html");
    has(&page, &["&lt;img src=//x", "id=\"lane-stuck\"", "<path class=\"critical\"", "<rect class=\"failed\""]);
    lacks(&page, &["<img", "<script", "href=\"http"]);
    has(&w.fleetlane(&["report", "--html", "no/such/page.html"], 2).stderr, &["no/such/page.html"]);
}

#[test]
fn it_is_about_the_campaign_unless_all_is_asked_for() {
    let w = world(NO_GATES);
    has(&w.say("report --html ../empty.html", 0), &["empty.html"]);
    ["inside", "outside"].iter().for_each(|id| w.task(id, "", "work"));
    w.add();
    w.fleetlane(&["campaign", "start", "Ship the inside", "inside"], 0);
    let markdown = w.say("report", 0);
    has(&markdown, &["# Ship the inside", "began a campaign of 1 task"]);
    lacks(&markdown, &["outside"]);
    has(&w.say("report --all", 0), &["# All tasks", "outside"]);
}
