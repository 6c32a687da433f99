//! `run`, `demo`, `dispatch` and `wait`.

use std::time::Duration;

use fleetlane_conductor::ops::{self, Dispatched, Request, Summary, WaitFor};
use fleetlane_conductor::{Error, Home, Result, demo};
use serde_json::json;

use super::args::Until;
use super::look::NONE_READY;
use crate::render::{DIM, Exit, Live, Noted, Output, PLAIN, Tasks, cell, style_of, to_stderr};

fn exit_of(summary: &Summary) -> Exit {
    match (summary.interrupted, summary.needs_a_person()) {
        (true, _) => Exit::Interrupted,
        (_, true) => Exit::NeedsAPerson,
        _ => Exit::Done,
    }
}

pub fn run(out: Output, home: &mut Home, request: &Request) -> Result<Exit> {
    let summary = ops::run(home, request, &mut Live::new(out))?;
    if request.detach {
        return out.print(&summary, |page| page.detached(&summary, request));
    }
    out.print(&summary, |page| page.summary(&summary))?;
    Ok(exit_of(&summary))
}

pub fn dry_run(out: Output, home: &mut Home, inputs: &[String], excused: bool) -> Result<Exit> {
    let (dry_run, notices) = (ops::dry_run(home, inputs)?, ops::outlook(home, excused)?);
    out.print(&Noted { result: &dry_run, notices: &notices }, |page| {
        page.dry_run(&dry_run);
        page.closing_notices(&notices);
    })
}

pub fn demo(out: Output) -> Result<Exit> {
    let mut home = demo::prepare()?;
    let root = home.root().display().to_string();
    out.aside(|page| {
        page.line("This is the real conductor on a small real project. Its agents are scripts: no model, no account, no tokens.");
        page.line("One task fails a check and one fails a review, and both go back to their workers.");
        page.gap();
    });
    let summary = ops::run(&mut home, &Request::default(), &mut Live::new(out))?;
    ops::clean(&mut home)?;
    out.print(&json!({"repository": root, "scripted": true, "run": summary}), |page| {
        page.summary(&summary);
        page.gap();
        page.line(format!("To look around: cd {root}; git log; fleetlane show median"));
        page.line("In a repository of your own: fleetlane init, then fleetlane run \"<what you want done>\"");
    })?;
    Ok(exit_of(&summary))
}

pub fn dispatch(out: Output, home: &mut Home, ids: &[String], excuse: Option<&str>) -> Result<Exit> {
    let dispatched = ops::dispatch(home, ids, excuse)?;
    let mut notices = ops::outlook(home, excuse.is_some()).unwrap_or_default();
    notices.retain(|notice| notice.next_action.is_some());
    out.print(&Noted { result: Tasks { tasks: &dispatched }, notices: &notices }, |page| {
        let row = |Dispatched { claimed, task }: &Dispatched| {
            let standing = &task.standing;
            let (word, note) = match (claimed, &task.lane) {
                (true, _) if standing.is_held() => ("held", standing.detail.clone()),
                (true, _) => ("queued", task.title.clone()),
                _ if task.status.is_finished() => ("refused", format!("its status is {}", task.status)),
                (_, Some(_)) if !task.status.is_unclaimed() => {
                    ("refused", format!("it has a lane already: {} {}", standing.stage, standing.detail))
                }
                _ if standing.detail.is_empty() => ("refused", format!("its status is {}", task.status)),
                _ => ("refused", standing.detail.clone()),
            };
            let next = standing.next_action.as_ref().filter(|_| word != "queued").map(|next| format!("→ {next}"));
            vec![
                cell(PLAIN, &task.id),
                cell(style_of(standing.group), word),
                cell(PLAIN, note),
                cell(DIM, next.unwrap_or_default()),
            ]
        };
        page.table(0, dispatched.iter().map(row));
        if dispatched.is_empty() {
            page.line(NONE_READY);
        }
    })?;
    // Standard output has a line a task, and no more.
    if !out.json {
        to_stderr(|page| page.notices(&notices, &[]));
    }
    Ok(if dispatched.iter().any(|one| one.claimed) { Exit::Done } else { Exit::NeedsAPerson })
}

pub fn wait(
    out: Output,
    home: &mut Home,
    ids: &[String],
    until: Until,
    since: Option<i64>,
    timeout: Option<Duration>,
) -> Result<Exit> {
    let until = match (until, since) {
        (Until::TurnEnd, since) => WaitFor::TurnEnd { since },
        (Until::Settled, None) => WaitFor::Settled,
        (Until::Settled, Some(_)) => return Err(Error::usage("--since counts turns", "add `--for turn-end`")),
    };
    let waited = ops::wait(home, ids, until, timeout)?;
    out.print(&waited, |page| {
        page.table(
            0,
            waited.turns.iter().map(|turn| {
                vec![cell(PLAIN, turn.task.as_ref().map_or("", |task| task.as_str())), cell(PLAIN, &turn.text)]
            }),
        );
        match (waited.tasks.is_empty(), waited.turns.is_empty()) {
            (true, _) => page.line("Nothing is under way."),
            (_, true) => page.tasks(0, &waited.tasks),
            (_, false) => {}
        }
        if until != WaitFor::Settled {
            page.line(format!("cursor {}", waited.cursor));
        }
        if waited.timed_out {
            page.line("Timed out. The work goes on.");
        }
    })?;
    Ok(match (waited.timed_out, waited.needs_a_person()) {
        (true, _) => Exit::TimedOut,
        (_, true) => Exit::NeedsAPerson,
        _ => Exit::Done,
    })
}
