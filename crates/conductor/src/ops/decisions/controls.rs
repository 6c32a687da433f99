//! The questions of the fleet as a whole.

use super::Asked;
use crate::Result;
use crate::view::KeptWorktree;
use fleetlane_core::control::Dispute;
use fleetlane_core::event::{count, gist, some_of};
use fleetlane_core::fleet::Fleet;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, WHY, Way};
use fleetlane_store::Txn;

const CHOICES_OFFERED: usize = 5;

fn held_by(fleet: &Fleet, cause: &Cause) -> Vec<TaskId> {
    fleet.lanes.select(|lane| lane.is_held_for(cause))
}

/// These need an answer whether or not a lane is held for them yet.
pub(super) fn of_controls(txn: &Txn, fleet: &Fleet) -> Result<Vec<Asked>> {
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

/// One entry for each reason. No task waits for these.
pub(super) fn of_worktrees(mut kept: Vec<KeptWorktree>) -> Vec<Asked> {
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
