//! `decisions`: the operator's inbox. It is derived from the records, so it cannot go stale.

mod orders;

use std::collections::{BTreeMap, BTreeSet};

use fleetlane_core::control::{Dispute, Trigger};
use fleetlane_core::event::{Event, count, gist, some_of};
use fleetlane_core::fleet::Fleet;
use fleetlane_core::graph::{Node, waits};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, Hold, Lane, Stage, WHY, Way};
use fleetlane_core::task::Status;
use fleetlane_store::Txn;
use jiff::Timestamp;
use orders::{of_followers, of_orders};
use serde::Serialize;

use super::look::explain_refusals;
use crate::claim::Claimer;
use crate::home::Data;
use crate::lock::is_conducted;
use crate::view::{Group, KeptWorktree, Standing, TaskView, Viewer, standing_of_pulse};
use crate::waiters::Waiters;
use crate::{Home, Result};

const CHOICES_OFFERED: usize = 5;

#[derive(Clone, Debug, Serialize)]
pub struct Inbox {
    /// What holds up the most comes first.
    pub decisions: Vec<Asked>,
    /// The answers so far, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<Vec<Event>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Asked {
    /// A task's id, or a word for what holds several.
    pub subject: String,
    pub question: String,
    /// Those that the answer moves.
    pub tasks: Vec<TaskId>,
    /// How many more wait for those.
    pub waiting: usize,
    pub evidence: String,
    pub options: Vec<Way>,
    /// The first option.
    pub recommendation: String,
    pub since: Option<Timestamp>,
}

impl Asked {
    fn new(
        subject: impl ToString,
        question: impl Into<String>,
        evidence: impl Into<String>,
        options: Vec<Way>,
    ) -> Self {
        let recommendation = options.first().map(Way::to_string).unwrap_or_default();
        let (subject, question, evidence) = (subject.to_string(), question.into(), evidence.into());
        Self { subject, question, tasks: Vec::new(), waiting: 0, evidence, options, recommendation, since: None }
    }
}

pub fn decisions(home: &mut Home, with_record: bool) -> Result<Inbox> {
    let mut txn = home.store.read()?;
    let (txn, fleet) = txn.with_fleet()?;
    let mut viewer = Viewer::new((txn, fleet), &home.data)?;
    let all = viewer.load_all()?;
    let mut decisions = of_controls(txn, fleet)?;
    decisions.extend(of_lanes(fleet));
    decisions.extend(of_open_pulls(fleet));
    decisions.extend(fleet.lanes.values().filter_map(|lane| of_pulse(lane, &home.data)));
    let waiters = Waiters::among(&all, fleet);
    let explain = |tasks: &mut [TaskView]| explain_refusals(txn, &mut Claimer::new(&home.repo), tasks);
    decisions.extend(of_graph((txn, fleet), &viewer, &all, explain)?);
    decisions.extend(of_worktrees(viewer.kept_worktrees()));
    decisions.extend(of_orders(fleet, &waiters, is_conducted(&home.data)?));
    decisions.extend(of_followers(fleet, &waiters));
    decisions.iter_mut().for_each(|asked| asked.waiting = waiters.behind(&asked.tasks));
    decisions.sort_by_key(|asked| std::cmp::Reverse(asked.tasks.len().max(1) + asked.waiting));
    Ok(Inbox { decisions, record: with_record.then(|| txn.decisions(0, None)).transpose()? })
}

/// Of the tasks that have no lane. `explain` may say more of those that seem ready.
fn of_graph(
    (txn, fleet): (&Txn, &Fleet),
    viewer: &Viewer,
    all: &[Node],
    explain: impl FnOnce(&mut [TaskView]) -> Result<()>,
) -> Result<Vec<Asked>> {
    let unclaimed = || all.iter().filter(|node| node.status.is_unclaimed());
    let mut tasks: Vec<_> = unclaimed().map(|node| viewer.task(node.clone(), false)).collect::<Result<_>>()?;
    explain(&mut tasks)?;
    tasks.retain(|task| fleet.orders_of(&task.id).next().is_none());
    Ok(of_campaign(txn, unclaimed())?.into_iter().chain(of_tasks(tasks)).collect())
}

