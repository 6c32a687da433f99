//! What holds for the fleet as a whole.

use fleetlane_core::control::Finding;
use fleetlane_core::event::gist;
use fleetlane_core::lane::Way;
use jiff::Timestamp;
use serde::Serialize;

use super::Viewer;
use crate::Result;

#[derive(Clone, Debug, Serialize)]
pub struct Notice {
    /// One word.
    pub subject: &'static str,
    pub text: String,
    pub until: Option<Timestamp>,
    pub next_action: Option<String>,
}

impl Notice {
    fn new(subject: &'static str, text: impl Into<String>, ways: &[Way]) -> Self {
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
        let (controls, budget) = (&self.fleet.common.controls, self.fleet.common.limits.budget);
        let mut notices = Vec::new();
        notices
            .extend(self.graph.txn.campaign()?.map(|(_, campaign)| Notice::new("campaign", gist(&campaign.goal), &[])));
        if budget.is_set() {
            notices.push(Notice::new("budget", format!("{} spent, of {budget}", budget.share(&controls.spent)), &[]));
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
        for ticket in controls.tickets.values() {
            match (ticket.left_open(), &ticket.finding) {
                (Some(why), _) => notices.push(Notice::new("ticket", why, &Way::around_an_open_ticket(&ticket.task))),
                (_, Some((Finding::Unverified(why), _))) => notices.push(Notice::new("ticket", why, &[])),
                _ => {}
            }
        }
        Ok(notices)
    }
}
