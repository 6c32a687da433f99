//! The conductor's loop, its executors, and the operations that every interface calls.

mod bells;
mod billing;
mod caches;
mod claim;
mod conduct;
pub mod demo;
mod error;
mod execute;
mod forge;
mod home;
pub mod init;
mod intake;
mod lock;
pub mod ops;
mod place;
mod prompts;
mod prospects;
mod prune;
mod pull_body;
mod pulses;
mod repos;
mod scope;
mod verify;
mod versions;
pub mod view;
mod waiters;
mod watch;
mod workflows;

pub use conduct::{CONDUCT, conduct_in_background};
pub use error::{Error, Kind, Result};
pub use fleetlane_jobs::containers::{CARRY, carry};
pub use fleetlane_jobs::{HOOK, LEAD, PANE, SUPERVISE, hook, lead, stand_in, supervise};
pub use home::Home;
