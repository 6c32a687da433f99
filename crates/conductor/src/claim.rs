//! What must be true before a task is claimed, and the gates that its lane gets.

use std::collections::BTreeMap;
use std::path::Path;

use fleetlane_agents::{Duty, Launch};
use fleetlane_core::config::{Config, Permissions};
use fleetlane_core::graph::{Node, Source};
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::lane::{Claim, Gates, NamedRole};
use fleetlane_core::step::Observation;
use fleetlane_core::task::Task;
use fleetlane_git::Repo;
use fleetlane_store::Txn;

use crate::home::read_config;
use crate::intake::text_of;
use crate::place::state_folder;
use crate::workflows::Workflows;
use crate::{Error, Result};

/// The first with `merge-tree --write-tree`.
const OLDEST_GIT: (u32, u32) = (2, 38);

/// Beyond those of a task's own needs. Each costs a run of git.
const MOST_FURTHER_MERGES: usize = 16;

/// Remembers what it has verified, for as long as the configuration stays the same.
pub(crate) struct Claimer {
    repo: Repo,
    config: Option<Config>,
    repository: Option<Result<()>>,
    workflows: Workflows,
    /// By name, and whether it reviews.
    roles: BTreeMap<(String, bool), Result<()>>,
}

impl Claimer {
    pub fn new(repo: &Repo) -> Self {
        Self {
            repo: repo.clone(),
            workflows: Workflows::new(repo.root()),
            config: None,
            repository: None,
            roles: BTreeMap::new(),
        }
    }

    /// Reads the configuration, and verifies that lanes could start and land in this repository.
    pub fn config(&mut self) -> Result<Config> {
        let config = read_config(self.repo.root())?;
        if self.config.as_ref() != Some(&config) {
            *self = Self { config: Some(config.clone()), ..Self::new(&self.repo) };
        }
        // Workflows are configuration too: two claimers that disagreed on one would wait for each other.
        self.workflows = Workflows::new(self.repo.root());
        self.repository.get_or_insert_with(|| verify_repository(&self.repo, &config)).clone()?;
        Ok(config)
    }

    pub fn gates(&mut self, config: &Config, node: &Node, task: &Task) -> Result<Gates> {
        let gates = Gates::new(config, task, self.workflows.of(task, node.children > 0)?).map_err(|unknown| {
            Error::usage(&unknown, format!("add a [roles.{}] table to fleetlane.toml", unknown.0))
        })?;
        let NamedRole { name, role } = &gates.builder;
        if gates.reports() && role.permissions == Some(Permissions::ReadOnly) {
            let message = format!("the role {name} is read-only, so it could not run `tick` or `release`");
            return Err(Error::usage(message, "remove its `permissions`: nothing that a QA lane does is ever merged"));
        }
        let roles = gates.reviewers.iter().map(|reviewer| (reviewer, true));
        for (role, reviews) in [(&gates.builder, false)].into_iter().chain(roles) {
            let verified = self.roles.entry((role.name.clone(), reviews));
            verified.or_insert_with(|| verify_role(self.repo.root(), role, reviews)).clone()?;
        }
        Ok(gates)
    }

    /// For each task, its claim or why there can be none.
    pub fn claims(&mut self, txn: &Txn, nodes: &[Node]) -> Result<Vec<Result<Observation>>> {
        if nodes.is_empty() {
            return Ok(Vec::new());
        }
        let config = self.config();
        let mut claims = Vec::new();
        for node in nodes {
            let (task, needs) = (text_of(txn, &node.id)?, merges_before(txn, node)?);
            let gates = config.as_ref().map_err(Error::clone).and_then(|config| self.gates(config, node, &task));
            let earlier = if node.claimed { txn.lane(&node.id)? } else { None };
            let claim = |gates| Claim { node: node.clone(), gates: Gates { needs, ..gates }, earlier };
            claims.push(gates.map(|gates| Observation::Claim(claim(gates).into())));
        }
        Ok(claims)
    }

    /// The limits of the configuration that was last read.
    pub fn limits(&self) -> Option<Observation> {
        self.config.as_ref().map(|config| Observation::Configured(config.limits))
    }
}

/// The merges that a task's base must have: of its needs, its ancestors' needs and its children.
fn merges_before(txn: &Txn, node: &Node) -> Result<Vec<(TaskId, Sha)>> {
    let (mut open, mut parent) = (node.needs.clone(), node.parent.clone());
    for _ in 0..MOST_FURTHER_MERGES {
        let Some(ancestor) = parent.map(|parent| txn.node(&parent)).transpose()?.flatten() else { break };
        open.extend(ancestor.needs);
        parent = ancestor.parent;
    }
    open.extend(if node.children > 0 { txn.children(&node.id)? } else { Vec::new() });
    let (mut merges, mut next) = (Vec::new(), 0);
    while let Some(id) = open.get(next).filter(|_| next < node.needs.len() + MOST_FURTHER_MERGES).cloned() {
        match txn.lane(&id)?.and_then(|lane| lane.merge) {
            Some(merge) => merges.push((id, merge.commit)),
            None => open.extend(txn.children(&id)?),
        }
        next += 1;
    }
    Ok(merges)
}

fn verify_repository(repo: &Repo, config: &Config) -> Result<()> {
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
    if !has_base? {
        let message = format!("the base branch {} does not exist, or has no commits", config.base);
        return Err(Error::usage(message, "commit to it, or correct `base` in fleetlane.toml"));
    }
    if !matches!(identity, Ok(Ok(_))) {
        let hint = "run `git config --global user.name NAME` and `git config --global user.email ADDRESS`";
        return Err(Error::usage("git does not know who you are, so nothing could be committed", hint));
    }
    Ok(())
}

pub(crate) fn verify_role(root: &Path, NamedRole { name, role }: &NamedRole, reviews: bool) -> Result<()> {
    let edit = format!("change [roles.{name}] in fleetlane.toml");
    let Some(agent) = fleetlane_agents::find(&role.agent) else {
        let known = fleetlane_agents::names().collect::<Vec<_>>().join(", ");
        return Err(Error::usage(
            format!("the role {name} has the agent \"{}\", which is none of {known}", role.agent),
            edit,
        ));
    };
    let duty = if reviews { Duty::Review } else { Duty::Work { resume: None } };
    let nowhere = root.join(".git/fleetlane");
    let launch = Launch { role, duty: &duty, root, worktree: &nowhere, folder: &nowhere, writable: &[] };
    let invocation = agent.invocation(&launch).map_err(|why| Error::usage(format!("the role {name}: {why}"), &edit))?;
    let program = invocation.argv.first().map_or("", String::as_str);
    // A relative path is looked up in the worktree, which does not exist yet.
    let is_relative = program.contains('/') && !program.starts_with('/');
    if !is_relative && which::which(program).is_err() {
        let hint =
            agent.install().map_or(format!("install it, or {edit}"), |install| format!("run `{install}`, or {edit}"));
        return Err(Error::usage(
            format!("the role {name} needs {program}, which is not installed or cannot be run"),
            hint,
        ));
    }
    Ok(())
}
