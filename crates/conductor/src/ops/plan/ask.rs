//! Putting questions to the shaper and the premise role, through whichever conductor there is.

use std::ops::ControlFlow;
use std::time::Duration;

use fleetlane_core::config::Config;
use fleetlane_core::id::{TaskId, TrialId};
use fleetlane_core::inquiry::{Question, Wants};
use fleetlane_core::lane::NamedRole;
use fleetlane_core::outcome::{Commit, JobEnd};
use fleetlane_core::step::Observation;
use fleetlane_core::usage::Usage;
use fleetlane_git::Repo;

use crate::claim::{Claimer, settings};
use crate::conduct::Duty;
use crate::home::decide;
use crate::lock::is_conducted;
use crate::verify::{verify_container, verify_role};
use crate::watch::{Watch, Watched};
use crate::{Error, Home, Kind, Result, repos};

/// An inquiry's number, and its job's end or why there is none.
pub(super) type Reply = (TrialId, Result<Box<JobEnd>, String>);

pub(super) struct Asker {
    pub config: Config,
    pub repo: Repo,
    pub base: Commit,
    pub usage: Usage,
    topics: Vec<String>,
}

impl Asker {
    /// `name` is that of the repository to read, unless it is home.
    pub fn new(home: &Home, name: Option<&str>) -> Result<Self> {
        let mut claimer = Claimer::new(&home.repo);
        let config = claimer.config()?;
        let config =
            name.map_or(Ok(config.clone()), |name| claimer.config_of(&config, name).map(|own| (*own).clone()))?;
        let repo = repos::open(&home.repo, &config.repository)?;
        Ok(Self { base: repo.fresh_tip(&config.source())?, repo, config, usage: Usage::default(), topics: Vec::new() })
    }

    pub fn role(&self, home: &Home, name: &str) -> Result<NamedRole> {
        let hint = format!("add a [roles.{name}] table to fleetlane.toml");
        let role = self.config.reader(name).ok_or_else(|| Error::usage(format!("there is no {name} role"), hint))?;
        let role = NamedRole { name: name.to_owned(), role };
        verify_container(&role)?;
        verify_role(home.root(), &role, true)?.map(|()| role)
    }

    pub fn question(
        &self,
        topic: String,
        role: &NamedRole,
        task: Option<TaskId>,
        prompt: &str,
        wants: Wants,
    ) -> Question {
        let (pass_env, timeout): (_, Duration) = (self.config.pass_env.clone(), self.config.limits.timeout);
        let prompt = role.role.wrap(task.as_ref().map_or("", TaskId::as_str), prompt);
        Question {
            topic,
            task,
            role: role.clone(),
            prompt,
            wants,
            repo: self.config.repository.clone(),
            commit: self.base.clone(),
            pass_env,
            timeout,
        }
    }

    /// Returns once each has its reply.
    pub fn ask(&mut self, home: &mut Home, questions: Vec<Question>) -> Result<Vec<Reply>> {
        let topics: Vec<String> = questions.iter().map(|question| question.topic.clone()).collect();
        self.topics.extend(topics.clone());
        let conducted = is_conducted(&home.data)?;
        let halted = home.change(|txn| {
            let halted = !conducted && !txn.fleet()?.is_idle();
            let asks = questions.into_iter().map(|question| Observation::Ask(question.into()));
            decide(txn, settings(&self.config).into_iter().chain(asks).collect()).map(|()| halted)
        })?;
        let stopped = |hint| Error::new(Kind::Refused, "planning was stopped", hint);
        let watch = Watch { duty: halted.then(|| Duty::Only(Vec::new())), deadline: None, refresh: None };
        let watched = watch.until(home, |home| {
            let mut txn = home.store.read()?;
            let inquiries = &txn.fleet()?.inquiries;
            let find = |topic: &String| inquiries.iter().find(|(_, inquiry)| inquiry.topic == *topic);
            let found: Vec<_> = topics.iter().map(find).collect::<Option<_>>().ok_or_else(|| stopped("plan again"))?;
            let replies = found.into_iter().map(|(id, inquiry)| Some((*id, inquiry.reply.clone()?)));
            Ok(replies.collect::<Option<Vec<Reply>>>().map_or(ControlFlow::Continue(()), ControlFlow::Break))
        })?;
        let Watched::Done(replies) = watched else { return Err(stopped("the same command takes it up again")) };
        self.usage = self.usage + replies.iter().filter_map(|(_, end)| end.as_ref().ok()).map(|end| end.usage).sum();
        Ok(replies)
    }

    /// Until this, the same command would find every answer again.
    pub fn dismiss(&mut self, home: &mut Home) -> Result<()> {
        home.change(|txn| decide(txn, self.topics.drain(..).map(Observation::Dismiss).collect()))
    }
}
