//! Jobs. Each runs under a small supervisor that outlives the conductor, and has a folder that tells all about it.

mod family;
pub mod fifo;
mod folder;
mod log;
mod process;
mod secrets;
mod spec;
mod supervisor;

pub use folder::Folder;
pub use log::Reader;
pub use process::SUPERVISE;
pub use secrets::Secrets;
pub use spec::{AgentJob, Criteria, File, Spec};
pub use supervisor::supervise;

/// Set in every job, to the job's number.
pub const JOB_VARIABLE: &str = "FLEETLANE_JOB";
/// Set in every job, to its folder. It also marks the job's processes.
pub const FOLDER_VARIABLE: &str = "FLEETLANE_JOB_FOLDER";
