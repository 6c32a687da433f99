//! All that a lane takes from the configuration. It is fixed at the claim, and `retry` adopts it anew.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::{Config, Container, DEFAULT_ROLE, Hosted, MergeMethod, Repository, Role, Tracker, Until};
use crate::effect::Base;
use crate::gate::scope::Scope;
use crate::id::{Sha, TaskId};
use crate::paths::Pattern;
use crate::task::Task;
use crate::workflow::Workflow;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gates {
    pub base: String,
    /// The merges of its needs, which a claim adds. A retry of a lane that lacks one goes without them.
    #[serde(default)]
    pub needs: Vec<(TaskId, Sha)>,
    /// Unless the forge is local. A claim adds it.
    #[serde(default)]
    pub hosted: Option<Hosted>,
    pub merge: MergeMethod,
    pub until: Until,
    #[serde(default)]
    pub workflow: Workflow,
    /// How many the task has.
    #[serde(default)]
    pub criteria: usize,
    pub builder: NamedRole,
    #[serde(default)]
    pub fallback: Option<NamedRole>,
    /// Why the builder is another role's fallback.
    #[serde(default)]
    pub fell_back: Option<String>,
    pub reviewers: Vec<NamedRole>,
    #[serde(default)]
    pub contracts: Vec<String>,
    /// The task's own, or its nearest ancestor's.
    #[serde(default)]
    pub ticket: Option<String>,
    /// Its ancestors' other tickets. Its merge may be what finishes such an ancestor.
    #[serde(default)]
    pub tickets_above: Vec<String>,
    #[serde(default)]
    pub tracker: Option<Tracker>,
    /// The repository whose tracker that is, unless it is home's.
    pub tracker_repo: Option<Repository>,
    pub scope: Scope,
    pub repository_checks: Vec<String>,
    pub task_checks: Vec<String>,
    pub upkeep: Upkeep,
    pub attempts: u32,
    pub review_rounds: u32,
    pub check_retries: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NamedRole {
    pub name: String,
    pub role: Role,
}

/// How a worktree is furnished, and the bounds of the jobs in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Upkeep {
    #[serde(default)]
    pub repo: Option<Repository>,
    pub setup: Option<String>,
    pub teardown: Option<String>,
    pub keep: Vec<Pattern>,
    pub copy: Vec<Pattern>,
    pub pass_env: Vec<String>,
    pub timeout: Duration,
    /// After this long without a sign of life, a job raises an alert.
    #[serde(default)]
    pub silence: Option<Duration>,
    /// Where every one of them runs, unless that is the host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub container: Option<Box<Container>>,
}

impl Upkeep {
    /// `setup`, where it is a job of its own. A container keeps nothing for the next, so each runs it for itself.
    pub fn setup_job(&self) -> Option<&String> {
        self.setup.as_ref().filter(|_| self.container.is_none())
    }

    pub fn teardown_job(&self) -> Option<&String> {
        self.teardown.as_ref().filter(|_| self.container.is_none())
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the role \"{0}\" is not defined")]
pub struct UnknownRole(pub String);

impl Gates {
    /// A lane that only reports has no change for the repository's checks and reviewers to judge.
    pub fn new(config: &Config, task: &Task, workflow: Workflow) -> Result<Self, UnknownRole> {
        let named = |name: &str| match config.roles.get(name) {
            Some(role) => Ok(NamedRole { name: name.to_owned(), role: role.clone() }),
            None => Err(UnknownRole(name.to_owned())),
        };
        let hook = |command: &Option<String>| command.clone().filter(|command| !command.trim().is_empty());
        let preferred = workflow.preferred_role().filter(|name| config.roles.contains_key(*name));
        let builder = named(task.role.as_deref().or(workflow.required_role()).or(preferred).unwrap_or(DEFAULT_ROLE))?;
        let (checks, reviewers) =
            if workflow.reports() { Default::default() } else { (config.checks(), config.reviewers()) };
        let mut gates = Self {
            base: config.base.clone(),
            needs: Vec::new(),
            hosted: None,
            merge: config.merge(),
            until: if workflow.reports() { Until::Reported } else { config.until() },
            workflow,
            criteria: task.criteria.len(),
            fallback: builder.role.fallback.as_deref().map(named).transpose()?,
            fell_back: None,
            builder,
            contracts: task.contracts.clone(),
            ticket: task.ticket.clone(),
            tickets_above: Vec::new(),
            tracker: config.tracker.clone(),
            tracker_repo: config.tracker_repo.clone(),
            reviewers: reviewers.iter().map(|name| named(name)).collect::<Result<_, _>>()?,
            scope: Scope {
                writes: task.writes.clone(),
                shared: config.shared.clone(),
                must_not_touch: task.must_not_touch.clone(),
                repo: config.repository.as_ref().map(|repo| repo.name.clone()),
            },
            repository_checks: checks.to_vec(),
            task_checks: task.checks.iter().filter(|check| !checks.contains(check)).cloned().collect(),
            upkeep: Upkeep {
                repo: config.repository.clone(),
                setup: hook(&config.setup),
                teardown: hook(&config.teardown),
                keep: config.keep.clone(),
                copy: config.copy.clone(),
                pass_env: config.pass_env.clone(),
                timeout: config.limits.timeout,
                silence: Some(config.limits.silence),
                container: None,
            },
            attempts: config.limits.attempts.get(),
            review_rounds: config.limits.review_rounds.get(),
            check_retries: config.limits.check_retries,
        };
        gates.confine();
        Ok(gates)
    }

    /// What a contained builder writes never runs on the host, so its gates follow it.
    fn confine(&mut self) {
        let Some(container) = self.builder.role.container() else { return };
        self.reviewers.iter_mut().for_each(|reviewer| reviewer.role.confine_to(&container));
        self.upkeep.container = Some(container);
    }

    /// Its ticket, told apart from one with the same id in another tracker.
    pub fn ticket_key(&self) -> Option<String> {
        let id = self.ticket.as_ref()?;
        Some(self.tracker_repo.as_ref().map_or(id.clone(), |repo| format!("{}:{id}", repo.name)))
    }

    /// Gives the work to the builder's fallback, if it has one.
    pub fn fall_back(&mut self, why: &str) {
        if let Some(fallback) = self.fallback.take() {
            self.fell_back = Some(format!("{} stands in for {}: {why}", fallback.name, self.builder.name));
            self.builder = fallback;
            self.confine();
        }
    }

    pub fn source(&self) -> Base {
        Base { branch: self.base.clone(), remote: self.hosted.as_ref().map(|hosted| hosted.remote.clone()) }
    }

    /// The base, with its repository's name unless that is home.
    pub fn target(&self) -> String {
        self.scope.repo.as_ref().map_or(self.base.clone(), |repo| format!("{repo}'s {}", self.base))
    }

    pub fn reports(&self) -> bool {
        self.until == Until::Reported
    }

    /// Its scope, if it has declared paths to write, and so takes turns with lanes that could write the same.
    pub fn write_set(&self) -> Option<&Scope> {
        (!self.scope.writes.is_empty() && !self.reports()).then_some(&self.scope)
    }

    pub fn checks(&self) -> Vec<String> {
        [self.repository_checks.as_slice(), &self.task_checks].concat()
    }
}
