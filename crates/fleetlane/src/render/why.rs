//! From a task to its root cause.

use fleetlane_conductor::ops::{Step, Why};
use fleetlane_core::graph::Link;

use super::page::{DIM, PLAIN, Page, WARNING};

/// At each end of a long chain.
const STEPS_SHOWN: usize = 6;

impl Page {
    pub fn why(&mut self, why: &Why) {
        let waiters = [&why.id].into_iter().chain(why.chain.iter().map(|step| &step.id));
        let hidden = STEPS_SHOWN..why.chain.len().saturating_sub(STEPS_SHOWN);
        for (place, (waiter, Step { link, id })) in waiters.zip(&why.chain).enumerate() {
            let how = match link {
                Link::Need => "needs",
                Link::Child => "waits for its child",
                Link::Parent => "inherits the needs of",
            };
            if hidden.len() < 2 || !hidden.contains(&place) {
                self.styled(0, PLAIN, format!("{waiter} {how} {id}"));
            } else if place == hidden.start {
                self.styled(0, DIM, format!("… and so on, through {} more", hidden.len()));
            }
        }
        self.task_rows(0, [&why.cause], false);
        if why.halted {
            self.line("No conductor is running, so nothing moves.");
        }
        why.next_action.iter().for_each(|action| self.styled(0, WARNING, format!("→ {action}")));
        if !why.other_causes.is_empty() {
            self.heading("It also waits for");
            self.tasks(2, &why.other_causes);
        }
        if let more @ 1.. = why.causes.saturating_sub(1 + why.other_causes.len()) {
            self.styled(2, DIM, format!("and {more} more"));
        }
    }
}
