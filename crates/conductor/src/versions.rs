//! The versions of agents' programs. Asking takes up to seconds, so each file is asked once.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};

use fleetlane_agents::Version;

use crate::place::state_folder;

/// Nothing, if the program does not tell.
pub(crate) fn version_of(program: &Path) -> Option<Version> {
    let (folder, file) = (state_folder().ok()?, program.metadata().ok()?);
    let (cache, name) = (folder.join("versions.json"), program.to_string_lossy().into_owned());
    let stamp = (file.ino(), file.ctime(), file.ctime_nsec());
    let read = fs::read(&cache).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let mut known: BTreeMap<String, (_, Version)> = read.unwrap_or_default();
    if let Some((_, version)) = known.get(&name).filter(|(known, _)| *known == stamp) {
        return Some(*version);
    }
    let mut command = Command::new(program);
    let output =
        fleetlane_jobs::output_within(command.arg("--version").current_dir(&folder).stdin(Stdio::null())).ok()?;
    let version = fleetlane_agents::read_version(&String::from_utf8_lossy(&output.stdout))?;
    known.insert(name, (stamp, version));
    // A file that is torn or missing only means asking again.
    drop(fs::write(cache, serde_json::to_vec(&known).ok()?));
    Some(version)
}
