//! A worker's own commands. They use its job's folder and never the store, so they work inside a sandbox.

use std::env;

use fleetlane_core::outcome::{Report, ReportKind};
use fleetlane_jobs::{FOLDER_VARIABLE, Folder, JOB_VARIABLE};

use crate::{Error, Kind, Result};

/// Whether this process is part of a job, which may use only a worker's commands.
pub fn in_job() -> bool {
    env::var_os(JOB_VARIABLE).is_some_and(|job| !job.is_empty())
}

/// The running worker's job that this process is part of.
pub struct Job {
    folder: Folder,
    pub task: String,
    pub brief: String,
}

impl Job {
    pub fn current() -> Result<Self> {
        let refuse =
            |message| Error::new(Kind::Refused, message, "only a running worker can use `pull`, `tick` and `release`");
        if !in_job() {
            return Err(refuse("this is not a worker's job"));
        }
        let folder = Folder::new(env::var_os(FOLDER_VARIABLE).unwrap_or_default().into());
        if !folder.has_started() || folder.has_ended() {
            return Err(refuse("this job has ended"));
        }
        let brief = folder.brief().ok_or_else(|| refuse("this job is not a worker's"))?;
        Ok(Self { folder, task: env::var("FLEETLANE_TASK").unwrap_or_default(), brief })
    }

    /// The conductor reads it when the job ends. Returns the criteria that a `done` still needs evidence for.
    pub fn release(&self, report: &Report) -> Result<Vec<usize>> {
        self.folder.report(report).map_err(|error| Error::file(self.folder.path(), error))?;
        Ok(if report.result == ReportKind::Done { self.owed() } else { Vec::new() })
    }

    /// Records evidence for a criterion, and returns those that still need some.
    pub fn tick(&self, number: usize, evidence: &str) -> Result<Vec<usize>> {
        let count = self.folder.criteria().count;
        if !(1..=count).contains(&number) {
            let message = format!("{} has no criterion {number}: they are numbered from 1 to {count}", self.task);
            return Err(Error::usage(message, "`fleetlane pull` lists them"));
        }
        if evidence.trim().is_empty() {
            return Err(Error::usage(
                "a tick needs its evidence",
                "say with --evidence what you ran, and what it showed",
            ));
        }
        self.folder.tick(number, evidence).map_err(|error| Error::file(self.folder.path(), error))?;
        Ok(self.owed())
    }

    fn owed(&self) -> Vec<usize> {
        let ticks = self.folder.ticks();
        self.folder.criteria().owed.into_iter().filter(|number| !ticks.contains_key(number)).collect()
    }
}
