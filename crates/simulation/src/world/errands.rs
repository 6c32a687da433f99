//! The operator's own commands: the tracker, conditions and notifications.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use fleetlane_core::id::IntentId;
use fleetlane_core::outcome::{Ending, JobEnd};

use super::World;
use crate::tally::Case;

/// What the operator's commands work on.
#[derive(Default)]
pub struct Desk {
    pub tickets: BTreeMap<String, TicketState>,
    /// The shell commands that pass. One that has passed goes on passing.
    pub conditions: BTreeSet<String>,
    /// The unfinished tasks of a ticket, when a conductor took up the intent to count them.
    pub counts: BTreeMap<IntentId, Count>,
}

pub struct Count {
    /// What the store said.
    pub stored: u32,
    /// With the tasks that have it from an ancestor.
    pub real: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TicketState {
    Unclaimed,
    Ours,
    Theirs,
    Closed,
}

impl TicketState {
    pub const ALL: [Self; 4] = [Self::Unclaimed, Self::Ours, Self::Theirs, Self::Closed];

    fn line(self) -> &'static str {
        match self {
            Self::Unclaimed => "open -",
            Self::Ours => "started us",
            Self::Theirs => "started them",
            Self::Closed => "closed us",
        }
    }

    /// What `state` has said, if it gave a true answer.
    pub fn told_by(end: &JobEnd) -> Option<Self> {
        Self::ALL.into_iter().find(|state| end.ending == Ending::SUCCESS && end.answer.as_deref() == Some(state.line()))
    }
}

impl World {
    pub(super) fn errand(&mut self, argv: &[String]) -> Result<JobEnd> {
        let exit = |success: bool| JobEnd::bare(Ending::Exited(i32::from(!success)));
        let [program, .., last] = argv else { bail!("{argv:?} lacks an argument") };
        let (dice, desk) = (&mut self.dice, &mut self.desk);
        match program.as_str() {
            "sh" => return Ok(exit(desk.conditions.contains(last))),
            "notify" => return Ok(exit(!dice.strikes(Case::NotifyFails, 50))),
            _ => {}
        }
        let state = desk.tickets.get_mut(last).with_context(|| format!("{last} is no ticket"))?;
        if dice.strikes_or_lasts(Case::TrackerDown, 60) {
            // What a command prints before it fails is no answer either.
            let ways = [(false, "open -"), (false, "closed us"), (true, "unreachable"), (true, "502 Bad Gateway")];
            let (success, line) = dice.pick(&ways).unwrap_or_default();
            return Ok(JobEnd { answer: Some(line.to_owned()), ..exit(success) });
        }
        match (program.as_str(), *state) {
            ("state", state) => return Ok(JobEnd { answer: Some(state.line().to_owned()), ..exit(true) }),
            ("claim", TicketState::Unclaimed) if !dice.strikes(Case::ClaimIgnored, 80) => {
                dice.count(Case::TicketClaimed);
                *state = TicketState::Ours;
            }
            ("close", _) if !dice.strikes(Case::CloseIgnored, 120) => {
                dice.count(Case::TicketClosed);
                *state = TicketState::Closed;
            }
            ("comment", _) => dice.count(Case::TicketComment),
            _ => {}
        }
        Ok(exit(true))
    }
}
