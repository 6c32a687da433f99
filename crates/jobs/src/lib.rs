//! Jobs. Each runs under a small supervisor that outlives the conductor, and has a folder that tells all about it.

mod brief_run;
pub mod containers;
mod door;
mod family;
pub mod fifo;
mod folder;
mod log;
mod panes;
mod process;
mod secrets;
mod spec;
mod supervisor;

pub use brief_run::output_within;
pub use door::hook;
pub use family::{Identity, is_suspended};
pub use fleetlane_agents::HOOK;
pub use folder::Folder;
pub use log::Reader;
pub use panes::{Multiplexer, PANE, Pane, multiplexer, stand_in};
pub use process::SUPERVISE;
pub use secrets::Secrets;
pub use spec::{AgentJob, Criteria, File, Outbox, PaneSpec, Spec};
pub use supervisor::{LEAD, lead, supervise};

/// Set in every job, to the job's number.
pub const JOB_VARIABLE: &str = "FLEETLANE_JOB";
/// Set in every job, to its folder. It also marks the job's processes.
pub const FOLDER_VARIABLE: &str = "FLEETLANE_JOB_FOLDER";

/// What keeps a runner from taking jobs, and the next step.
pub type Unfit = (String, String);
