//! Why a lane goes back to its worker.

use serde::{Deserialize, Serialize};

use crate::event::{gist, some_of};
use crate::gate::evidence::Receipt;
use crate::gate::scope::Breach;
use crate::outcome::{Ending, Uncommitted};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Setback {
    Ended {
        ending: Ending,
        output: String,
    },
    Uncommitted(Uncommitted),
    Empty,
    /// The first of them, and how many there are.
    Scope {
        breaches: Vec<Breach>,
        total: usize,
    },
    Check(Receipt),
    /// The findings are in the lane's standing reviews.
    Review {
        first: String,
    },
    Conflict {
        paths: Vec<String>,
    },
    /// A check that passed on the lane alone fails on top of the new base.
    Train(Receipt),
}

impl Setback {
    /// One line.
    pub fn summary(&self) -> String {
        match self {
            Self::Ended { ending, .. } => gist(&format!("the worker {ending}")),
            Self::Uncommitted(Uncommitted::Rejected { .. }) => "a commit hook rejected the work".to_owned(),
            Self::Uncommitted(Uncommitted::Unresolved { paths }) => {
                format!("unresolved conflicts in {}", some_of(paths))
            }
            Self::Uncommitted(Uncommitted::Astray) => "the worker left the lane's branch".to_owned(),
            Self::Empty => "the worker changed nothing".to_owned(),
            Self::Scope { breaches, total } => {
                let first = breaches.first().map(Breach::to_string).unwrap_or_default();
                if *total > 1 { format!("{first} (and {} more)", total - 1) } else { first }
            }
            Self::Check(receipt) => receipt.summary(),
            Self::Review { first } => gist(first),
            Self::Conflict { paths } => format!("it conflicts with the base in {}", some_of(paths)),
            Self::Train(receipt) => format!("{} on top of the new base", receipt.summary()),
        }
    }

    /// The output or the list behind the summary.
    pub fn evidence(&self) -> String {
        match self {
            Self::Ended { output, .. } | Self::Uncommitted(Uncommitted::Rejected { output }) => output.clone(),
            Self::Uncommitted(Uncommitted::Unresolved { paths }) | Self::Conflict { paths } => paths.join("\n"),
            Self::Scope { breaches, .. } => breaches.iter().map(Breach::to_string).collect::<Vec<_>>().join("\n"),
            Self::Check(receipt) | Self::Train(receipt) => receipt.output.clone(),
            Self::Uncommitted(Uncommitted::Astray) | Self::Empty | Self::Review { .. } => String::new(),
        }
    }
}
