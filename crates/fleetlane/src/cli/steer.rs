//! `stop`, `retry`, `skip` and `clean`.

use fleetlane_conductor::view::TaskView;
use fleetlane_conductor::{Home, Result, ops};
use fleetlane_core::event::count;
use fleetlane_core::lane::Retry;

use crate::render::{Exit, Output, Tasks};

pub fn stop(out: Output, home: &mut Home, ids: &[String]) -> Result<Exit> {
    report(out, &ops::stop(home, ids)?, "No lane was moving.")
}

pub fn skip(out: Output, home: &mut Home, ids: &[String]) -> Result<Exit> {
    report(out, &ops::skip(home, ids)?, "")
}

pub fn retry(
    out: Output,
    home: &mut Home,
    ids: &[String],
    note: Option<String>,
    fresh: bool,
    gates_only: bool,
) -> Result<Exit> {
    let how = match (gates_only, fresh) {
        (true, _) => Retry::GatesOnly,
        (_, true) => Retry::Fresh { note },
        _ => Retry::Again { note },
    };
    let tasks = ops::retry(home, ids, &how)?;
    out.print(&Tasks { tasks: &tasks }, |page| {
        page.tasks(0, &tasks);
        page.line("It goes on in the background. `fleetlane run` follows it.");
    })
}

pub fn clean(out: Output, home: &mut Home) -> Result<Exit> {
    let cleaned = ops::clean(home)?;
    out.print(&cleaned, |page| {
        page.line(format!("Removed {}.", count(cleaned.removed_worktrees, "worktree")));
        page.kept_worktrees(&cleaned.kept_worktrees);
    })?;
    Ok(if cleaned.kept_worktrees.is_empty() { Exit::Done } else { Exit::NeedsAPerson })
}

fn report(out: Output, tasks: &[TaskView], if_none: &str) -> Result<Exit> {
    out.print(&Tasks { tasks }, |page| if tasks.is_empty() { page.line(if_none) } else { page.tasks(0, tasks) })
}
