//! `init`.

use std::path::Path;

use fleetlane_conductor::Result;
use fleetlane_conductor::init::{self, ProposedRole};

use crate::render::{DIM, Exit, Output, PLAIN, WARNING, cell};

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
        page.line("Next: fleetlane plan \"<what you want built>\", or for one small change, fleetlane run \"<what you want done>\"");
    })
}
