//! Why an agent's job cannot go on.

use std::time::Duration;

use fleetlane_core::config::Role;
use fleetlane_core::control::{RefusalKind, Refused};
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use serde::{Deserialize, Serialize};

/// How providers say, in lower case, that there is nothing left to spend.
pub(crate) const QUOTA: &[&str] = &["credit balance", "out of credits", "quota", "usage limit"];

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
    pub(crate) fn refused(kind: RefusalKind, why: String) -> Self {
        Self::Refused { kind, why, reset: None }
    }

    /// Its line in the job's log.
    pub(crate) fn log(&self) -> String {
        let (Self::Failed(why) | Self::Refused { why, .. }) = self;
        format!("error: {why}")
    }

    /// The choice of the role's that a failure names, such as `the model "x"`. Only a provider knows which are valid.
    pub fn blames(&self, role: &Role) -> Option<String> {
        let Self::Failed(why) = self else { return None };
        let words = || why.split(|c: char| c.is_whitespace() || "\"'`(),\\".contains(c));
        let names = |name: &str| words().any(|word| word.trim_end_matches(['.', ':']) == name);
        // OpenCode's begin with the provider's name, which the provider is not told.
        let is_named = |model: &&String| names(model) || model.split_once('/').is_some_and(|(_, own)| names(own));
        let effort = role.effort.as_ref().filter(|effort| names(effort) && why.contains("effort"));
        let model = role.model.as_ref().filter(is_named).map(|model| format!("the model \"{model}\""));
        effort.map(|effort| format!("the effort \"{effort}\"")).or(model)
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
