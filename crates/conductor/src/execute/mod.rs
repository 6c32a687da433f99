//! Executors carry effects out and report what happened. They choose nothing.

mod jobs;
mod worktrees;

use std::fs;
use std::path::PathBuf;

use fleetlane_core::effect::Effect;
use fleetlane_core::graph::{Node, Source};
use fleetlane_core::id::{IntentId, TaskId};
use fleetlane_core::outcome::Outcome;
use fleetlane_core::task::Task;
use fleetlane_forges::{Forge, Local};
use fleetlane_git::{FindSecret, Repo};
use fleetlane_jobs::Secrets;
use fleetlane_store::Txn;

use crate::home::Data;
use crate::intake::text_of;
use crate::lock::binary;
use crate::place::Place;
use crate::{Error, Result};

/// What a worker or a reviewer is told of its task.
pub(crate) struct Text {
    pub task: Task,
    pub parent: Option<Task>,
    pub children: Vec<Node>,
}

impl Text {
    const CHILDREN_SHOWN: usize = 100;

    pub fn of(txn: &Txn, id: &TaskId) -> Result<Self> {
        let task = text_of(txn, id)?;
        let children = txn.children(id)?.into_iter().take(Self::CHILDREN_SHOWN);
        let children = children.filter_map(|child| txn.node(&child).transpose()).collect::<Result<_, _>>()?;
        Ok(Self { parent: task.parent.as_ref().map(|parent| text_of(txn, parent)).transpose()?, task, children })
    }
}

pub(crate) struct Executor {
    repo: Repo,
    forge: Box<dyn Forge>,
    data: Data,
    place: Place,
    secrets: Secrets,
    /// Holds `fleetlane` and nothing else, for jobs' `PATH`.
    bin: PathBuf,
    git: PathBuf,
}

impl Executor {
    pub fn new(repo: Repo, data: Data, place: Place) -> Result<Self> {
        let bin = data.join("bin");
        if fs::read_link(bin.join("fleetlane")).ok().as_deref() != Some(binary()) {
            let draft = bin.join(".new");
            fs::create_dir_all(&bin)?;
            drop(fs::remove_file(&draft));
            std::os::unix::fs::symlink(binary(), &draft)?;
            fs::rename(draft, bin.join("fleetlane"))?;
        }
        let git = which::which("git").map_err(|error| Error::fault(format!("git: {error}")))?;
        Ok(Self {
            git,
            forge: Box::new(Local(repo.clone())),
            repo,
            data,
            place,
            secrets: Secrets::of_this_process(),
            bin,
        })
    }

    /// `task` is the text for a worker or a reviewer.
    pub fn execute(&self, id: IntentId, effect: &Effect, task: Option<&Text>) -> Outcome {
        self.attempt(id, effect, task).unwrap_or_else(|error| Outcome::Failed(self.secrets.redact_text(&error.message)))
    }

    fn attempt(&self, id: IntentId, effect: &Effect, task: Option<&Text>) -> Result<Outcome> {
        let text = || task.ok_or_else(|| Error::fault("the task's text is missing"));
        let ended = |end| Outcome::Ended(Box::new(end));
        Ok(match effect {
            Effect::Prepare(prepare) => self.prepare(id, prepare)?,
            Effect::Work(work) => ended(self.work(id, work, text()?)?),
            Effect::Collect { site, task, title } => self.collect(id, site, task, title)?,
            Effect::Inspect(inspect) => {
                let worktree = inspect.worktree.map(|id| self.place.worktree(id));
                let find: FindSecret = &|text| self.secrets.find(text).map(str::to_owned);
                Outcome::Inspected(self.repo.inspect(
                    inspect,
                    worktree.as_deref(),
                    (!self.secrets.is_empty()).then_some(find),
                )?)
            }
            Effect::Checkout { site, commit } => self.checkout(id, site, commit)?,
            Effect::Check { site, command } => ended(self.shell(id, site, None, command)?),
            Effect::Review(review) => ended(self.review(id, review, &text()?.task)?),
            Effect::Ask { site, question } => ended(self.ask(id, site, question)?),
            Effect::Stop(job) => self.data.job(*job).stop().map(|()| Outcome::Done)?,
            Effect::Release(release) => self.release(id, release)?,
            Effect::Couple(couple) => self.forge.couple(couple)?,
            Effect::Land { base, from, cars } => self.forge.land(base, from, cars)?,
            Effect::Retire { task, head } => self.repo.retire_branch(task, head).map(|()| Outcome::Done)?,
            Effect::ReadLanding { base, commit } if self.forge.has_landed(base, commit)? => Outcome::Landed,
            Effect::ReadLanding { .. } => Outcome::NotLanded,
            Effect::ReadBase { base } => Outcome::Base(self.repo.tip(base)?),
            Effect::ReadCheckout { base, from, to } => {
                Outcome::Checkout { obstacle: self.forge.obstacle(base, from, to)? }
            }
        })
    }
}
