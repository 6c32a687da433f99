//! `decisions`: the operator's inbox. It is derived from the records, so it cannot go stale.

mod controls;
mod graph;
mod lanes;
mod orders;

use std::collections::BTreeMap;

use controls::{of_controls, of_worktrees};
use fleetlane_core::control::Trigger;
use fleetlane_core::event::Event;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::Way;
use fleetlane_store::Txn;
use graph::of_graph;
use jiff::Timestamp;
use lanes::{of_lanes, of_open_pulls, of_pulse};
use orders::{of_followers, of_orders};
use serde::Serialize;

use super::look::explain_refusals;
use crate::claim::Claimer;
use crate::data::Data;
use crate::lock::is_conducted;
use crate::view::{TaskView, Viewer};
use crate::{Home, Result};
use fleetlane_core::graph::Waiters;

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
