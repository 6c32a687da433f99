//! `init`.

use std::io::{self, IsTerminal};
use std::path::Path;

use fleetlane_conductor::Result;
use fleetlane_conductor::init::{self, Hosting, Init, ProposedRole};
use fleetlane_core::config::Until;
use fleetlane_core::forge::Address;

use crate::render::{Exit, Output, WARNING, to_stderr};

pub fn init(out: Output, folder: &Path, chosen: &Init) -> Result<Exit> {
    let is_attended = !out.json && io::stdin().is_terminal() && io::stderr().is_terminal();
    let written = init::init(folder, chosen, |address| is_attended.then(|| ask_who_merges(address)).flatten())?;
    let forge = written.forge.as_ref().map_or("local".to_owned(), |Hosting { address, until }| {
        let who = if *until == Until::Merged { "Fleetlane" } else { "a person" };
        format!("{} at {address}; {who} merges", address.kind)
    });
    let survey = &written.survey;
    out.print(&written, |page| {
        let role = |role: &ProposedRole| role.model.map_or(role.agent.to_owned(), |model| format!("{} ({model})", role.agent));
        let facts = [
            ("base", written.base.clone()),
            ("forge", forge),
            ("checks", if survey.checks.is_empty() { "none".to_owned() } else { survey.checks.join("; ") }),
            ("setup", survey.setup.clone().unwrap_or_default()),
            ("keep", survey.keep.join(", ")),
            ("builder", role(&survey.builder)),
            ("reviewers", survey.reviewers.iter().map(role).collect::<Vec<_>>().join(", ")),
        ];
        page.line(format!("Wrote {}", written.path.display()));
        page.facts(2, facts);
        page.gap();
        for warning in &survey.warnings {
            page.labelled(WARNING, "warning", warning);
        }
        page.line("Workers run commands unasked, with your rights. A worktree stops accidents; only a container is a security boundary.");
        if written.forge.is_some() {
            page.line("First: fleetlane doctor, which checks the token and the branch's protection");
        }
        page.line("Next: fleetlane plan \"<what you want built>\", or for one small change, fleetlane run \"<what you want done>\"");
    })
}

fn ask_who_merges(address: &Address) -> Option<Until> {
    to_stderr(|page| page.line(format!("Each task becomes a pull request on {address}.")));
    loop {
        to_stderr(|page| page.line("Should Fleetlane merge the green ones? Otherwise a person does. [y/N]"));
        match io::stdin().lines().next()?.ok()?.trim().to_lowercase().as_str() {
            "y" | "yes" => return Some(Until::Merged),
            "" | "n" | "no" => return Some(Until::PrOpenGreen),
            _ => {}
        }
    }
}
