//! What holds for the fleet as a whole.

use fleetlane_core::config::Budget;
use fleetlane_core::control::{Finding, Ticket};
use fleetlane_core::event::{count, gist};
use fleetlane_core::lane::Way;
use jiff::Timestamp;
use serde::Serialize;

use super::Viewer;
use crate::{Result, scope};

/// A tracker that is down all night leaves one for every task.
const UNVERIFIED_SHOWN: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Notice {
    /// One word.
    pub subject: &'static str,
    pub text: String,
    pub until: Option<Timestamp>,
    pub next_action: Option<String>,
}

impl Notice {
    pub(crate) fn new(subject: &'static str, text: impl Into<String>, ways: &[Way]) -> Self {
        Self {
            subject,
            text: text.into(),
            until: None,
            next_action: Some(Way::line(ways)).filter(|line| !line.is_empty()),
        }
    }
}

impl Viewer<'_> {
    pub fn notices(&self) -> Result<Vec<Notice>> {
        self.notices_under(self.fleet.common.limits.budget)
    }

    pub fn notices_under(&self, budget: Budget) -> Result<Vec<Notice>> {
        let controls = &self.fleet.common.controls;
        let mut notices = Vec::new();
        notices.extend(self.campaign.iter().map(|(_, campaign)| Notice::new("campaign", gist(&campaign.goal), &[])));
        if scope::is_watched(self.graph.txn)? {
            notices.push(Notice::new("watch", "a run stays in the background, until `fleetlane stop --all`", &[]));
        }
        if budget.is_set() {
            let ways = if budget.is_reached_by(&controls.spent) { Way::beyond_the_budget() } else { Vec::new() };
            notices.push(Notice::new("budget", format!("{} spent, of {budget}", budget.share(&controls.spent)), &ways));
        }
        for (agent, text, _) in self.fleet.unsettled_upgrades() {
            notices.push(Notice::new("connect", text, &Way::after_a_stopped_upgrade(agent)));
        }
        let is_over = |until: Option<Timestamp>| until.is_some_and(|until| until <= Timestamp::now());
        if let Some(pause) = controls.pause.as_ref().filter(|pause| !is_over(pause.until)) {
            let text = pause.decision.describe("paused the fleet");
            notices.push(Notice { until: pause.until, ..Notice::new("paused", text, &[Way::resume()]) });
        }
        for (agent, limit) in &controls.limits {
            let text = format!("{agent} {}: {}", limit.kind, gist(&limit.why));
            match limit.until {
                _ if limit.needs_a_person() => {
                    notices.push(Notice::new("refused", text, &[Way::after_a_refusal(agent)]))
                }
                Some(_) if !is_over(limit.until) => {
                    notices.push(Notice { until: limit.until, ..Notice::new("paused", text, &[]) })
                }
                _ => {}
            }
        }
        for (why, until) in controls.pollers.iter().filter_map(|it| it.limit.as_ref()).filter(|it| !is_over(Some(it.1)))
        {
            notices.push(Notice { until: Some(*until), ..Notice::new("forge", why, &[]) });
        }
        let unread = controls.pollers.iter().filter(|it| it.limit.as_ref().is_none_or(|it| is_over(Some(it.1))));
        for (poller, why) in unread.filter_map(|it| Some((it, it.trouble.as_ref()?))) {
            if self.fleet.is_watching_pulls(&poller.address) {
                let text = format!("the pull requests of {} were not read: {why}", poller.address.repo);
                notices.push(Notice::new("forge", text, &[Way::new("run", "asks again")]));
            }
        }
        let owed = controls.outbox.iter().filter_map(|owed| owed.complaint());
        notices.extend(owed.map(|text| Notice::new("forge", text, &[Way::new("run", "tries again")])));
        notices.extend(of_tickets(controls.tickets.values()));
        Ok(notices)
    }
}

fn of_tickets<'t>(tickets: impl Iterator<Item = &'t Ticket>) -> Vec<Notice> {
    let (mut open, mut unverified) = (Vec::new(), Vec::new());
    for ticket in tickets {
        match (ticket.left_open(), &ticket.finding) {
            (Some(why), _) => {
                let text = format!("{} has merged, and {why}", ticket.task);
                open.push(Notice::new("ticket", text, &Way::around_an_open_ticket(&ticket.task)));
            }
            (_, Some((Finding::Unverified(why), _))) => unverified.push(Notice::new("ticket", why, &[])),
            _ => {}
        }
    }
    if let more @ 1.. = unverified.len().saturating_sub(UNVERIFIED_SHOWN) {
        unverified.truncate(UNVERIFIED_SHOWN);
        unverified.push(Notice::new("ticket", format!("and {}", count(more, "more unverified ticket")), &[]));
    }
    if let Some(last) = unverified.last_mut() {
        last.next_action = Some("this holds nothing; each `fleetlane run` asks the tracker again".to_owned());
    }
    [open, unverified].concat()
}
