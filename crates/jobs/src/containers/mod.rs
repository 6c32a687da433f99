//! The runners that keep a job away from the host: a container here, or a pod on a cluster.
//!
//! Each only offers a shell inside. All else goes through that, so code, output and results travel in one way, and nothing
//! inside can reach back. The supervisor's program is a courier, which stands for the job on the host.

mod calls;
mod channel;
mod cluster;
mod courier;
mod engine;
mod fetch;
mod manifest;
mod pod;
mod script;
mod wind_up;

use std::process::{Command, Stdio};
use std::time::Duration;

pub(crate) use calls::send_file;
pub use courier::{CARRY, carry};
use fleetlane_core::config::{Container, Runner};
use fleetlane_core::event::gist;
use fleetlane_core::outcome::Ending;
use serde::{Deserialize, Serialize};
pub use wind_up::remove_leftover;
pub(crate) use wind_up::wind_up;

use crate::Unfit;
use crate::brief_run::output_for;

/// Inside. Any image lets any user write below `/tmp`.
pub const ROOT: &str = "/tmp/fleetlane";
pub const WORK: &str = "/tmp/fleetlane/work";
/// Stands for the job's folder.
pub const FOLDER: &str = "/tmp/fleetlane/job";
pub const FLEETLANE: &str = "/tmp/fleetlane/job/bin/fleetlane";
pub const FLEETLANE_SCRIPT: &str = include_str!("fleetlane.sh");
/// Makes `fleetlane`, inside, return once the job's work so far is on the host.
pub const SAVE: &str = "__save";

/// In the job's folder: its work at its end, and at the last time before that.
pub const RESULT: &str = "result";
pub const CHECKPOINT: &str = "checkpoint";
/// Present if its container, and so its volume, was left with work in it.
pub const LEFT: &str = "left";
const INCOMING: &str = "incoming";
/// Files that wait for the courier, and its bell.
const OUTGOING: &str = "outgoing";
const COURIER_BELL: &str = "courier";
const COURSE: &str = "course.json";

/// How long a container outlasts its job's time, so that a host which was away can still fetch the work.
const AFTERLIFE: Duration = Duration::from_secs(3600);
/// A platform takes a moment to record why a container has died.
const LOOKS: u32 = 10;
const LOOK_AGAIN: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContainerSpec {
    /// As `Platform::pin` left it.
    pub container: Container,
    pub name: String,
    pub labels: Vec<(String, String)>,
    /// Holds `/tmp` from one job to the next.
    pub volume: Option<String>,
    pub setup: Option<String>,
    /// The job goes on if `setup` fails, as nobody else could mend what its lane has broken.
    pub may_mend_setup: bool,
    pub teardown: Option<String>,
    /// For its program alone.
    pub env: Vec<(String, String)>,
    /// Files in the job's folder, and the shell that deals with them and with the job's work.
    pub parts: Vec<String>,
    pub unpack: String,
    pub settle: String,
    pub pack: Option<String>,
}

/// How far a job's container has come. It is written before each step, for whoever winds it up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Course {
    /// The one that got the job. Another copy gets nothing.
    instance: Option<String>,
    has_answered: bool,
    has_begun: bool,
    ending: Option<Ending>,
}

pub trait Platform: Sync {
    fn probe(&self, container: &Container) -> Result<(), Unfit>;

    /// Writes down what the environment chooses now, as that may change while a job runs.
    fn pin(&self, container: &mut Container) -> Result<(), String>;

    /// Starts a container that stays for as long as `keeper` runs. `tell` hears what it waits for.
    fn start(&self, spec: &ContainerSpec, keeper: &Keeper, tell: &mut dyn FnMut(&str)) -> Result<Started, String>;

    /// A shell inside, which lacks only its arguments.
    fn exec(&self, container: &Container, instance: &str) -> Command;

    /// The same, for reaching the files once the job's container has died.
    fn rescue(&self, container: &Container, instance: &str) -> Command;

    /// What has ended it, or nothing if it runs. An error means that this is not known.
    fn fate(&self, container: &Container, instance: &str) -> Result<Option<Fate>, String>;

    fn remove(&self, spec: &ContainerSpec) -> Result<(), String>;

    fn has_volumes(&self) -> bool {
        false
    }

    fn remove_volume(&self, _container: &Container, _name: &str) -> Result<(), String> {
        Ok(())
    }
}

/// A container's first process.
pub struct Keeper {
    script: String,
    lifetime: Duration,
}

pub struct Fate {
    ending: Ending,
    /// They can be reached again later.
    keeps_files: bool,
}

pub struct Started {
    instance: String,
    /// For the job. If it is the container's first process, this is what it must run afterwards.
    shell: Command,
    afterwards: String,
}

pub fn platform(container: &Container) -> &'static dyn Platform {
    if container.runner == Runner::Kubernetes { &cluster::Cluster } else { &engine::Engines }
}

/// As much of `text` as every platform allows in a name or a label.
pub fn label(text: &str, most: usize) -> String {
    let plain = text.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' });
    plain.take(most).collect::<String>().trim_matches('-').to_owned()
}

/// What the command prints, or its complaint.
fn answer(command: &mut Command, input: Stdio, patience: Duration) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    let output = output_for(command.stdin(input), patience).map_err(|error| format!("{program}: {error}"))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    let said = [output.stdout, output.stderr].concat();
    let said = String::from_utf8_lossy(&said);
    // Warnings come before the cause, and Docker's advice after it.
    let cause = said.lines().map(str::trim).rfind(|line| !line.is_empty() && !line.contains("--help'"));
    Err(cause.map_or(format!("{program}: {}", output.status), |cause| cause.chars().take(600).collect()))
}

fn ask(command: &mut Command) -> Result<String, String> {
    answer(command, Stdio::null(), PATIENCE)
}

fn out_of_memory(container: &Container) -> Ending {
    Ending::OutOfMemory(container.settings.memory)
}

fn lost(what: &str, detail: &str) -> Ending {
    Ending::Platform(if detail.trim().is_empty() { what.to_owned() } else { format!("{what}: {}", gist(detail)) })
}
