//! The only place that runs git: refs, diffs, merge candidates, the operator's checkout and the pool's worktrees.

mod branch;
mod change;
mod checkout;
mod command;
mod deadline;
mod drivers;
mod files;
mod index;
mod lfs;
mod locks;
mod merge;
mod reach;
mod reader;
mod remote;
mod repo;
mod seal;
mod search;
mod settings;
mod status;
pub mod worktree;

pub use branch::Started;
pub use checkout::{Checkout, Move};
pub use command::{Error, LOCATION_VARIABLES, Result};
pub use merge::Replay;
pub use repo::Repo;
pub use search::FindSecret;
