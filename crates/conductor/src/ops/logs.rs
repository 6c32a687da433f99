//! `logs`: the output of a lane's jobs, in order.

use std::io::{self, Write};
use std::time::Duration;

use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Job, Lane};
use fleetlane_jobs::Reader;

use crate::bells::Bell;
use crate::claim::Claimer;
use crate::find::find;
use crate::{Error, Home, Result};

/// Output rings no bell.
const FOLLOW_TIMER: Duration = Duration::from_millis(150);
/// Lines that are longer on average leave fewer of them in a log's end.
const LINE_BYTES: u64 = 1024;

/// Takes each job, and then its output.
pub trait LogSink: Write {
    fn begin(&mut self, job: &Job) -> io::Result<()>;
}

/// With `follow`, goes on until the lane has settled. `only` picks one job by its number.
pub fn logs(home: &mut Home, id: &str, only: Option<u64>, follow: bool, sink: &mut dyn LogSink) -> Result<()> {
    let task = find(&home.store.read()?, id)?.id;
    let bell = follow.then(|| Bell::hang(&home.data)).transpose()?;
    let mut claimer = Claimer::new(&home.repo);
    let (mut finished, mut reader) = (0, None);
    loop {
        let mut txn = home.store.read()?;
        let more = follow && claimer.any_will_move(txn.with_fleet()?, [&task])?;
        let jobs = jobs_of(txn.lane(&task)?, only);
        drop(txn);
        for job in jobs.iter().skip(finished) {
            let folder = home.data.job(job.id);
            let has_ended = job.ended_at.is_some() || folder.has_ended();
            if reader.is_none() {
                sink.begin(job)?;
                if has_ended && !folder.path().exists() {
                    writeln!(sink, "[fleetlane: this log has been removed, or the job never started]")?;
                }
            }
            reader.get_or_insert_with(|| Reader::new(&folder)).copy_to(sink)?;
            sink.flush()?;
            if more && !has_ended {
                break;
            }
            (finished, reader) = (finished + 1, None);
        }
        match (&bell, only) {
            (Some(bell), _) if more && (only.is_none() || finished == 0) => bell.wait(FOLLOW_TIMER),
            (_, Some(job)) if jobs.is_empty() => return Err(no_such_job(&task, job)),
            _ => return Ok(()),
        }
    }
}

/// Each of a lane's jobs, or `only` one, with the last `lines` of its log.
pub fn log_ends(home: &mut Home, id: &str, only: Option<u64>, lines: usize) -> Result<Vec<(Job, String)>> {
    let txn = home.store.read()?;
    let task = find(&txn, id)?.id;
    let jobs = jobs_of(txn.lane(&task)?, only);
    if let Some(job) = only.filter(|_| jobs.is_empty()) {
        return Err(no_such_job(&task, job));
    }
    let with_its_end = |job: Job| {
        let text = home.data.job(job.id).tail((lines as u64).saturating_mul(LINE_BYTES));
        let end = text.rmatch_indices('\n').nth(lines.saturating_sub(1)).map_or(&*text, |(at, _)| &text[at + 1..]);
        (job, end.to_owned())
    };
    Ok(jobs.into_iter().map(with_its_end).collect())
}

fn jobs_of(lane: Option<Lane>, only: Option<u64>) -> Vec<Job> {
    lane.into_iter().flat_map(|lane| lane.jobs).filter(|job| only.is_none_or(|only| job.id.0 == only)).collect()
}

fn no_such_job(task: &TaskId, job: u64) -> Error {
    Error::usage(format!("{task} has no job {job}"), format!("`fleetlane logs {task}` shows all its jobs"))
}
