//! `[limits]`.

use std::num::NonZeroU32;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Budget, read_duration, write_duration};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub workers: NonZeroU32,
    pub checks: NonZeroU32,
    pub reviews: NonZeroU32,
    lanes: Option<NonZeroU32>,
    pub attempts: NonZeroU32,
    pub review_rounds: NonZeroU32,
    pub check_retries: u32,
    #[serde(serialize_with = "write_duration", deserialize_with = "read_duration")]
    pub timeout: Duration,
    #[serde(serialize_with = "write_duration", deserialize_with = "read_duration")]
    pub forge_wait: Duration,
    #[serde(serialize_with = "write_duration", deserialize_with = "read_duration")]
    pub silence: Duration,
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
