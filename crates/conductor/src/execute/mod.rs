//! Executors carry effects out and report what happened. They choose nothing.

mod containers;
mod forge;
mod jobs;
mod known;
mod repos;
mod worktrees;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use fleetlane_core::effect::Effect;
use fleetlane_core::id::IntentId;
use fleetlane_core::outcome::Outcome;
use fleetlane_forges::{Forge, Local};
use fleetlane_git::{FindSecret, Repo};
use fleetlane_jobs::Secrets;
pub(crate) use known::{Known, Text};
pub(crate) use repos::Executors;
pub(crate) use worktrees::uncommitted_instructions;

use crate::data::Data;
use crate::lock::binary;
use crate::place::Place;
use crate::{Error, Result};

pub(crate) struct Executor {
    repo: Repo,
    /// The home checkout.
    root: PathBuf,
    forge: Box<dyn Forge>,
    hosts: Arc<forge::Hosts>,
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
            hosts: Arc::default(),
            root: repo.root().to_owned(),
            forge: Box::new(Local(repo.clone())),
            repo,
            data,
            place,
            secrets: Secrets::of_this_process(),
            bin,
        })
    }

    fn for_repository(&self, repo: Repo) -> Self {
        let (root, data, place, bin, git) =
            (self.root.clone(), self.data.clone(), self.place.clone(), self.bin.clone(), self.git.clone());
        Self {
            forge: Box::new(Local(repo.clone())),
            hosts: self.hosts.clone(),
            repo,
            root,
            data,
            place,
            secrets: Secrets::of_this_process(),
            bin,
            git,
        }
    }

    fn execute(&self, id: IntentId, effect: &Effect, known: &Known) -> Result<Outcome> {
        let ended = |end| Outcome::Ended(Box::new(end));
        Ok(match effect {
            Effect::Prepare(prepare) => self.prepare(id, prepare)?,
            Effect::Work(work) => ended(self.work(id, work, known.text()?)?),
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
            Effect::Review(review) => ended(self.review(id, review, &known.text()?.task)?),
            Effect::Ask { site, question } => ended(self.ask(id, site, question)?),
            Effect::Errand(errand) => ended(self.errand(id, errand)?),
            Effect::ReadInstructions => Outcome::Uninstructed(uncommitted_instructions(&self.repo)?),
            Effect::CountTasks { .. } => Outcome::Counted { open: known.open_tasks()? },
            Effect::Deliver { job, letter } => self.data.job(*job).deliver(letter).map(|()| Outcome::Done)?,
            Effect::Stop(job) => self.data.job(*job).stop().map(|()| Outcome::Done)?,
            Effect::Release(release) => self.release(id, release)?,
            Effect::Couple(couple) => self.forge.couple(couple)?,
            Effect::Land { base, from, cars } => self.forge.land(base, from, cars)?,
            Effect::Retire { task, head, published } => {
                self.repo.retire_branch(task, head)?;
                published.iter().try_for_each(|base| self.repo.retire_remote_branch(base, task, head))?;
                Outcome::Done
            }
            Effect::Seal(seal) => Outcome::Sealed(self.repo.seal(seal)?),
            Effect::Push(push) => self.repo.push(push)?,
            Effect::Adopt(push) => self.repo.adopt(push)?,
            Effect::Call(address, call) => Outcome::Forge(self.call(address, call, known)?),
            Effect::ReadLanding { base, commit } if self.forge.has_landed(base, commit)? => Outcome::Landed,
            Effect::ReadLanding { .. } => Outcome::NotLanded,
            Effect::ReadBase { base } => Outcome::Base(self.repo.fresh_tip(base)?),
            Effect::ReadCheckout { base, from, to } => {
                Outcome::Checkout { obstacle: self.forge.obstacle(base, from, to)? }
            }
        })
    }
}
