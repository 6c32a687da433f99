//! Providers, which bill for jobs and turn agents away.

use fleetlane_core::config::Role;
use fleetlane_core::control::{RefusalKind, Refused};
use fleetlane_core::outcome::{Ending, JobEnd};
use fleetlane_core::usage::Usage;
use jiff::{SignedDuration, Timestamp};

use super::World;
use crate::tally::Case;

pub struct Outage {
    refusal: Refused,
    /// Without one it lasts until a person has logged in.
    end: Option<Timestamp>,
}

impl World {
    /// The end of a job that its provider turns away.
    pub(super) fn refusal(&mut self, Role { agent, .. }: &Role) -> Option<JobEnd> {
        let now = self.now;
        self.outages.retain(|_, outage| outage.end.is_none_or(|end| now < end));
        if agent != "command" && !self.outages.contains_key(agent) {
            let outage = self.new_outage()?;
            self.outages.insert(agent.clone(), outage);
        }
        let refusal = Some(self.outages.get(agent)?.refusal);
        Some(JobEnd { refusal, ..JobEnd::bare(Ending::Provider("not now".into())) })
    }

    fn new_outage(&mut self) -> Option<Outage> {
        let dice = &mut self.dice;
        let (kind, tells) = match () {
            () if dice.strikes(Case::Busy, 12) => (RefusalKind::Busy, false),
            () if dice.strikes(Case::BusyUntil, 12) => (RefusalKind::Busy, true),
            () if dice.strikes(Case::Quota, 12) => (RefusalKind::Quota, !dice.one_in(3)),
            () if dice.strikes(Case::Login, 8) => (RefusalKind::Login, false),
            () => return None,
        };
        let length = SignedDuration::from_millis(dice.roll(1..=90_000).into());
        let end = (kind != RefusalKind::Login).then(|| self.now + length);
        Some(Outage { refusal: Refused { kind, resets_at: end.filter(|_| tells) }, end })
    }

    pub fn log_in(&mut self) {
        self.outages.retain(|_, outage| outage.end.is_some());
    }

    pub(super) fn bill(&mut self) -> Usage {
        // JSON may change the last bit of other prices, and the store would then differ from memory.
        let (output_tokens, price) = (self.dice.roll(0..=1000).into(), f64::from(self.dice.roll(0..=32)) / 64.0);
        Usage { output_tokens, cost_usd: price, ..Usage::default() }
    }
}
