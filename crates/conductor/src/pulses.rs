//! Signs of life: the pulses that supervisors leave for the conductor, and the conductor's own.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use fleetlane_core::id::IntentId;
use fleetlane_core::step::Observation;
use fleetlane_jobs::Outbox;

use crate::data::Data;

const PULSES: &str = "pulses";
const BEAT: &str = "conductor.beat";
/// Several turns of its slow timer, and its wait for an earlier conductor's gits.
const HUNG_AFTER: Duration = Duration::from_secs(90);

/// From the job's folder, so that it still leads there after the repository has been moved.
pub(crate) fn outbox(job: IntentId) -> Outbox {
    Outbox { job, pulses: format!("../../{PULSES}").into(), bells: "../../bells".into() }
}

/// Each with its file, which is to be removed once it has been stored.
pub(crate) fn read(data: &Data) -> (Vec<Observation>, Vec<PathBuf>) {
    let files = fs::read_dir(data.join(PULSES)).into_iter().flatten().flatten().map(|entry| entry.path());
    let files: Vec<_> = files.filter(|path| path.extension().is_none()).collect();
    let pulse = |path: &PathBuf| {
        let job = path.file_name()?.to_str()?.split('-').next()?.parse().ok()?;
        Some(Observation::Pulse(IntentId(job), serde_json::from_slice(&fs::read(path).ok()?).ok()?))
    };
    (files.iter().filter_map(pulse).collect(), files)
}

/// Without it, `status` only lacks a warning.
pub(crate) fn beat(data: &Data) {
    drop(fs::write(data.join(BEAT), std::process::id().to_string()));
}

pub(crate) fn stop_beating(data: &Data) {
    drop(fs::remove_file(data.join(BEAT)));
}

/// For the process that has the conductor's lock: its id, if it has stopped or hangs.
pub(crate) fn hung_conductor(data: &Data) -> Option<u32> {
    let path = data.join(BEAT);
    let (pid, age) = (fs::read_to_string(&path).ok()?.parse().ok()?, path.metadata().ok()?.modified().ok()?.elapsed());
    // The beat of one that was killed is no sign of the one that is starting.
    let is_suspended = fleetlane_jobs::is_suspended(pid)?;
    (is_suspended || age.is_ok_and(|age| age > HUNG_AFTER)).then_some(pid)
}
