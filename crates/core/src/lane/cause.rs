//! Why a lane is held, and what ends such a hold.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::control::Trigger;
use crate::gate::pull::Snag;
use crate::id::{Sha, TaskId};
use crate::outcome::ReportKind;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    AttemptsSpent,
    RoundsSpent,
    ReturnsSpent,
    Reported(ReportKind),
    /// A lane that only reports has said `done` without the evidence.
    Unproven,
    NoVerdict,
    Secret,
    Stopped,
    Fault,
    BranchTaken,
    BranchInUse,
    BusyBase,
    NeedGone,
    /// `red` is the commit of the base that was last checked.
    RedBase {
        red: Option<Sha>,
    },
    InTheWay,
    /// The landing of this commit failed, and may have taken effect all the same.
    Unconfirmed {
        commit: Sha,
    },
    /// Its own ticket is closed, unclaimed or someone else's.
    Ticket,
    /// A hosted forge turns it away, or has not answered for too long.
    Forge {
        denied: bool,
    },
    Pull(Snag),
    /// Too many worktrees are kept for another to be made.
    PoolFull,
    Paused {
        until: Option<Timestamp>,
    },
    Budget,
    /// The agent's provider will not have it until a person has acted.
    Refused {
        agent: String,
    },
    /// Agents' instructions are uncommitted.
    Instructions,
    /// An upgrade by `connect` has stopped on edited files.
    Upgrade {
        agent: String,
    },
    /// A merged task's ticket is still open.
    TicketOpen,
    Disputed,
    /// The operator has chosen this other task's way.
    Follows(TaskId),
    Ordered(Trigger),
}

impl Cause {
    /// Whether it lasts just as long as a control record says so.
    pub(crate) fn is_bar(&self) -> bool {
        use Cause::{Budget, Disputed, Follows, Instructions, Ordered, Paused, PoolFull, Refused, TicketOpen, Upgrade};
        matches!(
            self,
            PoolFull
                | Paused { .. }
                | Budget
                | Refused { .. }
                | Instructions
                | Upgrade { .. }
                | TicketOpen
                | Disputed
                | Follows(_)
                | Ordered(_)
        )
    }

    /// Whether it ends only after a person has done something.
    pub fn needs_a_person(&self) -> bool {
        match self {
            Self::Ordered(trigger) => *trigger == Trigger::Decision,
            Self::Paused { until } => until.is_none(),
            Self::Follows(_) => false,
            _ => true,
        }
    }

    /// Whether the operator asked for it, and so needs no telling.
    pub(super) fn is_the_operators(&self) -> bool {
        matches!(self, Self::Stopped | Self::Paused { .. } | Self::Ordered(_))
    }

    /// What it is about, where one answer serves every lane that it holds.
    pub fn shared_subject(&self) -> Option<String> {
        let subject = match self {
            Self::Refused { agent } => agent,
            Self::PoolFull => "worktrees",
            Self::Paused { .. } => "pause",
            Self::Budget => "budget",
            Self::Instructions => "instructions",
            Self::Upgrade { .. } => "connect",
            Self::TicketOpen => "tickets",
            Self::Disputed => "collision",
            Self::RedBase { .. } => "base",
            Self::Forge { .. } => "forge",
            _ => return None,
        };
        Some(subject.to_owned())
    }

    /// What releases it.
    pub fn trigger(&self, base: &str) -> String {
        match self {
            Self::RedBase { .. } => format!("the checks pass on {base}"),
            Self::InTheWay => format!("the checkout of {base} is no longer in the way"),
            Self::Unconfirmed { .. } => format!("git tells whether {base} has its commit"),
            Self::Ticket => "the tracker says that its ticket is claimed, or the operator waives that".to_owned(),
            Self::Forge { .. } => "a later run gets an answer from the forge".to_owned(),
            Self::Pull(snag) => snag.trigger(base),
            Self::PoolFull => "fewer worktrees are kept".to_owned(),
            Self::Paused { until: Some(until) } => format!("it is {until:.0}, or the operator resumes the fleet"),
            Self::Paused { until: None } => "the operator resumes the fleet".to_owned(),
            Self::Budget => "the budget is raised or renewed".to_owned(),
            Self::Refused { agent } => format!("the operator lets {agent} try again"),
            Self::Instructions => "the instructions are committed, or the operator lets the brief go".to_owned(),
            Self::Upgrade { agent } => format!("`fleetlane connect {agent}` has run to its end"),
            Self::TicketOpen => "no merged task's ticket is known to be open, or the operator waives it".to_owned(),
            Self::Disputed => "the operator settles the collision".to_owned(),
            Self::Follows(task) => format!("the lane of {task} has ended"),
            Self::Ordered(trigger) => trigger.to_string(),
            _ => "the operator's decision to retry or skip".to_owned(),
        }
    }
}
