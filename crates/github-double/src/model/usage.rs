//! The hourly allowances: one of REST requests, one of GraphQL points.

use jiff::Timestamp;

use super::seconds_from_now;

#[derive(Clone, Debug)]
pub struct Usage {
    /// REST requests that were served, ever.
    pub requests: u32,
    /// GraphQL points that were charged, ever.
    pub points: u32,
    pub hourly: u32,
    /// When both allowances are whole again.
    pub reset: Timestamp,
    /// Requests and points since the last reset.
    used: [u32; 2],
}

impl Usage {
    pub(super) fn new() -> Self {
        Self { requests: 0, points: 0, hourly: 5000, reset: seconds_from_now(3600), used: [0; 2] }
    }

    /// Leaves nothing of either allowance for this many seconds.
    pub fn exhaust(&mut self, seconds: i64) {
        (self.used, self.reset) = ([self.hourly; 2], seconds_from_now(seconds));
    }

    pub(crate) fn remaining(&self, is_graphql: bool) -> u32 {
        self.hourly.saturating_sub(self.used[usize::from(is_graphql)])
    }

    /// Whether there was anything left for a REST request, or for these points.
    pub(crate) fn charge(&mut self, points: Option<u32>) -> bool {
        if Timestamp::now() >= self.reset {
            (self.used, self.reset) = ([0; 2], seconds_from_now(3600));
        }
        if self.remaining(points.is_some()) == 0 {
            return false;
        }
        self.used[usize::from(points.is_some())] += points.unwrap_or(1);
        match points {
            Some(points) => self.points += points,
            None => self.requests += 1,
        }
        true
    }
}
