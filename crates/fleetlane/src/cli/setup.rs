//! `init` and `add`.

use std::path::Path;

use fleetlane_conductor::init::{self, ProposedRole};
use fleetlane_conductor::ops::{self, Add, Added};
use fleetlane_conductor::view::Group;
use fleetlane_conductor::{Home, Result};
use fleetlane_core::graph::Admitted;
use fleetlane_core::task::Status;

use crate::render::{DIM, Exit, Output, PLAIN, Tasks, WARNING, cell, style_of};

pub fn init(out: Output, folder: &Path, base: Option<&str>, force: bool) -> Result<Exit> {
    let written = init::init(folder, base, force)?;
    let survey = &written.survey;
    out.print(&written, |page| {
        let role = |role: &ProposedRole| role.model.map_or(role.agent.to_owned(), |model| format!("{} ({model})", role.agent));
        let facts = [
            ("base", written.base.clone()),
            ("checks", if survey.checks.is_empty() { "none".to_owned() } else { survey.checks.join("; ") }),
            ("setup", survey.setup.clone().unwrap_or_default()),
            ("keep", survey.keep.join(", ")),
            ("builder", role(&survey.builder)),
            ("reviewers", survey.reviewers.iter().map(role).collect::<Vec<_>>().join(", ")),
        ];
        page.line(format!("Wrote {}", written.path.display()));
        page.table(2, facts.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| vec![cell(DIM, name), cell(PLAIN, value)]));
        page.gap();
        for warning in &survey.warnings {
            page.labelled(WARNING, "warning", warning);
        }
        page.line("Workers run commands unasked, with your rights. A worktree stops accidents; only a container is a security boundary.");
        page.line("Next: fleetlane run \"<what you want done>\"");
    })
}

pub fn add(out: Output, home: &mut Home, request: &Add) -> Result<Exit> {
    let added = ops::add(home, request)?;
    out.print(&Tasks { tasks: &added }, |page| {
        let row = |Added { result, task, .. }: &Added| {
            let note = match (result, task.status) {
                (Admitted::Updated, status) if !status.is_unclaimed() => {
                    format!("updated; `fleetlane retry {}` adopts it", task.id)
                }
                (_, Status::Draft) if !request.draft => {
                    format!("{}: {}", task.standing.detail, task.standing.next_action.as_deref().unwrap_or_default())
                }
                (Admitted::Added, _) => task.title.clone(),
                (Admitted::Updated, _) => format!("{} (updated)", task.title),
                (Admitted::Unchanged, _) => format!("{} (unchanged)", task.title),
            };
            let style = if task.status == Status::Draft { WARNING } else { style_of(task.standing.group) };
            vec![cell(PLAIN, &task.id), cell(style, task.status), cell(PLAIN, note)]
        };
        page.table(0, added.iter().map(row));
        for (id, warning) in added.iter().filter_map(|one| Some((&one.task.id, one.warning.as_ref()?))) {
            page.labelled(WARNING, "warning", &format!("{id} cannot start: {warning} in fleetlane.toml"));
        }
        if added.iter().any(|one| one.task.standing.group == Group::Ready) {
            page.gap();
            page.line("Next: fleetlane run");
        }
    })
}
