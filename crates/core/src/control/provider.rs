//! A provider that turns its agent away: the agent's jobs pause, or wait for a person.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::config::Role;
use crate::event::{EventKind, gist};
use crate::fleet::Fleet;
use crate::lane::{Lane, NamedRole, Stage};
use crate::outcome::{Ending, JobEnd};
use crate::step::Step;

const FIRST_PAUSE: SignedDuration = SignedDuration::from_secs(5);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(10);
/// About twelve hours of pauses.
const MOST_STRIKES: u32 = 80;

/// What an agent says of being turned away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    pub kind: RefusalKind,
    pub resets_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RefusalKind {
    /// A rate limit, an overload, or another failure that passes.
    #[default]
    Busy,
    /// A usage limit, or spent credit.
    Quota,
    Login,
}

impl fmt::Display for RefusalKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Busy => "is turned away by its provider",
            Self::Quota => "has spent its quota",
            Self::Login => "cannot log in",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limit {
    pub kind: RefusalKind,
    pub why: String,
    pub since: Timestamp,
    /// The end of the pause. After it the record stays until a job gets through, so that the next pause is longer.
    pub until: Option<Timestamp>,
    strikes: u32,
}

impl Limit {
    pub fn needs_a_person(&self) -> bool {
        self.kind == RefusalKind::Login || self.strikes > MOST_STRIKES
    }

    pub(super) fn forgive(&mut self) {
        (self.until, self.strikes) = (None, 0);
    }
}

impl Fleet {
    /// The pause that a role's jobs wait for.
    pub fn pause_of(&self, role: &Role) -> Option<&Limit> {
        self.common.controls.limits.get(&role.agent).filter(|limit| limit.until.is_some())
    }

    pub(crate) fn may_run(&self, role: &Role) -> bool {
        self.pause_of(role).is_none() && self.agent_bars(role).next().is_none()
    }

    /// The fallback that would do a lane's work, because its builder has no login or no quota.
    pub(crate) fn stand_in<'l>(&self, lane: &'l Lane) -> Option<&'l NamedRole> {
        let is_out = |role: &Role| {
            let limit = self.common.controls.limits.get(&role.agent);
            limit.is_some_and(|it| it.kind != RefusalKind::Busy && (it.until.is_some() || it.needs_a_person()))
        };
        lane.gates.fallback.as_ref().filter(|fallback| is_out(&lane.gates.builder.role) && !is_out(&fallback.role))
    }

    /// Whether a queued lane's worker may start. After a pause reviews go first, since they finish work that is paid for.
    pub(super) fn may_work(&self, lane: &Lane) -> bool {
        let role = &self.stand_in(lane).unwrap_or(&lane.gates.builder).role;
        !self.common.controls.limits.contains_key(&role.agent)
            || (self.may_run(role) && !self.is_reviewing(&role.agent))
    }

    fn is_reviewing(&self, agent: &str) -> bool {
        self.trials.values().any(|trial| {
            !trial.cancelled && trial.lane().is_some() && trial.role().is_some_and(|role| role.agent == agent)
        })
    }

    pub(super) fn waits_for_agent(&self, agent: &str) -> bool {
        let wants = |lane: &Lane| self.stand_in(lane).unwrap_or(&lane.gates.builder).role.agent == agent;
        self.is_reviewing(agent) || self.lanes.values().any(|lane| lane.stage == Stage::Queued && wants(lane))
    }
}

impl Step<'_> {
    /// Takes note of how an agent's job ended.
    pub(crate) fn agent_ended(&mut self, agent: &str, end: &JobEnd) {
        let (now, known) = (self.now, self.fleet.common.controls.limits.get(agent).cloned());
        let is_in_force = known.as_ref().is_some_and(|limit| limit.until.is_some() || limit.needs_a_person());
        let Ending::Provider(why) = &end.ending else {
            if end.ending == Ending::SUCCESS && !is_in_force {
                self.controls().limits.remove(agent);
            }
            return;
        };
        let Refusal { kind, resets_at } = end.refusal.unwrap_or_default();
        // Jobs that were running side by side all meet the same limit, and count as one.
        let is_news =
            |known: &Limit| !known.needs_a_person() && (kind == RefusalKind::Login || resets_at > known.until);
        if is_in_force && !known.as_ref().is_some_and(is_news) {
            return;
        }
        let strikes = known.as_ref().map_or(0, |known| known.strikes) + u32::from(!is_in_force);
        let pause = (FIRST_PAUSE * (1 << strikes.saturating_sub(1).min(16))).min(LONGEST_PAUSE);
        let until = now.checked_add(pause).ok().max(resets_at);
        let mut limit = Limit { kind, why: why.clone(), since: known.map_or(now, |known| known.since), until, strikes };
        limit.until.take_if(|_| kind == RefusalKind::Login || strikes > MOST_STRIKES);
        let pauses = limit.until.map(|until| format!("; its jobs pause until {until:.0}")).unwrap_or_default();
        self.log(None, EventKind::Paused, format!("{agent} {kind}{pauses}: {}", gist(why)));
        if limit.needs_a_person() {
            // With a fallback no lane is held for it, and nobody would hear.
            self.raise(agent, &format!("{agent} {kind}: {}", gist(why)));
        }
        self.controls().limits.insert(agent.to_owned(), limit);
    }

    pub(crate) fn expire_limits(&mut self) {
        let now = self.now;
        let limits = self.controls().limits.iter_mut();
        let over =
            limits.filter_map(|(agent, limit)| limit.until.take_if(|until| *until <= now).map(|_| agent.clone()));
        for agent in over.collect::<Vec<_>>() {
            self.log(None, EventKind::Released, format!("the jobs of {agent} go on"));
        }
    }

    /// Lets the fallback take a lane over, if it must.
    pub(crate) fn fall_back(&mut self, lane: &mut Lane) {
        let limit = self.fleet.common.controls.limits.get(&lane.gates.builder.role.agent);
        if let Some(limit) = limit.filter(|_| self.fleet.stand_in(lane).is_some()) {
            lane.gates.fall_back(&format!("{} {}", lane.gates.builder.role.agent, limit.kind));
            lane.conversation = None;
            self.log(Some(&lane.task), EventKind::Fallback, lane.gates.fell_back.clone().unwrap_or_default());
        }
    }
}
