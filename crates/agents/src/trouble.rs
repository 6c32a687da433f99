//! Why an agent's job cannot go on.

use std::time::Duration;

use fleetlane_core::control::{RefusalKind, Refused};
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    /// Its provider has turned it away.
    Refused { kind: RefusalKind, why: String, reset: Option<Reset> },
    /// The agent ended its turn with an error of its own.
    Failed(String),
}

/// When a limit ends, as the agent puts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reset {
    At(Timestamp),
    After(Duration),
    /// Within this minute of the local clock. Without a date it is today.
    Local(Option<civil::Date>, civil::Time),
}

impl Trouble {
    pub fn refused(kind: RefusalKind, why: String) -> Self {
        Self::Refused { kind, why, reset: None }
    }

    pub fn refusal(&self, now: Timestamp, zone: impl FnOnce() -> TimeZone) -> Option<Refused> {
        let Self::Refused { kind, reset, .. } = self else { return None };
        let resets_at = reset.and_then(|reset| match reset {
            Reset::At(at) => Some(at),
            Reset::After(wait) => now.checked_add(wait).ok(),
            Reset::Local(date, time) => {
                let zone = zone();
                let minute = zone.to_timestamp(date.unwrap_or(zone.to_datetime(now).date()).to_datetime(time)).ok()?;
                minute.checked_add(Duration::from_secs(60)).ok()
            }
        });
        Some(Refused { kind: *kind, resets_at })
    }
}
