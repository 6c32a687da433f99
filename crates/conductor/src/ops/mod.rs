//! The operations that every interface calls.

mod add;
mod clean;
mod dispatch;
mod dry_run;
mod edit;
mod events;
mod import;
mod logs;
mod look;
mod plan;
mod queue;
mod run;
mod status;
mod steer;
mod wait;
mod why;
mod worker;

pub use add::{Add, Added, add};
pub use clean::{Cleaned, Erased, clean, clean_all};
pub use dispatch::{Dispatched, dispatch};
pub use dry_run::{DryRun, Turn, dry_run};
pub use edit::{Fields, Revision, edit, task_file};
pub use events::{Logged, events};
pub use import::{Format, Imported, export, import};
pub use logs::{LogSink, logs};
pub use look::{Diff, Shown, diff, ready, show};
pub use plan::{Objective, Planned, PlannedTask, plan};
pub use queue::{Queue, Queued, queue};
pub use run::{Progress, Summary, run};
pub use status::{Filter, Overview, graph, status};
pub use steer::{Cancelled, cancel, decide_on, retry, stop};
pub use wait::{WaitFor, Waited, wait};
pub use why::{Step, Why, why};
pub use worker::{Job, in_job};