/// The questions that no step raises, for `[notify]`.
pub(crate) fn unraised(txn: &mut Txn, data: &Data) -> Result<BTreeMap<String, String>> {
    let (txn, fleet) = txn.with_fleet()?;
    let mut viewer = Viewer::new((txn, fleet), data)?;
    let all = viewer.load_all()?;
    let waiters = Waiters::among(&all, fleet);
    let is_a_circle = |asked: &Asked| {
        let mut orders = asked.tasks.iter().flat_map(|task| fleet.orders_of(task));
        orders.any(|(on, order)| on.as_str() == asked.subject && matches!(order.trigger, Trigger::Merged(_)))
    };
    let circles = of_orders(fleet, &waiters, true).into_iter().filter(is_a_circle).chain(of_followers(fleet, &waiters));
    let asked = of_graph((txn, fleet), &viewer, &all, |_| Ok(()))?.into_iter().chain(circles);
    Ok(asked.map(|asked| (asked.subject, asked.question)).collect())
}

fn held_by(fleet: &Fleet, cause: &Cause) -> Vec<TaskId> {
    fleet.lanes.select(|lane| lane.is_held_for(cause))
}

/// These need an answer whether or not a lane is held for them yet.
fn of_controls(txn: &Txn, fleet: &Fleet) -> Result<Vec<Asked>> {
    let controls = &fleet.common.controls;
    let mut found = Vec::new();
    for (agent, limit) in controls.limits.iter().filter(|(_, limit)| limit.needs_a_person()) {
        let asked = Asked::new(agent, format!("{agent} {}", limit.kind), &limit.why, vec![Way::after_a_refusal(agent)]);
        found.push(Asked {
            tasks: held_by(fleet, &Cause::Refused { agent: agent.clone() }),
            since: Some(limit.since),
            ..asked
        });
    }
    for (agent, question, files) in fleet.unsettled_upgrades() {
        let asked = Asked::new("connect", question, files, Way::after_a_stopped_upgrade(agent));
        found.push(Asked { tasks: held_by(fleet, &Cause::Upgrade { agent: agent.to_owned() }), ..asked });
    }
    for (id, ticket) in &controls.tickets {
        let Some(why) = ticket.left_open() else { continue };
        let question = format!("{} has merged, and no new brief goes until its ticket is closed", ticket.task);
        let asked = Asked::new(format!("ticket {id}"), question, why, Way::around_an_open_ticket(&ticket.task));
        found.push(Asked {
            tasks: held_by(fleet, &Cause::TicketOpen),
            since: ticket.finding.as_ref().map(|it| it.1),
            ..asked
        });
    }
    for dispute in controls.disputes.iter().filter(|dispute| dispute.chosen.is_none()) {
        found.push(of_dispute(txn, fleet, dispute)?);
    }
    Ok(found)
}

fn of_dispute(txn: &Txn, fleet: &Fleet, dispute: &Dispute) -> Result<Asked> {
    let has_work = |task: &TaskId| fleet.lanes.get(task).is_some_and(|lane| !lane.is_new());
    let mut tasks = dispute.tasks.clone();
    // Choosing the one that has done its work wastes the least.
    tasks.sort_by_key(|task| !has_work(task));
    let (mut evidence, mut options) = (String::new(), Vec::new());
    for task in tasks.iter().take(CHOICES_OFFERED) {
        let work = if has_work(task) { format!(" (has work: fleetlane diff {task})") } else { String::new() };
        let text = crate::intake::text_of(txn, task)?;
        evidence += &format!("{task}: {}{work}\n  {}\n", text.title, gist(&text.goal));
        options.push(Way::choose(task));
    }
    options.extend(tasks.last().map(|task| Way::new(format!("cancel {task} {WHY}"), "drops that task")));
    let question = format!("{} collide over {}", some_of(&dispute.tasks), dispute.subject());
    Ok(Asked { tasks, since: Some(dispute.since), ..Asked::new("collision", question, evidence, options) })
}

