//! The operations that every interface calls.

mod add;
mod clean;
mod dispatch;
mod logs;
mod look;
mod run;
mod steer;
mod wait;
mod worker;

pub use add::{Add, Added, add};
pub use clean::{Cleaned, Erased, clean, clean_all};
pub use dispatch::{Dispatched, dispatch};
pub use logs::{LogSink, logs};
pub use look::{Diff, Overview, Shown, diff, ready, show, status};
pub use run::{Progress, Summary, run};
pub use steer::{decide_on, retry, skip, stop};
pub use wait::{WaitFor, Waited, wait};
pub use worker::{Job, in_job};
