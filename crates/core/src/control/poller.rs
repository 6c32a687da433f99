//! The one poller of each hosted repository: when it reads every pull request, and within which allowance.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Controls;
use crate::config::Hosted;
use crate::effect::{Effect, Owner};
use crate::event::{EventKind, gist};
use crate::fleet::Fleet;
use crate::forge::{Address, Call, Policy, Reply, Spent, Trouble};
use crate::id::IntentId;
use crate::lane::Lane;
use crate::outcome::Outcome;
use crate::step::Step;

const SHORTEST_WAIT: SignedDuration = SignedDuration::from_millis(250);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_secs(30);
/// Of the hourly allowance. With a burst on top, no hour takes more than a tenth.
const SHARE: f64 = 0.08;
const BURST: SignedDuration = SignedDuration::from_mins(10);
/// For a server that names no allowance.
const USUAL_ALLOWANCE: u32 = 200_000;
const POLICY_LASTS: SignedDuration = SignedDuration::from_mins(5);
const FIRST_BACK_OFF: SignedDuration = SignedDuration::from_mins(1);
const LONGEST_LIMIT: SignedDuration = SignedDuration::from_mins(65);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Poller {
    pub address: Address,
    asked: Option<IntentId>,
    policies: BTreeMap<String, (Policy, Timestamp)>,
    polled_at: Timestamp,
    /// The longer that nothing has changed, the less often it looks.
    changed_at: Timestamp,
    /// When its share of the allowance will have paid for all polls so far.
    paid_until: Timestamp,
    /// Why no request may be made, and until when.
    pub limit: Option<(String, Timestamp)>,
    limits_in_a_row: u8,
    /// Why the last poll told nothing.
    pub trouble: Option<String>,
}

fn later(time: Timestamp, by: SignedDuration) -> Timestamp {
    time.checked_add(by).unwrap_or(time)
}

impl Poller {
    fn new(address: Address) -> Self {
        let (asked, policies, never, limit, limits_in_a_row, trouble) = Default::default();
        let (polled_at, changed_at, paid_until) = (never, never, never);
        Self { address, asked, policies, polled_at, changed_at, paid_until, limit, limits_in_a_row, trouble }
    }

    /// The earliest time for a poll that comes at least `wait` after the last.
    fn due(&self, wait: SignedDuration) -> Timestamp {
        let limit = self.limit.as_ref().map_or(Timestamp::MIN, |(_, until)| *until);
        later(self.polled_at, wait).max(later(self.paid_until, -BURST)).max(limit)
    }

    fn next(&self) -> Timestamp {
        self.due((self.polled_at.duration_since(self.changed_at) / 4).clamp(SHORTEST_WAIT, LONGEST_WAIT))
    }

    fn pay(&mut self, Spent { points, hourly }: Spent, now: Timestamp) {
        let hours = f64::from(points) / (f64::from(hourly.unwrap_or(USUAL_ALLOWANCE).max(1)) * SHARE);
        self.paid_until = later(self.paid_until.max(now), SignedDuration::from_secs_f64(hours.min(1.0) * 3600.0));
    }
}

impl Controls {
    fn poller(&self, address: &Address) -> Option<&Poller> {
        self.pollers.iter().find(|poller| poller.address == *address)
    }

    pub(crate) fn policy(&self, hosted: Option<&Hosted>, base: &str) -> Option<&Policy> {
        self.poller(&hosted?.address)?.policies.get(base).map(|(policy, _)| policy)
    }
}

impl Fleet {
    pub(crate) fn policy_of(&self, lane: &Lane) -> Option<&Policy> {
        self.common.controls.policy(lane.hosted(), &lane.gates.base)
    }

