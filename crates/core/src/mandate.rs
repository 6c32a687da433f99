//! How much of the operator's authority an agent has been lent.

use serde::{Deserialize, Serialize};

/// Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mandate {
    /// Plan, dispatch, watch, send and stop.
    #[default]
    Steer,
    /// Also move what is held for a person, with every gate still in force.
    Retry,
    /// All that the operator may do.
    Decide,
}

impl Mandate {
    pub const ALL: [Self; 3] = [Self::Steer, Self::Retry, Self::Decide];
    /// Set for an agent's commands, to its mandate.
    pub const VARIABLE: &str = "FLEETLANE_ALLOW";

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Steer => "steer",
            Self::Retry => "retry",
            Self::Decide => "decide",
        }
    }

    /// A word that names none grants the least.
    pub fn named(word: &str) -> Self {
        Self::ALL.into_iter().find(|mandate| mandate.as_str() == word).unwrap_or_default()
    }
}
