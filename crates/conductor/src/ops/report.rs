//! `report`: the record of a campaign, or of all that has been done.

use fleetlane_core::control::Campaign;
use fleetlane_core::event::Event;
use fleetlane_core::event::EventKind::{Alert, Fallback, Fault, Held, Paused, SentBack};
use fleetlane_core::graph::{Source, Worked, critical_path};
use fleetlane_core::id::TaskId;
use fleetlane_core::usage::Usage;
use jiff::Timestamp;
use serde::Serialize;

use crate::view::{TaskView, Viewer};
use crate::{Home, Result};

#[derive(Clone, Debug, Serialize)]
pub struct Record {
    pub campaign: Option<Campaign>,
    pub made_at: Timestamp,
    /// With all their evidence.
    pub tasks: Vec<TaskView>,
    pub critical_path: Vec<TaskId>,
    /// Of these tasks' lanes, and without a campaign, of planning too.
    pub usage: Usage,
    pub decisions: Vec<Event>,
    /// What sent lanes back, or held them or the fleet up.
    pub incidents: Vec<Event>,
}

/// Of the campaign that is under way, or else the last. Without one, or with `all`, of every task.
pub fn report(home: &mut Home, all: bool) -> Result<Record> {
    let (mut txn, made_at) = (home.store.read()?, Timestamp::now());
    let (txn, fleet) = txn.with_fleet()?;
    let (campaign, mut viewer) = (txn.last_campaign()?.filter(|_| !all), Viewer::new((txn, fleet), &home.data)?);
    let nodes = match &campaign {
        Some((number, _)) => {
            txn.members(*number)?.iter().filter_map(|id| txn.node(id).transpose()).collect::<Result<_, _>>()?
        }
        None => viewer.load_all()?,
    };
    let tasks: Vec<_> = nodes.into_iter().map(|node| viewer.task(node, true)).collect::<Result<_>>()?;
    let worked = tasks.iter().map(|task| Worked {
        id: &task.id,
        needs: &task.needs,
        parent: task.parent.as_ref(),
        span: task.lane.as_ref().and_then(|lane| lane.span(made_at)),
    });
    let (campaign, lanes) =
        (campaign.map(|(_, campaign)| campaign), tasks.iter().filter_map(|task| task.lane.as_ref()));
    let (after, until) = campaign.as_ref().map_or((0, None), |campaign| campaign.cursors);
    Ok(Record {
        critical_path: critical_path(&worked.collect::<Vec<_>>()),
        usage: lanes.map(|lane| lane.usage).chain(campaign.is_none().then_some(fleet.common.planning)).sum(),
        decisions: txn.decisions(after, until)?,
        incidents: txn.events_of_kinds(&[SentBack, Held, Paused, Fallback, Alert, Fault], after, until)?,
        campaign,
        made_at,
        tasks,
    })
}