    fn published<'f>(&'f self, address: &'f Address) -> impl Iterator<Item = (u64, &'f Lane)> {
        let lanes = self.lanes.values().filter_map(|lane| Some((lane.publication.number?, lane)));
        lanes.filter(move |(_, lane)| !lane.is_finished() && lane.hosted().is_some_and(|it| it.address == *address))
    }

    fn numbers(&self, address: &Address) -> Vec<u64> {
        let own = self.published(address).map(|(number, _)| number);
        own.chain(self.awaited_pulls(address)).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The pollers that a lane is waiting for, each with its next time.
    fn polls(&self) -> impl Iterator<Item = (&Poller, Timestamp)> {
        let idle = self.common.controls.pollers.iter().filter(|poller| poller.asked.is_none());
        idle.filter(|it| self.published(&it.address).any(|(_, lane)| lane.awaits_its_forge())).map(|it| (it, it.next()))
    }

    pub(super) fn next_poll(&self) -> Option<Timestamp> {
        self.polls().map(|(_, at)| at).min()
    }

    pub fn has_pulls_to_watch(&self) -> bool {
        self.common.controls.pollers.iter().any(|poller| self.is_watching_pulls(&poller.address))
    }

    pub fn is_watching_pulls(&self, address: &Address) -> bool {
        self.published(address).next().is_some() || self.awaited_pulls(address).next().is_some()
    }

    /// Why the last poll of the lane's repository told nothing.
    pub fn trouble_of(&self, lane: &Lane) -> Option<&str> {
        self.common.controls.poller(&lane.hosted()?.address)?.trouble.as_deref()
    }

    pub(super) fn is_polling(&self, address: &Address) -> bool {
        self.common.controls.poller(address).is_some_and(|poller| poller.asked.is_some())
    }
}

