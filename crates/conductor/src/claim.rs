//! The claim of a ready task: the gates that its lane gets, or why there can be none.

use std::collections::BTreeMap;
use std::rc::Rc;

use fleetlane_core::config::{Config, Container, Hosted, Permissions, Repository};
use fleetlane_core::control::{Campaign, Control};
use fleetlane_core::fleet::Fleet;
use fleetlane_core::graph::{self, Lineage, Node};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Claim, Gates, NamedRole};
use fleetlane_core::step::Observation;
use fleetlane_core::task::Task;
use fleetlane_git::Repo;
use fleetlane_store::Txn;

use crate::forge::hosted;
use crate::home::read_config;
use crate::intake::text_of;
use crate::verify::{verify_container, verify_persona, verify_repository, verify_role};
use crate::workflows::Workflows;
use crate::{Error, Result, repos};

/// Remembers what it has verified, for as long as the configuration stays the same.
pub(crate) struct Claimer {
    repo: Repo,
    config: Option<Config>,
    repository: Option<Result<()>>,
    /// The other repositories that were found to be in order, with the configuration that they had.
    others: BTreeMap<String, (Repo, Rc<Config>)>,
    /// The same, or what is wrong with each, since the configuration was last read.
    read: BTreeMap<String, Result<Rc<Config>>>,
    /// By the name of the repository, unless that is home.
    forges: BTreeMap<Option<String>, Option<Hosted>>,
    workflows: Workflows,
    /// With whether it reviews.
    roles: Vec<(NamedRole, bool, Result<Result<()>>)>,
    /// A failure counts only until the configuration is read again: an image may have been pulled by then.
    containers: Vec<(Option<Box<Container>>, Result<()>)>,
}

impl Claimer {
    pub fn new(repo: &Repo) -> Self {
        let (config, repository, others, read, forges, roles, containers) = Default::default();
        Self {
            repo: repo.clone(),
            workflows: Workflows::new(repo.root()),
            config,
            repository,
            others,
            read,
            forges,
            roles,
            containers,
        }
    }

    /// Reads the configuration, and verifies that lanes could start and land in the home repository.
    pub fn config(&mut self) -> Result<Config> {
        let config = read_config(self.repo.root())?;
        if self.config.as_ref() != Some(&config) {
            *self = Self { config: Some(config.clone()), ..Self::new(&self.repo) };
        }
        // These are configuration too: two claimers that disagreed on one would wait for each other.
        self.workflows = Workflows::new(self.repo.root());
        self.read.clear();
        self.containers.retain(|(_, probed)| probed.is_ok());
        let verify = || {
            verify_repository(&self.repo, &config)?;
            hosted(&self.repo, &config).map(|forge| drop(self.forges.insert(None, forge)))
        };
        self.repository.get_or_insert_with(verify).clone()?;
        Ok(config)
    }

    /// The same for one of `[repos.*]`.
    pub fn config_of(&mut self, home: &Config, name: &str) -> Result<Rc<Config>> {
        if !self.read.contains_key(name) {
            let config = self.read_other(home, name);
            self.read.insert(name.to_owned(), config);
        }
        self.read[name].clone()
    }

    fn read_other(&mut self, home: &Config, name: &str) -> Result<Rc<Config>> {
        let repository = repos::named(home, name)?;
        let known = self.others.remove(name).filter(|(repo, _)| repo.common_dir().exists());
        let repo =
            known.as_ref().map_or_else(|| repos::open(&self.repo, &Some(repository.clone())), |it| Ok(it.0.clone()))?;
        let config = Rc::new(repos::config(home, repository, repo.root())?);
        if known.is_none_or(|(_, verified)| verified != config) {
            let forge = verify_repository(&repo, &config).and_then(|()| hosted(&repo, &config));
            let forge = forge.map_err(|error| error.after(&format!("in the repository {name}")))?;
            self.forges.insert(Some(name.to_owned()), forge);
        }
        self.others.insert(name.to_owned(), (repo, config.clone()));
        Ok(config)
    }

    /// The hosted forge of a repository whose configuration has been read.
    pub fn forge(&self, repo: &Option<String>) -> Option<&Hosted> {
        self.forges.get(repo)?.as_ref()
    }

    /// The repository whose tracker has a task's ticket, unless it is home's.
    pub fn tracker_repo(&mut self, task: &Task) -> Result<Option<Repository>> {
        let Some(name) = &task.repo else { return Ok(None) };
        let home = self.config.clone().map_or_else(|| self.config(), Ok)?;
        Ok(self.config_of(&home, name)?.tracker_repo.clone())
    }

