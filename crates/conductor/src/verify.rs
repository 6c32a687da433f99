//! What must be true of a repository and of a role before anything is launched.

use std::path::Path;

use fleetlane_agents::{Duty, Launch};
use fleetlane_core::config::Config;
use fleetlane_core::id::Sha;
use fleetlane_core::lane::NamedRole;
use fleetlane_git::Repo;
use fleetlane_jobs::containers::platform;
use fleetlane_jobs::{Multiplexer, multiplexer};

use crate::place::state_folder;
use crate::versions::version_of;
use crate::{Error, Result};

/// The first with `merge-tree --write-tree`.
const OLDEST_GIT: (u32, u32) = (2, 38);

pub(crate) fn verify_repository(repo: &Repo, config: &Config) -> Result<()> {
    let (version, has_base, identity) = std::thread::scope(|scope| {
        let (version, identity) = (scope.spawn(|| repo.git_version()), scope.spawn(|| repo.committer()));
        let has_base = repo.has_branch(&config.base);
        (version.join(), has_base, identity.join())
    });
    if let Ok(Ok((major, minor))) = version
        && (major, minor) < OLDEST_GIT
    {
        let hint = format!("install git {}.{} or later", OLDEST_GIT.0, OLDEST_GIT.1);
        return Err(Error::usage(format!("git {major}.{minor} is too old"), hint));
    }
    let state = state_folder()?;
    if state.starts_with(repo.root()) {
        let message = format!("the worktrees would be inside this checkout, in {}", state.display());
        return Err(Error::usage(message, "set XDG_STATE_HOME to a folder outside it"));
    }
    // A hosted forge's is fetched.
    if !has_base? && config.source().remote.is_none() {
        let message = format!("the base branch {} does not exist, or has no commits", config.base);
        return Err(Error::usage(message, "commit to it, or correct `base` in fleetlane.toml"));
    }
    if config.roles.values().any(|role| role.runner.is_contained())
        && let Some(key) = repo.risky_driver()?
    {
        let message = format!("git's {key} could run a contained lane's code on this machine");
        return Err(Error::usage(message, format!("turn it off for this repository: git config {key} ''")));
    }
    if !matches!(identity, Ok(Ok(_))) {
        let hint = "run `git config --global user.name NAME` and `git config --global user.email ADDRESS`";
        return Err(Error::usage("git does not know who you are, so nothing could be committed", hint));
    }
    Ok(())
}

/// The outer error is a role that is wrong, and the inner one a program that is missing.
pub(crate) fn verify_role(root: &Path, NamedRole { name, role }: &NamedRole, reviews: bool) -> Result<Result<()>> {
    let edit = format!("change [roles.{name}] in fleetlane.toml");
    let Some(agent) = fleetlane_agents::find(&role.agent) else {
        let known = fleetlane_agents::names().collect::<Vec<_>>().join(", ");
        return Err(Error::usage(
            format!("the role {name} has the agent \"{}\", which is none of {known}", role.agent),
            edit,
        ));
    };
    if let Some(persona) = &role.persona
        && (reviews || agent.persona_files(persona).is_empty())
    {
        let why =
            if reviews { "a role that judges loads nothing from the branch" } else { "its agent has no such thing" };
        return Err(Error::usage(format!("the role {name} can have no `persona`: {why}"), edit));
    }
    if let Some(Err((missing, hint))) = multiplexer(role.runner).map(Multiplexer::probe) {
        return Err(Error::usage(
            format!("the role {name} runs in a pane, and {missing}"),
            format!("{hint}, or {edit}"),
        ));
    }
    let duty = if reviews { Duty::Review } else { Duty::Work { resume: None } };
    let nowhere = root.join(".git/fleetlane");
    let launch = Launch {
        role,
        duty: &duty,
        root,
        worktree: &nowhere,
        worktree_here: &nowhere,
        folder: &nowhere,
        writable: &[],
        fleetlane: &nowhere,
        prompt: "",
    };
    let invocation = agent.invocation(&launch).map_err(|why| Error::usage(format!("the role {name}: {why}"), &edit))?;
    if role.runner.is_contained() {
        return match role.files_from_root().find(|named| !is_plain_file(root, named)) {
            Some(named) => Err(Error::usage(
                format!(
                    "the role {name} names {{root}}/{named}, and only a file in the checkout can go into a container"
                ),
                edit,
            )),
            // Its program is looked for in the image, at each launch.
            None => Ok(Ok(())),
        };
    }
    let program = invocation.argv.first().map_or("", String::as_str);
    // A relative path is looked up in the worktree, which does not exist yet.
    let is_relative = program.contains('/') && !program.starts_with('/');
    let hint =
        agent.install().map_or(format!("install it, or {edit}"), |install| format!("run `{install}`, or {edit}"));
    let Ok(path) = which::which(program) else {
        let message = format!("the role {name} needs {program}, which is not installed or cannot be run");
        return Ok(if is_relative { Ok(()) } else { Err(Error::usage(message, hint)) });
    };
    let outdated = agent.oldest_version().and_then(|_| fleetlane_agents::outdated(agent, version_of(&path)?));
    outdated.map_or(Ok(Ok(())), |why| Err(Error::usage(format!("the role {name} {why}"), hint)))
}

fn is_plain_file(root: &Path, named: &str) -> bool {
    named.split('/').all(|part| !matches!(part, "" | "." | ".." | ".git")) && root.join(named).is_file()
}

/// Whether its engine or its cluster would take a job.
pub(crate) fn verify_container(NamedRole { name, role }: &NamedRole) -> Result<()> {
    let probed = role.container().map_or(Ok(()), |container| platform(&container).probe(&container));
    probed.map_err(|(why, hint)| {
        let hint = format!("{hint}, or change [roles.{name}] in fleetlane.toml");
        Error::usage(format!("the role {name} runs in a container, and {why}"), hint)
    })
}

/// A worktree has only what is in the base.
pub(crate) fn verify_persona(repo: &Repo, NamedRole { name, role }: &NamedRole, base: &Sha) -> Result<()> {
    let Some((persona, agent)) = role.persona.as_ref().zip(fleetlane_agents::find(&role.agent)) else { return Ok(()) };
    let files = agent.persona_files(persona);
    if repo.read_files(base, &files)?.is_empty() {
        let message = format!("the role {name} has the persona {persona}, and the base has no {}", files.join(" or "));
        return Err(Error::usage(message, format!("commit it, or change [roles.{name}] in fleetlane.toml")));
    }
    Ok(())
}
