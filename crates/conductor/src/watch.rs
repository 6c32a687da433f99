//! Waiting for something in the store, while making sure that someone conducts.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crate::bells::{self, Bell};
use crate::conduct::{Conductor, Duty, needs_conductor};
use crate::lock::{LOG_FILE, Lock, ensure_conductor, was_wanted};
use crate::{Error, Home, Kind, Result};

/// How soon a follower notices that the conductor has died, which rings no bell.
const FOLLOW_TIMER: Duration = Duration::from_secs(1);
/// Conductors that may die in a row without having done anything.
const MAX_FRUITLESS_STARTS: u32 = 5;

pub(crate) struct Watch {
    /// What this process takes on if there is no conductor. With nothing, it starts one in the background.
    pub duty: Option<Duty>,
    pub deadline: Option<Instant>,
    /// Look this often even without a bell.
    pub refresh: Option<Duration>,
}

pub(crate) enum Watched<T> {
    Done(T),
    TimedOut,
    Interrupted,
}

impl Watch {
    /// Calls `look` after every change, until it breaks.
    pub fn until<T>(
        &self,
        home: &mut Home,
        mut look: impl FnMut(&mut Home) -> Result<ControlFlow<T>>,
    ) -> Result<Watched<T>> {
        let bell = Bell::hang(&home.data)?;
        if self.duty.is_some() {
            bell.catch_interrupts()?;
        }
        let is_partial = matches!(self.duty, Some(Duty::Only(_)));
        if is_partial {
            // Only what is asked for from now on counts.
            was_wanted(&home.data);
        }
        let (mut conductor, mut starts) = (None, Starts::default());
        let watched = loop {
            if bell.is_interrupted() {
                break Watched::Interrupted;
            }
            if let (None, Some(duty)) = (&conductor, &self.duty) {
                conductor = Lock::take(&home.data)?.map(|lock| Conductor::new(home, lock, duty.clone())).transpose()?;
            }
            if let Some(conductor) = &mut conductor {
                conductor.turn(home, &bell)?;
            }
            if let ControlFlow::Break(result) = look(home)? {
                break Watched::Done(result);
            }
            if self.duty.is_none() && ensure_conductor(home)? {
                starts.count(home)?;
            }
            let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                break Watched::TimedOut;
            }
            let timer = conductor.as_ref().map_or(FOLLOW_TIMER, Conductor::nap);
            bell.wait(left.into_iter().chain(self.refresh).fold(timer, Duration::min));
        };
        if let Some(conductor) = conductor {
            conductor.leave(home, &bell)?.release()?;
            bells::ring_others(&home.data);
            // Lanes outside this command's interest are still conducted to their end.
            let carry_on = if is_partial { was_wanted(&home.data) } else { !bell.is_interrupted() };
            if carry_on && needs_conductor(home)? {
                ensure_conductor(home)?;
            }
        }
        Ok(watched)
    }
}

#[derive(Default)]
struct Starts {
    fruitless: u32,
    cursor: i64,
}

impl Starts {
    fn count(&mut self, home: &mut Home) -> Result<()> {
        let cursor = home.store.read()?.last_cursor()?;
        *self = Self { fruitless: if cursor == self.cursor { self.fruitless + 1 } else { 0 }, cursor };
        if self.fruitless < MAX_FRUITLESS_STARTS {
            return Ok(());
        }
        let hint = format!("run `fleetlane run` to see why, or read {}", home.data.join(LOG_FILE).display());
        Err(Error::new(Kind::Fault, "the conductor stops each time that it is started", hint))
    }
}