    pub fn gates(&mut self, home: &Config, node: &Node, task: &Task) -> Result<Gates> {
        let own = task.repo.as_ref().map(|name| self.config_of(home, name)).transpose()?;
        let workflow = self.workflows.of(task, node.children > 0)?;
        let mut gates = Gates::new(own.as_deref().unwrap_or(home), task, workflow).map_err(|unknown| {
            Error::usage(&unknown, format!("add a [roles.{}] table to fleetlane.toml", unknown.0))
        })?;
        gates.hosted = self.forge(&task.repo).cloned();
        if let Err(missing) = self.verified(&gates.builder, false)? {
            gates.fall_back(&missing.message);
        }
        if let Some(fallback) = gates.fallback.clone() {
            gates.fallback = self.verified(&fallback, false)?.is_ok().then_some(fallback);
        }
        let NamedRole { name, role } = &gates.builder;
        if gates.reports() && role.permissions == Some(Permissions::ReadOnly) {
            let message = format!("the role {name} is read-only, so it could not run `tick` or `release`");
            return Err(Error::usage(message, "remove its `permissions`: nothing that a QA lane does is ever merged"));
        }
        self.verified(&gates.builder, false)??;
        // A remote's base is looked at once it has been fetched.
        if role.persona.is_some() && gates.hosted.is_none() {
            let repo = task.repo.as_ref().and_then(|name| self.others.get(name)).map_or(&self.repo, |(repo, _)| repo);
            verify_persona(repo, &gates.builder, &repo.tip(&gates.base)?.sha)?;
        }
        gates.reviewers.iter().try_for_each(|reviewer| self.verified(reviewer, true)?)?;
        Ok(gates)
    }

    fn verified(&mut self, role: &NamedRole, reviews: bool) -> Result<Result<()>> {
        let container = role.role.container();
        match self.containers.iter().find(|(known, _)| *known == container) {
            Some((_, probed)) => probed.clone()?,
            None => self.containers.push_mut((container, verify_container(role))).1.clone()?,
        }
        if let Some((.., result)) = self.roles.iter().find(|(known, duty, _)| (known, *duty) == (role, reviews)) {
            return result.clone();
        }
        let result = verify_role(self.repo.root(), role, reviews);
        self.roles.push((role.clone(), reviews, result.clone()));
        result
    }

    /// For each task, its claim or why there can be none.
    pub fn claims(&mut self, txn: &Txn, nodes: &[Node]) -> Result<Vec<Result<Claim>>> {
        if nodes.is_empty() {
            return Ok(Vec::new());
        }
        let (config, campaign) = (self.config(), txn.campaign()?);
        let mut claims = Vec::new();
        for node in nodes {
            let task = text_of(txn, &node.id)?;
            let config = admitted(txn, &campaign, &task)?.and(config.as_ref().map_err(Error::clone));
            let gates = config.and_then(|config| self.gates(config, node, &task));
            let lineage = Lineage::of(txn, node, &task, |id| txn.lane(id))?;
            let (earlier, excuse) = (if node.claimed { txn.lane(&node.id)? } else { None }, txn.excuse(&node.id)?);
            claims.push(gates.map(|gates| Claim {
                node: node.clone(),
                gates: lineage.complete(gates, |bearer| self.tracker_repo(bearer).ok()),
                ancestors: lineage.ancestors,
                earlier,
                excuse,
            }));
        }
        Ok(claims)
    }

    /// Whether one of these tasks will still move without a person.
    pub fn any_will_move<'i>(
        &mut self,
        (txn, fleet): (&Txn, &Fleet),
        tasks: impl IntoIterator<Item = &'i TaskId> + Clone,
    ) -> Result<bool> {
        graph::any_will_move(txn, fleet, tasks, |node| {
            Ok(txn.is_wanted(&node.id)? && (!node.is_ready() || self.refusal(txn, node)?.is_none()))
        })
    }

    /// Why a ready task can get no lane.
    pub fn refusal(&mut self, txn: &Txn, node: &Node) -> Result<Option<Error>> {
        Ok(self.claims(txn, std::slice::from_ref(node))?.pop().and_then(Result::err))
    }

    /// What the fleet takes from the configuration that was last read.
    pub fn settings(&self) -> Vec<Observation> {
        self.config.as_ref().map(settings).unwrap_or_default()
    }

    /// The step that makes these claims.
    pub fn observations(&self, claims: impl IntoIterator<Item = Claim>) -> Vec<Observation> {
        self.settings().into_iter().chain(claims.into_iter().map(|claim| Observation::Claim(claim.into()))).collect()
    }
}

/// The inner error is the refusal of the campaign that is under way.
pub(crate) fn admitted(txn: &Txn, campaign: &Option<(i64, Campaign)>, task: &Task) -> Result<Result<()>> {
    let Some((number, campaign)) = campaign else { return Ok(Ok(())) };
    Ok(campaign.admits(&task.id, txn.is_member(*number, &task.id)?, task.repo.as_ref()).map_err(Error::from))
}

pub(crate) fn settings(config: &Config) -> Vec<Observation> {
    vec![Observation::Configured(config.limits), Observation::Control(Control::Notify(config.notify.clone()))]
}
