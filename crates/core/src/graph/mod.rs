//! The task graph: readiness and rank, kept current so that neither needs a walk to be read.

mod admit;
mod approve;
mod causes;
mod chains;
mod counts;
mod critical;
mod edit;
mod follow_up;
mod lineage;
mod loosen;
mod node;
mod order;
mod prospects;
mod rejection;
mod twins;
mod waiters;
mod waits;
mod wire;

pub use admit::{Admission, Admitted, Entry, Intake, MAX_TASKS, Wanted};
pub use approve::Approval;
pub use causes::Causes;
pub use critical::{Worked, critical_path};
pub use edit::{Changes, Edit, Notice};
pub use lineage::Lineage;
pub use node::{Marks, Node, Premise, Rank, title_key};
pub use prospects::any_will_move;
pub use rejection::{Failure, Rejection};
pub use waiters::Waiters;
pub use waits::{Link, waits};
pub use wire::Loosened;

use crate::id::TaskId;
use crate::task::Task;

/// Read access to the stored graph, which is too large to load for one change.
pub trait Source {
    type Error;

    /// Case is ignored, because some file systems ignore it in a branch's name.
    fn node(&self, id: &TaskId) -> Result<Option<Node>, Self::Error>;
    fn task(&self, id: &TaskId) -> Result<Option<Task>, Self::Error>;
    fn dependents(&self, id: &TaskId) -> Result<Vec<TaskId>, Self::Error>;
    /// Oldest first.
    fn children(&self, id: &TaskId) -> Result<Vec<TaskId>, Self::Error>;
    /// The unfinished tasks that have this among their `Node::likenesses`.
    fn alike(&self, likeness: &str) -> Result<Vec<TaskId>, Self::Error>;
    fn last_number(&self) -> Result<u64, Self::Error>;
}
