//! One executor for each repository, made when an effect first needs it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use fleetlane_core::config::Repository;
use fleetlane_core::effect::{Effect, Intent, Release, Save};
use fleetlane_core::id::IntentId;
use fleetlane_core::outcome::Outcome;

use super::{Executor, Known};
use crate::{Error, Result, repos};

pub(crate) struct Executors {
    home: Arc<Executor>,
    others: Mutex<BTreeMap<Repository, Arc<Executor>>>,
    /// The gits of every earlier conductor have ended, so their locks may be cleared.
    orphans_ended: bool,
}

impl Executors {
    pub fn new(home: Executor, orphans_ended: bool) -> Result<Self> {
        if orphans_ended {
            home.repo.clear_stale_locks()?;
        }
        Ok(Self { home: home.into(), others: Mutex::default(), orphans_ended })
    }

    pub fn execute(&self, id: IntentId, intent: &Intent, known: &Known) -> Outcome {
        let outcome = match self.of(&intent.repo) {
            Ok(executor) => executor.execute(id, &intent.effect, known),
            Err(missing) => self.without_repository(id, &intent.effect, missing),
        };
        let secrets = &self.home.secrets;
        outcome.unwrap_or_else(|error| match error.trouble.and_then(|trouble| secrets.redact_record(&trouble).ok()) {
            Some(trouble) => Outcome::Troubled(trouble),
            None => Outcome::Failed(secrets.redact_text(&error.message)),
        })
    }

    fn of(&self, repository: &Option<Repository>) -> Result<Arc<Executor>> {
        let Some(key) = repository else { return Ok(self.home.clone()) };
        let mut others = self.others.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(executor) = others.get(key).filter(|executor| executor.repo.common_dir().exists()) {
            return Ok(executor.clone());
        }
        let repo = repos::open(&self.home.repo, repository)?.tethered_like(&self.home.repo);
        if self.orphans_ended {
            repo.clear_stale_locks()?;
        }
        repo.repair_worktrees(&self.home.place.pool)?;
        Ok(others.entry(key.clone()).insert_entry(self.home.for_repository(repo).into()).get().clone())
    }

    fn without_repository(&self, id: IntentId, effect: &Effect, missing: Error) -> Result<Outcome> {
        // A job that runs must be seen to its end, or its lane could get a second one.
        let folder = self.home.data.job(id);
        let end = folder.has_started().then(|| self.home.run(&folder, || Err(missing.clone()))).transpose()?;
        match (effect, end) {
            (_, Some(end)) if effect.role().is_some() => Ok(Outcome::Ended(end.into())),
            // Its files stay, and are set aside if the folder is needed again.
            (Effect::Release(Release { save, site, .. }), _)
                if *save == Save::Nothing || !self.home.place.worktree(site.worktree).exists() =>
            {
                Ok(Outcome::Released { saved: None, kept: None })
            }
            _ => Err(missing),
        }
    }
}
