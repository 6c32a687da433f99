//! A forge that does not answer: the lane waits in place, with a back-off, and spends no attempt.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::config::show_duration;
use crate::event::{EventKind, gist};
use crate::forge::Trouble;
use crate::lane::{Cause, Lane, Stage};
use crate::step::Step;

/// After a hold for an outage, a conductor that is still there tries again.
const TRY_AGAIN_AFTER: SignedDuration = SignedDuration::from_mins(10);
const STUCK_AFTER: SignedDuration = SignedDuration::from_secs(4);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outage {
    pub why: String,
    since: Timestamp,
    /// When it tries again.
    pub until: Option<Timestamp>,
}

impl Lane {
    pub(super) fn put_off(&mut self, why: String, now: Timestamp, delay: SignedDuration) {
        let since = self.outage.as_ref().map_or(now, |outage| outage.since);
        self.outage = Some(Outage { why, since, until: now.checked_add(delay).ok() });
    }

    pub(crate) fn put_off_until(&self) -> Option<Timestamp> {
        self.outage.as_ref()?.until
    }

    /// Whether the forge has failed it several times in a row.
    pub(crate) fn is_stuck(&self) -> bool {
        self.outage
            .as_ref()
            .is_some_and(|it| it.until.is_some_and(|until| until.duration_since(it.since) >= STUCK_AFTER))
    }

    pub(super) fn has_lost_patience(&self, since: Timestamp, now: Timestamp) -> bool {
        self.gates.hosted.as_ref().is_some_and(|hosted| now.duration_since(since).unsigned_abs() >= hosted.patience)
    }

    pub(super) fn patience(&self) -> String {
        show_duration(self.gates.hosted.as_ref().map(|hosted| hosted.patience).unwrap_or_default())
    }
}

impl Step<'_> {
    pub(crate) fn troubled(&mut self, lane: &mut Lane, trouble: &Trouble) {
        let since = lane.outage.as_ref().map_or(self.now, |outage| outage.since);
        // Its ticket cannot have been verified either, and there is still time to claim it before the brief.
        if lane.stage == Stage::Preparing && lane.is_new() && lane.gates.issue().is_some() {
            lane.has_its_ticket = lane.waives_its_ticket;
        }
        match trouble {
            _ if lane.interrupt.is_some() => {}
            Trouble::Denied(_) => self.hold_for_forge(lane, trouble),
            // The limit is on record for the whole forge, which is what puts the lane off.
            Trouble::Limited { .. } => lane.outage = None,
            Trouble::Unknown(_) if lane.has_lost_patience(since, self.now) => self.hold_for_forge(lane, trouble),
            Trouble::Unknown(why) => {
                if lane.outage.is_none() {
                    self.log(Some(&lane.task), EventKind::Fault, format!("it waits for the forge: {}", gist(why)));
                }
                let delay =
                    self.now.duration_since(since).clamp(SignedDuration::from_secs(1), SignedDuration::from_mins(1));
                lane.put_off(gist(why), self.now, delay);
            }
        }
    }

    /// For a lane that awaits a poll which has told nothing of it.
    pub(crate) fn left_in_the_dark(&mut self, lane: &mut Lane, trouble: &Trouble) {
        match trouble {
            _ if lane.is_busy() => {}
            Trouble::Denied(_) => self.hold_for_forge(lane, trouble),
            Trouble::Unknown(_) if lane.is_overdue(self.now) => self.hold_for_forge(lane, trouble),
            _ => lane.publication.waits_for = Some(format!("the forge: {}", gist(&trouble.to_string()))),
        }
    }

    fn hold_for_forge(&mut self, lane: &mut Lane, trouble: &Trouble) {
        let (why, denied) = (trouble.to_string(), matches!(trouble, Trouble::Denied(_)));
        let reason =
            if denied { gist(&why) } else { format!("after {}, still no answer: {}", lane.patience(), gist(&why)) };
        self.hold(lane, Cause::Forge { denied }, reason, &why);
    }

    /// Whether the lane's next step needs the forge, and has to wait.
    pub(crate) fn is_put_off(&self, lane: &mut Lane) -> bool {
        let needs_forge = lane.stage == Stage::Preparing || (lane.stage.is_on_the_forge() && lane.stage != Stage::Open);
        if let Some((why, until)) =
            self.limit_of(lane).filter(|(_, until)| needs_forge && lane.put_off_until() < Some(*until))
        {
            lane.outage = Some(Outage { why, since: until, until: Some(until) });
        }
        if !needs_forge && !matches!(lane.stage, Stage::Open | Stage::Ready) {
            lane.outage = None;
        }
        lane.put_off_until().is_some()
    }

    pub(crate) fn end_outages(&mut self) {
        let now = self.now;
        for task in self.fleet.lanes.select(|lane| lane.put_off_until().is_some_and(|until| until <= now)) {
            self.with_lane(&task, |_, lane| lane.outage.iter_mut().for_each(|outage| outage.until = None));
        }
    }

    /// A new run may have a new token, or a network.
    pub(crate) fn try_forges_again(&mut self, asked: bool) {
        let is_due = |lane: &Lane| {
            lane.hold().filter(|_| lane.interrupt.is_none()).is_some_and(|hold| match hold.cause {
                Cause::Forge { denied } => asked || (!denied && self.now.duration_since(hold.since) >= TRY_AGAIN_AFTER),
                _ => false,
            })
        };
        for task in self.fleet.lanes.select(is_due) {
            self.with_lane(&task, |step, lane| step.resume(lane, "the forge is asked again"));
        }
    }
}
