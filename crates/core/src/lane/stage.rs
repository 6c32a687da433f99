//! Where a lane stands.

use serde::{Deserialize, Serialize};

use super::Setback;
use crate::outcome::Commit;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Queued,
    Preparing,
    Working,
    /// With what the worker's end already holds against it.
    Collecting(Option<Box<Setback>>),
    Inspecting,
    Checking,
    /// A check has failed. Before the lane is blamed, the base is checked alone.
    Comparing {
        base: Commit,
        setback: Box<Setback>,
    },
    /// With the reviewers that could give no verdict, and why.
    Reviewing {
        silent: Vec<(String, String)>,
    },
    Ready,
    Held,
    Merged {
        retired: bool,
    },
    Reported {
        retired: bool,
    },
    Skipped,
}

/// The stages as users know them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Queued,
    Running,
    PrDraft,
    Ready,
    Merged,
    Reported,
    Held,
    Skipped,
}
