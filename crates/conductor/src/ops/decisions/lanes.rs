//! The questions of lanes.

use super::Asked;
use crate::data::Data;
use crate::view::{Standing, standing_of_pulse};
use fleetlane_core::event::count;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, Hold, Lane, Stage, Way};
use std::collections::BTreeMap;

pub(super) fn of_lanes(fleet: &Fleet) -> Vec<Asked> {
    let is_asked_elsewhere = |cause: &Cause| {
        matches!(
            cause,
            Cause::Refused { .. } | Cause::Upgrade { .. } | Cause::TicketOpen | Cause::Disputed | Cause::Ordered(_)
        )
    };
    let held = fleet.lanes.values().filter_map(|lane| Some((lane, lane.hold()?)));
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (lane, hold) in held.filter(|(_, hold)| hold.cause.needs_a_person() && !is_asked_elsewhere(&hold.cause)) {
        let key = match (&hold.cause, hold.cause.shared_subject()) {
            (Cause::RedBase { .. } | Cause::Instructions, shared) => (shared, lane.gates.target()),
            (Cause::Forge { .. }, shared) => (shared, hold.reason.clone()),
            (Cause::Stopped, _) => (Some("stopped".to_owned()), String::new()),
            (Cause::Fault, _) => (Some("fault".to_owned()), hold.reason.clone()),
            (_, None) => (None, lane.task.to_string()),
            (_, shared) => (shared, String::new()),
        };
        alike.entry(key).or_default().push((lane, hold));
    }
    alike.into_iter().filter_map(|((shared, _), lanes)| of_alike(shared, &lanes)).collect()
}

pub(super) fn of_pulse(lane: &Lane, data: &Data) -> Option<Asked> {
    let Standing { detail, ways, since, .. } = standing_of_pulse(lane)?;
    let log = lane.pulses().next().map(|(job, _)| data.job(job.id).tail(1024)).filter(|log| !log.is_empty());
    let asked = Asked::new(&lane.task, detail, log.unwrap_or("It has logged nothing.".to_owned()), ways);
    Some(Asked { tasks: vec![lane.task.clone()], since, ..asked })
}

pub(super) fn of_open_pulls(fleet: &Fleet) -> Option<Asked> {
    let lanes: Vec<&Lane> = fleet.lanes.values().filter(|lane| lane.stage == Stage::Open).collect();
    let line = |lane: &&Lane| format!("{}: {}\n", lane.task, lane.publication.url.as_deref().unwrap_or_default());
    let way = Way::new("run", "notices the merges, and starts what waits for them").after("merge them on the forge");
    let question = format!("green and waiting for a person's merge: {}", count(lanes.len(), "pull request"));
    let asked = Asked::new("merge", question, lanes.iter().map(line).collect::<String>(), vec![way]);
    (!lanes.is_empty()).then(|| Asked { tasks: lanes.iter().map(|lane| lane.task.clone()).collect(), ..asked })
}

fn of_alike(shared: Option<String>, lanes: &[(&Lane, &Hold)]) -> Option<Asked> {
    let (lane, hold) = lanes.first()?;
    let tasks: Vec<TaskId> = lanes.iter().map(|(lane, _)| lane.task.clone()).collect();
    let options = match hold.cause {
        Cause::Stopped if tasks.len() > 1 => vec![Way::retry_stopped()],
        Cause::Fault if tasks.len() > 1 => vec![Way::retry_all(&tasks)],
        _ => [hold.ways(lane), hold.other_ways(lane)].concat(),
    };
    let subject = if tasks.len() > 1 { shared } else { hold.cause.shared_subject() };
    let asked = Asked::new(subject.unwrap_or(lane.task.to_string()), &hold.reason, evidence_of(lane, hold), options);
    Some(Asked { tasks, since: Some(hold.since), ..asked })
}

fn evidence_of(lane: &Lane, hold: &Hold) -> String {
    let findings =
        lane.objections().flat_map(|review| review.verdict.findings.iter().map(|it| format!("{}: {it}", review.role)));
    let lines: Vec<_> = findings.chain([hold.evidence.trim_end().to_owned()]).filter(|line| !line.is_empty()).collect();
    if lines.is_empty() {
        format!("What ends the hold: {}.", hold.cause.trigger(&lane.gates.base))
    } else {
        lines.join("\n")
    }
}
