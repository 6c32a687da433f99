//! `status`, `ready`, `why`, `show`, `diff`, `report` and `graph`.

use std::io::{self, BufRead, BufReader, Write};

use fleetlane_conductor::ops::{self, Filter};
use fleetlane_conductor::view::Group;
use fleetlane_conductor::{Error, Home, Kind, Result};
use serde_json::json;

use super::args::{Diagram, LookCommand, Part};
use super::logs::{events, log_ends, logs};
use crate::render::{self, BAD, BOLD, DIM, Exit, GOOD, Listing, Output, PLAIN, Tasks, cell};

pub const NONE_READY: &str = "No task is ready. `fleetlane status` shows what each one waits for.";

pub fn perform(command: LookCommand, out: Output, home: &mut Home) -> Result<Exit> {
    match command {
        LookCommand::Status { ids, only, statuses, text, all } => {
            let filter = Filter { ids, groups: only.into_iter().map(group_of).collect(), statuses, text };
            let listing = match all {
                _ if filter != Filter::default() => Listing::Filtered,
                true => Listing::All,
                false => Listing::Brief,
            };
            let overview = ops::status(home, &filter)?;
            out.print(&overview, |page| page.overview(&overview, listing))
        }
        LookCommand::Ready { limit } => ready(out, home, limit),
        LookCommand::Why { id } => {
            let why = ops::why(home, &id)?;
            out.print(&why, |page| page.why(&why))
        }
        LookCommand::Show { id } => {
            let shown = ops::show(home, &id)?;
            out.print(&shown, |page| page.shown(&shown))
        }
        LookCommand::Diff { id, stat } => diff(out, home, &id, stat),
        LookCommand::Logs { id, follow, job, tail: None } => logs(out, home, &id, job, follow),
        LookCommand::Logs { id, job, tail: Some(lines), .. } => log_ends(out, home, &id, job, lines.into()),
        LookCommand::Board if out.json => out.print(&ops::status(home, &Filter::default())?, |_| {}),
        LookCommand::Board => crate::board::run(home),
        LookCommand::Events { ids, follow, since } => events(out, home, &ids, since, follow),
        LookCommand::Report { html: None, all } => {
            let record = ops::report(home, all)?;
            out.print(&record, |page| page.paragraph(0, &render::markdown(&record)))
        }
        LookCommand::Report { html: Some(path), all } => {
            std::fs::write(&path, render::html(&ops::report(home, all)?)).map_err(|error| {
                Error::usage(format!("{}: {error}", path.display()), "name a file in a folder that you can write to")
            })?;
            out.print(&json!({"html": path.to_string_lossy()}), |page| page.line(format!("Wrote {}.", path.display())))
        }
        LookCommand::Graph { ids, format, open } => {
            let tasks = ops::graph(home, &ids, open)?;
            let diagram = match format {
                Diagram::Mermaid => render::mermaid(&tasks),
                Diagram::Dot => render::dot(&tasks),
            };
            out.print(&Drawn { tasks: &tasks, diagram: &diagram }, |page| page.paragraph(0, &diagram))
        }
    }
}

#[derive(serde::Serialize)]
struct Drawn<'a> {
    tasks: &'a [fleetlane_conductor::view::TaskView],
    diagram: &'a str,
}

fn group_of(part: Part) -> Group {
    match part {
        Part::NeedsYou => Group::NeedsYou,
        Part::Running => Group::Running,
        Part::Waiting => Group::Waiting,
        Part::Ready => Group::Ready,
        Part::Draft => Group::Draft,
        Part::Merged => Group::Merged,
        Part::Done => Group::Done,
        Part::Cancelled => Group::Cancelled,
    }
}

fn ready(out: Output, home: &mut Home, limit: Option<u32>) -> Result<Exit> {
    let tasks = ops::ready(home, limit)?;
    out.print(&Tasks { tasks: &tasks }, |page| {
        page.table(
            0,
            tasks.iter().map(|task| {
                vec![cell(PLAIN, &task.id), cell(DIM, format!("P{}", task.priority)), cell(PLAIN, &task.title)]
            }),
        );
        if tasks.is_empty() {
            page.line(NONE_READY);
        }
    })
}

fn diff(out: Output, home: &mut Home, id: &str, stat: bool) -> Result<Exit> {
    let mut diff = ops::diff(home, id, stat)?;
    let (mut stdout, mut whole) = (io::BufWriter::new(out.stdout()), String::new());
    for line in diff.git.stdout.take().into_iter().flat_map(|git| BufReader::new(git).split(b'\n')) {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if out.json {
            whole.extend([&line, "\n"]);
            continue;
        }
        let style = match line.bytes().next() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            Some(b'd') => BOLD,
            Some(b'@' | b'i') => DIM,
            _ => PLAIN,
        };
        let (text, ending) = line.strip_suffix('\r').map_or((line.as_str(), "\n"), |text| (text, "\r\n"));
        if let Err(error) = write!(stdout, "{style}{}{style:#}{ending}", render::visible(text)) {
            diff.git.kill().and_then(|()| diff.git.wait())?;
            return render::finish(Err(error));
        }
    }
    let flushed = stdout.flush();
    if !diff.git.wait()?.success() {
        return Err(Error::new(
            Kind::Fault,
            "git could not show the diff",
            format!("`fleetlane show {id}` names its commits"),
        ));
    }
    render::finish(flushed)?;
    out.print(&json!({"id": id, "base_sha": diff.base_sha, "head_sha": diff.head_sha, "diff": whole}), |_| {})
}
