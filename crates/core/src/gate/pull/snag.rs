//! What can hold a lane on a hosted forge, and what ends each.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Snag {
    Closed,
    /// Its pull request was deleted.
    Gone,
    Retargeted,
    /// The base's policy cannot be read.
    Policy,
    /// No check of any kind is required.
    Unchecked,
    Stacked,
    Linkage,
    /// An optional check has failed.
    Optional,
    Drafted,
    Approval,
    Method,
    /// The time for polling is spent.
    Overdue,
    /// Someone else has an open pull request for its ticket.
    Rival,
    /// A person's commits on its branch conflict with its own.
    Diverged,
    /// The forge refuses the merge, or its queue has not made it.
    Unmerged,
    /// The forge has taken the merge, and does not show its proof.
    Unconfirmed,
    MergedElsewhere,
    /// The base was rewritten under it.
    Uprooted,
    /// The base has its change, and its pull request is open.
    Bypassed,
}

impl Snag {
    /// Whether new facts can end it.
    pub fn is_watched(self) -> bool {
        use Snag::{Bypassed, Diverged, Gone, MergedElsewhere, Rival, Unconfirmed, Unmerged, Uprooted};
        !matches!(self, Gone | Rival | Diverged | Unmerged | Unconfirmed | MergedElsewhere | Uprooted | Bypassed)
    }

    pub fn can_be_waived(self) -> bool {
        matches!(self, Self::Policy | Self::Unchecked | Self::Linkage | Self::Optional | Self::Overdue | Self::Rival)
    }

    pub fn trigger(self, base: &str) -> String {
        match self {
            Self::Closed => "its pull request is reopened, or the operator retries or skips it",
            Self::Retargeted => return format!("its pull request is for {base} again"),
            Self::Policy => "the policy can be read, or the operator waives it",
            Self::Unchecked => "a check is required, or the operator waives that",
            Self::Stacked => "no open pull request is below it",
            Self::Linkage => "it closes no other issue, or the operator waives that",
            Self::Optional => "that check no longer fails, or the operator waives it",
            Self::Drafted => "its pull request is ready again",
            Self::Approval => "the forge shows the approval",
            Self::Method => "the forge allows the method",
            Self::Overdue => "what it waits for has reported",
            Self::Rival => "the operator settles the collision",
            Self::Unconfirmed => "the forge reports the merge with its commit and its time",
            Self::Bypassed => "the forge reports the merge, or the operator marks it done",
            Self::Gone | Self::Diverged | Self::Unmerged | Self::MergedElsewhere | Self::Uprooted => {
                "the operator's decision to retry or skip"
            }
        }
        .to_owned()
    }
}
