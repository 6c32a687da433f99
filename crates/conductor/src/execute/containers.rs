//! Jobs in containers and pods: what they are sent, and what is taken back.

use std::fs;
use std::path::{Path, PathBuf};

use fleetlane_core::config::Container;
use fleetlane_core::effect::Site;
use fleetlane_core::id::{IntentId, TaskId, WorktreeId};
use fleetlane_core::outcome::{Ending, JobEnd};
use fleetlane_forges::TOKEN_VARIABLES;
use fleetlane_git::worktree::{Content, Enclosure, Order, Received};
use fleetlane_jobs::containers::{self, CHECKPOINT, ContainerSpec, LEFT, RESULT, label, platform};
use fleetlane_jobs::{Folder, Spec};

use super::Executor;
use crate::{Error, Result};

/// Stands for the operator's checkout inside, with only the files that the role's `command` names.
pub(super) const CHECKOUT: &str = "/tmp/fleetlane/root";

impl Executor {
    /// `spec` already has the paths that hold inside.
    pub(super) fn contain(&self, id: IntentId, site: &Site, lane: Option<&TaskId>, mut spec: Spec) -> Result<Spec> {
        let (Some(mut container), upkeep) = (site.upkeep.container.clone(), &site.upkeep) else { return Ok(spec) };
        let (platform, folder, branch) = (platform(&container), self.data.job(id), lane.map(TaskId::branch));
        platform.pin(&mut container).map_err(Error::fault)?;
        // They are an agent's credentials.
        container.settings.secrets.retain(|_| spec.agent.is_some());
        spec.pass_env.retain(|name| !TOKEN_VARIABLES.contains(&name.as_str()));

        let parcel = self.worktree(site)?.parcel(Order {
            folder: folder.path(),
            root: containers::ROOT.as_ref(),
            base: site.base.as_ref(),
            branch: branch.as_deref(),
            keep: &upkeep.keep,
            copy: &upkeep.copy,
            files: self.enclosures(&mut spec)?,
            on_commit: &format!("{} {}", containers::FLEETLANE, containers::SAVE),
        })?;
        let (task, attempt) = (site.task.as_ref().map_or("train", TaskId::as_str), site.attempt.unwrap_or(0));
        let (pool, task) = (self.pool_label(), label(task, 63));
        // The end of the pool's name tells this repository's jobs from any other's.
        let own = &pool[pool.len().saturating_sub(6)..];
        let name = format!("fleetlane-{}-{attempt}-{id}-{own}", label(&task, 24));
        let labels = [("repository", pool), ("task", task), ("attempt", attempt.to_string()), ("job", id.to_string())];
        let has_volume = platform.has_volumes() && !upkeep.keep.is_empty();
        spec.container = Some(Box::new(ContainerSpec {
            volume: has_volume.then(|| self.volume(id, site.worktree, &container)).transpose()?,
            container: *container,
            name,
            labels: labels.map(|(name, value)| (format!("fleetlane/{name}"), value)).into(),
            setup: upkeep.setup.clone(),
            may_mend_setup: lane.is_some() && parcel.has_work,
            env: parcel.env,
            teardown: upkeep.teardown.clone(),
            parts: parcel.parts,
            unpack: parcel.unpack,
            settle: parcel.settle,
            pack: parcel.pack,
        }));
        Ok(spec)
    }

    fn enclosures(&self, spec: &mut Spec) -> Result<Vec<Enclosure>> {
        let below_root = |path: &Path| path.strip_prefix(containers::ROOT).unwrap_or(path).to_owned();
        let own = spec.files.drain(..).map(|file| {
            let content = if file.executable { Content::Script } else { Content::Text };
            (Path::new(containers::FOLDER).join(file.name), content(file.contents))
        });
        let mut files: Vec<_> = own.collect();
        files.push((containers::FLEETLANE.into(), Content::Script(containers::FLEETLANE_SCRIPT.into())));
        for named in spec.agent.iter().flat_map(|job| job.role.files_from_root()) {
            let source = self.root.join(named);
            let source = source.canonicalize().map_err(|error| Error::file(&source, error))?;
            files.push((Path::new(CHECKOUT).join(named), Content::Copy(source)));
        }
        Ok(files.into_iter().map(|(path, content)| Enclosure { path: below_root(&path), content }).collect())
    }

    /// Puts a contained job's work into its worktree: all of it, or else what was last saved.
    pub(super) fn take_back(&self, folder: &Folder, site: &Site, lane: &TaskId, mut end: JobEnd) -> Result<JobEnd> {
        let Some(container) = &site.upkeep.container else { return Ok(end) };
        if folder.path().join(LEFT).exists() {
            // The next job would wipe it.
            drop(fs::remove_file(self.volume_note(site.worktree)));
        }
        let results = [RESULT, CHECKPOINT].map(|name| folder.path().join(name));
        for (index, result) in results.iter().enumerate().filter(|(_, result)| result.exists()) {
            let receive =
                || Ok(self.worktree(site)?.receive(result, lane, &site.upkeep.keep, container.settings.max_result)?);
            match receive().map_err(|error: Error| error.after(&format!("its work stays in {}", result.display())))? {
                Received::Taken(aside) => {
                    end.aside = aside;
                    // The older goes first, so that a repeat cannot take it for the job's work.
                    let mut spent = results[index..].iter().rev().filter(|spent| spent.exists());
                    return spent.try_for_each(fs::remove_file).map(|()| end).map_err(Error::from);
                }
                Received::Refused(why) if end.ending != Ending::Stopped => end.ending = Ending::BadResult(why),
                Received::Refused(_) => {}
            }
        }
        Ok(end)
    }

    fn pool_label(&self) -> String {
        label(&self.place.pool.file_name().unwrap_or_default().to_string_lossy(), 63)
    }

    /// Has the name of a worktree's volume, and where that is.
    fn volume_note(&self, worktree: WorktreeId) -> PathBuf {
        self.place.worktree(worktree).with_extension("volume")
    }

    fn noted_volume(&self, worktree: WorktreeId) -> Option<(String, Container)> {
        serde_json::from_slice(&fs::read(self.volume_note(worktree)).ok()?).ok()
    }

    /// A worktree has one job at a time and one purpose, so no gate gets a worker's cache.
    fn volume(&self, job: IntentId, worktree: WorktreeId, container: &Container) -> Result<String> {
        // Another user could not write to it, and another image may not be able to use it.
        let fits = |it: &Container| {
            (&it.image, it.settings.user, it.settings.engine)
                == (&container.image, container.settings.user, container.settings.engine)
        };
        if let Some((name, _)) = self.noted_volume(worktree).filter(|(_, noted)| fits(noted)) {
            return Ok(name);
        }
        self.remove_volume(worktree)?;
        let name = format!("fleetlane-{}-{job}", self.pool_label());
        fs::write(self.volume_note(worktree), serde_json::to_vec(&(&name, container)).map_err(Error::fault)?)?;
        Ok(name)
    }

    pub(super) fn remove_volume(&self, worktree: WorktreeId) -> Result<()> {
        let Some((name, container)) = self.noted_volume(worktree) else { return Ok(()) };
        let removed = platform(&container).remove_volume(&container, &name);
        removed.map_err(|why| Error::fault(format!("its volume {name} could not be removed: {why}")))?;
        Ok(fs::remove_file(self.volume_note(worktree))?)
    }
}
