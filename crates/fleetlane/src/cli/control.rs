//! `decisions`, `hold`, `collide`, `campaign`, `pause` and `resume`.

use fleetlane_conductor::ops::{self, HoldUntil};
use fleetlane_conductor::view::local_time;
use fleetlane_conductor::{Home, Result};
use serde_json::json;

use super::args::{CampaignCommand, ControlCommand};
use super::steer::report;
use crate::render::{Exit, Noted, Output, Tasks};

pub fn perform(command: ControlCommand, out: Output, home: &mut Home) -> Result<Exit> {
    match command {
        ControlCommand::Decisions { all } => {
            let inbox = ops::decisions(home, all)?;
            out.print(&inbox, |page| page.inbox(&inbox))
        }
        ControlCommand::Hold { ids, why, time, until_merged, until_base_moves, until_passes } => {
            let triggers = [
                time.end().map(HoldUntil::Time),
                until_merged.map(HoldUntil::Merged),
                until_base_moves.then_some(HoldUntil::BaseMoves),
                until_passes.map(HoldUntil::Passes),
            ];
            let until = triggers.into_iter().flatten().next().unwrap_or(HoldUntil::Decision);
            report(out, &ops::hold(home, &ids, &until, &why)?, "There was nothing to hold.")
        }
        ControlCommand::Collide { ids, why } => report(out, &ops::collide(home, &ids, &why)?, ""),
        ControlCommand::Campaign { command } => {
            let campaign = match command {
                None => ops::campaign(home),
                Some(CampaignCommand::Start { goal, ids }) => ops::start_campaign(home, &goal, &ids),
                Some(CampaignCommand::Add { ids, why }) => ops::widen_campaign(home, &ids, &why),
                Some(CampaignCommand::End) => ops::end_campaign(home),
            }?;
            out.print(&json!({"campaign": campaign}), |page| page.campaign(campaign.as_ref()))
        }
        ControlCommand::Pause { time, why } => {
            let pause = ops::pause(home, time.end(), &why)?;
            let until = pause.until.map_or("`fleetlane resume`".to_owned(), local_time);
            out.print(&pause, |page| {
                page.line(format!("No worker starts until {until}. What is running goes on and lands."))
            })
        }
        ControlCommand::Resume { new_budget, why } => {
            let (tasks, notices) = (ops::resume(home, new_budget, &why)?, ops::notices(home)?);
            out.print(&Noted { result: Tasks { tasks: &tasks }, notices: &notices }, |page| {
                page.line("Nothing is paused now.");
                page.tasks(2, &tasks);
                page.closing_notices(&notices);
            })
        }
    }
}
