//! What a report says. `markdown` and `html` only choose how it looks.

mod graph;
mod html;
mod markdown;
mod timeline;

use std::collections::HashMap;

use fleetlane_conductor::ops::Record;
use fleetlane_conductor::view::{Evidence, Group, LaneView, TaskView};
use fleetlane_core::event::gist;
pub use html::html;
use jiff::Timestamp;
pub use markdown::markdown;

use super::page::{list, word};
use super::tasks::totals;
use super::time::brief_duration;

/// Every string in it is plain text.
enum Block {
    Heading(&'static str),
    Text(String),
    Output(String),
    /// Under the heading `Task`, a cell is a task's id.
    Table(&'static [&'static str], Vec<Vec<String>>),
}

fn time(at: Timestamp) -> String {
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

fn length((from, to): (Timestamp, Timestamp)) -> String {
    brief_duration(to.duration_since(from).as_secs().try_into().unwrap_or(0))
}

fn spans(record: &Record) -> impl Iterator<Item = (&TaskView, (Timestamp, Timestamp))> {
    record.tasks.iter().filter_map(|task| Some((task, task.lane.as_ref()?.span(record.made_at)?)))
}

/// From the first lane's beginning to the last one's end.
fn whole_span(record: &Record) -> Option<(Timestamp, Timestamp)> {
    spans(record).map(|(_, span)| span).reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))
}

/// A table under its heading, unless it has no rows.
fn section(
    heading: &'static str,
    columns: &'static [&'static str],
    rows: impl Iterator<Item = Vec<String>>,
) -> Vec<Block> {
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() { Vec::new() } else { vec![Block::Heading(heading), Block::Table(columns, rows)] }
}

fn title(record: &Record) -> String {
    record.campaign.as_ref().map_or("All tasks".to_owned(), |campaign| gist(&campaign.goal))
}

/// What the reader must know first.
fn opening(record: &Record) -> Vec<Block> {
    let worked = whole_span(record).map(|span| format!("Work began at {}. ", time(span.0))).unwrap_or_default();
    let zone = record.made_at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Z").to_string();
    let pressing = record.tasks.iter().filter(|task| task.standing.group == Group::NeedsYou).map(|task| {
        vec![task.id.to_string(), task.standing.detail.clone(), task.standing.next_action.clone().unwrap_or_default()]
    });
    let mut blocks = vec![
        Block::Text(totals(&record.tasks, record.usage, whole_span(record).map(length))),
        Block::Text(format!("{worked}This is the record as of {} {zone}.", time(record.made_at))),
    ];
    blocks.extend(section("Needs you", &["Task", "Why", "Next"], pressing));
    blocks
}