impl Step<'_> {
    pub(super) fn poller(&mut self, address: &Address) -> &mut Poller {
        let pollers = &mut self.controls().pollers;
        let at = pollers.iter().position(|poller| poller.address == *address).unwrap_or(pollers.len());
        pollers.extend((at == pollers.len()).then(|| Poller::new(address.clone())));
        &mut pollers[at]
    }

    pub(crate) fn expect_news(&mut self, lane: &Lane) {
        let now = self.now;
        lane.hosted().into_iter().for_each(|hosted| self.poller(&hosted.address).changed_at = now);
    }

    pub(crate) fn note_policy(&mut self, lane: &Lane, policy: Policy) {
        let now = self.now;
        if let Some(hosted) = lane.hosted() {
            self.poller(&hosted.address).policies.insert(lane.gates.base.clone(), (policy, now));
        }
    }

    pub(crate) fn limit_of(&self, lane: &Lane) -> Option<(String, Timestamp)> {
        self.limit_at(&lane.gates.hosted.as_ref()?.address)
    }

    /// A limit is the user's, and so holds for every repository on the server.
    pub(super) fn limit_at(&self, address: &Address) -> Option<(String, Timestamp)> {
        let pollers = self.fleet.common.controls.pollers.iter().filter(|poller| poller.address.url == address.url);
        pollers.filter_map(|poller| poller.limit.clone()).find(|(_, until)| *until > self.now)
    }

    pub(crate) fn forge_limited(&mut self, address: &Address, why: &str, until: Option<Timestamp>) {
        let (now, is_news) = (self.now, self.limit_at(address).is_none());
        let poller = self.poller(address);
        let back_off = FIRST_BACK_OFF * (1 << poller.limits_in_a_row.min(4));
        poller.limits_in_a_row = poller.limits_in_a_row.saturating_add(is_news.into());
        // The forge's clock may differ from ours.
        let until = until
            .unwrap_or(later(now, back_off))
            .clamp(later(now, SignedDuration::from_secs(1)), later(now, LONGEST_LIMIT));
        for poller in self.controls().pollers.iter_mut().filter(|poller| poller.address.url == address.url) {
            poller.limit = Some((gist(why), poller.limit.as_ref().map_or(until, |(_, old)| until.max(*old))));
        }
        if is_news {
            self.log(None, EventKind::Paused, format!("{} is not asked until {until:.0}: {}", address.kind, gist(why)));
        }
    }

    pub(crate) fn poll_forges(&mut self) {
        let due = self.fleet.polls().filter(|(_, at)| *at <= self.now).map(|(poller, _)| poller.address.clone());
        due.collect::<Vec<_>>().iter().for_each(|address| self.poll(address));
    }

    /// Looks at the pull requests that no lane is waiting for: people merge, close and approve those.
    pub(super) fn recheck_forges(&mut self, asked: bool) {
        if !asked {
            return self.poll_if_rested(LONGEST_WAIT);
        }
        for address in self.controls().pollers.iter().map(|poller| poller.address.clone()).collect::<Vec<_>>() {
            self.doubt_policies(&address);
            // Each run tells of it anew.
            self.poller(&address).trouble = None;
            self.poll(&address);
        }
    }

    pub(crate) fn poll_if_rested(&mut self, wait: SignedDuration) {
        let due = self.fleet.common.controls.pollers.iter().filter(|poller| poller.due(wait) <= self.now);
        due.map(|poller| poller.address.clone()).collect::<Vec<_>>().iter().for_each(|address| self.poll(address));
    }

    /// Says whether the last poll did not read the lane's policy, which the next one then does.
    pub(crate) fn read_policy_again(&mut self, lane: &Lane) -> bool {
        let (Some(hosted), now) = (lane.hosted(), self.now) else { return false };
        let Poller { policies, polled_at, changed_at, .. } = self.poller(&hosted.address);
        let Some((_, read_at)) = policies.get_mut(&lane.gates.base).filter(|(_, at)| at < polled_at) else {
            return false;
        };
        (*read_at, *changed_at) = (Timestamp::UNIX_EPOCH, now);
        true
    }

    /// The next poll reads them again.
    pub(crate) fn doubt_policies(&mut self, address: &Address) {
        self.poller(address).policies.values_mut().for_each(|(_, read_at)| *read_at = Timestamp::UNIX_EPOCH);
    }

    pub(super) fn poll(&mut self, address: &Address) {
        let (now, numbers) = (self.now, self.fleet.numbers(address));
        if numbers.is_empty() || self.fleet.is_polling(address) || self.limit_at(address).is_some() {
            return;
        }
        let poller = self.fleet.common.controls.poller(address);
        let lacks_policy = |lane: &&Lane| {
            poller.and_then(|poller| poller.policies.get(&lane.gates.base)).is_none_or(|(_, read_at)| {
                now >= later(*read_at, POLICY_LASTS)
                    || lane.publication.waits_since > Some(later(*read_at, LONGEST_WAIT))
            })
        };
        let lanes = self.fleet.published(address).map(|(_, lane)| lane).filter(lacks_policy);
        let bases: BTreeSet<_> = lanes.map(|lane| lane.gates.base.clone()).collect();
        let call = Call::Poll { numbers, bases: bases.into_iter().collect() };
        self.poller(address).asked = Some(self.intend(Owner::Poller, &None, Effect::Call(address.clone(), call)));
    }

    pub(crate) fn poll_heard(&mut self, address: &Address, read: IntentId, outcome: Outcome) {
        let now = self.now;
        let poller = self.poller(address);
        (poller.asked, poller.polled_at) = (None, now);
        let pulls = match outcome {
            Outcome::Forge(Reply::Polled { pulls, policies, spent }) => {
                poller.pay(spent, now);
                poller.limits_in_a_row = 0;
                poller.policies.extend(policies.into_iter().map(|(base, policy)| (base, (policy, now))));
                Ok(pulls)
            }
            Outcome::Troubled(trouble) => Err(trouble),
            other => Err(Trouble::Unknown(other.complaint())),
        };
        let why = pulls.as_ref().err().map(|trouble| gist(&trouble.to_string()));
        let was_answering = std::mem::replace(&mut poller.trouble, why.clone()).is_none();
        if let Some(why) = why.filter(|_| was_answering && !matches!(pulls, Err(Trouble::Limited { .. }))) {
            self.log(None, EventKind::Fault, format!("the pull requests of {} were not read: {why}", address.repo));
        }
        let lanes: Vec<_> = self.fleet.published(address).map(|(number, lane)| (number, lane.task.clone())).collect();
        let mut is_news = false;
        for (number, task) in lanes {
            let facts = pulls.as_ref().map_err(Trouble::clone).map(|pulls| pulls.get(&number).cloned());
            self.with_lane(&task, |step, lane| {
                match facts.and_then(|facts| facts.transpose().map_err(Trouble::Unknown)) {
                    Ok(Some(pull)) => is_news |= step.see(lane, read, pull),
                    Err(trouble) if lane.awaits_its_forge() => step.left_in_the_dark(lane, &trouble),
                    _ => {}
                }
            });
        }
        if is_news {
            self.poller(address).changed_at = now;
        }
        self.pulls_looked_at(address, &pulls);
    }
}