fn of_lanes(fleet: &Fleet) -> Vec<Asked> {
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

fn of_pulse(lane: &Lane, data: &Data) -> Option<Asked> {
    let Standing { detail, ways, since, .. } = standing_of_pulse(lane)?;
    let log = lane.pulses().next().map(|(job, _)| data.job(job.id).tail(1024)).filter(|log| !log.is_empty());
    let asked = Asked::new(&lane.task, detail, log.unwrap_or("It has logged nothing.".to_owned()), ways);
    Some(Asked { tasks: vec![lane.task.clone()], since, ..asked })
}

fn of_open_pulls(fleet: &Fleet) -> Option<Asked> {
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

/// One entry for each reason. No task waits for these.
fn of_worktrees(mut kept: Vec<KeptWorktree>) -> Vec<Asked> {
    kept.sort_by(|one, other| one.reason.cmp(&other.reason));
    let asked = |alike: &[KeptWorktree]| {
        let question = format!("{} could not be released: {}", count(alike.len(), "worktree"), alike[0].reason);
        let paths: Vec<_> = alike.iter().map(|it| it.path.display()).collect();
        let evidence = format!("{}\n{}", alike[0].evidence.trim_end(), some_of(&paths));
        let way = Way::new("clean", "tries again").after("put that right");
        Asked::new("worktree", question, evidence.trim_start(), vec![way])
    };
    kept.chunk_by(|one, other| one.reason == other.reason).map(asked).collect()
}

/// One entry for all that wait for the same answer.
fn of_tasks(tasks: Vec<TaskView>) -> Vec<Asked> {
    let is_doubted =
        |task: &TaskView| task.status == Status::Draft && task.premise.as_ref().is_some_and(|it| !it.passes());
    let mut found: BTreeMap<Option<String>, Asked> = BTreeMap::new();
    for task in tasks.into_iter().filter(|task| task.standing.group == Group::NeedsYou || is_doubted(task)) {
        let standing = task.standing;
        if !standing.ways.is_empty() {
            let evidence = task.premise.as_ref().and_then(|premise| premise.doubt()).unwrap_or(&task.title);
            let new = Asked::new(&task.id, standing.detail, evidence, standing.ways);
            found.entry(standing.next_action).or_insert(new).tasks.push(task.id);
        }
    }
    found.into_values().collect()
}

/// Queued tasks outside the campaign that are new, or that it waits for.
fn of_campaign<'n>(txn: &Txn, unclaimed: impl Iterator<Item = &'n Node>) -> Result<Option<Asked>> {
    let Some((number, campaign)) = txn.campaign()? else { return Ok(None) };
    let members: BTreeSet<TaskId> = txn.members(number)?.into_iter().collect();
    let mut outside: BTreeMap<TaskId, String> = BTreeMap::new();
    for node in unclaimed.filter(|node| node.status == Status::Queued) {
        if members.contains(&node.id) {
            let awaited = waits(txn, node, false)?.into_iter().map(|(_, other)| other);
            let awaited = awaited.filter(|other| other.status == Status::Queued && !members.contains(&other.id));
            outside.extend(awaited.map(|other| (other.id, format!("{} ({} waits for it)", other.title, node.id))));
        } else if node.number > campaign.last_task {
            outside.entry(node.id.clone()).or_insert_with(|| format!("{} (new)", node.title));
        }
    }
    let tasks: Vec<TaskId> = outside.keys().cloned().collect();
    let ids = tasks.iter().take(20).map(TaskId::as_str).collect::<Vec<_>>().join(" ");
    let options = vec![
        Way::new(format!("campaign add {ids} {WHY}"), "widens the campaign"),
        Way::new("campaign end", "lets the next run take every queued task"),
    ];
    let evidence: String = outside.iter().take(20).map(|(id, why)| format!("{id}: {why}\n")).collect();
    let question = format!("{} would be new scope for the campaign", count(tasks.len(), "queued task"));
    Ok((!tasks.is_empty()).then(|| Asked { tasks, ..Asked::new("campaign", question, evidence, options) }))
}
