//! The questions that come of the operator's own holds and choices.

use fleetlane_core::control::Trigger;
use fleetlane_core::event::some_of;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, Lane, WHY, Way};

use super::Asked;
use fleetlane_core::graph::Waiters;

/// One for each hold that will not end by itself, however many tasks it covers.
pub(super) fn of_orders(fleet: &Fleet, waiters: &Waiters, is_conducted: bool) -> Vec<Asked> {
    let mut found = Vec::new();
    for (on, order) in &fleet.common.controls.orders {
        let tasks: Vec<_> = order.tasks(on).filter(|task| waiters.is_work(task)).cloned().collect();
        let mut options = vec![Way::release(on), Way::new(format!("cancel {on} {WHY}"), "drops it; its work is kept")];
        let evidence = match &order.trigger {
            Trigger::Decision => Some("Nothing but your word ends this hold.".to_owned()),
            Trigger::Time(_) => None,
            Trigger::Merged(other) => circle(waiters, &tasks, other),
            Trigger::BaseMoves { .. } | Trigger::Passes(_) | Trigger::PullMerged(..) => {
                options = Way::out_of_order(on, &order.trigger);
                let look = order.last_look.as_ref().map(|look| format!(", and {look}")).unwrap_or_default();
                (!is_conducted).then(|| format!("No conductor is looking{look}"))
            }
        };
        if let Some(evidence) = evidence.filter(|_| !tasks.is_empty()) {
            let asked = Asked::new(on, format!("held {}", order.reason()), evidence, options);
            found.push(Asked { tasks, since: Some(order.decision.at), ..asked });
        }
    }
    found
}

/// Lanes that follow a chosen task which has come to wait for them.
pub(super) fn of_followers(fleet: &Fleet, waiters: &Waiters) -> Vec<Asked> {
    let asked = |lane: &Lane| {
        let (hold, tasks) = (lane.hold()?, vec![lane.task.clone()]);
        let Cause::Follows(leader) = &hold.cause else { return None };
        let way = Way::new(format!("skip {leader} {WHY}"), "drops that task, and the choice with it");
        let asked = Asked::new(&lane.task, &hold.reason, circle(waiters, &tasks, leader)?, vec![way]);
        Some(Asked { tasks, since: Some(hold.since), ..asked })
    };
    fleet.lanes.values().filter_map(asked).collect()
}

fn circle(waiters: &Waiters, tasks: &[TaskId], awaited: &TaskId) -> Option<String> {
    waiters.of(tasks).contains(awaited).then(|| format!("{awaited} cannot merge before {}.", some_of(tasks)))
}
