//! `stop`, `retry`, `decide`, `send` and `attach`.

use fleetlane_conductor::view::TaskView;
use fleetlane_conductor::{Error, Home, Result, ops};
use fleetlane_core::decision::Choice;
use fleetlane_core::lane::Retry;

use super::args::Decided;
use crate::render::{Exit, Output, Tasks};

pub fn stop(out: Output, home: &mut Home, ids: &[String]) -> Result<Exit> {
    report(out, &ops::stop(home, ids)?, "No lane was moving.")
}

pub fn retry(
    out: Output,
    home: &mut Home,
    ids: &[String],
    note: Option<String>,
    fresh: bool,
    gates_only: bool,
    why: &str,
) -> Result<Exit> {
    let how = match (gates_only, fresh) {
        (true, _) => Retry::GatesOnly,
        (_, true) => Retry::Fresh { note },
        _ => Retry::Again { note },
    };
    let tasks = ops::retry(home, ids, &how, why)?;
    out.print(&Tasks { tasks: &tasks }, |page| {
        page.tasks(0, &tasks);
        if tasks.is_empty() {
            page.line("No lane is stopped.");
        } else if tasks.iter().any(|task| !task.standing.is_held()) {
            page.line("It goes on in the background. `fleetlane run` follows it.");
        } else {
            page.line("A retry does not end that hold.");
        }
    })
}

pub fn decide(out: Output, home: &mut Home, id: &str, choice: Decided, why: &str) -> Result<Exit> {
    let choice = match choice {
        Decided::Overrule => Choice::Overrule,
        Decided::Done => Choice::Done,
        Decided::GoOn => Choice::GoOn,
        Decided::Choose => Choice::Choose,
        Decided::Release => Choice::Release,
        Decided::Waive => Choice::Waive,
        Decided::Ready => Choice::Ready,
    };
    report(out, &ops::decide_on(home, id, choice, why)?, "")
}

pub fn send(out: Output, home: &mut Home, id: &str, text: String) -> Result<Exit> {
    let read = |error| Error::usage(format!("standard input: {error}"), "give it text in UTF-8");
    let text =
        if text == "-" && out.kept.is_none() { std::io::read_to_string(std::io::stdin()).map_err(read)? } else { text };
    let tasks = ops::send(home, id, &text)?;
    out.print(&Tasks { tasks: &tasks }, |page| {
        page.tasks(0, &tasks);
        page.line(format!("The message is stored. `fleetlane show {id}` tells when its worker has it."));
    })
}

/// Without a terminal to show it on, it tells where the pane is.
pub fn attach(out: Output, home: &mut Home, id: &str) -> Result<Exit> {
    let seat = ops::find_pane(home, id)?;
    match &seat.command {
        command if out.json || (command.is_some() && !std::io::IsTerminal::is_terminal(&std::io::stdin())) => {
            let words = command.iter().flatten().map(String::as_str);
            out.print(&seat, |page| page.line(format!("On a terminal: {}", shlex::try_join(words).unwrap_or_default())))
        }
        _ => seat.attach().map(|()| Exit::Done),
    }
}

pub fn report(out: Output, tasks: &[TaskView], if_none: &str) -> Result<Exit> {
    out.print(&Tasks { tasks }, |page| if tasks.is_empty() { page.line(if_none) } else { page.tasks(0, tasks) })
}
