//! `logs`: the output of a lane's jobs, in order.

use std::io::{self, Write};
use std::time::Duration;

use fleetlane_core::lane::Job;
use fleetlane_jobs::Reader;

use crate::bells::Bell;
use crate::claim::Claimer;
use crate::home::find;
use crate::prospects::any_will_move;
use crate::{Error, Home, Result};

/// Output rings no bell.
const FOLLOW_TIMER: Duration = Duration::from_millis(150);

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
        let more = follow && any_will_move(txn.with_fleet()?, &mut claimer, [&task])?;
        let mut jobs = txn.lane(&task)?.map(|lane| lane.jobs).unwrap_or_default();
        drop(txn);
        jobs.retain(|job| only.is_none_or(|only| job.id.0 == only));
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
            (_, Some(job)) if jobs.is_empty() => {
                return Err(Error::usage(
                    format!("{task} has no job {job}"),
                    format!("`fleetlane logs {task}` shows all its jobs"),
                ));
            }
            _ => return Ok(()),
        }
    }
}
