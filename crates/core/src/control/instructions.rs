//! Agents' instructions that the operator has not committed, and that no worker would therefore see.

use serde::{Deserialize, Serialize};

use super::bar::Bar;
use crate::config::Repository;
use crate::effect::{Effect, Owner};
use crate::event::some_of;
use crate::fleet::Fleet;
use crate::lane::{Cause, Lane};
use crate::outcome::Outcome;
use crate::step::Step;

const PATHS_KEPT: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Uninstructed {
    pub repo: Option<Repository>,
    pub paths: Vec<String>,
    is_being_read: bool,
}

/// Whether a file among agents' settings is meant to be committed.
pub fn is_instruction(path: &str) -> bool {
    !path.rsplit('/').next().is_some_and(|name| name.contains(".local."))
}

impl Fleet {
    pub(super) fn instructions_bar(&self, lane: &Lane) -> Option<Bar> {
        let known = &self.common.controls.uninstructed;
        let Uninstructed { repo, paths, .. } =
            known.iter().find(|it| it.repo == *lane.repo() && lane.excuse.is_none())?;
        let place = repo.as_ref().map(|repo| format!(" in {}", repo.name)).unwrap_or_default();
        let reason = format!("its worker would not see the uncommitted instructions{place}: {}", some_of(paths));
        Some(Bar { cause: Cause::Instructions, reason, evidence: paths.join("\n") })
    }
}

impl Step<'_> {
    pub(crate) fn instructions_read(&mut self, repo: &Option<Repository>, mut paths: Vec<String>) {
        paths.truncate(PATHS_KEPT);
        let known = &mut self.controls().uninstructed;
        known.retain(|known| known.repo != *repo);
        known.extend((!paths.is_empty()).then(|| Uninstructed { repo: repo.clone(), paths, is_being_read: false }));
    }

    /// If git cannot answer, each lane asks it again for itself.
    pub(crate) fn instructions_heard(&mut self, repo: &Option<Repository>, outcome: Outcome) {
        self.instructions_read(repo, if let Outcome::Uninstructed(paths) = outcome { paths } else { Vec::new() });
    }

    pub(super) fn recheck_instructions(&mut self) {
        let known = self.controls().uninstructed.iter_mut();
        let due = known.filter_map(|it| (!std::mem::replace(&mut it.is_being_read, true)).then(|| it.repo.clone()));
        for repo in due.collect::<Vec<_>>() {
            self.intend(Owner::Instructions, &repo, Effect::ReadInstructions);
        }
    }
}
