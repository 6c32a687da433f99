//! `campaign`: a goal, and the only tasks that may be dispatched for it.

use std::collections::BTreeSet;

use fleetlane_core::control::{Campaign, Control};
use fleetlane_core::decision::{Choice, Decision};
use fleetlane_core::event::{Event, EventKind, count, gist, some_of};
use fleetlane_core::graph::{Node, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::mandate::Mandate;
use fleetlane_core::step::Observation;
use fleetlane_core::usage::Usage;
use fleetlane_store::Txn;
use jiff::Timestamp;
use serde::Serialize;

use super::look::usage_of;
use super::stock;
use crate::find::{find_with_follow_ups, is_open};
use crate::home::decide;
use crate::intake::{decision, reason, text_of, vet};
use crate::view::{TaskView, Viewer};
use crate::{Error, Home, Kind, Result, mandate};

#[derive(Clone, Debug, Serialize)]
pub struct CampaignView {
    pub number: i64,
    #[serde(flatten)]
    pub campaign: Campaign,
    pub tasks: Vec<TaskView>,
    /// Of the jobs that began while it was under way.
    pub usage: Usage,
    /// Every decision of that time.
    pub record: Vec<Event>,
}

/// Its set is these tasks with all below them, or else every queued task. The budget counts from here.
pub fn start_campaign(home: &mut Home, goal: &str, ids: &[String]) -> Result<Option<CampaignView>> {
    vet(&"the goal", [goal])?;
    if !goal.trim().contains(char::is_whitespace) {
        let hint = "say it in quotes, before the ids: fleetlane campaign start \"Ship OAuth login\" oauth";
        return Err(Error::usage(format!("{goal:?} is no goal"), hint));
    }
    let (config, txn) = (home.config()?, home.store.read()?);
    let members = stock::members(&txn, &first_set(&txn, ids)?)?;
    drop(txn);
    let stock = stock::take(&home.repo, &config, members);
    let (until, decision) = (config.until(), decision(&home.repo, Choice::Scope, goal));
    home.change_graph(|txn| {
        let nodes = first_set(txn, ids)?;
        let number = txn.last_campaign()?.map_or(1, |(last, _)| last + 1);
        let campaign = Campaign {
            goal: goal.to_owned(),
            repos: Vec::new(),
            until,
            decisions: Vec::new(),
            started_at: decision.at,
            ended_at: None,
            last_task: txn.last_number()?,
            cursors: (txn.last_cursor()?, None),
            stock,
        };
        take_in(
            txn,
            number,
            campaign,
            &nodes,
            decision.clone(),
            &format!("began a campaign of {}", count(nodes.len(), "task")),
        )?;
        let members: BTreeSet<&TaskId> = nodes.iter().map(|node| &node.id).collect();
        txn.unwant(txn.wanted()?.iter().filter(|task| !members.contains(task)))?;
        let renew = Observation::Control(Control::Renew(Decision { why: "a new campaign".into(), ..decision }));
        decide(txn, Vec::from_iter(mandate::has(Mandate::Decide).then_some(renew)))
    })?;
    campaign(home)
}

/// New scope is a decision.
pub fn widen_campaign(home: &mut Home, ids: &[String], why: &str) -> Result<Option<CampaignView>> {
    mandate::require(Mandate::Decide, "widening the campaign")?;
    let decision = decision(&home.repo, Choice::Scope, reason(why)?);
    home.change_graph(|txn| {
        let ((number, campaign), nodes) = (under_way(txn)?, find_with_follow_ups(txn, ids)?);
        let what = format!("added {} to the campaign", some_of(&nodes.iter().map(|node| &node.id).collect::<Vec<_>>()));
        take_in(txn, number, campaign, &nodes, decision, &what)
    })?;
    campaign(home)
}

/// Lanes that are under way go on. Nothing else starts until the next `run`.
pub fn end_campaign(home: &mut Home) -> Result<Option<CampaignView>> {
    mandate::require(Mandate::Decide, "ending the campaign")?;
    let decision = decision(&home.repo, Choice::Scope, "");
    home.change(|txn| {
        let (number, campaign) = under_way(txn)?;
        log(txn, &decision, "ended the campaign")?;
        let cursors = (campaign.cursors.0, Some(txn.last_cursor()?));
        txn.save_campaign(number, &Campaign { ended_at: Some(decision.at), cursors, ..campaign }, [])?;
        crate::scope::empty(txn)
    })?;
    campaign(home)
}

/// The one that is under way, or else the last.
pub fn campaign(home: &mut Home) -> Result<Option<CampaignView>> {
    let mut txn = home.store.read()?;
    let (txn, fleet) = txn.with_fleet()?;
    let Some((number, campaign)) = txn.last_campaign()? else { return Ok(None) };
    let tasks = Viewer::new((txn, fleet), &home.data)?.tasks(&txn.members(number)?)?;
    let time = campaign.started_at..=campaign.ended_at.unwrap_or(Timestamp::MAX);
    let usage = usage_of(txn, &tasks, |job| time.contains(&job.began_at))?;
    let record = txn.decisions(campaign.cursors.0, campaign.cursors.1)?;
    Ok(Some(CampaignView { number, campaign, tasks, usage, record }))
}

fn under_way(txn: &Txn) -> Result<(i64, Campaign)> {
    let hint = "fleetlane campaign start \"<goal>\"";
    txn.campaign()?.ok_or_else(|| Error::new(Kind::Refused, "no campaign is under way", hint))
}

/// The tasks of a new campaign, if there may be one.
fn first_set(txn: &Txn, ids: &[String]) -> Result<Vec<Node>> {
    if let Some((_, campaign)) = txn.campaign()? {
        let message = format!("a campaign is under way: {}", gist(&campaign.goal));
        return Err(Error::new(Kind::Refused, message, "fleetlane campaign end"));
    }
    let nodes: Vec<_> = if ids.is_empty() {
        txn.nodes()?.into_iter().filter(is_open).collect()
    } else {
        find_with_follow_ups(txn, ids)?
    };
    if nodes.is_empty() {
        return Err(Error::usage("a campaign needs tasks, and none is queued", "add or queue some, or name them"));
    }
    Ok(nodes)
}

fn take_in(
    txn: &Txn,
    number: i64,
    mut campaign: Campaign,
    nodes: &[Node],
    decision: Decision,
    what: &str,
) -> Result<()> {
    let repos = nodes.iter().map(|node| Ok(text_of(txn, &node.id)?.repo)).collect::<Result<BTreeSet<_>>>()?;
    log(txn, &decision, what)?;
    campaign.widen(repos.into_iter().flatten(), decision);
    Ok(txn.save_campaign(number, &campaign, nodes.iter().map(|node| &node.id))?)
}

fn log(txn: &Txn, decision: &Decision, what: &str) -> Result<()> {
    Ok(txn.append(&[Event { at: decision.at, task: None, kind: EventKind::Decided, text: decision.describe(what) }])?)
}
