//! Where a task stands that is held, or will be.

use fleetlane_core::control::Trigger;
use fleetlane_core::event::gist;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, Hold, Lane, Way};

use super::{Group, Standing, Viewer, in_local_time, local_time};

const PATHS_SHOWN: usize = 20;

impl Viewer<'_> {
    pub(super) fn standing_of_hold(&self, lane: &Lane, hold: &Hold) -> Standing {
        let group = if hold.cause.needs_a_person() { Group::NeedsYou } else { Group::Waiting };
        let detail = match &hold.cause {
            Cause::Ordered(Trigger::Time(_)) => in_local_time(&hold.reason),
            Cause::Paused { until: Some(until) } => format!("until {}: {}", local_time(*until), hold.reason),
            _ => hold.reason.clone(),
        };
        let is_one_of_many = hold.cause == Cause::Stopped && self.stopped_lanes() > 1;
        let ways = hold.ways(lane).into_iter().chain(is_one_of_many.then(Way::retry_stopped));
        Standing {
            excerpt: excerpt(hold).or_else(|| self.last_look(lane, hold)),
            next_action: Some(Way::line(&ways.collect::<Vec<_>>())),
            is_shared: is_one_of_many || hold.cause.shared_subject().is_some(),
            since: Some(hold.since),
            ..Standing::held(group, detail)
        }
    }

    fn last_look(&self, lane: &Lane, hold: &Hold) -> Option<String> {
        let Cause::Ordered(trigger) = &hold.cause else { return None };
        self.fleet.orders_of(&lane.task).find(|(_, order)| order.trigger == *trigger)?.1.last_look.clone()
    }

    fn stopped_lanes(&self) -> usize {
        *self.stopped.get_or_init(|| self.fleet.lanes.values().filter(|lane| lane.was_stopped()).count())
    }

    /// For a task whose lane, once it has one or at its next safe point, will be held.
    pub(super) fn standing_foreseen(&self, task: &TaskId) -> Option<Standing> {
        let Some((on, order)) = self.fleet.orders_of(task).next() else {
            return self.fleet.awaited_answer(task).map(|why| Standing::foreseen(&why));
        };
        let group = if order.trigger == Trigger::Decision { Group::NeedsYou } else { Group::Waiting };
        Some(Standing::held(group, in_local_time(&order.reason())).or(Way::out_of_order(on, &order.trigger)))
    }
}

/// The most telling part of the evidence, unless the reason has it already.
fn excerpt(Hold { cause, reason, evidence, .. }: &Hold) -> Option<String> {
    let lines = || evidence.lines().filter(|line| !line.trim().is_empty());
    if *cause == Cause::Instructions {
        let paths = lines().take(PATHS_SHOWN).collect::<Vec<_>>().join(", ");
        return Some(paths).filter(|paths| !reason.contains(paths));
    }
    let speaks_of_failure =
        |line: &&str| ["FAIL", "error:", "Error", "panicked"].iter().any(|word| line.contains(word));
    let is_a_banner = |line: &&str| line.starts_with(['=', '_']);
    let named = lines().find(|line| line.starts_with("FAILED "));
    named
        .or(lines().filter(|line| !is_a_banner(line)).find(speaks_of_failure))
        .or(lines().next_back())
        .map(gist)
        .filter(|line| !reason.contains(line))
}
