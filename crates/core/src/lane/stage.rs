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
    /// Its branch and its pull request are being written.
    Publishing,
    /// Someone else has pushed to its branch.
    Adopting,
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
    /// It has passed every gate but the forge's.
    Awaiting,
    /// Its pull request is ready and green, and a person is to merge it.
    Open,
    Ready,
    Merging,
    Enqueued,
    /// The forge should have merged it, and is asked once more.
    Confirming {
        was_enqueued: bool,
    },
    Held,
    Merged {
        retired: bool,
    },
    Reported {
        retired: bool,
    },
    Skipped,
}

impl Stage {
    /// Whether what it does next is done on a hosted forge.
    pub fn is_on_the_forge(&self) -> bool {
        use Stage::{Adopting, Awaiting, Confirming, Enqueued, Merging, Open, Publishing};
        matches!(self, Publishing | Adopting | Awaiting | Open | Merging | Enqueued | Confirming { .. })
    }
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
