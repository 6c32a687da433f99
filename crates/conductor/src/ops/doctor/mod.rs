//! `doctor`: all that would stop a run, found without changing anything. It does not open the store.

mod hosted;
mod roles;

use std::path::Path;

use fleetlane_core::config::{Config, FILE_NAME};
use fleetlane_core::diagnosis::{self, Finding, Level};
use fleetlane_core::event::some_of;
use fleetlane_git::Repo;
use fleetlane_jobs::Secrets;
use serde::Serialize;

use super::checkout;
use crate::execute::uncommitted_instructions;
use crate::home::{discover, read_config};
use crate::verify::verify_repository;
use crate::{Error, Result};

#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    /// Nothing would stop a run.
    pub ok: bool,
    pub findings: Vec<Placed>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Placed {
    /// One of `[repos.*]`, or else home.
    pub repo: Option<String>,
    #[serde(flatten)]
    pub finding: Finding,
}

pub fn doctor(folder: &Path) -> Result<Diagnosis> {
    let (home, secrets) = (discover(folder)?, Secrets::of_this_process());
    let mut findings = Vec::new();
    let mut add = |repo: Option<&str>, found: Vec<Finding>| {
        let masked = found.into_iter().map(|it| Finding { text: secrets.redact_text(&it.text), ..it });
        findings.extend(masked.map(|finding| Placed { repo: repo.map(str::to_owned), finding }));
    };
    match read_config(home.root()) {
        Err(error) => add(None, vec![stop("configuration", error)]),
        Ok(of_home) => {
            add(None, examine(&home, &of_home, roles::examine(home.root(), &of_home, None)));
            for name in of_home.repositories().map(|repository| repository.name) {
                let found = match checkout::open(&home, &of_home, Some(&name)) {
                    Ok((repo, config)) => examine(&repo, &config, roles::examine(home.root(), &config, Some(&of_home))),
                    Err(error) => vec![stop("configuration", error)],
                };
                add(Some(&name), found);
            }
        }
    }
    Ok(Diagnosis { ok: findings.iter().all(|it| it.finding.level != Level::Stop), findings })
}

fn examine(repo: &Repo, config: &Config, roles: Vec<Finding>) -> Vec<Finding> {
    let mut findings = vec![Finding::ok("configuration", repo.root().join(FILE_NAME).display().to_string())];
    findings.push(repository(repo, config).unwrap_or_else(|error| stop("repository", error)));
    findings.extend(diagnosis::gates(config));
    findings.extend(roles);
    findings.push(instructions(repo));
    findings.extend(own_commands(repo, config));
    findings.extend(hosted::examine(repo, config));
    findings
}

fn repository(repo: &Repo, config: &Config) -> Result<Finding> {
    verify_repository(repo, config)?;
    let ((major, minor), (name, _)) = (repo.git_version()?, repo.committer()?);
    Ok(Finding::ok("repository", format!("git {major}.{minor}, base {}, commits by {name}", config.base)))
}

fn instructions(repo: &Repo) -> Finding {
    match uncommitted_instructions(repo) {
        Ok(paths) if paths.is_empty() => Finding::ok("instructions", "none is uncommitted"),
        Ok(paths) => Finding::stop(
            "instructions",
            format!("workers would not see the uncommitted {}", some_of(&paths)),
            "commit them, or pass --allow-uncommitted \"<why>\" to `run`",
        ),
        // A brief goes out when git cannot answer.
        Err(error) => warning("instructions", error),
    }
}

/// They run in the checkout whose configuration names them. One that cannot start holds nothing, so nothing else would tell.
fn own_commands(repo: &Repo, config: &Config) -> Vec<Finding> {
    let tracker = config.tracker.iter().filter(|_| config.tracker_repo == config.repository);
    let tracker = tracker.flat_map(|it| [&it.state, &it.claim, &it.close, &it.comment]).map(|argv| ("tracker", argv));
    let notify = config.notify.iter().filter(|_| config.repository.is_none()).map(|it| ("notify", &it.command));
    let missing = tracker.chain(notify).filter_map(|(table, argv)| {
        let program = argv.first()?.replace("{root}", &repo.root().to_string_lossy());
        which::which_in(&program, std::env::var_os("PATH"), repo.root()).err()?;
        let next = format!("install it, make it executable, or correct [{table}] in {FILE_NAME}");
        Some(Finding::warning(table, format!("{program} cannot be run"), next))
    });
    let mut missing: Vec<_> = missing.collect();
    missing.dedup();
    missing
}

fn stop(subject: &str, error: Error) -> Finding {
    Finding::stop(subject, error.message, error.hint)
}

fn warning(subject: &str, error: Error) -> Finding {
    Finding::warning(subject, error.message, error.hint)
}
