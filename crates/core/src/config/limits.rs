//! `[limits]`.

use std::num::NonZeroU32;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Budget, read_duration, write_duration};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Workers running at once.
    pub workers: NonZeroU32,
    /// Runs of the checks at once. A train's go first.
    pub checks: NonZeroU32,
    /// Reviews at once.
    pub reviews: NonZeroU32,
    /// Lanes that have started and still move, so that workers cannot outrun the gates. The default is 3 × `workers`.
    lanes: Option<NonZeroU32>,
    /// Failed attempts before a lane is held.
    pub attempts: NonZeroU32,
    /// Failed rounds of review before a lane is held.
    pub review_rounds: NonZeroU32,
    /// Reruns of a failed check, each from a new checkout. A pass on a rerun is recorded as flaky.
    pub check_retries: u32,
    /// For one job, as in `"90s"` or `"1h 30m"`.
    #[serde(serialize_with = "write_duration", deserialize_with = "read_duration")]
    #[schemars(with = "String")]
    pub timeout: Duration,
    /// How long a lane waits for a hosted forge's checks, its queue or its answer before it is held.
    #[serde(serialize_with = "write_duration", deserialize_with = "read_duration")]
    #[schemars(with = "String")]
    pub forge_wait: Duration,
    /// A job that gives no sign of life for this long raises an alert.
    #[serde(serialize_with = "write_duration", deserialize_with = "read_duration")]
    #[schemars(with = "String")]
    pub silence: Duration,
    /// `"$50"`, `"20M tokens"`, or a list of both. Once it is reached, no worker, review or plan starts.
    #[schemars(with = "super::values::List")]
    pub budget: Budget,
}

impl Limits {
    /// How many lanes may be started and still moving.
    pub fn lanes(&self) -> u32 {
        self.lanes.map_or(self.workers.get().saturating_mul(3), NonZeroU32::get)
    }
}

impl Default for Limits {
    fn default() -> Self {
        let two = NonZeroU32::MIN.saturating_add(1);
        let four = two.saturating_add(2);
        Self {
            workers: four,
            checks: two,
            reviews: four,
            lanes: None,
            attempts: two,
            review_rounds: two,
            check_retries: 0,
            timeout: Duration::from_secs(3600),
            forge_wait: Duration::from_secs(3600),
            silence: Duration::from_secs(900),
            budget: Budget::default(),
        }
    }
}
