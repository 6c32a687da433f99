//! The bound on failures that are nobody's attempt: a launch that fails, git that does not answer, a lost job.

use std::time::Duration;

use serde::{Deserialize, Serialize};

const MAX_FAILURES: u32 = 3;
const MAX_LOST_JOBS: u32 = 10;

/// Failures in a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Faults {
    failures: u32,
    lost_jobs: u32,
}

impl Faults {
    /// Counts one, and says whether to try again.
    pub(crate) fn bear(&mut self, lost_job: bool) -> bool {
        *(if lost_job { &mut self.lost_jobs } else { &mut self.failures }) += 1;
        self.failures < MAX_FAILURES && self.lost_jobs < MAX_LOST_JOBS
    }

    pub(crate) fn delay(self) -> Duration {
        Duration::from_millis(200) * self.failures * self.failures
    }
}