fn overview(record: &Record) -> Vec<Block> {
    let spans: HashMap<_, _> = spans(record).map(|(task, span)| (&task.id, span)).collect();
    let path = record.critical_path.iter().filter_map(|id| {
        let span = *spans.get(id)?;
        Some(vec![id.to_string(), time(span.0), length(span)])
    });
    let tasks = record.tasks.iter().map(|task| {
        let lane = |fact: fn(&LaneView) -> String| task.lane.as_deref().map(fact).unwrap_or_default();
        let (took, stage) =
            (spans.get(&task.id).copied().map(length).unwrap_or_default(), task.standing.stage.to_owned());
        let (attempts, cost) = (lane(|lane| lane.attempts.to_string()), lane(|lane| lane.usage.to_string()));
        vec![task.id.to_string(), gist(&task.title), stage, attempts, took, cost]
    });
    let decisions =
        record.decisions.iter().map(|event| vec![time(event.at), list(event.task.as_slice()), event.text.clone()]);
    let incidents =
        record.incidents.iter().map(|it| vec![time(it.at), list(it.task.as_slice()), word(&it.kind), it.text.clone()]);
    [
        section("Critical path", &["Task", "Began", "Took"], path),
        section("Decisions", &["When", "Task", "What"], decisions),
        section("Incidents", &["When", "Task", "Kind", "What"], incidents),
        section("Tasks", &["Task", "Title", "State", "Attempts", "Took", "Cost"], tasks),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Each task that has had a lane, with all its evidence.
fn lanes(record: &Record) -> impl Iterator<Item = (&TaskView, Vec<Block>)> {
    record.tasks.iter().filter_map(|task| {
        let lane = task.lane.as_ref()?;
        Some((task, lane_blocks(task, lane, lane.evidence.as_ref()?)))
    })
}

fn lane_blocks(task: &TaskView, lane: &LaneView, evidence: &Evidence) -> Vec<Block> {
    let facts = [
        Some(format!("{} {}", task.standing.stage, task.standing.detail)),
        Some(format!("by {}, in {} of {} attempts", lane.owner, lane.attempts, lane.attempts_allowed)),
        lane.base_sha
            .as_ref()
            .zip(lane.head_sha.as_ref())
            .map(|(base, head)| format!("{}...{}", base.short(), head.short())),
        (!evidence.scope.writes.is_empty()).then(|| format!("writes {}", list(&evidence.scope.writes))),
        lane.pull.as_ref().map(|pull| pull.url.clone()),
        Some(lane.usage.to_string()).filter(|cost| !cost.is_empty()),
    ];
    let mut blocks = vec![Block::Text(facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))];
    if let Some(report) = &evidence.report {
        blocks.push(Block::Text(format!(
            "The worker says {}. {}",
            report.result,
            report.note.as_deref().unwrap_or_default()
        )));
    }
    let ticks = evidence.ticks.iter().map(|(number, text)| vec![number.to_string(), text.clone()]);
    blocks.extend(section("The worker's evidence", &["Criterion", "Evidence"], ticks));

    let receipts = evidence.receipts.iter().map(|receipt| {
        let took = format!("{:.1}s", receipt.duration_ms as f64 / 1000.0);
        vec![receipt.sha.short().to_owned(), receipt.summary(), took]
    });
    blocks.extend(section("Receipts", &["Commit", "Result", "Took"], receipts));
    if let Some(last) = evidence.receipts.iter().rfind(|receipt| !receipt.passed() && !receipt.output.is_empty()) {
        blocks.extend([
            Block::Text(format!("The last failure, on {}:", last.sha.short())),
            Block::Output(last.output.clone()),
        ]);
    }

    let reviews = evidence.reviews.iter().map(|review| {
        let verdict = [
            (true, if review.verdict.passes() { "pass" } else { "fail" }),
            (review.overruled, "overruled"),
            (review.void, "no longer counts"),
        ];
        let verdict: Vec<_> = verdict.into_iter().filter_map(|(holds, word)| holds.then_some(word)).collect();
        let findings: Vec<_> = review.verdict.findings.iter().map(ToString::to_string).collect();
        let (commit, model) = (review.head_sha.short().to_owned(), review.model.clone().unwrap_or_default());
        vec![commit, review.role.clone(), model, list(&verdict), findings.join("\n")]
    });
    blocks.extend(section("Reviews", &["Commit", "Role", "Model", "Verdict", "Findings"], reviews));

    let holds = lane.holds.iter().map(|hold| {
        vec![
            time(hold.since),
            hold.reason.clone(),
            word(&hold.state),
            hold.ended_by.clone().unwrap_or(hold.trigger.clone()),
        ]
    });
    blocks.extend(section("Holds", &["Since", "Reason", "State", "Until"], holds));
    let collisions = lane
        .collisions
        .iter()
        .map(|it| vec![list(&it.lanes), word(&it.kind), it.over.clone(), word(&it.safe_action), word(&it.state)]);
    blocks.extend(section("Collisions", &["Lanes", "Kind", "Over", "Action", "State"], collisions));
    let decisions =
        evidence.decisions.iter().map(|it| vec![time(it.at), it.by.clone(), word(&it.choice), it.why.clone()]);
    blocks.extend(section("Decisions", &["When", "Who", "Choice", "Why"], decisions));
    blocks
}
